# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Renders many MuJoCo worlds from threads into one PyTorch tensor, and times that.

On a GPU the frames never leave it. With no GPU the same script runs on the simulator.
"""

import argparse
import time
from pathlib import Path

import mujoco
import numpy as np
import torch

import mygpu
from mygpu.mujoco import BatchRenderer

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", nargs="?", default=Path(__file__).with_name("arm.xml"))
parser.add_argument("--worlds", type=int, default=64)
parser.add_argument("--size", type=int, default=64, help="a frame's side, in pixels")
parser.add_argument("--threads", type=int, default=8)
parser.add_argument("--tiles", type=int, default=1, help="worlds in a framebuffer")
parser.add_argument("--steps", type=int, help="100 on a GPU, and 1 on the simulator")
args = parser.parse_args()

device = mygpu.enable()
steps = args.steps or (1 if device == "sim" else 100)

model = mujoco.MjModel.from_xml_path(str(args.model))
worlds = [mujoco.MjData(model) for _ in range(args.worlds)]
random = np.random.default_rng(0)
for data in worlds:
    mujoco.mj_integratePos(model, data.qpos, random.normal(size=model.nv), 0.5)
    mujoco.mj_forward(model, data)

with BatchRenderer(
    model, args.size, args.size, threads=args.threads, tiles=args.tiles
) as renderer:
    # The first batch is slow, as it loads code and allocates memory.
    renderer.render(worlds[: args.threads]).numpy()
    start = time.perf_counter()

    for _ in range(steps):
        images = torch.from_dlpack(renderer.render(worlds))

    # This waits for the last frames.
    brightness = images.float().mean().item()
    rate = steps * args.worlds / (time.perf_counter() - start)

print(f"{tuple(images.shape)} on {images.device}, of mean brightness {brightness:.1f}")
print(f"{rate:.1f} frames a second on {device}")
