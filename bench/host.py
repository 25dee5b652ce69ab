#!/usr/bin/env python3
# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Counts the host's instructions in a frame, with callgrind.

Of a MuJoCo frame it counts mjr_render, and of a scene the readback too. The
simulator skips the GPU's work, but its handling of ioctls is in the count.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from cases import HOME, MUJOCO, Case, all_cases
from drivers import Driver
from report import print_row

# The last counts. Earlier ones compile shaders and allocate memory.
FRAMES = 4


def profile(case: Case, result: Path) -> None:
    function = "mjr_render" if case.command[0] == MUJOCO else "draw_frame"

    with tempfile.TemporaryDirectory() as folder:
        launcher = [str(HOME / "prefix/bin/mygpu-run"), "--device", "sim"]
        launcher += ["valgrind", "--tool=callgrind", "--quiet"]
        launcher += [f"--toggle-collect={function}", f"--dump-after={function}"]
        launcher += [f"--callgrind-out-file={folder}/frame"]

        Driver("callgrind", launcher, Path(folder)).run(
            case, FRAMES, MYGPU_SIM_SKIP="1"
        )

        # callgrind_annotate charges a call that began before the frame to its caller.
        text = Path(f"{folder}/frame.{FRAMES}").read_text()
        result.write_text(text.replace("calls=0 ", "calls=1 "))


def instructions(result: Path) -> int:
    return int(re.findall(r"^totals: (\d+)", result.read_text(), re.M)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--match", metavar="REGEX", default="humanoid@84x84", help="such cases")
    add("--functions", action="store_true", help="list where the instructions go")
    add("--folder", type=Path, default=HOME / "bench-results", help="where results go")
    args = parser.parse_args()

    cases = [case for case in all_cases() if re.search(args.match, case.name)]
    if not cases:
        sys.exit("no case matches")

    args.folder.mkdir(parents=True, exist_ok=True)
    for case in cases:
        result = args.folder / f"{case.name}.callgrind"
        profile(case, result)
        print_row(case.name, f"{instructions(result):,}")
        if args.functions:
            subprocess.run(["callgrind_annotate", "--auto=no", result], check=True)


if __name__ == "__main__":
    try:
        main()
    except (OSError, RuntimeError, re.error, subprocess.SubprocessError) as error:
        sys.exit(f"host: {error}")
