# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Renders a MuJoCo model and gives PyTorch the frame, which never leaves the GPU.

MUJOCO_GL=egl mygpu-run --device cuda python mujoco_to_torch.py MODEL.xml
"""

import ctypes
import sys

import mujoco  # type: ignore[import]
import torch  # type: ignore[import]
from mygpu_dlpack import MappedBuffer
from OpenGL import GL  # type: ignore[import]

WIDTH, HEIGHT = 640, 480


def main() -> None:
    model = mujoco.MjModel.from_xml_path(sys.argv[1])
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)

    gl = mujoco.GLContext(WIDTH, HEIGHT)
    gl.make_current()
    context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_100)
    mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)

    scene = mujoco.MjvScene(model, maxgeom=10000)
    camera = mujoco.MjvCamera()
    mujoco.mjv_defaultFreeCamera(model, camera)
    everything = mujoco.mjtCatBit.mjCAT_ALL
    mujoco.mjv_updateScene(
        model, data, mujoco.MjvOption(), None, camera, everything, scene
    )
    mujoco.mjr_render(mujoco.MjrRect(0, 0, WIDTH, HEIGHT), scene, context)

    # mjr_readPixels would copy to the host, so resolve and read as it does.
    GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, context.offFBO)
    if context.offSamples:
        box = (0, 0, WIDTH, HEIGHT)
        GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, context.offFBO_r)
        GL.glBlitFramebuffer(*box, *box, GL.GL_COLOR_BUFFER_BIT, GL.GL_NEAREST)
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, context.offFBO_r)

    buffer = int(GL.glGenBuffers(1))
    GL.glBindBuffer(GL.GL_PIXEL_PACK_BUFFER, buffer)
    GL.glBufferStorage(GL.GL_PIXEL_PACK_BUFFER, HEIGHT * WIDTH * 4, None, 0)
    GL.glReadPixels(
        0, 0, WIDTH, HEIGHT, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, ctypes.c_void_p(0)
    )
    GL.glBindBuffer(GL.GL_PIXEL_PACK_BUFFER, 0)

    stream = torch.cuda.current_stream().cuda_stream
    with MappedBuffer(buffer, (HEIGHT, WIDTH, 4), stream) as frame:
        # GL's first row is the bottom one. flip also makes the tensor our own.
        image = torch.from_dlpack(frame)[..., :3].flip(0)

    print(image.device, image.shape, image.float().mean((0, 1)).tolist())
    context.free()
    gl.free()


if __name__ == "__main__":
    main()
