#!/usr/bin/env python3
# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Times scenes on mygpu and on the system's GL drivers, and compares the pictures.

On the simulator, mygpu's times are estimates: see model.py.
"""

import argparse
import re
import sys
from pathlib import Path
from statistics import geometric_mean

import model
import throughput
from cases import (
    HOME,
    NOT_IN_MEAN,
    RECORDED_NVIDIA,
    SCENES,
    WRONG_ON,
    Case,
    all_cases,
    model_cases,
)
from drivers import VENDORS, Driver, find_drivers, pictures_agree
from report import Times, bar_chart, print_row


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--device", default="auto", help="as for mygpu-run")
    add(
        "--match",
        metavar="REGEX",
        help="such cases; by default all, or on the simulator the small ones",
    )
    add("--recorded", action="store_true", help="the cases with recorded NVIDIA times")
    add("--model", type=Path, metavar="FILE", help="the cases of this MuJoCo file")
    add("--size", default="64x64", help="of its pictures")
    add("--worlds", type=int, default=64, help="how many its last case has in a frame")
    add("--scaling", action="store_true", help="estimate what ten times the work costs")
    add("--beside", choices=VENDORS, help="the only other driver to time")
    add("--wall", action="store_true", help="time even the simulator by the clock")
    add("--seconds", type=float, default=1, help="how long to time each case")
    add("--frames", type=int, default=2, help="how many to simulate after the first")
    add("--folder", type=Path, default=HOME / "bench-results", help="where results go")
    return parser.parse_args()


def select(args: argparse.Namespace, simulated: bool) -> list[Case]:
    known = (
        model_cases(args.model, args.size, args.worlds) if args.model else all_cases()
    )
    cases = [case for case in known if re.search(args.match or "", case.name)]
    if args.recorded:
        return [case for case in cases if case.name in RECORDED_NVIDIA]
    if args.match is not None or args.model or not simulated:
        return cases

    smallest = {case.scene: case for case in reversed(cases)}
    return [c for c in cases if smallest[c.scene] is c]


def can_compare(case: Case, drivers: list[Driver]) -> bool:
    return len(drivers) > 1 and (case.scene, drivers[1].name) not in WRONG_ON


def measure_cases(
    cases: list[Case], drivers: list[Driver], args: argparse.Namespace
) -> tuple[Times, bool]:
    """Returns our times and the second driver's, and whether pictures agree."""
    pairs, agree = {}, True
    print_row("median frame, ms", *(driver.name for driver in drivers), "ratio")

    for case in cases:
        ours, *others = (driver.frame_time(case, args.seconds) for driver in drivers)
        ratio = None
        if ours and others and others[0]:
            pairs[case.name], ratio = (ours, others[0]), others[0] / ours
        print_row(case.name, ours, *others, ratio)
        if case.threads > 1:
            pictures = 1000 * case.threads * case.worlds
            rates = (time and f"{pictures / time:.0f}" for time in (ours, *others))
            print_row("   pictures a second", *rates)
        if ratio and can_compare(case, drivers):
            agree &= pictures_agree(case, drivers[0], drivers[1])

    return pairs, agree


def estimate_cases(
    cases: list[Case], drivers: list[Driver], args: argparse.Namespace
) -> tuple[Times, bool]:
    """Returns our times and the recorded ones, and whether pictures agree."""
    pairs, agree = {}, True
    print("In ms. host, cold and warm (first frames) are measured. gpu, frame (in")
    print("which the host and the GPU overlap), share (of the GPU) and limit (frames")
    print("a second on many queues) are MODELLED. nvidia was recorded on an H200.")
    times = ("host", "gpu", "frame", "nvidia", "ratio")
    print_row("", *times, "share", "limit", "commands", "cold", "warm", "MiB")

    for case in cases:
        many = None
        if case.threads > 1:
            many = throughput.estimate(drivers[0], case, args.frames)
        if not (
            e := many.single if many else model.estimate(drivers[0], case, args.frames)
        ):
            continue

        recorded = RECORDED_NVIDIA.get(case.name)
        if recorded:
            pairs[case.name] = (e.frame, recorded)
        ratio = recorded and recorded / e.frame
        sharing = (e.share, f"{e.rate_limit:.0f}", e.commands)
        extras = (*sharing, e.cold_start, e.warm_start, e.peak_mib)
        print_row(case.name, e.host, e.gpu, e.frame, recorded, ratio, *extras)
        if many:
            print(f"   {many}")

        if can_compare(case, drivers) and drivers[1].run(case, 1):
            agree &= pictures_agree(case, drivers[0], drivers[1])

    return pairs, agree


def estimate_scaling(simulator: Driver, frames: int) -> None:
    """A scene's work grows with its area."""
    print_row("for 10 times the", "host", "gpu", "frame", "MiB")

    for work, scene in (
        ("triangles", "mesh"),
        ("draws", "draws"),
        ("pixels", "pbr"),
    ):
        a, b = (
            model.estimate(simulator, Case(scene, size, (SCENES, scene)), frames)
            for size in ("400x225", "1250x720")
        )
        assert a and b
        print_row(
            work,
            b.host / a.host,
            b.gpu / a.gpu,
            b.frame / a.frame,
            b.peak_mib / a.peak_mib,
        )


def main() -> int:
    args = parse_arguments()
    if args.frames < 1 or args.worlds < 1:
        sys.exit("--frames and --worlds must be at least 1")

    args.folder.mkdir(parents=True, exist_ok=True)
    device = "sim" if args.scaling else args.device
    others = [args.beside] if args.beside else VENDORS
    drivers = find_drivers(device, args.folder, others)
    simulated = drivers[0].is_simulated and not args.wall

    if args.scaling:
        estimate_scaling(drivers[0], args.frames)
        return 0

    cases = select(args, simulated)
    if not cases:
        sys.exit("no case matches")

    pairs, agree = (estimate_cases if simulated else measure_cases)(
        cases, drivers, args
    )
    if pairs:
        ratios = {name: other / ours for name, (ours, other) in pairs.items()}
        title = (
            "Modelled speed relative to NVIDIA's recorded times"
            if simulated
            else f"Speed relative to {drivers[1].name}"
        )
        if speeds := [ratios[name] for name in ratios.keys() - NOT_IN_MEAN]:
            print(f"{title}: geometric mean {geometric_mean(speeds):.2f}")
        names = (
            ("mygpu, modelled", "NVIDIA's GL, measured on an H200")
            if simulated
            else ("mygpu, measured", f"{drivers[1].name}, measured")
        )
        (args.folder / "chart.svg").write_text(bar_chart(names, pairs))

    print(f"pictures are in {args.folder}")
    return 0 if agree else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, RuntimeError, re.error) as error:
        sys.exit(f"bench: {error}")
