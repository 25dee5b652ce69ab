# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""pyrender: instances with and without shadows, and their depth, side by side."""

import os
import sys

os.environ.setdefault("PYOPENGL_PLATFORM", "egl")

import numpy as np
import pyrender
import trimesh
from OpenGL import GL
from PIL import Image
from trimesh.transformations import rotation_matrix, translation_matrix


def make_scene():
    scene = pyrender.Scene(bg_color=[0.1, 0.1, 0.2], ambient_light=[0.2] * 3)
    ball = trimesh.creation.icosphere(1, radius=0.4)
    ball.visual.vertex_colors = [220, 90, 40, 255]
    poses = [translation_matrix([x, 0, 0.6]) for x in (-1, 0, 1)]
    scene.add(pyrender.Mesh.from_trimesh(ball, poses=np.array(poses)))
    scene.add(pyrender.Mesh.from_trimesh(trimesh.creation.box([4, 3, 0.1])))

    view = rotation_matrix(1.0, [1, 0, 0]) @ translation_matrix([0, 0, 4])
    scene.add(pyrender.PerspectiveCamera(0.8), pose=view)
    light = pyrender.DirectionalLight(intensity=3)
    scene.add(light, pose=rotation_matrix(0.5, [0, 1, 0]))
    return scene


# Deleting a renderer terminates the EGL display, and the next must start it again.
pictures = []
for flags in (pyrender.RenderFlags.SHADOWS_DIRECTIONAL, pyrender.RenderFlags.NONE):
    renderer = pyrender.OffscreenRenderer(160, 120)
    color, depth = renderer.render(make_scene(), flags)
    renderer._platform.make_current()
    print("RENDERER:", GL.glGetString(GL.GL_RENDERER).decode())
    renderer.delete()
    pictures.append(color)

pictures.append(np.dstack([depth * 40] * 3).astype(np.uint8))
Image.fromarray(np.hstack(pictures)).save(sys.argv[-1])
