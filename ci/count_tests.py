# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Print the totals of Meson's JUnit report, and why any test was skipped."""

import sys
from collections import Counter
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    return "passed" if case.find("skipped") is None else "skipped"


def main() -> None:
    totals: Counter[str] = Counter()

    for case in ElementTree.parse(sys.argv[1]).iter("testcase"):
        totals[outcome(case)] += 1
        if outcome(case) == "skipped":
            reason = " ".join("".join(case.itertext()).split())
            print(f"skipped {case.get('name')}: {reason[:160]}")

    kinds = ("passed", "failed", "skipped")
    print(", ".join(f"{totals[kind]} {kind}" for kind in kinds))


if __name__ == "__main__":
    main()
