# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""libOSMesa, as a C program uses it: the picture arrives in the program's memory."""

import ctypes as C
import unittest

import numpy as np
from numpy.testing import assert_array_equal

import mygpu

mygpu.enable()
mesa = C.CDLL("libOSMesa.so.8")
for name in ("CreateContext", "CreateContextExt", "CreateContextAttribs"):
    getattr(mesa, f"OSMesa{name}").restype = C.POINTER(C.c_char)
mesa.OSMesaGetProcAddress.restype = C.CFUNCTYPE(None)
mesa.OSMesaGetCurrentContext.restype = C.c_void_p

BGRA, ARGB, BGR, RGB_565, RGB, RGBA = 1, 2, 4, 5, 0x1907, 0x1908
ROW_LENGTH, Y_UP, WIDTH, PROFILE, CORE, MAJOR = 0x10, 0x11, 0x20, 0x33, 0x34, 0x36
TYPES = {"uint8": 0x1401, "uint16": 0x1403, "float32": 0x1406}
H, W = 6, 5


def floats(*values):
    return map(C.c_float, values)


def make_current(context, pixels, kind=None, width=None):
    size = (width or pixels.shape[1], pixels.shape[0])
    kind = kind or TYPES[pixels.dtype.name]
    return mesa.OSMesaMakeCurrent(context, pixels.ctypes, kind, *size) & 1


def draw(width=W, height=H):
    """The upper half is yellow at depth 0.5, on blue."""
    mesa.glViewport(0, 0, width, height)
    mesa.glClearColor(*floats(0, 0, 1, 1))
    mesa.glClear(0x4100)
    mesa.glEnable(0xB71)
    mesa.glColor3f(*floats(1, 1, 0))
    mesa.glRectf(*floats(-1, 0, 1, 1))


def halves(first, second, height=H, width=W):
    return np.repeat([[first] * width, [second] * width], height // 2, 0)


class OSMesa(unittest.TestCase):
    def create(self, form=RGBA):
        context = mesa.OSMesaCreateContext(form, None)
        self.assertTrue(context)
        self.addCleanup(mesa.OSMesaDestroyContext, context)
        return context

    def test_formats(self):
        for form, dtype, blue, yellow in (
            (RGBA, "uint8", [0, 0, 255, 255], [255, 255, 0, 255]),
            (BGRA, "uint8", [255, 0, 0, 255], [0, 255, 255, 255]),
            (ARGB, "uint8", [255, 0, 0, 255], [255, 255, 255, 0]),
            (BGR, "uint8", [255, 0, 0], [0, 255, 255]),
            (RGB, "uint16", [0, 0, 65535], [65535, 65535, 0]),
            (RGBA, "float32", [0, 0, 1, 1], [1, 1, 0, 1]),
            (RGB_565, "uint16", [0x1F], [0xFFE0]),
        ):
            pixels = np.zeros((H, W, len(blue)), dtype)
            kind = 0x8363 if form == RGB_565 else None
            self.assertTrue(make_current(self.create(form), pixels, kind))
            draw()
            mesa.glFinish()
            assert_array_equal(pixels, halves(blue, yellow))

    def test_rows_and_a_new_size(self):
        context, pixels = self.create(RGB), np.full((8, 12, 3), 7, np.uint8)
        first = np.zeros((H, W, 3), np.uint8)
        make_current(context, first)
        make_current(context, pixels, width=9)
        mesa.OSMesaPixelStore(ROW_LENGTH, 12)
        mesa.OSMesaPixelStore(Y_UP, 0)
        draw(9, 8)
        mesa.OSMesaGetProcAddress(b"glFlush")()

        assert_array_equal(pixels[:, :9], halves([255, 255, 0], [0, 0, 255], 8, 9))
        assert_array_equal(pixels[:, 9:], 7)
        self.assertFalse(first.any())

        value = C.c_int()
        mesa.OSMesaGetIntegerv(WIDTH, C.byref(value))
        self.assertEqual(value.value, 9)
        mesa.glGetIntegerv(0xD05, C.byref(value))
        self.assertEqual((value.value, mesa.glGetError()), (4, 0))

    def test_depth_buffer(self):
        context, pixels = self.create(), np.zeros((H, W, 4), np.uint8)
        make_current(context, pixels)
        draw()

        sizes, values = [C.c_int() for _ in range(3)], C.POINTER(C.c_uint32)()
        mesa.OSMesaGetDepthBuffer(context, *map(C.byref, (*sizes, values)))
        self.assertEqual([size.value for size in sizes], [W, H, 4])
        depths = np.ctypeslib.as_array(values, (H, W))
        assert_array_equal(depths, halves(0xFFFFFF, 0x800000))

    def test_core_profile_shares_and_releases(self):
        first, pixels = self.create(), np.zeros((H, W, 4), np.uint8)
        make_current(first, pixels)
        mesa.glBindTexture(0xDE1, 5)

        attributes = (C.c_int * 5)(PROFILE, CORE, MAJOR, 4, 0)
        second = mesa.OSMesaCreateContextAttribs(attributes, first)
        make_current(second, pixels)
        mesa.glGetString.restype = C.c_char_p
        self.assertIn(b"Core Profile", mesa.glGetString(0x1F02))
        self.assertTrue(mesa.glIsTexture(5) & 1)

        mesa.OSMesaDestroyContext(second)
        self.assertIsNone(mesa.OSMesaGetCurrentContext())

    def test_refusals(self):
        self.assertFalse(mesa.OSMesaCreateContext(0x1900, None))
        self.assertFalse(mesa.OSMesaCreateContextExt(RGBA, 24, 8, 16, None))
        for attributes in ((99, 1, 0), (MAJOR, 9, 0)):
            array = (C.c_int * 3)(*attributes)
            self.assertFalse(mesa.OSMesaCreateContextAttribs(array, None))

        context, pixels = self.create(), np.zeros((H, W, 4), np.uint8)
        self.assertFalse(make_current(context, pixels, kind=0x1404))
        self.assertFalse(make_current(context, pixels, width=20000))
        self.assertTrue(make_current(context, pixels))


if __name__ == "__main__":
    unittest.main()
