# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""The tests in piglit's profiles, and which of them a driver rules out."""

import ast
import gzip
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

ROOT = Path(os.environ.get("PIGLIT_DIR", "/usr/lib/x86_64-linux-gnu/piglit"))
PLATFORM = "surfaceless_egl"
WINDOW_PLATFORM = "mixed_glx_egl"
PROFILES = ("quick_shader", "quick_gl")


@dataclass
class Test:
    name: str
    is_shader: bool
    options: dict[str, Any]

    @property
    def needs_window(self) -> bool:
        return bool(self.options.keys() & {"require_platforms", "exclude_platforms"})

    @cached_property
    def can_share_process(self) -> bool:
        """shader_runner leaves a test's framebuffer bound for the next test."""
        return self.is_shader and not re.search(
            rb"^\s*fb ", (ROOT / self.command[1]).read_bytes(), re.MULTILINE
        )

    @property
    def command(self) -> list[str]:
        """Relative to ROOT."""
        program, *arguments = self.options["command"]
        on_screen = self.needs_window and not self.options["run_concurrent"]
        return [f"bin/{program}", *arguments, "-auto", *([] if on_screen else ["-fbo"])]


def load() -> Iterator[Test]:
    """All tests but those for other window systems than X11."""
    parse = cache(ast.literal_eval)

    for profile in PROFILES:
        with gzip.open(ROOT / "tests" / f"{profile}.xml.gz") as file:
            nodes = ElementTree.parse(file).getroot()

        for node in nodes:
            options = {
                option.attrib["name"]: parse(option.attrib["value"])
                for option in node.findall("option")
            }
            if WINDOW_PLATFORM in options.get("require_platforms", [WINDOW_PLATFORM]):
                yield Test(node.attrib["name"], node.get("type") == "shader", options)


def load_list(path: Path) -> list[Test]:
    """The tests that a file names, one to a line."""
    tests = {test.name: test for test in load()}
    lines = path.read_text().splitlines()
    names = [line for line in lines if line and not line.startswith("#")]

    if unknown := set(names) - tests.keys():
        sys.exit(f"{path}: piglit has no test '{min(unknown)}'")
    return [tests[name] for name in names]


@dataclass
class Api:
    renderer: str = ""
    version: float = 0
    glsl_version: float = 0
    extensions: frozenset[str] = frozenset()


def query(*arguments: str) -> Api:
    command = ["wflinfo", "-p", PLATFORM, "-v", "-f", "json", "-a", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        return Api()

    info = json.loads(result.stdout)["OpenGL"]

    def number(key: str) -> float:
        match = re.search(r"\d\.\d+", info.get(key, ""))
        return float(match[0]) if match else 0

    return Api(
        info["renderer string"],
        number("version string"),
        number("shading language version string"),
        frozenset(name.lower() for name in info["extensions"]),
    )


@cache
def gl_extension_names() -> frozenset[str]:
    """Tells groups that are named after a GL extension from the others."""
    headers = [Path("/usr/include", name) for name in ("GL/glext.h", "GLES2/gl2ext.h")]
    text = "".join(path.read_text() for path in headers if path.exists())
    return frozenset(re.findall(r"#ifndef (gl_\w+)", text.lower()))


class Driver:
    """What the GL driver of this environment offers."""

    def __init__(self) -> None:
        self.gl = query("gl")
        self.es = query("gles2")
        core = query("gl", "--profile", "core", "-V", "3.2")

        self.gl.version = max(self.gl.version, core.version)
        self.gl.glsl_version = max(self.gl.glsl_version, core.glsl_version)
        self.gl.extensions |= core.extensions
        self.extensions = (
            self.gl.extensions | self.es.extensions | query("gles1").extensions
        )

    def rules_out(self, test: Test) -> bool:
        if test.is_shader:
            return self.rules_out_shader(test.options)
        return test.name.startswith("spec@") and self.lacks(test.name.split("@")[1])

    def rules_out_shader(self, options: dict[str, Any]) -> bool:
        api = self.es if options["api"].startswith("gles") else self.gl
        extensions = {name.split()[0].lower() for name in options.get("extensions", ())}

        return bool(
            options.get("api_version", 0) > api.version
            or options.get("shader_version", 0) > api.glsl_version
            or (extensions & gl_extension_names()) - api.extensions
        )

    def lacks(self, group: str) -> bool:
        """Whether a group is for a version or extension that is missing."""
        versions = {
            "!opengl ": self.gl.version,
            "!opengl es ": self.es.version,
            "glsl-": self.gl.glsl_version,
            "glsl-es-": self.es.glsl_version,
        }
        match = re.fullmatch(r"(\D+)(\d\.\d+)", group)
        if match and match[1] in versions:
            return float(match[2]) > versions[match[1]]

        extension = f"gl_{group}"
        return extension in gl_extension_names() and extension not in self.extensions
