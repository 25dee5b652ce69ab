# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Takes DLPack tensors as PyTorch would, from the host or from the libcuda double.

The double runs work only when it must, so a missing wait gives wrong data.
"""

import ctypes as C
import math
import struct

import numpy as np


def python_function(name, *signature):
    return C.PYFUNCTYPE(*signature)((name, C.pythonapi))


get_name = python_function("PyCapsule_GetName", C.c_char_p, C.py_object)
get_pointer = python_function(
    "PyCapsule_GetPointer", C.c_void_p, C.py_object, C.c_char_p
)
set_name = python_function("PyCapsule_SetName", C.c_int, C.py_object, C.c_char_p)

USED = {name: b"used_" + name for name in (b"dltensor", b"dltensor_versioned")}


class Tensor:
    def __init__(self, capsule):
        name = get_name(capsule)
        self.address = get_pointer(capsule, name)
        set_name(capsule, USED[name])

        record = C.string_at(self.address, 80 if name != b"dltensor" else 64)
        if name == b"dltensor":
            self.version, self.flags = None, 0
            tensor, (self.deleter,) = record[:48], struct.unpack("Q", record[56:])
        else:
            *self.version, _, self.deleter, self.flags = struct.unpack(
                "IIQQQ", record[:32]
            )
            tensor = record[32:]

        self.data, *device, rank, code, bits, lanes, shape, strides, offset = (
            struct.unpack("QiiiBBHQQQ", tensor)
        )
        self.device = tuple(device)
        self.dtype = np.dtype(f"{'iuf'[code]}{bits // 8}")
        self.shape = struct.unpack(f"{rank}q", C.string_at(shape, 8 * rank))
        self.size = math.prod(self.shape) * self.dtype.itemsize

        dense = tuple(math.prod(self.shape[i + 1 :]) for i in range(rank))
        assert struct.unpack(f"{rank}q", C.string_at(strides, 8 * rank)) == dense
        assert (lanes, offset, self.data % 256) == (1, 0, 0)

    def view(self, address):
        memory = (C.c_char * self.size).from_address(address)
        return np.frombuffer(memory, self.dtype).reshape(self.shape)

    def delete(self):
        C.CFUNCTYPE(None, C.c_void_p)(self.deleter)(self.address)


class Stream:
    def __init__(self, ordinal=0):
        self.cuda, self.handle = C.CDLL("libcuda.so.1"), C.c_void_p()
        self.context = C.c_void_p()
        assert not self.cuda.cuInit(0)
        assert not self.cuda.cuDevicePrimaryCtxRetain(C.byref(self.context), ordinal)
        self.call("cuStreamCreate", C.byref(self.handle), 1)

    def call(self, name, *arguments):
        assert not self.cuda.cuCtxPushCurrent_v2(self.context)
        assert not getattr(self.cuda, name)(*arguments), name
        assert not self.cuda.cuCtxPopCurrent_v2(C.byref(C.c_void_p()))

    def start_copy(self, tensor):
        """The array holds the tensor's data once the stream is finished."""
        host, size = C.c_void_p(), C.c_size_t(tensor.size)
        self.call("cuMemHostAlloc", C.byref(host), size, 0)
        self.call("cuMemcpyAsync", host, C.c_uint64(tensor.data), size, self.handle)
        return tensor.view(host.value)

    def finish(self):
        self.call("cuStreamSynchronize", self.handle)


def from_dlpack(frames, **options):
    kind, ordinal = frames.__dlpack_device__()
    stream = Stream(ordinal) if kind == 2 else None
    tensor = Tensor(frames.__dlpack__(stream=stream and stream.handle.value, **options))
    assert tensor.device == (kind, ordinal)

    array = stream.start_copy(tensor) if stream else tensor.view(tensor.data).copy()
    tensor.delete()
    if stream:
        stream.finish()
    return array
