# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Runs cases on the GL drivers that are at hand."""

import json
import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import mean

from cases import COMPARE, HOME, SCENES, Case

EXIT_SKIP = 77
AGREEMENT = ("8", "97")
VENDORS = {"nvidia": "nvidia", "llvmpipe": "mesa"}
GLVND_BASES = ("/etc", "/usr/share", "/usr/local/etc", "/usr/local/share")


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
        command = [*self.launcher, *case.arguments]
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


def vendor_files() -> list[Path]:
    """Everywhere that glvnd's loader may look, in its order."""
    files = os.environ.get("__EGL_VENDOR_LIBRARY_FILENAMES", "").split(":")
    folders = os.environ.get("__EGL_VENDOR_LIBRARY_DIRS", "").split(":")
    folders += [f"{base}/glvnd/egl_vendor.d" for base in GLVND_BASES]
    listed = (sorted(Path(folder).glob("*.json")) for folder in folders if folder)
    return [Path(file) for file in files if file] + list(chain(*listed))


def vendor_library(path: Path) -> str:
    try:
        return Path(json.loads(path.read_text())["ICD"]["library_path"]).name
    except (OSError, ValueError, LookupError, TypeError):
        return ""


def launchers(vendor: str, folder: Path) -> Iterator[list[str]]:
    """Ways to reach a vendor's GL. A container may have it with no JSON file."""
    library = f"libEGL_{vendor}.so"
    made = folder.resolve() / f"{vendor}.json"
    contents = {"file_format_version": "1.0.0", "ICD": {"library_path": f"{library}.0"}}
    made.write_text(json.dumps(contents))

    for path in [*vendor_files(), made]:
        if vendor_library(path).startswith(library):
            variable = f"__EGL_VENDOR_LIBRARY_FILENAMES={path}"
            yield ["env", variable, "LIBGL_ALWAYS_SOFTWARE=1"]


def identify(driver: Driver) -> Driver:
    output = driver.run(Case("probe", "8x8", (SCENES, "tiny")), 1)[0]
    driver.renderer = re.findall(r"(.*), 8x8", output)[0]
    print(f"{driver.name}: {driver.renderer}")
    return driver


def find_drivers(
    device: str, folder: Path, others: Iterable[str] = VENDORS
) -> list[Driver]:
    """mygpu comes first, then those of the others that are there."""
    run = [str(HOME / "prefix/bin/mygpu-run"), "--device", device]
    drivers = [identify(Driver("mygpu", run, folder))]

    for name in others:
        for launcher in launchers(VENDORS[name], folder):
            try:
                drivers.append(identify(Driver(name, launcher, folder)))
                break
            except RuntimeError as error:
                reason = str(error)
        else:
            print(f"leaving out {reason}")

    return drivers


def pictures_agree(case: Case, first: Driver, second: Driver) -> bool:
    command = [str(COMPARE), str(first.picture(case)), str(second.picture(case))]
    result = subprocess.run([*command, *AGREEMENT], capture_output=True, text=True)
    if result.returncode:
        print(f"   differs from {second.name}: {result.stdout}{result.stderr}", end="")
    return result.returncode == 0
