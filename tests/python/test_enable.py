# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""mygpu.enable, each time in a new interpreter."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
PREFIX = SOURCE / "build/prefix"

# Unlike this one, it has conda's libEGL.
OTHER_PYTHON = SOURCE / "build/clients/bin/python"

DRAW = """
import mujoco
model = mujoco.MjModel.from_xml_string('<mujoco><worldbody><geom size="1"/></worldbody></mujoco>')
model.vis.quality.shadowsize = 16
data = mujoco.MjData(model)
mujoco.mj_forward(model, data)
with mujoco.Renderer(model, 16, 16) as renderer:
    renderer.update_scene(data)
    frame = renderer.render()
    from OpenGL import GL
    import mygpu
    assert frame.any() and (mygpu.read(16, 16).numpy() == frame).all()
    print(GL.glGetString(GL.GL_RENDERER).decode())
"""  # noqa: E501

TOO_LATE = """
import os, mygpu
before = dict(os.environ)
try:
    mygpu.enable("sim")
except mygpu.TooLateError as error:
    assert before == dict(os.environ)
    print(error)
"""


def run(script, python=sys.executable, launcher=(), gpus="", **variables):
    """The libcuda double hides this machine's GPUs, and poses as `gpus`."""
    environment = {
        **os.environ,
        "LD_LIBRARY_PATH": str(PREFIX / "lib/mygpu/cuda-double"),
        "MYGPU_CUDA_DOUBLE_GPUS": gpus,
        "MYGPU_DEVICE": "",
        **variables,
    }
    command = [*launcher, python, "-c", script]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    return result.stdout + result.stderr


class Enable(unittest.TestCase):
    def test_importing_changes_nothing(self):
        script = "import os; old = dict(os.environ); import mygpu\n"
        script += "print(old == os.environ, 'libEGL' in open('/proc/self/maps').read())"
        self.assertEqual(run(script), "True False\n")

    def test_any_order_of_imports(self):
        for python in (sys.executable, OTHER_PYTHON):
            for imports in ("mygpu", "mujoco, mygpu", "mygpu.mujoco"):
                script = f"import {imports}; mygpu.enable(){DRAW}"
                output = run(script, python, gpus="90")
                self.assertEqual(output, "mygpu (simulated CUDA GPU 0)\n", imports)

    def test_two_copies_of_libegl(self):
        script = "import ctypes, mygpu; mygpu.enable('sim')\n"
        script += "ctypes.CDLL('/usr/lib/x86_64-linux-gnu/libEGL.so.1')"
        self.assertIn("mygpu (", run(script + DRAW, OTHER_PYTHON))

    def test_auto_warns_of_the_simulator(self):
        output = run("import mygpu; print(mygpu.enable())")
        self.assertRegex(output, r"\Asim\n<string>:1: RuntimeWarning: .* simulator")

    def test_devices_that_cannot_be_had(self):
        output = run("import mygpu; mygpu.enable()", gpus="80")
        self.assertRegex(output, r'Error: .* sm_80.* mygpu.enable\("sim"\)')
        self.assertIn("no visible GPU", run("import mygpu; mygpu.enable('cuda')"))
        self.assertIn("unknown device", run("import mygpu; mygpu.enable('gpu')"))

    def test_twice_and_under_the_launcher(self):
        script = "import mygpu, os; mygpu.enable('sim'); old = dict(os.environ)\n"
        script += f"assert mygpu.enable() == 'sim' and old == os.environ{DRAW}"
        for launcher in ([], [PREFIX / "bin/mygpu-run", "--device=sim"]):
            output = run(script, launcher=launcher)
            self.assertEqual(output, "mygpu (simulated GH100)\n")

    def test_children(self):
        script = "import mygpu, subprocess, sys; mygpu.enable('sim')\n"
        script += f"subprocess.run([sys.executable, '-c', {DRAW!r}])"
        self.assertEqual(run(script), "mygpu (simulated GH100)\n")

    def test_robosuites_choice_of_gpu(self):
        choice = {"CUDA_VISIBLE_DEVICES": "1", "MUJOCO_EGL_DEVICE_ID": "1"}
        output = run(f"import mygpu; mygpu.enable(){DRAW}", gpus="90,90", **choice)
        self.assertEqual(output, "mygpu (simulated CUDA GPU 1)\n")

    def test_fork_after_cuda_suggests_spawn(self):
        script = "import ctypes, mygpu, os, sys; mygpu.enable()\n"
        script += "ctypes.CDLL('libcuda.so.1').cuInit(0)\n"
        script += f"if os.fork(): os.wait(); sys.exit(){DRAW}"
        self.assertIn("start workers with 'spawn'", run(script, gpus="90"))

    def test_osmesa(self):
        for name in ("MUJOCO_GL", "PYOPENGL_PLATFORM"):
            script = f"import mygpu; mygpu.enable('sim'){DRAW}"
            script += "print(mujoco.GLContext.__module__)"
            output = run(script, **{name: "osmesa"})
            self.assertEqual(output, "mygpu (simulated GH100)\nmujoco.osmesa\n")

    def test_namesakes_on_the_search_path_lose(self):
        names = [next(PREFIX.glob("lib/libgallium*")).name]
        names += ["libOSMesa.so", "libOSMesa.so.8"]

        with tempfile.TemporaryDirectory() as folder:
            for name in names:
                Path(folder, name).write_text("not a library")
            script = f"import mygpu; mygpu.enable('sim'){DRAW}"
            output = run(script, LD_LIBRARY_PATH=folder, MUJOCO_GL="osmesa")
        self.assertEqual(output, "mygpu (simulated GH100)\n")

    def test_glx(self):
        script = """
import glfw, mygpu
mygpu.enable("sim")
glfw.init()
glfw.make_context_current(glfw.create_window(16, 16, "", None, None))
from OpenGL import GL
print(GL.glGetString(GL.GL_RENDERER))
"""
        self.assertIn("mygpu (", run(script, launcher=["xvfb-run", "-a"]))

    def test_too_late(self):
        output = run("import mujoco" + TOO_LATE, MUJOCO_GL="egl")
        self.assertRegex(output, r"already uses .*libEGL_\w+.*Restart Python")

        nothing = {"__EGL_VENDOR_LIBRARY_FILENAMES": "/no/such.json"}
        script = "import ctypes; ctypes.CDLL('libEGL.so.1').eglGetDisplay(None)"
        self.assertIn("already looked", run(script + TOO_LATE, **nothing))

        script = "import mygpu; mygpu.enable()"
        self.assertIn("already runs on cuda", run(script + TOO_LATE, gpus="90"))

        output = run("import OpenGL.GL" + TOO_LATE)
        self.assertIn("PyOpenGL has already chosen GLXPlatform", output)


if __name__ == "__main__":
    unittest.main()
