#!/usr/bin/env python3
# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Compiles the same kernels with mygpu and with nvcc, and compares their size.

It needs nvcc and nvdisasm on the PATH, but no GPU.
"""

import argparse
import re
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
MYGPU_CC = HERE.parents[1] / "build/prefix/bin/mygpu-cc"


class Size(NamedTuple):
    instructions: int
    registers: int


def run(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True, stderr=subprocess.STDOUT)


def read_kernels() -> dict[str, str]:
    text = (HERE / "kernels.txt").read_text()
    pattern = re.compile(r"^KERNEL\((\w+)\).*?^}\n", re.MULTILINE | re.DOTALL)
    return {match[1]: match[0] for match in pattern.finditer(text)}


def with_mygpu(name: str, kernel: str, folder: Path) -> Size:
    source = folder / f"{name}.comp"
    source.write_text("#version 460\n" + (HERE / "prelude.glsl").read_text() + kernel)
    line = run(MYGPU_CC, "--stats", source)
    counts = {unit: int(n) for n, unit in re.findall(r"(\d+) (\w+)", line)}
    return Size(counts["instructions"], counts["registers"])


def with_nvcc(kernels: dict[str, str], folder: Path) -> dict[str, Size]:
    source, cubin = folder / "kernels.cu", folder / "kernels.cubin"
    source.write_text((HERE / "prelude.cu").read_text() + "".join(kernels.values()))
    log = run(
        "nvcc", "-arch=sm_90", "-cubin", "-use_fast_math", "-w", "-Xptxas=-O3,-v",
        source, "-o", cubin,
    )  # fmt: skip
    registers = dict(re.findall(r"function '(\w+)'.*?Used (\d+)", log, re.DOTALL))
    parts = re.split(r"^\.text\.(\w+):", run("nvdisasm", "-c", cubin), flags=re.M)

    sizes = {}
    for name, code in zip(parts[1::2], parts[2::2], strict=True):
        lines = re.findall(r"/\*[0-9a-f]{4}\*/\s+(?!NOP|\s)(.*);", code)
        # Each kernel ends in a branch to itself, which never runs.
        sizes[name] = Size(len(lines) - 1, int(registers[name]))
    return sizes


def compare(folder: Path) -> None:
    kernels = read_kernels()
    theirs = with_nvcc(kernels, folder)
    ours = {name: with_mygpu(name, text, folder) for name, text in kernels.items()}

    print(f"{'mygpu / ptxas':16} {'instructions':>13} {'registers':>11}")
    for name, our in ours.items():
        their = theirs[name]
        print(
            f"{name:16} {our.instructions:7} / {their.instructions:3}"
            f" {our.registers:6} / {their.registers:2}"
        )

    means = [
        statistics.geometric_mean(ours[name][i] / theirs[name][i] for name in ours)
        for i in range(len(Size._fields))
    ]
    print(f"{'geometric mean':16} {means[0]:13.2f} {means[1]:11.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder to leave the sources in")
    keep = parser.parse_args().keep

    with tempfile.TemporaryDirectory() as folder:
        compare(keep or Path(folder))


if __name__ == "__main__":
    main()
