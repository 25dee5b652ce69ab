# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Reads a DLPack tensor of bytes from the libcuda double."""

import ctypes as C
import math
import struct

cuda = C.CDLL("libcuda.so.1")
capsule_pointer = C.PYFUNCTYPE(C.c_void_p, C.py_object, C.c_char_p)(
    ("PyCapsule_GetPointer", C.pythonapi)
)


def copy_to_host(pointer, size):
    """After the work of the legacy default stream."""
    context, stream, event, host = (C.c_void_p() for _ in range(4))
    size = C.c_size_t(size)
    results = [
        cuda.cuDevicePrimaryCtxRetain(C.byref(context), 0),
        cuda.cuCtxPushCurrent_v2(context),
        cuda.cuStreamCreate(C.byref(stream), 1),
        cuda.cuEventCreate(C.byref(event), 2),
        cuda.cuEventRecord(event, None),
        cuda.cuStreamWaitEvent(stream, event, 0),
        cuda.cuMemHostAlloc(C.byref(host), size, 0),
        cuda.cuMemcpyAsync(host, C.c_uint64(pointer), size, stream),
        cuda.cuStreamSynchronize(stream),
    ]
    assert not any(results), results
    return C.string_at(host, size.value)


def read_tensor(source):
    """Its device and type, its shape and its contents."""
    tensor = capsule_pointer(source.__dlpack__(stream=1), b"dltensor")
    data, *device, rank, code, bits, lanes, sizes, strides, offset = struct.unpack(
        "QiiiBBHQQQ", C.string_at(tensor, 48)
    )
    shape = struct.unpack(f"{rank}q", C.string_at(sizes, 8 * rank))
    assert not strides and not offset
    return [*device, code, bits, lanes], shape, copy_to_host(data, math.prod(shape))
