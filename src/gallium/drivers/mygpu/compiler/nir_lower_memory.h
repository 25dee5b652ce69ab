/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "mygpu_compiler.h"

/* NIR takes a push constant to be uniform whatever its offset, so this makes
 * them kernel inputs.
 */
bool mgc_nir_lower_parameters(nir_shader *nir);

/* Turns what is left of private and shared variables into memory. */
void mgc_nir_lower_derefs(nir_shader *nir);

/* Leaves only accesses that one instruction can make, with private and
 * constant ones in bounds, and only the barriers that they need.
 */
void mgc_nir_lower_memory(nir_shader *nir, enum mygpu_entry entry,
                          bool has_barriers);
