/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "nir_builder.h"

/* Output slots as variables, which hold (0, 0, 0, 1) until written. */
struct mygpu_outputs {
   nir_variable *slots[64];
   nir_variable *second_color;
};

/* Replaces the shader's output intrinsics with those variables. */
void mygpu_nir_capture_outputs(nir_shader *nir, struct mygpu_outputs *outputs);

void mygpu_store_vertex(nir_builder *b, const struct mygpu_outputs *outputs,
                        uint64_t slots, nir_def *address);
void mygpu_nir_keep_position_exact(nir_shader *nir,
                                   const struct mygpu_outputs *outputs);

/* All of those, for a stage whose invocations each make one vertex. */
void mygpu_nir_lower_vertex_outputs(nir_shader *nir, uint64_t slots);
