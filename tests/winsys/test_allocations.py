# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Fails the driver's host allocations in turn, each in a run of its own.

usage: mygpu-run test_allocations.py CLIENT LIBGALLIUM [driver|compiler|mesa]

An allocation belongs to the first caller that is not one of Mesa's containers.
Only the driver's must all be survived; the others are just counted.
"""

import os
import re
import subprocess
import sys
import tempfile

CLIENT, LIBRARY = sys.argv[1:3]
OWNER = sys.argv[3] if sys.argv[3:] else "driver"

CONTAINERS = r"/src/util/(?!disk_cache|u_queue)|/util/u_(memory|inlines)|^/usr/"
COMPILER = r"/mygpu/(compiler|isa|shader)/|/nir_ext/|mygpu_nir_"


def run(*arguments):
    with tempfile.TemporaryDirectory() as cache:
        os.environ["MESA_SHADER_CACHE_DIR"] = cache
        return subprocess.run([CLIENT, *arguments], capture_output=True, text=True)


def find_lines(addresses):
    """Each address's lines of source, from the innermost inlined one."""
    command = ["addr2line", "--addresses", "--inlines", "-e", LIBRARY]
    output = subprocess.check_output(command, input="\n".join(addresses), text=True)
    groups = re.split(r"^0x0*(\w+)\n", output, flags=re.M)[1:]
    return dict(zip(groups[::2], map(str.splitlines, groups[1::2]), strict=True))


def owner_of(line):
    if re.search(COMPILER, line):
        return "compiler"
    return "driver" if "/drivers/mygpu/" in line else "mesa"


def find_sites():
    """One allocation for each way to reach an owner's line, from two calls up."""
    listing = run()
    assert listing.returncode == 0, listing.stderr

    stacks = [line.split() for line in dict.fromkeys(listing.stdout.splitlines())]
    lines = find_lines({address for stack in stacks for address in stack[1:]})
    sites = {}

    for size, *callers in stacks:
        owners = (
            (depth, line)
            for depth, address in enumerate(callers)
            for line in lines[address]
            if not re.search(CONTAINERS, line)
        )
        depth, line = next(owners, (0, ""))
        if owner_of(line) == OWNER:
            path = " ".join(callers[: depth + (3 if OWNER == "driver" else 1)])
            sites.setdefault(path, (f"{size} {path} ", line))

    return sites.values()


def main():
    os.environ.pop("MESA_SHADER_CACHE_DISABLE", None)
    os.environ["MYGPU_SIM_THREADS"] = "1"
    failed = survived = 0

    for allocation, line in find_sites():
        result = run(allocation)
        failed += bool(result.stdout)
        survived += bool(result.stdout) and result.returncode == 0
        if result.returncode:
            print(f"{line}: '{allocation}' gave {result.returncode}\n{result.stderr}")

    print(f"{failed} allocations of the {OWNER} failed, and {survived} were survived")
    assert failed > 30
    assert survived == failed or OWNER != "driver"


if __name__ == "__main__":
    main()
