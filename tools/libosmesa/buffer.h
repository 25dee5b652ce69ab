/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The program's memory, which the picture is copied to. */

#pragma once

#include <stdbool.h>

#include "osmesa.h"

struct buffer {
   void *pixels;
   /* As glReadPixels takes them. */
   GLenum format, type;
   GLint width, height;
   /* In pixels, or 0 for the width. */
   GLint row_length;
   bool top_first;
};

/* Sets the format and the type from OSMesa's, if they go together. */
bool buffer_choose_format(struct buffer *buffer, GLenum format, GLenum type);

/* Reads the current context's default framebuffer, and changes no GL state. */
void buffer_read(const struct buffer *buffer);
