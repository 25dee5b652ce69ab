# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""mygpu_frames.h, through ctypes. The library needs only libc."""

import ctypes as C
from pathlib import Path

PREFIX = (Path(__file__).parent / "prefix").resolve()

CURRENT = -1
VERSIONED, COPY, TO_HOST, UNORDERED = 1, 2, 4, 8

# The statuses that mean a wrong argument: the stream, then from the info on.
BAD_ARGUMENTS = {5, *range(12, 18)}
OUT_OF_MEMORY = 6


class Error(RuntimeError):
    """The driver cannot do what was asked."""


class Info(C.Structure):
    _fields_ = [
        *((name, C.c_int32) for name in ("kind", "count", "height", "width")),
        ("distances", C.c_float * 2),
    ]


class Source(C.Structure):
    _fields_ = [
        (name, C.c_int32)
        for name in ("framebuffer", "attachment", "x", "y", "tiles", "columns")
    ]


_PATH = str(PREFIX / "lib/libmygpu_cuda.so.1")

library = C.CDLL(_PATH)
library.mygpu_frames_destroy.restype = None
library.mygpu_cuda_status_string.restype = C.c_char_p

# This one calls Python, so it keeps the GIL.
make_capsule = C.PyDLL(_PATH).mygpu_python_capsule
make_capsule.restype = C.py_object

__version__ = C.string_at(
    C.addressof(C.c_char.in_dll(library, "mygpu_python_version"))
).decode()


def check(status: int) -> None:
    if not status:
        return

    message = library.mygpu_cuda_status_string(status).decode()
    if status in BAD_ARGUMENTS:
        raise ValueError(message)
    raise MemoryError(message) if status == OUT_OF_MEMORY else Error(message)


def int32(value: int) -> int:
    """ctypes would wrap a large number, so give one that is surely refused."""
    return max(-(2**31), min(value, 2**31 - 1))
