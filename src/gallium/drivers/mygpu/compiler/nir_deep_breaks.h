/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "mygpu_compiler.h"

bool mgc_nir_contains_call(nir_cf_node *node);

/* The convergence barrier for a divergent if or loop that is inside `depth`
 * others, or MGC_NO_BARRIER if they have run out.
 */
#define MGC_NO_BARRIER (-1)
int mgc_nir_barrier_for(nir_cf_node *node, unsigned depth,
                        enum mygpu_entry entry);

/* Takes the breaks out of the ifs that will have no barrier. It needs
 * divergence analysis.
 */
bool mgc_nir_lower_deep_breaks(nir_shader *nir, enum mygpu_entry entry);
