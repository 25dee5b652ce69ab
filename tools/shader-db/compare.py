#!/usr/bin/env python3
# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Totals the shader statistics of one run, or compares those of two."""

import argparse
import re
import sys
from collections import Counter
from pathlib import Path

Run = dict[str, dict[str, int]]

MORE_IS_BETTER = {"warps"}


def read(path: Path) -> Run:
    run: Run = {}
    seen: Counter[str] = Counter()

    for name, values in re.findall(r"^(.* - \S+) shader: (.*)", path.read_text(), re.M):
        seen[name] += 1
        key = name if seen[name] == 1 else f"{name} ({seen[name]})"
        run[key] = {word: int(n) for n, word in re.findall(r"(\d+) (\w+)", values)}

    if not run:
        sys.exit(f"{path} holds no statistics")
    return run


def print_totals(run: Run) -> None:
    totals: Counter[str] = Counter()
    for values in run.values():
        totals.update(values)

    spilling = sum(bool(values.get("spills")) for values in run.values())
    print(f"{len(run)} shaders, of which {spilling} spill")
    for word, total in totals.items():
        print(f"{word:14}{total:12} {total / len(run):10.1f} each")


def percent(before: int, after: int) -> str:
    return f"{after / before - 1:+.2%}" if before else "-"


def print_comparison(before: Run, after: Run, listed: int) -> None:
    for label, some, others in (("lost", before, after), ("gained", after, before)):
        for name in sorted(some.keys() - others.keys()):
            print(f"{label}: {name}")

    names = sorted(before.keys() & after.keys())
    if not names:
        sys.exit("the runs have no shader in common")

    table = [f"{'':14}{'before':>12}{'after':>12}{'change':>9}{'helped':>8}{'hurt':>8}"]
    for word in before[names[0]]:
        pairs = {name: (before[name][word], after[name].get(word, 0)) for name in names}
        sign = -1 if word in MORE_IS_BETTER else 1
        harm = {name: sign * (b - a) / max(a, 1) for name, (a, b) in pairs.items()}
        helped = sorted(
            (name for name in names if harm[name] < 0), key=harm.__getitem__
        )
        hurt = sorted(
            (name for name in names if harm[name] > 0), key=lambda n: -harm[n]
        )

        for label, changed in (("helped", helped), ("hurt", hurt)):
            for name in changed[:listed]:
                print(f"{word} {label}: {name}: {pairs[name][0]} -> {pairs[name][1]}")

        old, new = map(sum, zip(*pairs.values(), strict=True))
        counts = f"{len(helped):8}{len(hurt):8}"
        table.append(f"{word:14}{old:12}{new:12}{percent(old, new):>9}{counts}")

    print(f"{len(names)} shaders in both runs", *table, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("before", type=Path)
    parser.add_argument("after", type=Path, nargs="?")
    parser.add_argument(
        "--list", type=int, default=3, metavar="N", help="name the N most changed"
    )
    args = parser.parse_args()

    if args.after:
        print_comparison(read(args.before), read(args.after), args.list)
    else:
        print_totals(read(args.before))


if __name__ == "__main__":
    try:
        main()
    except (OSError, UnicodeError) as error:
        sys.exit(f"compare: {error}")
