#!/usr/bin/env python3
# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Compares the time that mygpu and radeonsi take to compile a folder of shaders.

bench/aco/build must have run. The drivers take turns, and each one's best run counts.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"


class Run(NamedTuple):
    seconds: float
    back_end_seconds: float
    shaders: int
    instructions: int

    @property
    def microseconds_each(self) -> float:
        return 1e6 * self.back_end_seconds / self.instructions


def launchers(chip: str) -> dict[str, list[str]]:
    aco = BUILD / "aco/prefix"
    mygpu_run = f"{BUILD}/prefix/bin/mygpu-run"
    return {
        "mygpu": ["env", "MYGPU_COMPILER_DEBUG=time", mygpu_run, "--device", "sim"],
        "radeonsi": [
            "env",
            f"AMDGPU_GPU_ID={chip}",
            f"LD_LIBRARY_PATH={aco}/lib:{BUILD}/aco/usr/lib/x86_64-linux-gnu",
            f"LD_PRELOAD={aco}/lib/libamdgpu_noop_drm_shim.so",
            f"__EGL_VENDOR_LIBRARY_DIRS={aco}/share/glvnd/egl_vendor.d",
        ],
    }


def measure(launcher: list[str], folder: str) -> Run:
    command = [*launcher, sys.executable, str(HERE / "link.py"), folder]
    result = subprocess.run(command, capture_output=True, text=True)
    total = re.search(r"took (\S+) seconds", result.stdout)
    shaders = re.findall(r"back end: (\d+) instructions, (\d+) ns", result.stderr)
    if not total or not shaders:
        sys.exit(f"{' '.join(command)} compiled nothing:\n{result.stderr[-2000:]}")

    return Run(
        seconds=float(total[1]),
        back_end_seconds=sum(int(ns) for _, ns in shaders) / 1e9,
        shaders=len(shaders),
        instructions=sum(int(count) for count, _ in shaders),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--chip", default="navi21", help="one that the shim knows")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()

    drivers = launchers(args.chip)
    rounds = [
        [measure(launcher, args.folder) for launcher in drivers.values()]
        for _ in range(args.runs)
    ]
    ours, theirs = (min(runs) for runs in zip(*rounds, strict=True))

    print("          shaders  instructions  total, s  back end, s  us/instruction")
    for name, run in zip(drivers, (ours, theirs), strict=True):
        print(
            f"{name:9} {run.shaders:7} {run.instructions:13} {run.seconds:9.2f}"
            f" {run.back_end_seconds:12.2f} {run.microseconds_each:15.2f}"
        )
    print(
        f"{'ratio':31} {ours.seconds / theirs.seconds:9.2f}"
        f" {ours.microseconds_each / theirs.microseconds_each:28.2f}"
    )


if __name__ == "__main__":
    main()
