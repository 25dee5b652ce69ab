/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Wrapping. Whatever the floats were, each index is a fraction of the size or
 * ends in an unsigned comparison with it, which keeps every load in bounds.
 */

#pragma once

#include "mygpu_sampler.h"

/* The texels that a filter reads along one axis. */
struct mygpu_span {
   nir_def *index[2];
   nir_def *is_border[2];
   /* The second texel's share of the weight, out of 2^32. */
   nir_def *fraction;
   /* If not NULL, whether the first texel is the last of a repeating axis. On
    * an axis of one texel it may be false, but only with a fraction of 0.
    */
   nir_def *crosses_edge;
};

/* nir_bcsel for spans. */
struct mygpu_span mygpu_choose_span(nir_builder *b, nir_def *condition,
                                    struct mygpu_span x, struct mygpu_span y);

/* Whether any axis can reach the border. */
nir_def *mygpu_sampler_has_border(const struct mygpu_sampler *s);

/* Whether the axis is known to repeat, unmirrored. */
bool mygpu_sampler_repeats(const struct mygpu_sampler *s, unsigned axis);

/* Does the part of wrapping that is the same at every level. The next two take
 * the point that this returns.
 */
struct mygpu_sample_point mygpu_reduce_point(const struct mygpu_sampler *s,
                                             struct mygpu_sample_point point);

struct mygpu_span mygpu_nearest_span(const struct mygpu_sampler *s,
                                     const struct mygpu_sample_point *point,
                                     unsigned axis, nir_def *size);

/* Lanes where `nearest` holds give all the weight to one texel. It may hold
 * only where `mixed` does, which depends on the key alone.
 */
struct mygpu_span mygpu_linear_span(const struct mygpu_sampler *s,
                                    const struct mygpu_sample_point *point,
                                    unsigned axis, nir_def *size,
                                    nir_def *mixed, nir_def *nearest);
