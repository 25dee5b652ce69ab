# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""A frame's time on an H100, estimated without one.

The host's part is measured. The GPU's part is modelled from the simulator's profile,
with costs that plain CUDA programs showed on an H200, and has not been calibrated
against this driver on a GPU. The GPU starts on work when the host submits it.
"""

import json
import math
import tempfile
from dataclasses import dataclass, replace
from typing import Any

from cases import HOME, Case
from drivers import Driver, times

CYCLES_PER_US = 1755
COMMAND_US = 3.3
WAIT_US = 5.2
COPY_BYTES_PER_US = 53_000
READBACK_BYTES_PER_US = 11_700
# What eight processes of one such program took beyond their work, on an H100.
SWITCH_US = 133

# The least of the runs' medians counts, as other work only adds time.
HOST_RUNS, HOST_FRAMES = 5, 60


@dataclass
class Estimate:
    """Times are in milliseconds."""

    host: float
    gpu: float
    # What the host spends on the GPU's commands, on waits and on reading back.
    delay: float
    launches: float
    # The host's part, from the context's creation to the end of the first frame.
    cold_start: float
    warm_start: float
    peak_mib: float

    @property
    def frame(self) -> float:
        return self.host + self.delay


def gpu_microseconds(event: dict[str, int]) -> float:
    """Of all the work up to an event."""
    return (
        event["modelled_cycles"] / CYCLES_PER_US
        + event["commands"] * COMMAND_US
        + event["copy_bytes"] / COPY_BYTES_PER_US
    )


def delays(events: list[dict[str, int]], host_scale: float) -> list[float]:
    """How far the GPU has held the host up, in ms, at the end of each wait."""
    # The simulator runs work late, so its events are not in the host's order.
    before = [dict.fromkeys(events[0], 0), *events]
    steps = sorted(zip(events, before, strict=False), key=lambda s: s[0]["host_ns"])
    ends: dict[int, float] = {}
    delay, gpu_free, result = 0.0, 0.0, []

    for event, previous in steps:
        now = event["host_ns"] * host_scale / 1000 + delay
        if event["is_wait"]:
            delay += max(ends[event["commands"]] - now, 0) + WAIT_US
            result.append(delay / 1000)
        else:
            work = gpu_microseconds(event) - gpu_microseconds(previous)
            gpu_free = ends[event["commands"]] = max(gpu_free, now) + work
            delay += (event["commands"] - previous["commands"]) * COMMAND_US

    return result


def readback_milliseconds(profile: dict[str, Any]) -> float:
    """The host's copy out of pinned memory, which a GPU leaves in no cache."""
    size: int = sum(kernel["host_bytes_written"] for kernel in profile["kernels"])
    return size / READBACK_BYTES_PER_US / 1000


def peak_mib(simulator: Driver, case: Case) -> float:
    """On the libcuda double, as a CUDA context has thread stacks of its own."""
    path = simulator.folder / f"{case.name}-memory.json"
    double = HOME / "prefix/lib/mygpu/cuda-double"
    cuda = replace(simulator, launcher=[simulator.launcher[0], "--device", "cuda"])

    if not double.exists():
        return math.nan
    cuda.run(case, 3, MYGPU_SIM_PROFILE=str(path), LD_LIBRARY_PATH=str(double))
    return float(json.loads(path.read_text())["peak_mapped_bytes"] / 2**20)


def share_gpu(single: Estimate, processes: int) -> Estimate:
    """The processes take turns, a frame at a time."""
    turns = processes * (single.gpu + SWITCH_US / 1000)
    return replace(single, delay=max(single.delay, turns - single.host))


def estimate(simulator: Driver, case: Case, frames: int) -> Estimate | None:
    """From what that many more frames add to one."""
    if case.processes > 1:
        single = estimate(simulator, replace(case, processes=1), frames)
        return single and share_gpu(single, case.processes)

    profiles, host = [], []

    with tempfile.TemporaryDirectory() as cache:
        for count in (1, 1 + frames):
            path = simulator.folder / f"{case.name}-{count}-frames.json"
            variables = {"MYGPU_SIM_PROFILE": str(path), "MESA_SHADER_CACHE_DIR": cache}
            outputs = simulator.run(case, count, **variables)
            if not outputs:
                return None

            profiles.append(json.loads(path.read_text()))
            host.append(times(outputs[0], "host"))

        # The picture is left as the last simulated frame drew it.
        skipping = replace(simulator, name="skipping")
        variables = {"MYGPU_SIM_SKIP": "1", "MESA_SHADER_CACHE_DIR": cache}
        runs = (skipping.run(case, HOST_FRAMES, **variables) for _ in range(HOST_RUNS))
        alone = min(times(outputs[0], "host")[1] for outputs in runs)
        skipping.picture(case).unlink()

    one, more = profiles
    readback = (readback_milliseconds(more) - readback_milliseconds(one)) / frames
    work = gpu_microseconds(more["events"][-1]) - gpu_microseconds(one["events"][-1])

    # The last wait may be for the picture that is saved.
    waits = (more["waits"] - one["waits"]) // frames
    held_up = delays(more["events"], alone / host[1][1])[:-1]
    return Estimate(
        host=alone,
        gpu=work / frames / 1000,
        delay=held_up[-1] - held_up[-1 - waits] + readback,
        launches=(more["launches"] - one["launches"]) / frames,
        cold_start=host[0][0],
        warm_start=host[1][0],
        peak_mib=peak_mib(simulator, case),
    )
