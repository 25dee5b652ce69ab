# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Takes a frame from the DLPack example as a consumer would, on the double."""

import ctypes as C
import struct
import sys
import unittest
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples"))

from mygpu_dlpack import MappedBuffer  # noqa: E402

egl, gl, cuda = map(C.CDLL, ["libEGL.so.1", "libOpenGL.so.0", "libcuda.so.1"])
egl.eglGetPlatformDisplay.restype = egl.eglCreateContext.restype = C.c_void_p
capsule_pointer = C.PYFUNCTYPE(C.c_void_p, C.py_object, C.c_char_p)(
    ("PyCapsule_GetPointer", C.pythonapi)
)

EGL_PLATFORM_SURFACELESS, EGL_OPENGL_API = 0x31DD, 0x30A2
CONTENTS = bytes(range(24))


def copy_to_host(pointer, size):
    context, stream, host = C.c_void_p(), C.c_void_p(), C.c_void_p()
    size = C.c_size_t(size)
    results = [
        cuda.cuDevicePrimaryCtxRetain(C.byref(context), 0),
        cuda.cuCtxPushCurrent_v2(context),
        cuda.cuStreamCreate(C.byref(stream), 1),
        cuda.cuMemHostAlloc(C.byref(host), size, 0),
        cuda.cuMemcpyAsync(host, C.c_uint64(pointer), size, stream),
        cuda.cuStreamSynchronize(stream),
    ]
    assert not any(results), results
    return C.string_at(host, size.value)


class DLPack(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        display = egl.eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS, None, None)
        display = C.c_void_p(display)
        assert egl.eglInitialize(display, None, None) and egl.eglBindAPI(EGL_OPENGL_API)
        context = C.c_void_p(egl.eglCreateContext(display, None, None, None))
        assert egl.eglMakeCurrent(display, None, None, context)

        buffer = C.c_uint()
        gl.glCreateBuffers(1, C.byref(buffer))
        gl.glNamedBufferStorage(buffer, C.c_ssize_t(len(CONTENTS)), CONTENTS, 0)
        cls.buffer = buffer.value

    def test_the_capsule_describes_the_buffer(self):
        with MappedBuffer(self.buffer, (2, 3, 4)) as frame:
            self.assertEqual(frame.__dlpack_device__(), (2, 0))
            tensor = capsule_pointer(frame.__dlpack__(stream=1), b"dltensor")
            data, *kind, shape, strides, offset = struct.unpack(
                "QiiiBBHQQQ", C.string_at(tensor, 48)
            )
            self.assertEqual((kind, strides, offset), ([2, 0, 3, 1, 8, 1], 0, 0))
            self.assertEqual(struct.unpack("3q", C.string_at(shape, 24)), (2, 3, 4))
            self.assertEqual(copy_to_host(data, 24), CONTENTS)

    def test_errors(self):
        with MappedBuffer(self.buffer, (5, 5)) as frame:
            self.assertRaises(BufferError, frame.__dlpack__)
        self.assertRaises(ValueError, frame.__dlpack__)
        with self.assertRaisesRegex(RuntimeError, "no such buffer"):
            MappedBuffer(99, (1,)).__enter__()


if __name__ == "__main__":
    unittest.main()
