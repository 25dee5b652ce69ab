/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Wrapping. Linear filters place a sample to 1/256 of a texel, as hardware
 * does. Whatever the floats were, each coordinate ends in an unsigned minimum,
 * which keeps every load in bounds.
 */

#pragma once

#include "mygpu_sample.h"

#define MYGPU_FRACTION_BITS 8
#define MYGPU_FRACTION_ONE  (1 << MYGPU_FRACTION_BITS)

/* The texels that a filter reads along one axis. */
struct mygpu_span {
   nir_def *index[2];
   nir_def *weight[2];
   nir_def *is_border[2];
};

bool mygpu_sampler_has_border(const struct mygpu_sampler *s);

struct mygpu_span mygpu_nearest_span(const struct mygpu_sampler *s,
                                     const struct mygpu_sample_point *point,
                                     unsigned axis, nir_def *size);

/* Lanes where `nearest` holds give all the weight to one texel. */
struct mygpu_span mygpu_linear_span(const struct mygpu_sampler *s,
                                    const struct mygpu_sample_point *point,
                                    unsigned axis, nir_def *size,
                                    nir_def *nearest);
