# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""The programs to run, and the frames to time."""

from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent

# The folder that `make check-gpu-folder` makes has everything in one place.
if (HERE.parent / "prefix").exists():
    HOME = HERE.parent
    SCENES, MUJOCO = HOME / "bin/scenes", HOME / "bin/humanoid"
    COMPARE, MODELS = HOME / "bin/compare-images", HOME
else:
    HOME = HERE.parent / "build"
    SCENES, MUJOCO = HOME / "obj/bench/scenes", HOME / "obj/tests/apps/humanoid"
    COMPARE = HOME / "obj/tools/app/compare-images"
    MODELS = HOME / "conda/share/mujoco/model/humanoid"

# NVIDIA's GL 580 on an H200, in ms. These were recorded with other programs that draw
# the same kinds and amounts of work, and stand in only where there is no GPU.
RECORDED_NVIDIA = {
    "humanoid@84x84": 5.6,
    "humanoid@640x480": 6.6,
    "humanoid@1920x1080": 12.4,
    "arms@128x128": 1.5,
    "arms@640x480": 1.8,
    "large-crowd@640x480": 27.6,
    "lights@1920x1080": 7.2,
    "ray-marching@1920x1080": 4.9,
    "mesh@1920x1080": 1.9,
    "draws@640x480": 0.84,
    "sprites@1920x1080": 3.6,
    "append@1920x1080": 0.93,
    "tessellation@1920x1080": 3.1,
    "n-body@256x256": 2.5,
    "arms-in-8-processes@128x128": 13.6,
    "triangle@84x84": 0.018,
}

# These measure sharing and latency, and are left out of the mean speed.
NOT_IN_MEAN = {"arms-in-8-processes@128x128", "triangle@84x84"}


@dataclass
class Case:
    scene: str
    size: str
    command: tuple[Path, Path | str]
    processes: int = 1

    @property
    def name(self) -> str:
        return f"{self.scene}@{self.size}"


def all_cases() -> list[Case]:
    """Each scene's smallest size comes first."""
    models = {
        "humanoid": (MODELS / "humanoid.xml", "84x84 640x480 1920x1080"),
        "arms": (HERE / "arms.xml", "128x128 640x480"),
        "crowd": (MODELS / "22_humanoids.xml", "128x128"),
        "large-crowd": (MODELS / "100_humanoids.xml", "640x480"),
    }
    sizes = {"triangle": "84x84", "draws": "160x120 640x480", "n-body": "64x64 256x256"}
    scenes = ["lights", "ray-marching", "sprites", "append"]
    scenes += ["mesh", "tessellation", "lines", "points"]
    scenes += ["upload", "mipmaps", "blit", "resolve", "depth-readback"]
    scenes += ["overdraw", "instances"]
    updates = ["uniform-blocks", "streaming", "immediate"]
    sizes |= dict.fromkeys(updates, "160x120 640x480")
    sizes |= dict.fromkeys(scenes, "320x180 1920x1080")

    cases = [
        Case(scene, size, (MUJOCO, path))
        for scene, (path, some) in models.items()
        for size in some.split()
    ]
    cases.append(Case("arms-in-8-processes", "128x128", (MUJOCO, HERE / "arms.xml"), 8))
    cases += [
        Case(scene, size, (SCENES, scene))
        for scene, some in sizes.items()
        for size in some.split()
    ]
    return [case for case in cases if case.command[0].exists()]
