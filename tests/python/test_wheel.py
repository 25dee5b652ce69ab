# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""A wheel of the ordinary build, installed by pip into a new virtual environment."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from test_enable import DRAW, SOURCE

ENVIRONMENT = {**os.environ, "PYTHONPATH": ""}


def run(*command):
    return subprocess.check_output(command, env=ENVIRONMENT, cwd="/", text=True)


class Wheel(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        home = Path(folder.name).resolve() / "with space"
        cls.bin = home / "bin"

        cls.name = run(SOURCE / "ci/package", "wheel", folder.name).strip()
        run(
            sys.executable,
            "-m",
            "venv",
            "--system-site-packages",
            "--without-pip",
            home,
        )
        pip = [cls.bin / "python", "-m", "pip", "install", "--quiet", "--no-index"]
        run(*pip, Path(folder.name, cls.name))

    def test_versions_agree(self):
        pattern = r"mygpu-([\d.]+)-py3-none-manylinux_2_\d+_x86_64.whl"
        version = re.fullmatch(pattern, self.name)[1]
        script = "import mygpu; print(mygpu.__version__)"
        self.assertEqual(run(self.bin / "python", "-c", script), f"{version}\n")
        for name in ("mygpu-run", "mygpu-cc"):
            self.assertEqual(run(self.bin / name, "--version"), f"{name} {version}\n")

    def test_renders_and_replaces_no_library(self):
        script = f"import mygpu; mygpu.enable(){DRAW}"
        script += "print(open('/proc/self/maps').read())"
        output = run(self.bin / "python", "-c", script)

        self.assertTrue(output.startswith("mygpu (simulated GH100)"))
        ours = set(re.findall(r"site-packages/mygpu/prefix/.*/(.*)", output))
        self.assertIn("libEGL_mygpu.so.0", ours)
        self.assertEqual(
            [n for n in ours if not re.search("mygpu|gallium|OSMesa", n)], []
        )

    def test_commands(self):
        self.assertIn("test frame: right", run(self.bin / "mygpu-run", "--check"))
        status = run(self.bin / "mygpu-run", "grep", "SigIgn", "/proc/self/status")
        self.assertEqual(
            int(status.split()[1], 16) & (1 << 12), 0, "SIGPIPE is ignored"
        )


if __name__ == "__main__":
    unittest.main()
