/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* OSMesa's interface, which Mesa itself no longer has. */

#pragma once

#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>

#include "util/macros.h"

#define OSMESA_RGBA    GL_RGBA
#define OSMESA_BGRA    0x1
#define OSMESA_ARGB    0x2
#define OSMESA_RGB     GL_RGB
#define OSMESA_BGR     0x4
#define OSMESA_RGB_565 0x5

#define OSMESA_ROW_LENGTH 0x10
#define OSMESA_Y_UP       0x11

#define OSMESA_WIDTH      0x20
#define OSMESA_HEIGHT     0x21
#define OSMESA_FORMAT     0x22
#define OSMESA_TYPE       0x23
#define OSMESA_MAX_WIDTH  0x24
#define OSMESA_MAX_HEIGHT 0x25

#define OSMESA_DEPTH_BITS            0x30
#define OSMESA_STENCIL_BITS          0x31
#define OSMESA_ACCUM_BITS            0x32
#define OSMESA_PROFILE               0x33
#define OSMESA_CORE_PROFILE          0x34
#define OSMESA_COMPAT_PROFILE        0x35
#define OSMESA_CONTEXT_MAJOR_VERSION 0x36
#define OSMESA_CONTEXT_MINOR_VERSION 0x37

typedef struct osmesa_context *OSMesaContext;
typedef void (*OSMESAproc)(void);

PUBLIC OSMesaContext OSMesaCreateContext(GLenum format, OSMesaContext share);
PUBLIC OSMesaContext OSMesaCreateContextExt(GLenum format, GLint depth_bits,
                                            GLint stencil_bits,
                                            GLint accum_bits,
                                            OSMesaContext share);
PUBLIC OSMesaContext OSMesaCreateContextAttribs(const int *attributes,
                                                OSMesaContext share);
PUBLIC void OSMesaDestroyContext(OSMesaContext context);
PUBLIC GLboolean OSMesaMakeCurrent(OSMesaContext context, void *pixels,
                                   GLenum type, GLsizei width, GLsizei height);
PUBLIC OSMesaContext OSMesaGetCurrentContext(void);
PUBLIC void OSMesaPixelStore(GLint name, GLint value);
PUBLIC void OSMesaGetIntegerv(GLint name, GLint *value);
PUBLIC GLboolean OSMesaGetDepthBuffer(OSMesaContext context, GLint *width,
                                      GLint *height, GLint *bytes_per_value,
                                      void **values);
PUBLIC GLboolean OSMesaGetColorBuffer(OSMesaContext context, GLint *width,
                                      GLint *height, GLint *format,
                                      void **pixels);
PUBLIC OSMESAproc OSMesaGetProcAddress(const char *name);
PUBLIC void OSMesaColorClamp(GLboolean enable);
PUBLIC void OSMesaPostprocess(OSMesaContext context, const char *filter,
                              unsigned value);
