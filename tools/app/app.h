/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What the demo and the tests that draw share. Failures end the program. */

#pragma once

#include <stdint.h>

#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>

#define APP_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

_Noreturn void app_fail(const char *format, ...)
   __attribute__((format(printf, 1, 2)));

/* Makes a compatibility context current on the first EGL device that works. It
 * has a pbuffer with depth and stencil, unless the width is 0.
 */
void app_open_gl(int width, int height, int samples);

/* Fails if GL has an error pending. */
void app_check_gl(void);

/* Tightly packed RGB, with the bottom row first as in GL. */
struct app_image {
   int width, height;
   uint8_t *pixels;
};

/* The caller frees the pixels. */
struct app_image app_image_create(int width, int height);
struct app_image app_image_load(const char *path);
void app_image_save(const struct app_image *image, const char *path);
