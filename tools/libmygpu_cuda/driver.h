/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The way to the driver, which is mygpu_interop.c, and to the program's GL. */

#pragma once

#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <GL/gl.h>

#include "util/macros.h"

#include "mygpu_interop.h"

struct driver {
   PFNEGLGETPROCADDRESSPROC get_proc_address;
   EGLDisplay display;
   EGLContext context;
};

#define CALL(driver, name, ...)                                                \
   ((__typeof__(&(name)))(driver)->get_proc_address(#name))(__VA_ARGS__)

/* Fails unless one of mygpu's EGL contexts is current. */
enum mygpu_cuda_status driver_find(struct driver *driver);

/* Submits the context's work. If the context is lost, that is a GL error. */
void driver_flush(const struct driver *driver, GLenum target, GLuint object);

/* Passes on a request about an object that has been flushed. */
enum mygpu_cuda_status driver_ask(const struct driver *driver, GLenum target,
                                  GLuint object,
                                  struct mygpu_interop_request *request);
