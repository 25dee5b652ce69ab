/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "nir_builder.h"
#include "nir_control_flow.h"

/* Gives what replaces an intrinsic, or NULL to keep it. */
typedef nir_def *(*mygpu_value_cb)(nir_builder *b, nir_intrinsic_instr *intr,
                                   const void *data);

void mygpu_nir_replace_values(nir_shader *nir, mygpu_value_cb value,
                              const void *data);

/* Empties the entry point, so that its body can be put inside something. */
nir_builder mygpu_nir_take_body(nir_shader *nir, nir_cf_list *body);

void mygpu_nir_skip_idle_lanes(nir_shader *nir);

/* Reads an input from the vertex at a place in the arena. */
nir_def *mygpu_load_vertex_input(nir_builder *b, nir_intrinsic_instr *intr,
                                 nir_def *vertex, uint64_t slots);

/* Call before giving loops new exits. A constant from inside one would reach
 * the code after it through a phi, and some operands must stay constants.
 */
void mygpu_nir_hoist_constants(nir_function_impl *impl);
