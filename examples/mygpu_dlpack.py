# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Hands a GL buffer to PyTorch, JAX or CuPy through DLPack, with no copy."""

import ctypes as C
import math
from types import TracebackType

DL_CUDA = 2
DL_UINT = 1
CAPSULE_NAME = b"dltensor"


class Mapping(C.Structure):
    _fields_ = [("pointer", C.c_uint64), ("size", C.c_uint64), ("device", C.c_int32)]


class ManagedTensor(C.Structure):
    """DLManagedTensor, with its nested structures written out."""

    _fields_ = [
        ("data", C.c_void_p),
        ("device_type", C.c_int32),
        ("device_id", C.c_int32),
        ("ndim", C.c_int32),
        ("type_code", C.c_uint8),
        ("type_bits", C.c_uint8),
        ("type_lanes", C.c_uint16),
        ("shape", C.POINTER(C.c_int64)),
        ("strides", C.POINTER(C.c_int64)),
        ("byte_offset", C.c_uint64),
        ("manager", C.c_void_p),
        ("deleter", C.c_void_p),
    ]


library = C.CDLL("libmygpu_cuda.so.1")
library.mygpu_cuda_map_buffer.argtypes = [C.c_uint, C.c_void_p, C.c_void_p]
library.mygpu_cuda_unmap_buffer.argtypes = [C.c_void_p, C.c_void_p]
library.mygpu_cuda_status_string.restype = C.c_char_p

new_capsule = C.PYFUNCTYPE(C.py_object, C.c_void_p, C.c_char_p, C.c_void_p)(
    ("PyCapsule_New", C.pythonapi)
)

# A consumer reads the description again when it drops its tensor, which may be
# at any time. So the descriptions are kept, one for each place and shape.
descriptions: dict[tuple[int, ...], ManagedTensor] = {}


def check(status: int) -> None:
    if status:
        raise RuntimeError(library.mygpu_cuda_status_string(status).decode())


class MappedBuffer:
    """A buffer of the current GL context, as a tensor of bytes.

    Use its tensors only inside the `with` block, and only on the given stream.
    """

    def __init__(self, buffer: int, shape: tuple[int, ...], stream: int = 0) -> None:
        self.buffer, self.shape, self.stream = buffer, shape, stream
        self.mapping = C.POINTER(Mapping)()

    def __enter__(self) -> "MappedBuffer":
        mapping = C.byref(self.mapping)
        check(library.mygpu_cuda_map_buffer(self.buffer, self.stream, mapping))
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        mapping, self.mapping = self.mapping, C.POINTER(Mapping)()
        check(library.mygpu_cuda_unmap_buffer(mapping, self.stream))

    def __dlpack_device__(self) -> tuple[int, int]:
        return DL_CUDA, self.mapping.contents.device

    def __dlpack__(self, **options: object) -> object:
        mapping = self.mapping.contents
        if math.prod(self.shape) > mapping.size:
            raise BufferError(f"{self.shape} is more than {mapping.size} bytes")

        tensor = descriptions.setdefault(
            (mapping.pointer, mapping.device, *self.shape),
            ManagedTensor(
                data=mapping.pointer,
                device_type=DL_CUDA,
                device_id=mapping.device,
                ndim=len(self.shape),
                type_code=DL_UINT,
                type_bits=8,
                type_lanes=1,
                shape=(C.c_int64 * len(self.shape))(*self.shape),
            ),
        )
        return new_capsule(C.addressof(tensor), CAPSULE_NAME, None)
