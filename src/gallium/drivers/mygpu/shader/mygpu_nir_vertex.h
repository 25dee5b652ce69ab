/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "nir.h"

#include "shader/mygpu_key.h"

/* The slots are those of the vertices that the stage makes. */
void mygpu_nir_lower_vertex(nir_shader *nir, const struct mygpu_vertex_key *key,
                            uint64_t slots);
void mygpu_nir_lower_culling(nir_shader *nir,
                             const struct mygpu_vertex_key *key);
