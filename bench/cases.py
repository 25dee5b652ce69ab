# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""The programs to run, and the frames to time."""

from dataclasses import dataclass, replace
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

# NVIDIA's GL 580 on an H200, in ms, with the same programs.
RECORDED_NVIDIA = {
    "humanoid@84x84": 5.61,
    "humanoid@640x480": 6.58,
    "humanoid@1920x1080": 12.41,
    "crowd@640x480": 27.6,
    "draws@640x480": 0.840,
    "mesh@1920x1080": 1.89,
    "pbr@1920x1080": 7.20,
    "raymarch@1920x1080": 4.88,
    "particles@1920x1080": 3.57,
    "counters@1920x1080": 0.925,
    "terrain@1920x1080": 3.12,
    "nbody@256x256": 2.49,
    "tiny@84x84": 0.018,
}

# These measure sharing and latency, and are left out of the mean speed.
NOT_IN_MEAN = {
    "arms-in-8-processes@128x128",
    "humanoid-in-16-threads@84x84",
    "tiny@84x84",
}

# llvmpipe 22.3 draws nothing of this one.
WRONG_ON = {("terrain", "llvmpipe")}

THREADS = 16


@dataclass
class Case:
    scene: str
    size: str
    command: tuple[Path, Path | str]
    processes: int = 1
    # Only MuJoCo's cases have more of these.
    threads: int = 1
    worlds: int = 1

    @property
    def name(self) -> str:
        return f"{self.scene}@{self.size}"

    @property
    def arguments(self) -> list[str]:
        """The command, up to the number of frames."""
        options = [f"-t{self.threads}"] * (self.threads > 1)
        options += [f"-w{self.worlds}"] * (self.worlds > 1)
        program, subject = map(str, self.command)
        return [program, *options, subject, *self.size.split("x")]


def in_threads(case: Case, worlds: int = 1) -> Case:
    tiled = f"-{worlds}-worlds" * (worlds > 1)
    scene = f"{case.scene}{tiled}-in-{THREADS}-threads"
    return replace(case, scene=scene, threads=THREADS, worlds=worlds)


def model_cases(path: Path, size: str, worlds: int) -> list[Case]:
    """For a MuJoCo file of the user's."""
    case = Case(path.stem, size, (MUJOCO, path))
    return [case, *(in_threads(case, count) for count in sorted({1, worlds}))]


def all_cases() -> list[Case]:
    """Each scene's smallest size comes first."""
    models = {
        "humanoid": (MODELS / "humanoid.xml", "84x84 640x480 1920x1080"),
        "arms": (HERE / "arms.xml", "128x128 640x480"),
        "crowd": (MODELS / "22_humanoids.xml", "128x128 640x480"),
    }
    sizes = {"tiny": "84x84", "draws": "160x120 640x480", "nbody": "64x64 256x256"}
    scenes = ["pbr", "raymarch", "particles", "counters"]
    scenes += ["mesh", "terrain", "lines", "points", "cluster"]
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
    cases.append(in_threads(cases[0]))
    cases.append(Case("arms-in-8-processes", "128x128", (MUJOCO, HERE / "arms.xml"), 8))
    cases += [
        Case(scene, size, (SCENES, scene))
        for scene, some in sizes.items()
        for size in some.split()
    ]
    return [case for case in cases if case.command[0].exists()]
