#!/usr/bin/python3
# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Runs piglit's quick_shader and quick_gl on the environment's GL driver.

Start it under mygpu-run to test mygpu. It exits with 1 if a test fails.
"""

import argparse
import json
import os
import re
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

import catalog
import report
from catalog import Test
from execute import Result, run_alone, run_together

BATCH_SIZE = 32


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="where results go")
    add("--match", default="", metavar="REGEX", help="only tests with such a name")
    add("--list", type=Path, help="only the tests named here, which must all pass")
    add(
        "--known-failures",
        type=Path,
        metavar="LIST",
        help="these must fail; they also join the tests of --list",
    )
    add("--x11", action="store_true", help="also run window-system tests, on $DISPLAY")
    add("--every", type=int, default=1, metavar="N", help="only every Nth test")
    add("--reference", type=Path, help="compare with this statuses.tsv or .tsv.xz")
    add("--resume", action="store_true", help="keep the folder's results")
    add("--retry", action="store_true", help="keep its passes and skips")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    add("--timeout", type=float, default=30, metavar="SECONDS")
    return parser.parse_args()


def select(args: argparse.Namespace, known_failures: list[Test]) -> list[Test]:
    pattern = re.compile(args.match, re.IGNORECASE)
    tests = (
        catalog.load_list(args.list) + known_failures if args.list else catalog.load()
    )
    chosen = {
        test.name: test
        for test in tests
        if pattern.search(test.name) and (args.x11 or not test.needs_window)
    }
    return [chosen[name] for name in sorted(chosen)[:: args.every]]


def batches(tests: list[Test]) -> Iterator[list[Test]]:
    """Shader tests share a process if they want the same kind of context."""

    def key(test: Test) -> str:
        if not test.can_share_process:
            return test.name
        needs = ("api", "api_version", "shader_version")
        return str([test.command[0], *map(test.options.get, needs)])

    for _, members in groupby(sorted(tests, key=key), key):
        group = list(members)
        for start in range(0, len(group), BATCH_SIZE):
            yield group[start : start + BATCH_SIZE]


def run(tests: list[Test], args: argparse.Namespace) -> Iterator[Result]:
    def job(batch: list[Test]) -> list[Result]:
        return list(run_together(batch, args.timeout))

    pool = ThreadPoolExecutor(args.jobs)
    try:
        off_screen = [test for test in tests if not test.needs_window]
        jobs = [pool.submit(job, batch) for batch in batches(off_screen)]
        for finished in as_completed(jobs):
            yield from finished.result()
    finally:
        pool.shutdown(cancel_futures=True)

    # Windows that are open together would cover each other.
    yield from (run_alone(test, args.timeout) for test in tests if test.needs_window)


def read_journal(journal: Path, args: argparse.Namespace) -> dict[str, Result]:
    if not (args.resume or args.retry) or not journal.exists():
        journal.write_text("")

    # A run that was killed may have left half a line.
    lines = journal.read_text().splitlines()
    results = (Result(**json.loads(line)) for line in lines if line.endswith("}}"))
    latest = {result.name: result for result in results}

    return {
        name: result
        for name, result in latest.items()
        if not args.retry or result.status in report.GOOD
    }


def main() -> int:
    args = parse_arguments()
    passes = report.read_passes(args.reference) if args.reference else None
    known = catalog.load_list(args.known_failures) if args.known_failures else []
    tests = select(args, known)
    if not tests:
        sys.exit("no test matches")

    driver = catalog.Driver()
    if not driver.gl.version:
        sys.exit(f"no GL context: try wflinfo -p {catalog.PLATFORM} -a gl")

    args.folder.mkdir(parents=True, exist_ok=True)
    journal = args.folder / "journal.jsonl"
    done = read_journal(journal, args)
    done |= {t.name: Result(t.name, "skip") for t in tests if driver.rules_out(t)}
    to_run = [test for test in tests if test.name not in done]
    print(f"running {len(to_run)} of {len(tests)} tests on {driver.gl.renderer}")

    with journal.open("a") as file:
        for count, result in enumerate(run(to_run, args), 1):
            done[result.name] = result
            print("\n" + json.dumps(asdict(result)), end="", file=file, flush=True)
            if sys.stdout.isatty():
                print(f"{count}/{len(to_run)}", end="\r")
            elif count % 1000 == 0:
                print(f"{count}/{len(to_run)}", flush=True)

    results = [done[test.name] for test in tests]
    report.write(args.folder, driver.gl.renderer, results)
    report.summarize(results, passes)

    surprises = report.surprises(
        results, passes, {test.name for test in known}, may_skip=not args.list
    )
    if args.list or known:
        for result in surprises:
            print(f"unexpected {result.status}: {result.name}")

    return 1 if surprises else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, re.error) as error:
        sys.exit(f"piglit: {error}")
