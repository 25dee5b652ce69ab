# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""check-gpu on the libcuda double, with and without a fault planted in that.

usage: test_check_gpu.py PREFIX BUILD_FOLDER [unittest's arguments]
"""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
PREFIX, BUILD = (Path(sys.argv.pop(1)).resolve() for _ in range(2))
DOUBLE = {
    "LD_LIBRARY_PATH": str(PREFIX / "lib/mygpu/cuda-double"),
    "PATH": os.environ["PATH"],
    "MYGPU_SIM_THREADS": "1",
}


class Folder(unittest.TestCase):
    """The part of what `pack` makes that needs no copying."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.results = self.folder / "results.txt.gz"
        (self.folder / "bin").mkdir()
        (self.folder / "prefix").symlink_to(PREFIX)
        (self.folder / "bin/test_driver").symlink_to(BUILD / "tests/driver/test_driver")
        for script in ("run", "gl-tests"):
            shutil.copy(SOURCE / "tools/check-gpu" / script, self.folder)
        self.variables = dict(DOUBLE)

    def run_program(self, *command, status, fault=""):
        result = subprocess.run(
            command,
            env=self.variables | {"MYGPU_CUDA_DOUBLE_FAULT": fault},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.assertEqual(result.returncode, status, result.stdout)
        return result.stdout

    def check(self, stages, *options, fault=""):
        command = [self.folder / "run", "cuda", "--stages", stages, "--minutes", "30"]
        output = self.run_program(*command, *options, status=bool(fault), fault=fault)
        print(output)

        saved = gzip.decompress(self.results.read_bytes()).decode().splitlines()
        self.assertLessEqual(set(output.splitlines()[:-1]), set(saved))
        return output

    def replay(self, path, status):
        return self.run_program(self.folder / "run", "--replay", path, status=status)


class Sound(Folder):
    def test_passes_and_replays(self):
        output = self.check("1234", "--programs", "8", "--match", "compute shared")
        self.assertNotRegex(output, "fault|failed:|cure")
        self.assertRegex(output, r"forms: (\d{3,}) of the compiler's \1 ")
        self.assertIn("OpenGL tests: 1 passed", output)
        for name in (
            "SM clock",
            "least stall",
            "rate",
            "latency, DRAM",
            "bus",
            "ATOMG",
        ):
            self.assertIn(f"measure: {name}", output)

        self.assertLess(self.results.stat().st_size, 512 * 1024)
        self.assertRegex(self.replay(self.results, 0), r"replay: \d{4,} passed, 0 f")

    def test_replay_sees_damage(self):
        self.check("1")
        lines = gzip.decompress(self.results.read_bytes()).decode().splitlines(True)
        line = next(line for line in lines if line.startswith("probe "))
        tag, status, digest, rest = line.split(" ", 3)
        other_data = line.replace("8673000200", "8673000202")
        self.assertNotEqual(other_data, line)

        for text, exit_status, message in (
            (f"{tag} {status} {int(digest, 16) ^ 1:x} {rest}", 1, "result differs"),
            (f"{tag} 1 {digest} {rest}", 1, "it faults"),
            (other_data, 1, "result differs"),
            (line[:100], 2, "damaged"),
            (lines[0], 2, "no probes"),
        ):
            self.results.write_text(text)
            self.assertIn(message, self.replay(self.results, exit_status))

    def test_benchmark_finds_nvidia(self):
        """Mesa's library poses as NVIDIA's, in each place that glvnd would find it."""
        shutil.copytree(SOURCE / "bench", self.folder / "bench")
        for program in ("bench/scenes", "tools/app/compare-images"):
            (self.folder / "bin" / Path(program).name).symlink_to(BUILD / program)

        mesa = self.run_program("cc", "-print-file-name=libEGL_mesa.so.0", status=0)
        library = self.folder / "libEGL_nvidia.so.0"
        library.symlink_to(mesa.strip())
        listing = self.folder / "any name.json"
        contents = {
            "file_format_version": "1.0.0",
            "ICD": {"library_path": str(library)},
        }
        listing.write_text(json.dumps(contents))

        for variables in (
            {"__EGL_VENDOR_LIBRARY_FILENAMES": f"/nonexistent:{listing}"},
            {"__EGL_VENDOR_LIBRARY_DIRS": str(self.folder)},
            {"LD_LIBRARY_PATH": f"{DOUBLE['LD_LIBRARY_PATH']}:{self.folder}"},
        ):
            self.variables = DOUBLE | variables
            output = self.check("4", "--frames", "tiny")
            self.assertRegex(output, r"(?m)^nvidia: ")
            self.assertRegex(output, r"tiny@84x84( +[\d.]+){3}")

    def test_bad_options(self):
        for options, message in (
            (["sim"], "needs a Hopper GPU"),
            (["--stages", "5"], "digits from 1 to 4"),
            (["--minutes"], "needs a value"),
            (["--fast", "1"], "unknown option"),
        ):
            output = self.run_program(self.folder / "run", *options, status=2)
            self.assertIn(message, output)

    def test_committed_results(self):
        for path in sorted((SOURCE / "tests/hardware").glob("*.txt.gz")):
            self.assertNotRegex(gzip.decompress(path.read_bytes()), b"gpu: simulated")
            self.replay(path, 0)


class Planted(Folder):
    def expect(self, output, *faults):
        """Each pattern matches a fault that is named, and no other is named."""
        named = re.findall("^fault: (.*)", output, re.M)
        for fault in faults:
            self.assertTrue(any(re.match(fault, line) for line in named), fault)
        for line in named:
            self.assertRegex(line, "|".join(faults))

    def test_launches(self):
        for fault, diagnosis in (
            ("stack=512", "stack: .* works with 512 bytes"),
            ("shared=49152", "shared memory: .* works with 49152 bytes"),
            ("registers=168", "registers: .* works with 168 registers"),
            ("prefetch=6144", "prefetch: .* works with 6144 bytes"),
            ("serial", "queues: a queue that spins stops another"),
            ("registers=4", "start: "),
        ):
            with self.subTest(fault):
                self.expect(self.check("1", fault=fault), diagnosis)

    def test_wrong_result(self):
        output = self.check("2", "--programs", "0", fault="wrong=IMAD_HI")
        self.expect(output, "instruction: IMAD_HI fails")
        self.assertIn("IMAD.HI", self.replay(self.results, 1))

    def test_hang(self):
        output = self.check("2", "--programs", "0", fault="hang=MATCH")
        self.expect(output, "instruction: MATCH .* it hangs")

    def expect_cure(self, fault, flag, *faults):
        output = self.check("2", "--programs", "3", fault=fault)
        self.expect(output, *faults)
        self.assertIn(f"cure: MYGPU_COMPILER_DEBUG={flag},", output)

        before, after = re.findall(r"smallest: .* from (\d+) \w+ to (\d+)", output)[0]
        self.assertLess(int(after), int(before))

    def test_latency(self):
        self.expect_cure("latency=7", "stall", "latency: FFMA then .* with 7 cycles")

    def test_reuse(self):
        self.expect_cure("reuse", "noreuse", "reuse flags")

    def test_uniform_datapath(self):
        self.expect_cure("uniform", "nouniform", "uniform datapath", "instruction: U")

    def test_built_in_kernels_are_cured(self):
        options = ["--match", "most_layers", "--minutes", "3"]
        output = self.check("3", *options, fault="reuse")
        self.assertIn("cure: MYGPU_COMPILER_DEBUG=noreuse,", output)
        self.assertIn(
            "the quickest test that fails is driver limits most_layers", output
        )

    def test_demo_fails_on_a_lost_device(self):
        picture = self.folder / "demo.png"
        demo = [PREFIX / "bin/mygpu-run", BUILD / "tools/demo/mygpu-demo", picture]
        output = self.run_program(*demo, status=1, fault="registers=32")
        self.assertIn("the GL context was lost", output)
        self.assertFalse(picture.exists())


if __name__ == "__main__":
    unittest.main()
