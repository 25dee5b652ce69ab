# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Libraries that people render with, unchanged, against llvmpipe.

The arguments are those of test_apps.py. The Python ones have an environment of
their own, because pyrender needs an old NumPy.
"""

import sys
from pathlib import Path

import test_apps as apps

PYTHON = apps.CONDA.parent / "clients/bin/python"
HUMANOID = PYTHON.parents[1] / "share/mujoco/model/humanoid/humanoid.xml"


def compare_script(name, *arguments):
    apps.need(PYTHON)
    script = Path(__file__).parent / f"clients/draw_{name}.py"
    apps.compare_with_llvmpipe(name, PYTHON, script, *arguments)


def test_mujoco():
    compare_script("mujoco", HUMANOID)


def test_moderngl():
    compare_script("moderngl")


def test_pyrender():
    compare_script("pyrender")


def draw_through(api, name, *arguments):
    apps.need(PYTHON)
    script = Path(__file__).parent / f"clients/draw_{name}.py"
    picture = apps.RESULTS / f"{name}-on-{api}.png"
    choice = ["env", f"MUJOCO_GL={api}", f"PYOPENGL_PLATFORM={api}"]
    apps.run_on("mygpu", *choice, PYTHON, script, *arguments, picture)
    return picture


def test_osmesa():
    """Under OSMesa pyrender has no framebuffers, so no shadows and no MSAA."""
    apis = ("egl", "osmesa")
    first, second = (draw_through(api, "mujoco", HUMANOID) for api in apis)
    assert first.read_bytes() == second.read_bytes()

    pictures = [draw_through(api, "pyrender") for api in apis]
    apps.run(apps.BUILD / "tools/app/compare-images", *pictures, "8", "90")


def test_vtk():
    compare_script("vtk")


def replay_first_frame(driver, trace):
    prefix = f"apitrace-{driver}-"
    for old in apps.RESULTS.glob(f"{prefix}*"):
        old.unlink()

    command = ["glretrace", "--headless", "-S", "frame", "-s", apps.RESULTS / prefix]
    command.append(trace)

    # The replay does not name its renderer, but the simulator's profile does.
    output = apps.run(
        "env",
        "MYGPU_SIM_PROFILE=1",
        "MYGPU_SIM_TIMING=0",
        *apps.DRIVERS[driver],
        *command,
    )
    assert ("mygpu simulator:" in output) == (driver == "mygpu")
    return min(apps.RESULTS.glob(f"{prefix}*"))


def test_apitrace():
    """Replays a shadow-mapped scene that glmark2 drew on llvmpipe."""
    apps.need("Xvfb", "apitrace", "glmark2")
    trace = apps.RESULTS / "glmark2.trace"
    trace.unlink(missing_ok=True)
    scene = ["glmark2", "-s", "160x120", "-b", "shadow:duration=0.001"]

    with apps.x_server("apitrace", "320x240"):
        apps.run_on("llvmpipe", "apitrace", "trace", "-o", trace, *scene)
        pictures = [replay_first_frame(driver, trace) for driver in apps.DRIVERS]

    apps.run(apps.BUILD / "tools/app/compare-images", *pictures, "8", "99")


if __name__ == "__main__":
    apps.RESULTS.mkdir(parents=True, exist_ok=True)
    globals()[f"test_{sys.argv[1]}"]()
