# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Does in a running interpreter what mygpu-run does for a new program."""

from __future__ import annotations

import ctypes as C
import importlib
import os
import re
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Literal, cast

from ._library import PREFIX, Error

Device = Literal["auto", "cuda", "drm", "sim"]

VENDOR = "libEGL_mygpu.so.0"
EGL_EXTENSIONS = 0x3055
HEADLESS = ("egl", "osmesa")

# The search path was fixed when the process started, but a library that is loaded
# already is found by its name. Each needs only those before it.
OWN_LIBRARIES = (
    "libgallium-*.so",
    VENDOR,
    "libGLX_mygpu.so.0",
    "libOSMesa.so.8",
    "libOSMesa.so",
)
OTHER_DRIVER = re.compile(r"lib(EGL|GLX)_(?!mygpu)\w+\.so|libOSMesa")

ADVICE = (
    "Restart Python and call mygpu.enable() before importing what renders, "
    "or start it with mygpu-run"
)


class TooLateError(Error):
    """The process has already chosen another GL driver or device."""


def enable(device: Device | None = None) -> Device:
    """Makes mygpu the GL driver of this process and its children.

    Call it before anything uses GL. It starts no GPU, so the process can still
    fork. Unless they are set, it also sets MUJOCO_GL and, with no X display,
    PYOPENGL_PLATFORM.

    Args:
      device: "cuda", "drm", "sim" or "auto", as for mygpu-run. The default is
        MYGPU_DEVICE, or else "auto".

    Returns:
      The device that was chosen.

    Raises:
      TooLateError: Another driver is in use. The environment is left as it was.
      Error: The device is missing, or its GPU is not supported.
    """
    _check_no_other_driver()
    wanted = _ask_launcher(device, {**_client_defaults(), **os.environ})
    chosen, before = wanted["MYGPU_DEVICE"], os.environ.get("MYGPU_DEVICE")
    if _find_loaded(VENDOR) and before not in (chosen, "auto"):
        raise TooLateError(f"mygpu already runs on {before}. {ADVICE}")

    _check_pyopengl(wanted.get("PYOPENGL_PLATFORM"))

    old = dict(os.environ)
    _replace_environment(wanted)
    try:
        _load_libraries()
        _check_egl_takes_us()
    except BaseException:
        _replace_environment(old)
        raise

    _redirect_mujoco()
    return cast(Device, chosen)


def _client_defaults() -> dict[str, str]:
    platform = os.environ.get("MUJOCO_GL") or os.environ.get("PYOPENGL_PLATFORM", "egl")
    if platform not in HEADLESS:
        return {}

    # With a display, a PyOpenGL program may want its window.
    if os.environ.get("DISPLAY"):
        return {"MUJOCO_GL": platform}
    return {"MUJOCO_GL": platform, "PYOPENGL_PLATFORM": platform}


def _ask_launcher(device: str | None, environment: dict[str, str]) -> dict[str, str]:
    """The environment that mygpu-run gives a program."""
    options = [f"--device={device}"] if device else []
    command = [str(PREFIX / "bin/mygpu-run"), *options, "--dump-env"]
    result = subprocess.run(command, env=environment, capture_output=True)

    said = os.fsdecode(result.stderr).strip().replace("mygpu-run: ", "")
    if result.returncode:
        raise Error(said.replace("--device sim", 'mygpu.enable("sim")'))
    if said:
        warnings.warn(f"mygpu: {said}", RuntimeWarning, stacklevel=3)

    entries = os.fsdecode(result.stdout).split("\0")
    return dict(entry.split("=", 1) for entry in entries if entry)


def _replace_environment(wanted: dict[str, str]) -> None:
    for name in os.environ.keys() - wanted.keys():
        del os.environ[name]
    os.environ.update({n: v for n, v in wanted.items() if os.environ.get(n) != v})


def _find_loaded(name: str) -> C.CDLL | None:
    try:
        return C.CDLL(name, os.RTLD_NOLOAD)
    except OSError:
        return None


def _mapped_files() -> set[Path]:
    lines = os.fsdecode(Path("/proc/self/maps").read_bytes()).splitlines()
    return {Path(line[line.index("/") :]) for line in lines if "/" in line}


def _check_no_other_driver() -> None:
    for path in sorted(_mapped_files()):
        is_ours = (path.parent / VENDOR).exists()
        if OTHER_DRIVER.match(path.name) and not is_ours:
            raise TooLateError(f"this process already uses {path}. {ADVICE}")


def _check_pyopengl(platform: str | None) -> None:
    chosen = getattr(sys.modules.get("OpenGL.platform"), "PLATFORM", None)
    name = type(chosen).__name__
    if chosen and platform in HEADLESS and not name.lower().startswith(platform):
        raise TooLateError(f"PyOpenGL has already chosen {name}. {ADVICE}")


def _check_egl_takes_us() -> None:
    """glvnd looks for drivers once, and may have done so and found none."""
    egl = _find_loaded("libEGL.so.1")
    if egl:
        egl.eglQueryString.restype = C.c_char_p
        if b"EGL_MESA_" not in (egl.eglQueryString(None, EGL_EXTENSIONS) or b""):
            raise TooLateError(f"EGL has already looked for its drivers. {ADVICE}")


def _load_libraries() -> None:
    missing = []
    for folder in sorted(PREFIX.glob("lib/spare/*")):
        try:
            C.CDLL(folder.name)
        except OSError:
            missing.append(folder / folder.name)

    # libX11 comes first, since the others need it.
    missing.sort(key=lambda path: not path.name.startswith("libX11"))
    own = [path for name in OWN_LIBRARIES for path in PREFIX.glob(f"lib/{name}")]
    for path in [*missing, *own]:
        C.CDLL(str(path))


def _redirect_mujoco() -> None:
    """MuJoCo reads MUJOCO_GL when it is imported, which may have been first."""
    names = [name for name in sys.modules if re.match(r"mujoco\..*gl_context$", name)]
    for name in sorted(names, key=len, reverse=True):
        module = importlib.reload(sys.modules[name])
        if hasattr(module, "GLContext"):
            vars(sys.modules["mujoco"])["GLContext"] = module.GLContext
