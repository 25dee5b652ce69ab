/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "nir.h"

#include "shader/mygpu_key.h"

void mygpu_nir_lower_fragment(nir_shader *nir,
                              const struct mygpu_fragment_key *key);

/* Takes a shader whose lookups are inlined, and what was known of it at first.
 * With some keys, a lookup needs no derivatives.
 */
bool mygpu_nir_reads_neighbours(nir_shader *nir, const shader_info *first);
