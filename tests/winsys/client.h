/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The steps of a small EGL client. A failure ends the case. */

#pragma once

#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>

#include "harness.h"

#define SIZE        32
#define MAX_DEVICES 16

#define RED   0xff0000
#define GREEN 0x00ff00

#define EGL_CALL(type, name, ...) ((type)eglGetProcAddress(#name))(__VA_ARGS__)

extern EGLDisplay display;

int list_devices(EGLDeviceEXT devices[MAX_DEVICES]);
void initialize(EGLenum platform, void *native);
void initialize_first_device(void);
EGLConfig choose_config(EGLint surface_type);
void make_current(EGLConfig config, EGLSurface surface);
void bind_new_framebuffer(void);

/* A current context with a framebuffer and no surface. */
EGLContext open_context(void);
void close_context(void);

/* Calls the function in a robust context, unless EGL reports a failure. */
void use_context_if_possible(void (*use)(void));

/* Leaves the upper half green on red, and returns whether it reads back so. */
bool try_to_draw(void);
void draw(void);

/* From a display that is initialised to one that is terminated. */
void draw_to_pbuffer(void);
