# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""A frame's time on an H100, estimated without one.

The host's part is measured. The GPU's part is modelled from the simulator's profile,
with costs that plain CUDA programs showed on an H200, and has not been calibrated
against this driver on a GPU. The two parts are taken not to overlap.
"""

import json
import math
import tempfile
from dataclasses import dataclass, replace
from typing import Any

from cases import HOME, Case
from drivers import Driver, times

CYCLES_PER_US = 1755
LAUNCH_US = 3.3
WAIT_US = 5.2
COPY_BYTES_PER_US = 53_000


@dataclass
class Estimate:
    """Times are in milliseconds."""

    host: float
    gpu: float
    launches: float
    # The host's part, from the context's creation to the end of the first frame.
    cold_start: float
    warm_start: float
    peak_mib: float

    @property
    def frame(self) -> float:
        return self.host + self.gpu


def gpu_milliseconds(profile: dict[str, Any]) -> float:
    cycles = sum(kernel["modelled_cycles"] for kernel in profile["kernels"])
    microseconds: float = (
        cycles / CYCLES_PER_US
        + (profile["launches"] + profile["copies"]) * LAUNCH_US
        + profile["waits"] * WAIT_US
        + profile["copy_bytes"] / COPY_BYTES_PER_US
    )
    return microseconds / 1000


def peak_mib(simulator: Driver, case: Case) -> float:
    """On the libcuda double, as a CUDA context has thread stacks of its own."""
    path = simulator.folder / f"{case.name}-memory.json"
    double = HOME / "prefix/lib/mygpu/cuda-double"
    cuda = replace(simulator, launcher=[simulator.launcher[0], "--device", "cuda"])

    if not double.exists():
        return math.nan
    cuda.run(case, 1, MYGPU_SIM_PROFILE=str(path), LD_LIBRARY_PATH=str(double))
    return float(json.loads(path.read_text())["peak_mapped_bytes"] / 2**20)


def estimate(simulator: Driver, case: Case, frames: int) -> Estimate | None:
    """From what that many more frames add to one. Time slices are not modelled."""
    profiles, host = [], []

    with tempfile.TemporaryDirectory() as cache:
        for count in (1, 1 + frames):
            path = simulator.folder / f"{case.name}-{count}-frames.json"
            variables = {"MYGPU_SIM_PROFILE": str(path), "MESA_SHADER_CACHE_DIR": cache}
            outputs = case.processes == 1 and simulator.run(case, count, **variables)
            if not outputs:
                return None

            profiles.append(json.loads(path.read_text()))
            host.append(times(outputs[0], "host"))

    one, more = profiles
    return Estimate(
        host=host[1][1],
        gpu=(gpu_milliseconds(more) - gpu_milliseconds(one)) / frames,
        launches=(more["launches"] - one["launches"]) / frames,
        cold_start=host[0][0],
        warm_start=host[1][0],
        peak_mib=peak_mib(simulator, case),
    )
