#!/usr/bin/env python3
# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Links a folder's GLSL .shader_test files in one process, on any driver.

It reaches the driver as shader-db's run does, through GBM on the first render node,
and prints the same lines. The time is the CPU time of all threads.
"""

import os
import re
import sys
import time
from ctypes import CDLL, CFUNCTYPE, byref, c_char_p, c_int, c_void_p
from pathlib import Path

EGL_NONE, EGL_PLATFORM_GBM, EGL_CONTEXT_MAJOR_VERSION = 0x3038, 0x31D7, 0x3098
EGL_OPENGL_ES_API, EGL_OPENGL_API = 0x30A0, 0x30A2
EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT = 0x3040, 8
GL_DEBUG_OUTPUT, GL_DEBUG_OUTPUT_SYNCHRONOUS, GL_DONT_CARE = 0x92E0, 0x8242, 0x1100
GL_PROGRAM_SEPARABLE, GL_LINK_STATUS = 0x8258, 0x8B82
# Source, type and severity: the shader compiler, other, and notification.
STATISTICS = (0x8248, 0x8251, 0x826B)
STAGES = {
    b"vertex": 0x8B31,
    b"tessellation control": 0x8E88,
    b"tessellation evaluation": 0x8E87,
    b"geometry": 0x8DD9,
    b"fragment": 0x8B30,
    b"compute": 0x91B9,
}

gbm, egl, gl = CDLL("libgbm.so.1"), CDLL("libEGL.so.1"), CDLL("libOpenGL.so.0")
messages: list[str] = []


def note(
    source: int, kind: int, name: int, severity: int, size: int, text: bytes
) -> None:
    messages.append(text.decode())


callback = CFUNCTYPE(None, c_int, c_int, c_int, c_int, c_int, c_char_p)(note)


def open_display() -> c_void_p:
    gbm.gbm_create_device.restype = egl.eglGetPlatformDisplay.restype = c_void_p
    device = c_void_p(gbm.gbm_create_device(os.open("/dev/dri/renderD128", os.O_RDWR)))
    display = c_void_p(egl.eglGetPlatformDisplay(EGL_PLATFORM_GBM, device, None))
    if not egl.eglInitialize(display, None, None):
        sys.exit("cannot initialise EGL on the render node")
    return display


def create_context(display: c_void_p, api: int) -> c_void_p:
    wanted = (c_int * 3)(EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_NONE)
    version = (c_int * 3)(EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE)
    config, count = c_void_p(), c_int()
    egl.eglChooseConfig(display, wanted, byref(config), 1, byref(count))
    egl.eglBindAPI(api)
    egl.eglCreateContext.restype = c_void_p
    context = c_void_p(egl.eglCreateContext(display, config, None, version))
    if not count or not egl.eglMakeCurrent(display, None, None, context):
        sys.exit("cannot make a GL context")

    gl.glEnable(GL_DEBUG_OUTPUT)
    gl.glEnable(GL_DEBUG_OUTPUT_SYNCHRONOUS)
    gl.glDebugMessageControl(*[GL_DONT_CARE] * 3, 0, None, False)
    gl.glDebugMessageControl(*STATISTICS, 0, None, True)
    gl.glDebugMessageCallback(callback, None)
    return context


def link(sections: list[tuple[bytes, bytes]]) -> bool:
    program, linked = gl.glCreateProgram(), c_int()
    gl.glProgramParameteri(program, GL_PROGRAM_SEPARABLE, len(sections) == 1)
    for stage, text in sections:
        shader = gl.glCreateShader(STAGES[stage])
        gl.glShaderSource(shader, 1, byref(c_char_p(text)), None)
        gl.glCompileShader(shader)
        gl.glAttachShader(program, shader)
        gl.glDeleteShader(shader)

    gl.glLinkProgram(program)
    gl.glGetProgramiv(program, GL_LINK_STATUS, byref(linked))
    gl.glDeleteProgram(program)
    return bool(linked)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(f"usage: {sys.argv[0]} FOLDER")

    os.environ["allow_glsl_extension_directive_midshader"] = "true"  # noqa: SIM112
    os.environ.update(MESA_SHADER_CACHE_DISABLE="true", GALLIUM_THREAD="0")
    display = open_display()
    desktop = create_context(display, EGL_OPENGL_API)
    embedded = create_context(display, EGL_OPENGL_ES_API)
    section = re.compile(rb"^\[([a-z ]+) shader\]\r?\n(.*?)(?=^\[|\Z)", re.M | re.S)
    seconds = 0.0

    for path in sorted(Path(sys.argv[1]).rglob("*.shader_test")):
        text = path.read_bytes()
        sections = section.findall(text)
        context = embedded if b"\nGLSL ES " in text else desktop
        egl.eglMakeCurrent(display, None, None, context)

        start = time.process_time()
        linked = link(sections)
        seconds += time.process_time() - start

        for message in messages if linked else ["does not link"]:
            print(path, "-", message)
        messages.clear()

    print(f"Thread 0 took {seconds:.2f} seconds")


if __name__ == "__main__":
    main()
