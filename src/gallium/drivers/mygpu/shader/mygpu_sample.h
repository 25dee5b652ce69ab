/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Builds the code that reads a texture, for shaders and for blits. */

#pragma once

#include "nir_builder.h"

#include "layout/mygpu_texture.h"

struct mygpu_sampler {
   nir_builder *b;
   struct mygpu_texture_key key;
   /* The descriptor's address, or NULL if the parameters start with it. */
   nir_def *desc;
   /* Axes that are filtered: 2 for a cube. A layer may follow them. */
   unsigned dims;
   bool is_array;
   bool is_cube;
};

/* A place in the texture. What does not apply is NULL. */
struct mygpu_sample_point {
   nir_def *coord[3];
   nir_def *offset[3];
   /* An integer that is in range. For cubes, six times the cube's index. */
   nir_def *layer;
   nir_def *face;
   nir_def *reference;
};

/* One texel of a filter's footprint. */
struct mygpu_tap {
   nir_def *coord[3];
   nir_def *face;
   /* An integer, with 8 bits of fraction for each axis. */
   nir_def *weight;
   nir_def *is_border;
   /* Null unless the whole footprint was loaded at once. */
   nir_def *words;
};

nir_def *mygpu_sampler_load(const struct mygpu_sampler *s, unsigned offset,
                            unsigned components, unsigned bit_size);

#define mygpu_sampler_field(s, field)                                          \
   mygpu_sampler_load(s, offsetof(struct mygpu_texture_desc, field), 1, 32)

/* Levels are integers counted from the view's first, which NULL stands for. */
nir_def *mygpu_sampler_size(const struct mygpu_sampler *s, unsigned axis,
                            nir_def *level);

/* Returns a texel's words. The layer follows the other coordinates. Anything
 * out of range gives zeros.
 */
nir_def *mygpu_sampler_fetch_words(const struct mygpu_sampler *s,
                                   nir_def *coord, nir_def *level,
                                   nir_def *sample);

/* The rest return a vec4 that the key's swizzle has not been applied to. */
nir_def *mygpu_sampler_fetch(const struct mygpu_sampler *s, nir_def *coord,
                             nir_def *level, nir_def *sample);

/* Filters at a level of detail that is already biased and clamped. */
nir_def *mygpu_sampler_sample(const struct mygpu_sampler *s,
                              const struct mygpu_sample_point *point,
                              nir_def *lod);

nir_def *mygpu_sampler_gather(const struct mygpu_sampler *s,
                              const struct mygpu_sample_point *point,
                              unsigned component);

/* The level that a level of detail selects, with 8 bits of fraction. */
nir_def *mygpu_sampler_level(const struct mygpu_sampler *s, nir_def *lod);

/* Sets the point's face and coordinates from a direction, and turns the
 * direction's two derivatives, unless they are NULL, into the coordinates'.
 */
void mygpu_cube_project(nir_builder *b, nir_def *direction,
                        struct mygpu_sample_point *point,
                        nir_def *derivatives[2]);

/* Moves the taps that are one texel off their face onto its neighbours. */
void mygpu_cube_cross_edges(nir_builder *b, struct mygpu_tap taps[4],
                            nir_def *size);
