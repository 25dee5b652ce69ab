/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Builds the code that filters a texture, for shaders and for blits. */

#pragma once

#include "mygpu_sampler.h"

/* A level of detail that has been clamped to the descriptor's range. */
struct mygpu_lod {
   /* With mygpu_mip_position added. */
   nir_def *position;
   nir_def *minifies;
};

/* The level of detail may be NULL if the key has no use for it. Gives a vec4
 * that the key's swizzle has not been applied to.
 */
nir_def *mygpu_sampler_sample(const struct mygpu_sampler *s,
                              const struct mygpu_sample_point *point,
                              const struct mygpu_lod *lod);

nir_def *mygpu_sampler_gather(const struct mygpu_sampler *s,
                              const struct mygpu_sample_point *point,
                              nir_def *component);

/* The level that a level of detail selects, and the fraction of the way to the
 * next, in MYGPU_MIP_POSITION_BITS.
 */
struct mygpu_mip {
   nir_def *level, *fraction;
};

struct mygpu_mip mygpu_sampler_mip(const struct mygpu_sampler *s,
                                   nir_def *position);

/* Whether the lookup compares depths. */
nir_def *mygpu_sampler_compares(const struct mygpu_sampler *s,
                                const struct mygpu_sample_point *point);
