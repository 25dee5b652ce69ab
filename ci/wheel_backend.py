# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""What pip calls to build from source (PEP 517). It needs no other package.

As a program, it packs a folder: wheel_backend.py FOLDER PLATFORM OUTPUT_FOLDER
"""

import base64
import hashlib
import io
import os
import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VERSION = re.findall('"(.*)"', (ROOT / "include/mygpu_version.h").read_text())[0]
NAME = f"mygpu-{VERSION}"
INFO = f"{NAME}.dist-info"

METADATA = (
    f"""\
Metadata-Version: 2.4
Name: mygpu
Version: {VERSION}
Summary: OpenGL on NVIDIA's H100 and H200, with frames as tensors
License-Expression: MIT
License-File: LICENSE
Requires-Python: >=3.9
Provides-Extra: mujoco
Requires-Dist: mujoco>=3.2; extra == "mujoco"
Description-Content-Type: text/markdown

""".encode()
    + (ROOT / "README.md").read_bytes()
)

ENTRY_POINTS = """\
[console_scripts]
mygpu-cc = mygpu._commands:cc
mygpu-run = mygpu._commands:run
"""


def write_info(parent: Path) -> Path:
    info = parent / INFO
    (info / "licenses").mkdir(parents=True)
    (info / "METADATA").write_bytes(METADATA)
    (info / "entry_points.txt").write_text(ENTRY_POINTS)
    (info / "licenses/LICENSE").write_bytes((ROOT / "LICENSE").read_bytes())
    return info


def pack(tree: Path, platform: str, output: Path) -> str:
    tag = f"py3-none-{platform}"
    (write_info(tree) / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: mygpu\nRoot-Is-Purelib: false\nTag: {tag}\n"
    )

    path, record = output / f"{NAME}-{tag}.whl", ""
    with zipfile.ZipFile(
        path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False
    ) as wheel:
        for file in sorted(tree.rglob("*")):
            if file.is_file() and not file.is_symlink():
                name, data = file.relative_to(tree), file.read_bytes()
                digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest())
                record += f"{name},sha256={digest.decode().rstrip('=')},{len(data)}\n"
                wheel.write(file, name)
        wheel.writestr(f"{INFO}/RECORD", f"{record}{INFO}/RECORD,,\n")
    return path.name


def run(*command: str) -> str:
    # pip hides the system's Python modules, which Mesa's build needs.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
    result = subprocess.run(
        command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True
    )
    if result.returncode:
        sys.exit(f"{result.stdout}mygpu: {command[0]} failed")
    return result.stdout


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    return write_info(Path(metadata_directory)).name


def build_wheel(
    wheel_directory: str,
    config_settings: object = None,
    metadata_directory: object = None,
) -> str:
    run("ci/packages", "--check", "build")
    run("ci/build")
    return run("ci/package", "wheel", os.path.abspath(wheel_directory)).strip()


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    path = Path(sdist_directory, f"{NAME}.tar.gz")
    with tarfile.open(path, "w:gz") as archive:
        for name in run("git", "ls-files").splitlines():
            if not (ROOT / name).is_symlink():
                archive.add(ROOT / name, f"{NAME}/{name}")

        info = tarfile.TarInfo(f"{NAME}/PKG-INFO")
        info.size = len(METADATA)
        archive.addfile(info, io.BytesIO(METADATA))
    return path.name


if __name__ == "__main__":
    print(pack(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])))
