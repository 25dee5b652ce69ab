# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""mygpu-run, as its users see it. usage: test_run.py PREFIX"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PREFIX = Path(sys.argv.pop(1)).resolve()
PRINT_DEVICE = ["sh", "-c", "echo $MYGPU_DEVICE"]
HAS_NOUVEAU = Path("/sys/module/nouveau").exists()


def run(*arguments, gpus="", prefix=PREFIX, **variables):
    """The libcuda double hides this machine's GPUs, and poses as `gpus`."""
    env = {
        "PATH": os.environ["PATH"],
        "LD_LIBRARY_PATH": str(PREFIX / "lib/mygpu/cuda-double"),
        "MYGPU_CUDA_DOUBLE_GPUS": gpus,
        **variables,
    }
    command = [prefix / "bin/mygpu-run", *arguments]
    return subprocess.run(command, env=env, capture_output=True, text=True)


class Run(unittest.TestCase):
    def check_error(self, result, status, text):
        self.assertEqual((result.returncode, result.stdout), (status, ""))
        self.assertIn(text, result.stderr)

    def test_exits_with_the_commands_status(self):
        result = run("--device", "sim", "sh", "-c", "exit 42")
        self.assertEqual((result.returncode, result.stderr), (42, ""))
        result = run("--device=sim", "sh", "-c", "kill -TERM $$")
        self.assertEqual(result.returncode, -signal.SIGTERM)

    def test_options_after_the_command_are_its_own(self):
        result = run("--device", "sim", "echo", "--device", "a b")
        self.assertEqual(result.stdout, "--device a b\n")

    def test_auto_takes_a_hopper_gpu_silently(self):
        result = run(*PRINT_DEVICE, gpus="90")
        self.assertEqual((result.stdout, result.stderr), ("cuda\n", ""))

    @unittest.skipIf(HAS_NOUVEAU, "this machine may have a GPU under nouveau")
    def test_auto_announces_the_simulator_in_one_line(self):
        result = run(*PRINT_DEVICE)
        self.assertEqual(result.stdout, "sim\n")
        self.assertRegex(result.stderr, r"\A.*no Hopper GPU.*simulator.*\n\Z")

    @unittest.skipIf(HAS_NOUVEAU, "this machine may have a GPU under nouveau")
    def test_auto_refuses_a_gpu_that_it_cannot_use(self):
        result = run(*PRINT_DEVICE, gpus="86")
        self.check_error(result, 125, "sm_86, not an sm_90 GPU")
        self.assertIn("--device sim", result.stderr)
        self.assertEqual(run("--device=sim", *PRINT_DEVICE, gpus="86").stdout, "sim\n")

    def test_version(self):
        self.assertRegex(run("--version").stdout, r"\Amygpu-run \d+\.\d+\.\d+\n\Z")

    def test_the_environment_sets_the_default(self):
        result = run(*PRINT_DEVICE, gpus="90", MYGPU_DEVICE="sim")
        self.assertEqual((result.stdout, result.stderr), ("sim\n", ""))

    def test_missing_cuda_device(self):
        self.check_error(run("--device", "cuda", "echo"), 125, "no visible GPU")

    def test_wrong_gpu(self):
        result = run("--device", "cuda", "echo", gpus="80")
        self.check_error(result, 125, "is sm_80, not an sm_90 GPU")

    def test_the_simulated_node_is_no_drm_device(self):
        inner = [PREFIX / "bin/mygpu-run", "--device", "drm", "echo"]
        self.check_error(run("--device", "sim", *inner), 125, "no drm device")

    def test_bad_usage(self):
        self.check_error(run(), 125, "no command")
        self.check_error(run("--device", "gpu", "echo"), 125, "unknown device 'gpu'")
        self.check_error(run("--fast", "echo"), 125, "--help")
        self.check_error(run("--device", "sim", "/no/such"), 127, "/no/such")
        self.check_error(run("--device", "sim", "/"), 126, "Permission denied")

    def test_env_is_enough_for_a_job_script(self):
        variables = run("--device", "sim", "--env").stdout
        script = f"set -a\n{variables}exec '{PREFIX}/bin/mygpu-run' --test-frame"
        result = subprocess.run(["/bin/sh", "-c", script], env={}, capture_output=True)
        self.assertIn(b"test frame: right, on mygpu (simulated GH100)", result.stdout)

    def test_the_simulator_needs_no_preload(self):
        draw = [PREFIX / "bin/mygpu-run", "--test-frame"]
        result = run("--device", "sim", "env", "-u", "LD_PRELOAD", *draw)
        self.assertIn("test frame: right, on mygpu (simulated GH100)", result.stdout)

    def test_env_overrides_other_drivers(self):
        old = {"GALLIUM_DRIVER": "llvmpipe", "MESA_LOADER_DRIVER_OVERRIDE": "zink"}
        variables = run("--device", "sim", "--env", **old).stdout
        script = f"set -a\n{variables}exec '{PREFIX}/bin/mygpu-run' --test-frame"
        result = subprocess.run(["/bin/sh", "-c", script], env=old, capture_output=True)
        self.assertIn(b"test frame: right, on mygpu", result.stdout)

    def test_env_leaves_auto_to_the_driver(self):
        variables = run("--env", LD_LIBRARY_PATH='/a "b"').stdout.splitlines()
        self.assertIn("MYGPU_DEVICE=auto", variables)
        self.assertIn(rf'LD_LIBRARY_PATH="{PREFIX}/lib:/a \"b\""', variables)
        self.assertNotIn("LD_PRELOAD", "".join(variables))

    def test_cuda_gets_more_connections_unless_the_user_chose(self):
        name = "CUDA_DEVICE_MAX_CONNECTIONS"
        self.assertIn(f"{name}=32\n", run("--env").stdout)
        self.assertIn(f"{name}=1\n", run("--env", **{name: "1"}).stdout)

    def test_check_lists_gpus_and_draws(self):
        result = run("--check", gpus="90,90", CUDA_VISIBLE_DEVICES="1")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertRegex(result.stdout, r"(?s)GPU 1, 132 SMs.*cuda,.*right.*GPU 1")

    def test_check_probes_launches(self):
        result = run("--check", gpus="90", MYGPU_CUDA_DOUBLE_FAULT="shared=65536")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stdout, "fault: shared memory: .* with 65536 bytes")
        self.assertIn("test frame: right", result.stdout)

    def test_check_names_the_fix(self):
        check = ["--device", "cuda", "--check"]
        hidden = run(*check, gpus="90", CUDA_VISIBLE_DEVICES="")
        self.assertEqual(hidden.returncode, 125)
        self.assertIn("fix: CUDA_VISIBLE_DEVICES hides", hidden.stdout)
        self.assertIn("fix: mygpu needs an H100", run(*check, gpus="89").stdout)

        broken = run(*check, gpus="90", MYGPU_SIM_FAIL="1")
        self.assertEqual(broken.returncode, 1)
        self.assertIn("no GL context could be made", broken.stdout)

    def test_the_shim_leaves_other_programs_alone(self):
        script = """
import os, subprocess, sys, tempfile
node = os.open("/dev/dri/renderD128", os.O_RDWR)
with tempfile.TemporaryDirectory() as folder:
    os.umask(0)
    file = os.open(folder + "/a", os.O_CREAT | os.O_WRONLY, 0o641)
    print(oct(os.fstat(file).st_mode), oct(os.fstat(node).st_mode), flush=True)
    subprocess.run(["ls", folder], check=True)
"""
        result = run("--device", "sim", sys.executable, "-c", script)
        self.assertEqual((result.stdout, result.stderr), ("0o100641 0o20666\na\n", ""))

    def test_the_prefix_can_move(self):
        with tempfile.TemporaryDirectory() as folder:
            moved = Path(folder).resolve() / "with space"
            shutil.copytree(PREFIX, moved, symlinks=True)

            result = run("--device", "sim", "cat", "/proc/self/maps", prefix=moved)
            self.assertEqual(result.stderr, "")
            self.assertIn(f"{moved}/lib/libmygpu_sim.so", result.stdout)
            self.assertNotIn(str(PREFIX), result.stdout)

            (moved / "lib/libmygpu_sim.so").unlink()
            result = run("--device", "sim", "echo", prefix=moved)
            self.check_error(result, 125, "the installation is incomplete")


if __name__ == "__main__":
    unittest.main()
