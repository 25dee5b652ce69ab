/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "nir.h"

/* Gives lookups their MYGPU_TEX_SRC_SLOPE, and their flat axes as
 * backend_flags. The shader has been through mygpu_lower_nir.
 */
bool mygpu_nir_find_slopes(nir_shader *nir);
