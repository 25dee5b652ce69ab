/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What the demo and the tests that draw share. Failures end the program. */

#pragma once

#include <stddef.h>
#include <stdint.h>

#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>

#define APP_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

_Noreturn void app_fail(const char *format, ...)
   __attribute__((format(printf, 1, 2)));

/* The EGLDisplay of the first EGL device that works. */
void *app_open_display(void);

/* Makes a compatibility context current on that. It
 * has a pbuffer with depth and stencil, unless the width is 0.
 */
void app_open_gl(int width, int height, int samples);

/* Times ten. */
int app_gl_version(void);

/* An extension's function, which libOpenGL does not export. */
void *app_gl_function(const char *name);
#define APP_GL(name) ((__typeof__(name) *)app_gl_function(#name))

/* Fails if GL has an error pending, or the context is lost. */
void app_check_gl(void);

#define GLSL(...) #__VA_ARGS__ "\n"

/* Attributes named `position` and `color` are 0 and 1. */
struct app_shaders {
   /* 140 if not given. */
   int version;
   /* Goes in front of every stage. */
   const char *common;
   const char *vertex, *control, *evaluation, *geometry, *fragment, *compute;
   /* An output for transform feedback. */
   const char *captured;
};

/* Links a program and uses it. */
GLuint app_use_shaders(const struct app_shaders *shaders);
#define USE_SHADERS(...) app_use_shaders(&(struct app_shaders){__VA_ARGS__})

/* A location in the program in use. */
GLint app_uniform(const char *name);

/* Creates a buffer and binds it, at index 0 too if the target has indices. Null
 * data gives zeros.
 */
GLuint app_bind_buffer(GLenum target, const void *data, size_t size);

/* Binds the unit square, cut into triangles, as `position` and 32-bit indices.
 * Returns the number of indices.
 */
GLsizei app_bind_grid(int columns, int rows);

/* Creates a framebuffer with depth and stencil, and draws to all of it. */
GLuint app_bind_framebuffer(int width, int height, int samples, GLenum format);

/* Tightly packed RGB, with the bottom row first as in GL. */
struct app_image {
   int width, height;
   uint8_t *pixels;
};

/* The caller frees the pixels. */
struct app_image app_image_create(int width, int height);
struct app_image app_image_load(const char *path);
void app_image_save(const struct app_image *image, const char *path);

struct app_run {
   struct app_image image;
   int frames;
   const char *output;
};

/* A number from 1 to the limit. */
int app_parse_count(const char *text, int limit);

/* From four arguments: WIDTH HEIGHT FRAMES OUTPUT.png. */
struct app_run app_parse_run(char *const *arguments);

/* The first frame's time counts from here. */
void app_start_clock(void);

/* Prints the renderer, the first frame's time and the median of the others:
 * on the wall clock, and as this thread's CPU time outside ioctls.
 */
void app_time_frames(struct app_run *run, void (*frame)(struct app_image *));
