/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Tests of the whole pipeline through GL, against a host model or an invariant.
 * Each runs in a process of its own, so none frees anything.
 */

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "app.h"

struct test {
   const char *name;
   void (*run)(void);
   /* The GL version it needs, times ten. With 0 it gets no context. */
   int version;
};

/* Each ends in an empty entry. */
extern const struct test assembly_tests[], capacity_tests[], compute_tests[],
   culling_tests[], effects_tests[], failure_tests[], hostile_tests[],
   interpolation_tests[], invariance_tests[], joining_tests[], points_tests[],
   twins_tests[], lenience_tests[], limits_tests[], lines_tests[],
   memory_tests[], offsets_tests[], passes_tests[], raster_tests[],
   robustness_tests[], rounds_tests[], shadows_tests[], state_tests[],
   tessellation_tests[], tiles_tests[], updates_tests[];

#define EXPECT(condition, ...)                                                 \
   do {                                                                        \
      if (!(condition))                                                        \
         app_fail(__VA_ARGS__);                                                \
   } while (0)

#define EXPECT_EQUAL(actual, expected)                                         \
   expect_equal(#actual, (actual), (expected))

void expect_equal(const char *what, int64_t actual, int64_t expected);
void expect_words(const uint32_t *actual, const uint32_t *expected,
                  size_t count);

/* Seeded by TEST_SEED. */
uint32_t random_below(uint32_t limit);
float random_between(float low, float high);

/* Zeroed. */
#define NEW_ARRAY(type, count) ((type *)allocate(sizeof(type) * (count)))
void *allocate(size_t size);

/* Passes `position` on. */
extern const char plain_vertex_shader[];

/* Also gives a clip distance from the uniform `plane`. */
extern const char clipping_vertex_shader[];

struct vec4 {
   float x, y, z, w;
};

const void *read_buffer(GLenum binding, size_t size);
void bind_attribute(GLuint index, const struct vec4 *data, size_t count);

/* Binds a triangle that covers the viewport as `position`, and draws it. */
void draw_cover(void);

GLuint begin_query(GLenum kind);
GLuint end_query(GLenum kind, GLuint query);

/* Starts transform feedback into a new buffer. Ending it gives the contents and
 * the number of primitives written.
 */
void begin_capture(GLenum mode, size_t size);
const void *end_capture(GLuint *primitives);

/* Binds a new, cleared framebuffer with depth and stencil. */
void bind_target(int width, int height, int samples, GLenum format);
const void *read_target(GLenum format, GLenum type, size_t pixel_size);

/*
 * To count how often each sample is covered, bind a counting target and draw
 * with this shader. Counts up to 3 can be told apart.
 */
extern const char counting_fragment_shader[];
void bind_counting_target(int width, int height, int samples);
void expect_coverage(unsigned count);
