# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""MuJoCo's Renderer: the humanoid's colour, depth and segmentation, side by side."""

import os
import sys

os.environ.setdefault("MUJOCO_GL", "egl")

import mujoco
import numpy as np
from OpenGL import GL
from PIL import Image

model = mujoco.MjModel.from_xml_path(sys.argv[1])
model.vis.quality.shadowsize = 1024
data = mujoco.MjData(model)
mujoco.mj_forward(model, data)

with mujoco.Renderer(model, 120, 160) as renderer:
    renderer.update_scene(data)
    color = renderer.render()
    print("RENDERER:", GL.glGetString(GL.GL_RENDERER).decode())

    renderer.enable_depth_rendering()
    metres = renderer.render()

    renderer.enable_segmentation_rendering()
    objects = renderer.render()[..., 0]

assert len(np.unique(objects)) > 10

# One level is 2 cm, and neighbouring object numbers get distant colours.
depth = np.dstack([np.clip(metres * 50, 0, 255)] * 3)
segmentation = objects[..., None] * [37, 91, 173] % 256
Image.fromarray(np.hstack([color, depth, segmentation]).astype(np.uint8)).save(
    sys.argv[-1]
)
