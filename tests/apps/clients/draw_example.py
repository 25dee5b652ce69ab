# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Runs examples/mujoco_to_torch.py on the libcuda double, and checks its frame.

PyTorch cannot use the double, so a stand-in takes the capsule.
"""

import os
import runpy
import sys
from pathlib import Path
from unittest import mock

os.environ["MUJOCO_GL"] = "egl"
sys.dont_write_bytecode = True
SOURCE = Path(__file__).resolve().parents[3]
sys.path += [str(SOURCE / "examples"), str(SOURCE / "tests/winsys")]

import mujoco  # noqa: E402
import numpy as np  # noqa: E402
from dlpack_consumer import read_tensor  # noqa: E402

frames = []


def from_dlpack(frame):
    _, shape, contents = read_tensor(frame)
    frames.append(np.frombuffer(contents, np.uint8).reshape(shape))
    return mock.MagicMock()


torch = sys.modules["torch"] = mock.Mock(from_dlpack=from_dlpack)
torch.cuda.current_stream().cuda_stream = 0
runpy.run_module("mujoco_to_torch", run_name="__main__")

model = mujoco.MjModel.from_xml_path(sys.argv[1])
data = mujoco.MjData(model)
mujoco.mj_forward(model, data)

with mujoco.Renderer(model, 480, 640) as renderer:
    renderer.update_scene(data)
    expected = renderer.render()

assert expected.std() > 10
assert np.array_equal(frames[0][::-1, :, :3], expected)
