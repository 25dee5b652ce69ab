# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""A frame's time on an H100, modelled from the simulator's profile.

It covers GPU work, launches and copies, and leaves out the CPU's work. It has not been
calibrated against a GPU. The costs were measured on an H200 with plain CUDA programs.
"""

from typing import Any

CYCLES_PER_US = 1755
LAUNCH_US = 3.3
WAIT_US = 5.2
COPY_BYTES_PER_US = 53_000


def milliseconds(profile: dict[str, Any]) -> float:
    cycles = sum(kernel["modelled_cycles"] for kernel in profile["kernels"])
    microseconds: float = (
        cycles / CYCLES_PER_US
        + (profile["launches"] + profile["copies"]) * LAUNCH_US
        + profile["waits"] * WAIT_US
        + profile["copy_bytes"] / COPY_BYTES_PER_US
    )
    return microseconds / 1000
