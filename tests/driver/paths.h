/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* For comparing a frame, and what it costs, by different paths. */

#pragma once

#include "harness.h"
#include "profile.h"

struct outcome {
   struct counts counts;
   /* Of all that the process passed to `see`. */
   uint64_t digest;
};

/* As `count` does. */
struct outcome try_drawing(const char *kernels, const char *debug,
                           void (*draw)(int), int argument);
void see(const void *data, size_t size);

/* Triangles up to a size, in perspective, within a reach of the middle. The
 * near plane cuts some of the second's.
 */
void draw_from_depth(GLenum mode, int triangles, float reach, float size,
                     float nearest);
void draw_triangles(GLenum mode, int triangles, float reach, float size);

/* Its colour shows the depth. */
extern const char colorful_shader[];
