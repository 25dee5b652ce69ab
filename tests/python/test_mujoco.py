# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""mygpu.mujoco and its example, against mujoco.Renderer."""

import contextlib
import io
import runpy
import subprocess
import sys
import threading
import unittest
from pathlib import Path
from unittest import mock

import mujoco
import numpy as np
from consumer import from_dlpack
from numpy.testing import assert_allclose, assert_array_equal

import mygpu
from mygpu.mujoco import BatchRenderer

ON_CUDA = mygpu.enable() == "cuda"
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
H, W = 30, 44


def render_each(model, worlds, height=H, width=W, camera=-1, mode=None):
    with mujoco.Renderer(model, height, width) as renderer:
        frames = []
        for data in [worlds[0], *worlds]:
            renderer.update_scene(data, camera)
            frames.append(renderer.render())
            if mode:
                getattr(renderer, f"enable_{mode}_rendering")()

    # A context's first frame may be unlike the rest, on any driver.
    return np.array(frames[1:])


def pose(model, count):
    worlds = [mujoco.MjData(model) for _ in range(count)]
    for i, data in enumerate(worlds):
        data.qpos[-3:] = 0.4 * i
        mujoco.mj_forward(model, data)
    return worlds


class Example(unittest.TestCase):
    def test_same_bytes_as_64_renderer_calls(self):
        taken = []

        def take(frames):
            """PyTorch cannot use the double."""
            taken.append(from_dlpack(frames))
            tensor = mock.Mock(shape=frames.shape)
            tensor.float().mean().item.return_value = 0
            return tensor

        stand_in = {"torch": mock.Mock(from_dlpack=take)} if ON_CUDA else {}
        sys.modules.update(stand_in)
        with (
            mock.patch("sys.argv", ["", "--steps", "1"]),
            contextlib.redirect_stdout(io.StringIO()) as output,
        ):
            example = runpy.run_path(str(EXAMPLES / "mujoco_batch.py"))

        images = taken[0] if ON_CUDA else example["images"].numpy()
        self.assertRegex(output.getvalue(), r"(?s)\(64, 64, 64, 3\).* frames a second")
        self.assertEqual(len(np.unique(images, axis=0)), 64)
        expected = render_each(example["model"], example["worlds"], 64, 64)
        assert_array_equal(images, expected, strict=True)


class Renderer(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.model = mujoco.MjModel.from_xml_path(str(EXAMPLES / "arm.xml"))
        cls.worlds = pose(cls.model, 7)

    def render(self, *arguments, **options):
        with BatchRenderer(self.model, H, W, threads=2, **options) as renderer:
            batch = renderer.render(self.worlds, *arguments)
        return from_dlpack(batch)

    def test_depth_is_in_metres(self):
        expected = render_each(self.model, self.worlds, camera="above", mode="depth")
        assert_allclose(self.render("above", "depth")[..., 0], expected, 1e-4)

    def test_labels_are_geoms(self):
        objects = render_each(self.model, self.worlds, mode="segmentation")
        is_geom = objects[..., 1] == mujoco.mjtObj.mjOBJ_GEOM
        self.assertIn(mujoco.mjtObj.mjOBJ_SITE, objects[..., 1])
        expected = np.where(is_geom, objects[..., 0] + 1, 0)
        assert_array_equal(self.render(-1, "labels")[..., 0], expected)

    def test_tiles_differ_in_few_pixels(self):
        different = self.render(tiles=3) != render_each(self.model, self.worlds)
        self.assertLess(different.mean(), 0.001)

    def test_flags(self):
        unshaded = self.render(flags={mujoco.mjtRndFlag.mjRND_SHADOW: False})
        self.assertGreater(unshaded.mean(), self.render().mean())

    def test_no_frame_depends_on_its_thread(self):
        path = Path(sys.prefix) / "share/mujoco/model/humanoid/humanoid.xml"
        model = mujoco.MjModel.from_xml_path(str(path))
        model.vis.quality.shadowsize = 128
        model.vis.global_.offwidth = model.vis.global_.offheight = W
        worlds = pose(model, 3)

        with BatchRenderer(model, H, W, threads=2) as renderer:
            frames = from_dlpack(renderer.render(worlds))
        assert_array_equal(frames, render_each(model, worlds))

    def test_renderers_that_are_not_closed(self):
        BatchRenderer(self.model, H, W, threads=2)
        self.assertNotIn("mygpu", [thread.name for thread in threading.enumerate()])

        script = "import mujoco, mygpu.mujoco; r = mygpu.mujoco.BatchRenderer("
        script += f"mujoco.MjModel.from_xml_path('{EXAMPLES}/arm.xml'), 8, 8)"
        ended = subprocess.run([sys.executable, "-c", script], capture_output=True)
        self.assertEqual((ended.returncode, ended.stderr), (0, b""))

    def test_mistakes(self):
        self.assertRaises(ValueError, BatchRenderer, self.model, H, W, threads=0)
        self.assertRaises(ValueError, BatchRenderer, self.model, 20000, W)
        with BatchRenderer(self.model, H, W, threads=1) as renderer:
            self.assertRaises(ValueError, renderer.render, [])
            self.assertRaises(TypeError, renderer.render, [None])
            for camera in ("below", 5, -2):
                with self.assertRaisesRegex(ValueError, "no camera"):
                    renderer.render(self.worlds, camera)
        self.assertRaisesRegex(mygpu.Error, "closed", renderer.render, self.worlds)


if __name__ == "__main__":
    unittest.main()
