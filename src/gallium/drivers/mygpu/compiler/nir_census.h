/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "mygpu_compiler.h"

/* What a shader has. Rare things are those that may need lowering. */
struct mgc_census {
   unsigned instrs;
   bool rare_arithmetic, rare_intrinsics, rare_jumps;
   bool barriers, derefs, undefs;
};

struct mgc_census mgc_nir_census(const nir_shader *nir);
