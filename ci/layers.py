#!/usr/bin/env python3
# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Checks that no part of the driver uses a layer above its own.

A file includes nothing from a higher folder, and declares no function but those
of its own .c file. So no call goes up, and no circle of calls crosses a folder.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

DRIVER = Path(__file__).parent.parent / "src/gallium/drivers/mygpu"

# Lowest first. The last is the top level.
LAYERS = "abi isa compiler clc kernels winsys layout shader queue pass transfer draw ."

# These have a header for a whole set of small passes or tables.
SHARED_HEADERS = ("isa", "compiler", "clc")

# What the loader and libEGL call.
EXPORTED = {"mygpu_public.h": "mygpu_screen.c"}

INCLUDE = re.compile(r'^#include "(.*)"', re.MULTILINE)
DEFINITION = re.compile(r"^(?!static\b)\w[^\n;(]*\n(\w+)\([^;{]*\)\n\{", re.MULTILINE)


def layer(root: Path, file: Path) -> str:
    return str(file.parent.relative_to(root))


def check_includes(root: Path, file: Path) -> Iterator[str]:
    order = LAYERS.split()
    for name in INCLUDE.findall(file.read_text()):
        found = [path for path in (file.parent / name, root / name) if path.exists()]
        used = layer(root, found[0].resolve()) if found else order[0]
        if order.index(used) > order.index(layer(root, file)):
            yield f"includes {name}, from a layer above"


def check_declarations(
    root: Path, file: Path, headers: dict[Path, str]
) -> Iterator[str]:
    for name in DEFINITION.findall(file.read_text()):
        declaration = re.compile(rf"^(\w[^\n(]*[ *])?{name}\(", re.MULTILINE)
        for header, text in headers.items():
            own = header.parent == file.parent and (
                header.stem == file.stem
                or layer(root, file) in SHARED_HEADERS
                or EXPORTED.get(header.name) == file.name
            )
            if not own and name in text and declaration.search(text):
                yield f"defines {name}, which {header.relative_to(root)} declares"


def check(root: Path) -> Iterator[str]:
    files = sorted(f for f in root.rglob("*") if f.suffix in (".c", ".h", ".cl"))
    if strays := [f for f in files if layer(root, f) not in LAYERS.split()]:
        yield from (f"{f.relative_to(root)}: is in no layer" for f in strays)
        return

    headers = {file: file.read_text() for file in files if file.suffix == ".h"}
    for file in files:
        faults = list(check_includes(root, file))
        if file.suffix == ".c":
            faults += check_declarations(root, file, headers)
        yield from (f"{file.relative_to(root)}: {fault}" for fault in faults)


def main() -> int:
    faults = list(check(Path(sys.argv[1] if sys.argv[1:] else DRIVER).resolve()))
    for fault in faults:
        print(fault, file=sys.stderr)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
