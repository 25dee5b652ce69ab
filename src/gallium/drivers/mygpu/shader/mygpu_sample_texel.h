/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Finds and reads one texel. Levels are integers counted from the view's first,
 * which NULL stands for.
 */

#pragma once

#include "mygpu_sampler.h"

struct mygpu_sample_level {
   /* As in mygpu_texture_level. */
   nir_def *offset, *pitch;
   nir_def *size[3];
};

nir_def *mygpu_sampler_size(const struct mygpu_sampler *s, unsigned axis,
                            nir_def *level);

/* The level must be in range. */
struct mygpu_sample_level mygpu_sampler_level(const struct mygpu_sampler *s,
                                              nir_def *index);

/* The one after it. After the last level comes the last again. */
struct mygpu_sample_level
mygpu_sampler_next_level(const struct mygpu_sampler *s, nir_def *index);

/* The coordinates are in range, and a layer follows the axes or is NULL. */
nir_def *mygpu_sampler_load_words(const struct mygpu_sampler *s,
                                  const struct mygpu_sample_level *level,
                                  nir_def *const coord[3], nir_def *sample);

/* The words of the four texels from (x, y) on, in an uncompressed 2D texture
 * that repeats along both axes. Two booleans say where it starts again.
 */
void mygpu_sampler_load_repeating(const struct mygpu_sampler *s,
                                  const struct mygpu_sample_level *level,
                                  nir_def *x, nir_def *y, nir_def *last_x,
                                  nir_def *last_y, nir_def *words[4]);

/* The words of two columns by two rows of a tiled depth texture. */
void mygpu_sampler_load_tiled(const struct mygpu_sampler *s,
                              const struct mygpu_sample_level *level,
                              nir_def *x, nir_def *y, nir_def *words[4]);

/* Gives a vec4 that the key's swizzle has not been applied to. `unscaled` may
 * hold only for MYGPU_TEXEL_BYTES, which then run from 0.0 to 255.0.
 */
nir_def *mygpu_sampler_decode(const struct mygpu_sampler *s, nir_def *words,
                              nir_def *const coord[2], nir_def *unscaled);

/* Returns a texel's words. The layer follows the other coordinates. Anything
 * out of range gives zeros.
 */
nir_def *mygpu_sampler_fetch_words(const struct mygpu_sampler *s,
                                   nir_def *coord, nir_def *level,
                                   nir_def *sample);

/* The same, decoded. */
nir_def *mygpu_sampler_fetch(const struct mygpu_sampler *s, nir_def *coord,
                             nir_def *level, nir_def *sample);
