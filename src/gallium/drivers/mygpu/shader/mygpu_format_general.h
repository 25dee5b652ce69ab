/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Loads and unpacks texels of whatever format a descriptor describes. */

#pragma once

#include "mygpu_sampler.h"

/* Four words, of which those past the texel's end are zero. */
nir_def *mygpu_general_load_words(const struct mygpu_sampler *s,
                                  nir_def *address);

/* Gives the same bits as mygpu_format_unpack or mygpu_format_decode_block, but
 * for the components that the format lacks. Where `unscaled` holds, normalised
 * channels are converted to floats and no more.
 */
nir_def *mygpu_general_unpack(const struct mygpu_sampler *s, nir_def *words,
                              nir_def *x, nir_def *y, nir_def *unscaled);
