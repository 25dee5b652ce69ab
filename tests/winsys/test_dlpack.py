# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Takes a frame from the DLPack example as a consumer would, on the double."""

import ctypes as C
import sys
import unittest
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples"))

from dlpack_consumer import read_tensor  # noqa: E402
from mygpu_dlpack import MappedBuffer  # noqa: E402

egl, gl = map(C.CDLL, ["libEGL.so.1", "libOpenGL.so.0"])
egl.eglGetPlatformDisplay.restype = egl.eglCreateContext.restype = C.c_void_p

EGL_PLATFORM_SURFACELESS, EGL_OPENGL_API = 0x31DD, 0x30A2
CONTENTS = bytes(range(24))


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
            self.assertEqual(read_tensor(frame), ([2, 0, 1, 8, 1], (2, 3, 4), CONTENTS))

    def test_errors(self):
        with MappedBuffer(self.buffer, (5, 5)) as frame:
            self.assertRaises(BufferError, frame.__dlpack__)
        self.assertRaises(ValueError, frame.__dlpack__)
        with self.assertRaisesRegex(RuntimeError, "no such buffer"):
            MappedBuffer(99, (1,)).__enter__()


if __name__ == "__main__":
    unittest.main()
