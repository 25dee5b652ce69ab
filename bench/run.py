#!/usr/bin/env python3
# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Times scenes on mygpu and on the system's GL drivers, and compares the pictures.

On the simulator, mygpu's times are modelled.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, mean

import chart
import model

HERE = Path(__file__).resolve().parent

# The folder that `make check-gpu-folder` makes has everything in one place.
if (HERE.parent / "prefix").exists():
    HOME = HERE.parent
    SCENES, MUJOCO = HOME / "bin/scenes", HOME / "bin/humanoid"
    COMPARE, MODELS = HOME / "bin/compare-images", HOME
    paths = [os.environ.get("LD_LIBRARY_PATH"), f"{HOME}/lib:{HOME}/prefix/lib"]
    os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, paths))
else:
    HOME = HERE.parent / "build"
    SCENES, MUJOCO = HOME / "obj/bench/scenes", HOME / "obj/tests/apps/humanoid"
    COMPARE = HOME / "obj/tools/app/compare-images"
    MODELS = HOME / "conda/share/mujoco/model/humanoid"

EXIT_SKIP = 77
AGREEMENT = ("8", "97")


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


@dataclass
class Driver:
    name: str
    launcher: list[str]
    folder: Path
    renderer: str = ""

    @property
    def is_simulated(self) -> bool:
        return "simul" in self.renderer.lower()

    def picture(self, case: Case) -> Path:
        return self.folder / f"{case.name}-{self.name}.png"

    def run(self, case: Case, frames: int, **variables: str) -> list[str]:
        """Each process's output, or nothing if the GL version is too low."""
        command = [*self.launcher, *map(str, case.command), *case.size.split("x")]
        pictures = [str(self.picture(case)), *[os.devnull] * (case.processes - 1)]
        processes = [
            subprocess.Popen(
                [*command, str(frames), picture],
                env=os.environ | variables,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            for picture in pictures
        ]
        outputs = [process.communicate()[0] for process in processes]
        statuses = {process.returncode for process in processes}

        if statuses == {EXIT_SKIP}:
            return []
        if statuses != {0}:
            raise RuntimeError(f"{case.name} on {self.name}: {outputs[0].strip()}")
        return outputs

    def measure(self, case: Case, frames: int) -> float | None:
        outputs = self.run(case, frames + 1)
        medians = re.findall(r"median (\S+) ms", "".join(outputs))
        return mean(map(float, medians)) if medians else None

    def frame_time(self, case: Case, seconds: float) -> float | None:
        if self.is_simulated:
            return self.modelled_time(case)

        rough = self.measure(case, 3)
        frames = min(int(1000 * seconds / rough), 2000) if rough else 0
        return self.measure(case, frames) if frames > 3 else rough

    def modelled_time(self, case: Case) -> float | None:
        """What a second frame adds. The model knows nothing of time slices."""
        totals = []
        for frames in (1, 2):
            path = self.folder / f"{case.name}-{frames}-frames.json"
            if case.processes > 1 or not self.run(
                case, frames, MYGPU_SIM_PROFILE=str(path)
            ):
                return None
            totals.append(model.milliseconds(json.loads(path.read_text())))
        return totals[1] - totals[0]


def find_drivers(device: str, folder: Path) -> list[Driver]:
    """mygpu comes first, then NVIDIA's GL if it is there."""
    run = [str(HOME / "prefix/bin/mygpu-run"), "--device", device]
    drivers = [Driver("mygpu", run, folder)]

    for name, vendor in (("nvidia", "nvidia"), ("llvmpipe", "mesa")):
        for base in ("/etc", "/usr/share"):
            if path := next(
                Path(base).glob(f"glvnd/egl_vendor.d/*{vendor}.json"), None
            ):
                launcher = ["env", f"__EGL_VENDOR_LIBRARY_FILENAMES={path}"]
                drivers.append(
                    Driver(name, [*launcher, "LIBGL_ALWAYS_SOFTWARE=1"], folder)
                )
                break

    for driver in drivers:
        try:
            output = driver.run(Case("probe", "8x8", (SCENES, "triangle")), 1)[0]
            driver.renderer = re.findall(r"(.*), 8x8", output)[0]
            print(f"{driver.name}: {driver.renderer}")
        except RuntimeError as error:
            if driver.name == "mygpu":
                raise
            print(f"leaving out {error}")

    return [driver for driver in drivers if driver.renderer]


def pictures_agree(case: Case, first: Driver, second: Driver) -> bool:
    command = [str(COMPARE), str(first.picture(case)), str(second.picture(case))]
    result = subprocess.run([*command, *AGREEMENT], capture_output=True, text=True)
    if result.returncode:
        print(f"   differs from {second.name}: {result.stdout}{result.stderr}", end="")
    return result.returncode == 0


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--device", default="auto", help="as for mygpu-run")
    add(
        "--match",
        metavar="REGEX",
        help="such cases (default: on the simulator, the small ones)",
    )
    add("--seconds", type=float, default=1, help="how long to time each case")
    add("--folder", type=Path, default=HOME / "bench-results", help="where results go")
    return parser.parse_args()


def select(pattern: str | None, simulated: bool) -> list[Case]:
    if pattern is not None or not simulated:
        return [case for case in all_cases() if re.search(pattern or "", case.name)]

    smallest: dict[str, Case] = {}
    for case in all_cases():
        if case.scene != "large-crowd":
            smallest.setdefault(case.scene, case)
    return list(smallest.values())


def main() -> int:
    args = parse_arguments()
    args.folder.mkdir(parents=True, exist_ok=True)
    ours, *peers = drivers = find_drivers(args.device, args.folder)
    cases = select(args.match, ours.is_simulated)
    if not cases:
        sys.exit("no case matches")

    if ours.is_simulated:
        print("mygpu's times are MODELLED, and leave out the CPU's work")
    names = [driver.name for driver in drivers] + ["ratio"] * bool(peers)
    print(f"{'median frame, ms':30}" + "".join(f"{name:>11}" for name in names))

    ratios, agree = {}, True
    for case in cases:
        times = [driver.frame_time(case, args.seconds) for driver in drivers]
        row = "".join(f"{time:11.3f}" if time else f"{'-':>11}" for time in times)
        if peers and times[0] and times[1]:
            ratios[case.name] = times[1] / times[0]
            print(f"{case.name:30}{row}{ratios[case.name]:11.2f}", flush=True)
            agree &= pictures_agree(case, ours, peers[0])
        else:
            print(f"{case.name:30}{row}", flush=True)

    if ratios:
        kind = "Modelled speed" if ours.is_simulated else "Speed"
        title = f"{kind} relative to {peers[0].name}"
        print(f"{title}: geometric mean {geometric_mean(ratios.values()):.2f}")
        (args.folder / "chart.svg").write_text(chart.bar_chart(title, ratios))

    print(f"pictures are in {args.folder}")
    return 0 if agree else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, RuntimeError, re.error) as error:
        sys.exit(f"bench: {error}")
