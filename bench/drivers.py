# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Runs cases on the GL drivers that are at hand."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from cases import COMPARE, HOME, SCENES, Case

EXIT_SKIP = 77
AGREEMENT = ("8", "97")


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
        medians = [times(output, "wall")[1] for output in self.run(case, frames + 1)]
        return mean(medians) if medians else None

    def frame_time(self, case: Case, seconds: float) -> float | None:
        rough = self.measure(case, 3)
        frames = min(int(1000 * seconds / rough), 2000) if rough else 0
        return self.measure(case, frames) if frames > 3 else rough


def times(output: str, clock: str) -> list[float]:
    """The first frame's, and the median of any others."""
    line = re.findall(f"^{clock}:.*", output, re.M)[0]
    return [float(number) for number in re.findall(r"(\S+) ms", line)]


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
