/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Builds the code that filters a texture, for shaders and for blits. */

#pragma once

#include "mygpu_sampler.h"

/* Filters at a level of detail that has been clamped to the descriptor's range.
 * It may be NULL if the key has no use for it. Gives a vec4 that the key's
 * swizzle has not been applied to.
 */
nir_def *mygpu_sampler_sample(const struct mygpu_sampler *s,
                              const struct mygpu_sample_point *point,
                              nir_def *lod);

nir_def *mygpu_sampler_gather(const struct mygpu_sampler *s,
                              const struct mygpu_sample_point *point,
                              nir_def *component);

/* The level that a level of detail selects, and the fraction of the way to the
 * next.
 */
struct mygpu_mip {
   nir_def *level, *fraction;
};

struct mygpu_mip mygpu_sampler_mip(const struct mygpu_sampler *s, nir_def *lod);

/* Whether the lookup compares depths. */
nir_def *mygpu_sampler_compares(const struct mygpu_sampler *s,
                                const struct mygpu_sample_point *point);
