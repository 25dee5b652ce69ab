# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""A frame's time on an H200, estimated without one.

The host's part is measured, and the simulator's timing model gives the GPU's. This
joins them, with costs that plain CUDA programs showed on an H200.
"""

import json
import math
import tempfile
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from cases import HOME, SCENES, Case
from drivers import Driver, times

# What the host spends on a launch or a copy, and on learning that the GPU is done.
COMMAND_US = 3.3
WAIT_US = 2.8
READBACK_BYTES_PER_US = 11_700
# What eight processes of one such program took beyond their work, on an H100.
SWITCH_US = 133

# The least of the runs' medians counts, as other work only adds time.
HOST_RUNS, HOST_FRAMES = 5, 60

# A frame of more instructions is too long for the state of the caches to matter.
LONG_FRAME = 500_000_000

Json = dict[str, Any]


@dataclass
class Frame:
    """The profile's events, from the wait that ended the frame before."""

    events: list[Json]

    def grown(self, key: str) -> float:
        return float(self.events[-1][key] - self.events[0][key])

    @property
    def gpu(self) -> float:
        """In ms, if the host never kept the GPU waiting."""
        return self.grown("modelled_ns") / 1e6

    @property
    def share(self) -> float:
        """For how many ms it would fill the part of the GPU that it needs most."""
        first, last = self.events[0]["load_ns"], self.events[-1]["load_ns"]
        return float(max(last[name] - first[name] for name in last) / 1e6)

    @property
    def rate_limit(self) -> float:
        """Frames a second, for any number of queues in a process."""
        return 1000 / max(self.share, self.grown("commands") * COMMAND_US / 1000)

    def latency(self, host: float) -> float:
        """In ms, if the host's own work takes so many."""
        start = self.events[0]["host_ns"]
        scale = 1000 * host / (self.grown("host_ns") or 1)
        ends: dict[int, float] = {}
        delay = gpu_free = 0.0

        # The simulator runs work late, so its events are not in the host's order.
        steps = sorted(pairwise(self.events), key=lambda step: int(step[1]["host_ns"]))

        for previous, event in steps:
            now = (event["host_ns"] - start) * scale + delay

            if commands := event["commands"] - previous["commands"]:
                work = (event["modelled_ns"] - previous["modelled_ns"]) / 1000
                gpu_free = ends[event["commands"]] = max(
                    max(gpu_free, now + COMMAND_US) + work,
                    now + commands * COMMAND_US + work / commands,
                )
                delay += commands * COMMAND_US
                now += commands * COMMAND_US

            if event["is_wait"]:
                delay += max(ends.get(event["commands"], 0) - now, 0) + WAIT_US

        return host + delay / 1000


def frame_between(profile: Json, first_wait: int, last_wait: int) -> Frame:
    """Waits are counted from 1."""
    waits = [i for i, event in enumerate(profile["events"]) if event["is_wait"]]
    return Frame(profile["events"][waits[first_wait - 1] : waits[last_wait - 1] + 1])


@dataclass
class Estimate:
    """Times are in milliseconds."""

    host: float
    gpu: float
    frame: float
    share: float
    rate_limit: float
    commands: float
    # The host's part, from the context's creation to the end of the first frame.
    cold_start: float
    warm_start: float
    peak_mib: float
    readback: float
    # The frame's launches and copies, with their costs.
    timed: list[Json]


def named_commands(profile: Json) -> list[Json]:
    names = [kernel["name"] for kernel in profile["kernels"]] + ["(copy)"]
    return [each | {"name": names[each["kernel"]]} for each in profile["commands"]]


def readback_milliseconds(profile: Json) -> float:
    """The host's copy out of pinned memory, which a GPU leaves in no cache."""
    size: int = sum(kernel["host_bytes_written"] for kernel in profile["kernels"])
    return size / READBACK_BYTES_PER_US / 1000


def run_profile(
    simulator: Driver, case: Case, frames: int, **variables: str
) -> Json | None:
    """With the host's time for the first frame added, and the program's output."""
    path = simulator.folder / f"{case.name}-{frames}-frames.json"
    outputs = simulator.run(case, frames, MYGPU_SIM_PROFILE=str(path), **variables)
    if not outputs:
        return None

    profile: Json = json.loads(path.read_text())
    return profile | {"first_frame": times(outputs[0], "host")[0], "output": outputs[0]}


def time_host(simulator: Driver, case: Case, cache: str) -> float:
    """Simulating would empty the host's caches, so it is skipped."""
    skipping = replace(simulator, name="skipping")
    variables = {"MYGPU_SIM_SKIP": "1", "MESA_SHADER_CACHE_DIR": cache}
    runs = [skipping.run(case, HOST_FRAMES, **variables) for _ in range(HOST_RUNS)]
    skipping.picture(case).unlink()
    return min(times(outputs[0], "host")[1] for outputs in runs)


def peak_mib(simulator: Driver, case: Case, frames: int) -> float:
    """On the libcuda double, as a CUDA context has thread stacks of its own."""
    double = HOME / "prefix/lib/mygpu/cuda-double"
    if not double.exists():
        return math.nan

    with tempfile.TemporaryDirectory() as folder:
        launcher = [simulator.launcher[0], "--device", "cuda"]
        cuda = replace(simulator, launcher=launcher, folder=Path(folder))
        variables = {"LD_LIBRARY_PATH": str(double), "MYGPU_SIM_TIMING": "0"}
        profile = run_profile(cuda, case, frames, **variables)

    return int(profile["peak_mapped_bytes"]) / 2**20 if profile else math.nan


def share_gpu(single: Estimate, processes: int) -> Estimate:
    """The processes take turns, a frame at a time."""
    turns = processes * (single.gpu + SWITCH_US / 1000)
    return replace(single, frame=max(single.frame, turns))


def estimate(simulator: Driver, case: Case, frames: int) -> Estimate | None:
    """Of the last of so many frames after the first."""
    if case.processes > 1:
        single = estimate(simulator, replace(case, processes=1), frames)
        return single and share_gpu(single, case.processes)

    # A scene waits once more at its end, for the picture that it saves.
    last_waits = int(case.command[0] == SCENES)

    with tempfile.TemporaryDirectory() as cache:
        counting = {"MESA_SHADER_CACHE_DIR": cache, "MYGPU_SIM_TIMING": "0"}
        if not (before := run_profile(simulator, case, frames, **counting)):
            return None

        waits = before["waits"] - last_waits
        is_long = before["instructions"] > frames * LONG_FRAME
        warming = 0 if is_long else math.ceil(waits / frames)
        after = run_profile(
            simulator,
            case,
            frames + 1,
            MESA_SHADER_CACHE_DIR=cache,
            MYGPU_SIM_TIMING_AFTER=str(waits - warming),
        )
        assert after
        host = time_host(simulator, case, cache)

    frame = frame_between(after, waits, after["waits"] - last_waits)
    readback = readback_milliseconds(after) - readback_milliseconds(before)
    return Estimate(
        host=host,
        gpu=frame.gpu,
        frame=frame.latency(host) + readback,
        share=frame.share,
        rate_limit=frame.rate_limit,
        commands=frame.grown("commands"),
        cold_start=before["first_frame"],
        warm_start=after["first_frame"],
        peak_mib=peak_mib(simulator, case, frames),
        readback=readback,
        timed=named_commands(after)[
            frame.events[0]["commands"] : frame.events[-1]["commands"]
        ],
    )
