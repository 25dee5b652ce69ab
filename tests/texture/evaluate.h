/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Runs sampler and format code with no device, by interpreting its NIR.
 * Addresses are the host's.
 */

#pragma once

#include "nir_builder.h"

struct memory_range {
   const void *start;
   size_t size;
};

/* Starts a shader to build an expression in. */
nir_builder evaluate_begin(void);

/* Ends it with the value that evaluate_end returns. */
void evaluate_set_result(nir_builder *b, nir_def *value);

/* Frees the shader. Aborts on a misaligned load or one outside the ranges. */
void evaluate_end(nir_shader *nir, const struct memory_range *ranges,
                  unsigned range_count, void *result);
