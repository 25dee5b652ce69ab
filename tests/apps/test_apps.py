# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Unchanged GL programs on the installed driver, against the system's llvmpipe.

usage: test_apps.py TEST PREFIX BUILD_FOLDER CONDA_FOLDER
Pictures and logs stay in BUILD_FOLDER/tests/apps/results.
"""

import json
import os
import re
import shutil
import struct
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
PREFIX, BUILD, CONDA = (Path(path).resolve() for path in sys.argv[2:5])
RESULTS = BUILD / "tests/apps/results"

DRIVERS = {
    "mygpu": [PREFIX / "bin/mygpu-run", "--device", "sim"],
    "llvmpipe": [
        "env",
        "LIBGL_ALWAYS_SOFTWARE=1",
        "GALLIUM_DRIVER=llvmpipe",
        "__EGL_VENDOR_LIBRARY_FILENAMES=/usr/share/glvnd/egl_vendor.d/50_mesa.json",
        "__GLX_VENDOR_LIBRARY_NAME=mesa",
    ],
}


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            print(f"{Path(program).name} is not installed")
            sys.exit(1 if os.environ.get("MYGPU_REQUIRE_ALL") else 77)


def run(*command):
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    print(result.stdout)
    assert result.returncode == 0, f"{command} exited with {result.returncode}"
    return result.stdout


def run_on(driver, *command):
    output = run(*DRIVERS[driver], *command)
    assert re.search(f"^(.*(RENDERER:|tests on) +)?{driver} ", output, re.M), (
        f"{driver} was not the renderer"
    )
    return output


def compare_with_llvmpipe(name, *command):
    """The command takes its picture's path last. Returns mygpu's output."""
    paths = {driver: RESULTS / f"{name}-{driver}.png" for driver in DRIVERS}
    outputs = {driver: run_on(driver, *command, paths[driver]) for driver in DRIVERS}
    run(BUILD / "tools/app/compare-images", *paths.values(), "8", "99")
    return outputs["mygpu"]


def test_demo():
    output = compare_with_llvmpipe("demo", BUILD / "tools/demo/mygpu-demo")
    assert len(re.findall(r" shader: \d+ ", output)) >= 8, "statistics are missing"


def humanoid(frames):
    if not (CONDA / "lib/libmujoco.so").exists():
        need("conda-forge's libmujoco")
    model = CONDA / "share/mujoco/model/humanoid/humanoid.xml"
    return [BUILD / "tests/apps/humanoid", model, "640", "480", str(frames)]


def test_humanoid():
    """Under CUDA, on the double, it is the same picture."""
    compare_with_llvmpipe("humanoid", *humanoid(1))

    picture = RESULTS / "humanoid-cuda.png"
    double = f"LD_LIBRARY_PATH={PREFIX}/lib/mygpu/cuda-double"
    cuda = ["env", double, PREFIX / "bin/mygpu-run", "--device", "cuda"]
    assert "simulated CUDA GPU" in run(*cuda, *humanoid(1), picture)
    assert picture.read_bytes() == (RESULTS / "humanoid-mygpu.png").read_bytes()


def test_humanoid_costs():
    """A second frame costs few launches and waits, and repeats the first."""
    profiles, pictures = [], []

    for frames in (1, 2):
        path = RESULTS / f"humanoid-{frames}-frames.json"
        picture = path.with_suffix(".png")
        os.environ.update(MYGPU_SIM_PROFILE=str(path), MYGPU_SIM_TIMING="0")
        run_on("mygpu", *humanoid(frames), picture)
        profiles.append(json.loads(path.read_text()))
        pictures.append(picture.read_bytes())

    launches, waits = (profiles[1][k] - profiles[0][k] for k in ("launches", "waits"))
    print(f"a frame takes {launches} launches and {waits} waits")
    assert 0 < launches <= 7
    # One for the picture, and one for the plans of the passes.
    assert waits <= 2
    assert pictures[0] == pictures[1]


@contextmanager
def x_server(name, size):
    """Sets DISPLAY, and yields the file that holds the screen."""
    folder = RESULTS / name
    folder.mkdir(exist_ok=True)
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
    command += ["-screen", "0", f"{size}x24", "-fbdir", folder]

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            os.environ["DISPLAY"] = f":{int(server.stdout.readline())}"
            yield folder / "Xvfb_screen0"
        finally:
            server.terminate()


def test_glmark2():
    need("Xvfb", "glmark2")

    def valid_scenes(driver):
        output = run_on(driver, "glmark2", "--validate")
        return set(re.findall(r"^(\[.*): Validation: Success", output, re.M))

    with x_server("glmark2", "800x600"):
        expected, passed = valid_scenes("llvmpipe"), valid_scenes("mygpu")

    assert len(expected) >= 20
    assert not expected - passed, "\n".join(sorted(expected - passed))


def gear_areas(screen):
    """The share of pixels that are mostly red, green and blue, in an XWD file."""
    data = screen.read_bytes()
    header = struct.unpack_from(">25I", data)
    pixels = Counter(struct.iter_unpack("4B", data[header[0] + 12 * header[19] :]))
    areas = Counter()

    for (blue, green, red, _), count in pixels.items():
        if max(red, green, blue) > 16:
            areas[max((red, "red"), (green, "green"), (blue, "blue"))[1]] += count

    return {gear: area / pixels.total() for gear, area in areas.items()}


def watch_gears(driver):
    """Their areas, once they are on the screen and have turned."""
    command = [*DRIVERS[driver], "glxgears"]

    with x_server("glxgears", "300x300") as screen, subprocess.Popen(command) as gears:
        try:
            seen = []
            while len(seen) < 3:
                assert gears.poll() is None, "glxgears ended"
                time.sleep(0.1)
                areas = gear_areas(screen)
                if areas and areas not in seen:
                    seen.append(areas)
        finally:
            gears.terminate()

    print(driver, seen[-1])
    return seen[-1]


def test_glxgears():
    need("Xvfb", "glxgears")
    expected, areas = watch_gears("llvmpipe"), watch_gears("mygpu")

    assert areas.keys() == {"red", "green", "blue"}
    for gear, area in areas.items():
        assert abs(area / expected[gear] - 1) < 0.05, gear


def test_libraries():
    """Nothing installed needs LLVM or the CUDA toolkit, or links them in."""
    files = [path for path in PREFIX.rglob("*") if path.is_file()]
    binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    assert any(path.name.startswith("libgallium") for path in binaries)

    os.environ["LD_LIBRARY_PATH"] = str(PREFIX / "lib")
    for path in binaries:
        listing = run("ldd", path)
        needed = " ".join(line.split()[0] for line in listing.splitlines())
        assert "not found" not in listing
        assert not re.search("LLVM|clang|SPIRV|libcuda|libnv", needed), path
        assert not re.search(b"_ZN4llvm|libcudart|libnvrtc", path.read_bytes()), path


def test_piglit():
    need("Xvfb", "piglit", "wflinfo")
    lists = SOURCE / "tests/piglit-lists"
    command = [sys.executable, SOURCE / "tools/piglit/run.py", RESULTS / "piglit"]
    command += ["--x11", "--timeout", "120", "--list", lists / "ci.txt"]

    with x_server("piglit", "1024x768"):
        run_on("mygpu", *command, "--known-failures", lists / "known-failures.txt")


if __name__ == "__main__":
    RESULTS.mkdir(parents=True, exist_ok=True)
    globals()[f"test_{sys.argv[1]}"]()
