# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Writes results in piglit's format, and compares them with a reference."""

import json
import lzma
from collections import Counter, defaultdict
from pathlib import Path

from execute import Result

GOOD = ("pass", "skip")


def write(folder: Path, renderer: str, results: list[Result]) -> None:
    """results.json is for `piglit summary`; statuses.tsv can be a reference."""

    def span(seconds: float) -> dict[str, object]:
        return {"__type__": "TimeAttribute", "start": 0, "end": seconds}

    tests = {
        result.name: {
            "__type__": "TestResult",
            "result": result.status,
            "out": result.out,
            "time": span(result.seconds),
            "subtests": {"__type__": "Subtests", **result.subtests},
        }
        for result in results
    }
    run = {
        "__type__": "TestrunResult",
        "results_version": 10,
        "name": renderer,
        "info": {},
        "options": {},
        "time_elapsed": span(sum(result.seconds for result in results)),
        "tests": tests,
    }

    (folder / "results.json").write_text(json.dumps(run))
    (folder / "statuses.tsv").write_text(
        "".join(f"{result.status}\t{result.name}\n" for result in results)
    )


def read_passes(reference: Path) -> set[str]:
    """The tests that pass in a file of STATUS<tab>NAME lines."""
    data = reference.read_bytes()
    if reference.suffix == ".xz":
        data = lzma.decompress(data)

    rows = (line.partition("\t") for line in data.decode().splitlines())
    return {name for status, _, name in rows if status == "pass"}


def print_failures(failures: list[Result]) -> None:
    groups = defaultdict(list)
    for result in failures:
        group, _, leaf = result.name.rpartition("@")
        groups[group].append(f"{leaf} ({result.status})")

    for group, names in sorted(groups.items(), key=lambda item: -len(item[1])):
        more = ", ..." if len(names) > 3 else ""
        print(f"{len(names):5} {group}: {', '.join(names[:3])}{more}")


def summarize(results: list[Result], passes: set[str] | None) -> None:
    """With a reference, only the tests that pass there count."""
    counted = [result for result in results if passes is None or result.name in passes]
    print_failures([result for result in counted if result.status not in GOOD])

    totals = Counter(result.status for result in results)
    print(", ".join(f"{count} {status}" for status, count in totals.most_common()))

    passed = sum(result.status == "pass" for result in counted)
    enabled = sum(result.status != "skip" for result in counted)
    if passes is not None and enabled:
        print(
            f"of the {len(counted)} that pass in the reference, {passed} pass "
            f"({passed / len(counted):.2%}); of the {enabled} that are not skipped "
            f"here, {passed / enabled:.2%}"
        )


def surprises(
    results: list[Result],
    passes: set[str] | None,
    known_failures: set[str],
    may_skip: bool,
) -> list[Result]:
    """Failures that are new, and known failures that are gone."""

    def is_expected(result: Result) -> bool:
        if result.name in known_failures:
            return result.status not in GOOD
        if passes is not None and result.name not in passes:
            return True
        return result.status == "pass" or (may_skip and result.status == "skip")

    return [result for result in results if not is_expected(result)]
