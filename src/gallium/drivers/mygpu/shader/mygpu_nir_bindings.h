/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "nir.h"

#include "shader/mygpu_key.h"

/* How many bytes of each uniform block a shader may read, as far as is known.
 */
struct mygpu_ubo_extents {
   uint32_t bytes[MYGPU_MAX_UBOS];
   /* A bit for each block that it may also read elsewhere. */
   uint32_t unbounded;
};

void mygpu_nir_lower_bindings(nir_shader *nir, const struct mygpu_key *key,
                              struct mygpu_ubo_extents *extents);
