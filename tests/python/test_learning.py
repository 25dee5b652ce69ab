# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""PyTorch, JAX, gymnasium and dm_control, on the simulator."""

import multiprocessing
import unittest
from pathlib import Path

import mujoco
import numpy as np
from numpy.testing import assert_array_equal

import mygpu
from mygpu.mujoco import BatchRenderer

ARM = Path(__file__).resolve().parents[2] / "examples/arm.xml"
SIDE = 32


def renderer_name():
    from OpenGL import GL

    return GL.glGetString(GL.GL_RENDERER).decode()


def make_pendulum():
    import gymnasium

    size = {"width": SIDE, "height": SIDE}
    env = gymnasium.make("InvertedPendulum-v5", render_mode="rgb_array", **size)
    env.unwrapped.model.vis.quality.shadowsize = 128
    env.unwrapped.renderer_name = renderer_name
    return env


def gymnasium_frames(method):
    import gymnasium

    envs = gymnasium.vector.AsyncVectorEnv([make_pendulum] * 2, context=method)
    envs.reset(seed=[1, 1])
    envs.step(np.ones((2, 1), np.float32))
    results = list(zip(envs.render(), envs.call("renderer_name"), strict=True))
    envs.close()
    return results


def import_suite():
    """This opens an EGL display."""
    from dm_control import suite
    from dm_control.mujoco.wrapper.mjbindings import sizes

    # This dm_control lists some fields that MuJoCo has since renamed.
    for name, kind in (("mjmodel", mujoco.MjModel), ("mjdata", mujoco.MjData)):
        fields = sizes.array_sizes[name].items()
        sizes.array_sizes[name] = {k: v for k, v in fields if hasattr(kind, k)}
    return suite


def cartpole_frame(seed):
    env = import_suite().load("cartpole", "swingup", {"random": seed})
    env.physics.model.vis.quality.shadowsize = 128
    env.reset()
    frame = env.physics.render(SIDE, SIDE, camera_id=0)
    with env.physics.contexts.gl.make_current() as context:
        return frame, context.call(renderer_name)


def dm_control_frames(method):
    import_suite()
    with multiprocessing.get_context(method).Pool(2, maxtasksperchild=1) as pool:
        return pool.map(cartpole_frame, [1, 1], 1)


# In the order of their names: the workers are forked before this process draws.
class AWorkers(unittest.TestCase):
    def check(self, render):
        results = render("fork") + render("spawn")
        self.assertGreater(results[0][0].std(), 5)
        for frame, name in results:
            self.assertIn("mygpu", name)
            assert_array_equal(frame, results[0][0])

    def test_dm_control(self):
        self.check(dm_control_frames)

    def test_gymnasium(self):
        self.check(gymnasium_frames)


class BTensors(unittest.TestCase):
    def check(self, from_dlpack):
        model = mujoco.MjModel.from_xml_path(str(ARM))
        data = mujoco.MjData(model)
        mujoco.mj_forward(model, data)

        with BatchRenderer(model, SIDE, SIDE, threads=2) as renderer:
            for kind, dtype in (("rgb", "u1"), ("depth", "f4"), ("labels", "i4")):
                expected = renderer.render([data] * 3, kind=kind).numpy()
                tensor = from_dlpack(renderer.render([data] * 3, kind=kind))
                renderer.render([data] * 3, "above", kind).numpy()

                self.assertEqual(expected.dtype, dtype)
                self.assertGreater(len(np.unique(expected)), 3)
                assert_array_equal(np.asarray(tensor), expected, strict=True)

    def test_jax(self):
        import jax.dlpack

        self.check(jax.dlpack.from_dlpack)

    def test_pytorch(self):
        import torch

        self.check(torch.from_dlpack)


# Spawned workers do not come here, so they get the driver from this process.
if __name__ == "__main__":
    mygpu.enable()
    unittest.main()
