#!/usr/bin/python3
# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Prints the name and command of each listed off-screen test, with tabs between."""

import sys
from pathlib import Path

import catalog

if __name__ == "__main__":
    for path in sys.argv[1:]:
        for test in catalog.load_list(Path(path)):
            if not test.needs_window:
                print(test.name, *test.command, sep="\t")
