# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""mygpu.read and mygpu.Batch, on the simulator and on the libcuda double."""

import copy
import ctypes as C
import os
import unittest
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from consumer import Stream, Tensor, from_dlpack
from numpy.testing import assert_allclose, assert_array_equal

import mygpu

ON_CUDA = mygpu.enable() == "cuda"
os.environ["MYGPU_TIMEOUT_MS"] = "300"

from mujoco.egl import egl_ext as EGL  # noqa: E402
from OpenGL import GL  # noqa: E402
from OpenGL.GL import shaders  # noqa: E402

H, W = 21, 35
HOST = (1, 0)
FREE_MEMORY_KIB = 0x9049
random = np.random.default_rng(1)
only_on_cuda = unittest.skipUnless(ON_CUDA, "host tensors have no streams")


def open_context(gpu=0, pbuffer=False):
    device = EGL.eglQueryDevicesEXT()[gpu]
    display = EGL.eglGetPlatformDisplayEXT(EGL.EGL_PLATFORM_DEVICE_EXT, device, None)
    EGL.eglInitialize(display, None, None)
    EGL.eglBindAPI(EGL.EGL_OPENGL_API)

    config, count = EGL.EGLConfig(), C.c_long()
    wanted = [EGL.EGL_SURFACE_TYPE, EGL.EGL_PBUFFER_BIT, EGL.EGL_DEPTH_SIZE, 24]
    wanted += [EGL.EGL_RED_SIZE, 8, EGL.EGL_NONE]
    EGL.eglChooseConfig(display, wanted, C.pointer(config), 1, count)

    size = [EGL.EGL_WIDTH, W, EGL.EGL_HEIGHT, H, EGL.EGL_NONE]
    surface = EGL.eglCreatePbufferSurface(display, config, size) if pbuffer else None
    context = EGL.eglCreateContext(display, config, None, None)
    EGL.eglMakeCurrent(display, surface, surface, context)
    return display, context


def bind_new_framebuffer():
    name = int(GL.glGenFramebuffers(1))
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, name)
    return name


def attach(pixels, internal=GL.GL_RGBA8, form=GL.GL_RGBA, to=GL.GL_COLOR_ATTACHMENT0):
    """The pixels' first row is the top one."""
    types = {"uint8": GL.GL_UNSIGNED_BYTE, "int32": GL.GL_INT, "float32": GL.GL_FLOAT}
    height, width = pixels.shape[:2]
    texture = GL.glGenTextures(1)
    GL.glBindTexture(GL.GL_TEXTURE_2D, texture)
    GL.glTexImage2D(
        *(GL.GL_TEXTURE_2D, 0, internal, width, height, 0, form),
        *(types.get(pixels.dtype.name, GL.GL_UNSIGNED_INT), pixels[::-1].copy()),
    )
    GL.glFramebufferTexture(GL.GL_FRAMEBUFFER, to, texture, 0)
    return pixels


def attach_noise(height=H, width=W, **options):
    return attach(random.integers(0, 256, (height, width, 4), np.uint8), **options)


def attach_samples(internal, to):
    name = GL.glGenRenderbuffers(1)
    GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, name)
    GL.glRenderbufferStorageMultisample(GL.GL_RENDERBUFFER, 4, internal, W, H)
    GL.glFramebufferRenderbuffer(GL.GL_FRAMEBUFFER, to, GL.GL_RENDERBUFFER, name)


def draw_triangle():
    """Green at depth 0.25, in the top left corner of red at depth 1."""
    GL.glViewport(0, 0, W, H)
    GL.glClearColor(1, 0, 0, 1)
    GL.glClear(GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT)
    GL.glEnable(GL.GL_DEPTH_TEST)
    GL.glColor3f(0, 1, 0)
    GL.glBegin(GL.GL_TRIANGLES)
    for x, y in ((-1, 1), (-1, -0.5), (0.7, 1)):
        GL.glVertex3f(x, y, -0.5)
    GL.glEnd()


def read(*arguments, **options):
    return from_dlpack(mygpu.read(H, W, *arguments, **options))


class InContext(unittest.TestCase):
    def setUp(self):
        self.display, self.context = open_context()
        self.framebuffer = bind_new_framebuffer()


class Pictures(InContext):
    def test_colour(self):
        for internal in (GL.GL_RGBA8, GL.GL_SRGB8_ALPHA8, GL.GL_RGBA16F):
            pixels = attach_noise(internal=internal)
            GL.glEnable(GL.GL_FRAMEBUFFER_SRGB)
            assert_array_equal(read(), pixels[..., :3], strict=True)
            assert_array_equal(read("rgba"), pixels, strict=True)

    def test_no_alpha_is_opaque(self):
        pixels = attach_noise(internal=GL.GL_RGB8)
        pixels[..., 3] = 255
        assert_array_equal(read("rgba"), pixels)

    def test_depth(self):
        depths = random.random((H, W, 1), np.float32)
        for internal, error in (
            (GL.GL_DEPTH_COMPONENT16, 2**-16),
            (GL.GL_DEPTH_COMPONENT24, 2**-23),
            (GL.GL_DEPTH24_STENCIL8, 2**-23),
            (GL.GL_DEPTH_COMPONENT32F, 0),
            (GL.GL_DEPTH32F_STENCIL8, 0),
        ):
            attach(depths, internal, GL.GL_DEPTH_COMPONENT, GL.GL_DEPTH_ATTACHMENT)
            assert_allclose(read("depth"), depths, 0, error, err_msg=str(internal))

    def test_distances(self):
        metres = random.uniform(0.5, 20, (H, W, 1))
        depths = (1 / 0.5 - 1 / metres) / (1 / 0.5 - 1 / 20)
        as_depth = (GL.GL_DEPTH_COMPONENT32F, GL.GL_DEPTH_COMPONENT)

        for stored, distances in ((depths, (0.5, 20)), (1 - depths, (20, 0.5))):
            attach(stored.astype(np.float32), *as_depth, GL.GL_DEPTH_ATTACHMENT)
            assert_allclose(read("depth", distances=distances), metres, 1e-5)

    def test_labels(self):
        labels = random.integers(-(2**31), 2**31, (H, W, 1), np.int32)
        attach(labels, GL.GL_R32I, GL.GL_RED_INTEGER)
        assert_array_equal(read("labels"), labels, strict=True)
        attach(labels.view(np.uint32) >> 16, GL.GL_R16UI, GL.GL_RED_INTEGER)
        assert_array_equal(read("labels"), labels.view(np.uint32) >> 16)

        colours = attach_noise()
        assert_array_equal(read("labels"), colours.view(np.int32) & 0xFFFFFF)

    def test_samples_are_resolved(self):
        attach_samples(GL.GL_RGBA8, GL.GL_COLOR_ATTACHMENT0)
        attach_samples(GL.GL_DEPTH24_STENCIL8, GL.GL_DEPTH_STENCIL_ATTACHMENT)
        draw_triangle()
        colours, depths = read(), read("depth")

        self.assertGreater(len(np.unique(colours[..., 1])), 3)
        assert_array_equal(colours[[0, -1], 0], [[0, 255, 0], [255, 0, 0]])
        assert_allclose(np.unique(depths), [0.25, 1], 1e-6)

    def test_pbuffer(self):
        open_context(pbuffer=True)
        draw_triangle()
        assert_array_equal(read()[[0, -1], 0], [[0, 255, 0], [255, 0, 0]])
        assert_allclose(read("depth")[[0, -1], 0, 0], [0.25, 1], 1e-6)
        self.assertRaisesRegex(ValueError, "inside", read, origin=(1, 0))

    def test_tiles(self):
        atlas = attach_noise(3 * H + 2, 3 * W + 5)
        tiles = read("rgba", tiles=7, columns=3, origin=(5, 2))

        self.assertEqual(tiles.shape, (7, H, W, 4))
        for i, tile in enumerate(tiles):
            top, left = (2 - i // 3) * H, 5 + i % 3 * W
            assert_array_equal(tile, atlas[top : top + H, left : left + W])

    def test_another_framebuffer_and_no_state_changes(self):
        attach_noise()
        pixels = attach_noise(to=GL.GL_COLOR_ATTACHMENT2)
        other = bind_new_framebuffer()
        GL.glEnable(GL.GL_SCISSOR_TEST)
        GL.glScissor(0, 0, 1, 1)

        got = read("rgba", framebuffer=self.framebuffer, attachment=2)
        assert_array_equal(got, pixels)
        self.assertTrue(GL.glIsEnabled(GL.GL_SCISSOR_TEST))
        self.assertEqual(GL.glGetInteger(GL.GL_READ_FRAMEBUFFER_BINDING), other)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self.framebuffer)
        self.assertEqual(GL.glGetInteger(GL.GL_READ_BUFFER), GL.GL_COLOR_ATTACHMENT0)

    def test_batch_from_more_contexts_than_channels(self):
        pictures = random.integers(0, 256, (70, H, W, 4), np.uint8)
        batch = mygpu.Batch(len(pictures), H, W)

        def fill(index):
            display, context = open_context()
            bind_new_framebuffer()
            attach(pictures[index])
            batch.read(index)
            EGL.eglDestroyContext(display, context)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(fill, range(len(pictures))))
        assert_array_equal(from_dlpack(batch), pictures[..., :3])


class Protocol(InContext):
    def setUp(self):
        super().setUp()
        self.pixels = attach_noise()
        self.frames = mygpu.read(H, W, "rgba")

    def take(self, **options):
        tensor = Tensor(self.frames.__dlpack__(max_version=(1, 2), **options))
        self.addCleanup(tensor.delete)
        return tensor

    def test_versions(self):
        self.assertEqual(self.take().version, [1, 0])
        for version in (None, (0, 8), (1, 0)):
            got = from_dlpack(self.frames, max_version=version)
            assert_array_equal(got, self.pixels)

    def test_copy(self):
        shared, same, own = self.take(), self.take(copy=False), self.take(copy=True)
        self.assertEqual((shared.flags, same.flags, own.flags), (0, 0, 2))
        self.assertEqual(shared.data, same.data)
        self.assertNotEqual(shared.data, own.data)
        assert_array_equal(from_dlpack(self.frames, copy=True), self.pixels)

    def test_devices(self):
        self.assertEqual(self.frames.__dlpack_device__(), (2, 0) if ON_CUDA else HOST)
        tensor = self.take(dl_device=HOST)
        self.assertEqual((tensor.device, tensor.flags), (HOST, 2 if ON_CUDA else 0))
        assert_array_equal(tensor.view(tensor.data), self.pixels)

        self.assertRaises(BufferError, self.take, dl_device=(2, 1))
        self.assertRaises(ValueError, self.take, stream=-2 if ON_CUDA else 1)
        if ON_CUDA:
            self.assertRaises(BufferError, self.take, dl_device=HOST, copy=False)

    def test_numpy_is_a_copy(self):
        self.frames.numpy()[:] = 0
        assert_array_equal(self.frames.numpy(), self.pixels)

    def test_frames_outlive_gl(self):
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        EGL.eglMakeCurrent(self.display, None, None, None)
        EGL.eglTerminate(self.display)
        assert_array_equal(from_dlpack(self.frames), self.pixels)

    def test_capsules_that_nobody_takes_are_freed(self):
        def free_kib():
            GL.glFinish()
            mygpu.read(H, W).numpy()
            value = np.zeros(1, np.int32)
            GL.glGetIntegerv(FREE_MEMORY_KIB, value)
            return value[0]

        def drop_capsules():
            for i in range(256):
                mygpu.read(256, 256).__dlpack__(max_version=(i % 2, 0))
                GL.glFinish()

        # The pools grow at first. A leak would then take 48 MiB more.
        attach_noise(256, 256)
        drop_capsules()
        before = free_kib()
        drop_capsules()
        self.assertLess(before - free_kib(), 4096)

    @only_on_cuda
    def test_only_the_given_stream_is_ordered(self):
        given, other = Stream(), Stream()
        tensor = self.take(stream=given.handle.value)
        early = other.start_copy(tensor)
        other.finish()
        late = given.start_copy(tensor)
        given.finish()

        self.assertFalse(np.array_equal(early, self.pixels))
        assert_array_equal(late, self.pixels)

    @only_on_cuda
    def test_default_streams(self):
        for stream in (None, 1, 2, -1):
            self.assertEqual(self.take(stream=stream).device, (2, 0))

    @only_on_cuda
    def test_memory_lasts_until_the_consumer_is_done(self):
        stream = Stream()
        tensor = Tensor(self.frames.__dlpack__(stream=stream.handle.value))
        array = stream.start_copy(tensor)
        tensor.delete()
        del self.frames

        later = []
        for _ in range(4):
            attach_noise()
            later.append(mygpu.read(H, W, "rgba"))
            later[-1].numpy()

        stream.finish()
        assert_array_equal(array, self.pixels)

    @only_on_cuda
    def test_a_capturing_stream_is_refused(self):
        stream = Stream()
        stream.call("cuStreamBeginCapture_v2", stream.handle, 0)
        with self.assertRaisesRegex(ValueError, "capturing"):
            self.take(stream=stream.handle.value)
        stream.call("cuStreamEndCapture", stream.handle, C.byref(C.c_void_p()))
        assert_array_equal(from_dlpack(self.frames), self.pixels)

    @only_on_cuda
    def test_second_gpu(self):
        batch = mygpu.Batch(2, H, W)
        batch.read(0)
        open_context(gpu=1)
        bind_new_framebuffer()
        pixels = attach_noise()

        self.assertRaisesRegex(mygpu.Error, "another GPU", batch.read, 1)
        self.assertEqual(mygpu.read(H, W).__dlpack_device__(), (2, 1))
        assert_array_equal(read("rgba"), pixels)

    def test_a_forked_child_is_refused(self):
        child = os.fork()
        if child == 0:
            try:
                self.frames.numpy()
            except mygpu.Error as error:
                del self.frames
                os._exit("forked" not in str(error))
            os._exit(1)

        self.assertEqual(os.waitpid(child, 0)[1], 0)
        assert_array_equal(self.frames.numpy(), self.pixels)


class Mistakes(InContext):
    def check(self, text, *arguments, function=mygpu.read, **options):
        self.assertRaisesRegex(ValueError, text, function, *arguments, **options)

    def test_arguments(self):
        self.check("not complete", H, W)
        pixels = attach_noise()

        for height in (0, -1, 16385, 2**32 + 1):
            self.check("a side must be", height, W)
        self.check("not one of rgb", H, W, "colour")
        self.check("at least one", H, W, tiles=0)
        self.check("at most 65535", H, W, tiles=65536)
        self.check("distances", H, W, distances=(1, 2))
        self.check("distances", H, W, "depth", distances=(0, 2))
        self.check("inside", H + 1, W)
        self.check("inside", H, W, tiles=2)
        self.check("inside", H, W, columns=0)
        self.check("inside", 1, 1, origin=(-1, 0))
        self.check("inside", 1, 1, origin=(2**31, 0))
        self.check("no such framebuffer", H, W, framebuffer=77)
        self.check("no such attachment", H, W, "depth")
        for attachment in (1, 20, 2**31):
            self.check("no such attachment", H, W, attachment=attachment)
        self.assertRaises(TypeError, mygpu.read, 1.5, W)

        self.assertEqual(GL.glGetError(), GL.GL_NO_ERROR)
        assert_array_equal(read("rgba"), pixels)

        attach(pixels.view(np.int32), GL.GL_R32I, GL.GL_RED_INTEGER)
        self.check("holds integers", H, W)

    def test_batch(self):
        pixels = attach_noise()
        batch = mygpu.Batch(2, H, W, "rgba")
        batch.read(1)

        self.check("no such frames", 2, function=batch.read)
        self.check("no such frames", -1, function=batch.read)
        self.check("read already", 1, function=batch.read)
        self.assertRaisesRegex(mygpu.Error, "not been read", batch.numpy)
        self.assertRaises(TypeError, copy.copy, batch)

        batch.read(0)
        assert_array_equal(batch.numpy(), [pixels, pixels])

    def test_no_context(self):
        EGL.eglMakeCurrent(self.display, None, None, None)
        self.assertRaisesRegex(mygpu.Error, "no EGL context", read)

    def test_lost_context(self):
        attach_noise()
        source = "uniform float a; void main() { float x = 0.0;"
        source += "while (x < 1.0) x += a; gl_FragColor = vec4(x); }"
        shader = shaders.compileShader(source, GL.GL_FRAGMENT_SHADER)
        GL.glUseProgram(shaders.compileProgram(shader))
        GL.glViewport(0, 0, 1, 1)
        GL.glRectf(-1, -1, 1, 1)
        GL.glFinish()
        self.assertRaisesRegex(mygpu.Error, "context is lost", read)


if __name__ == "__main__":
    unittest.main()
