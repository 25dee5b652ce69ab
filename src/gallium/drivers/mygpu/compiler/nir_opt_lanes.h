/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "mygpu_compiler.h"

bool mgc_nir_opt_lanes(nir_shader *nir);

/* Whether the whole warp runs the block. It needs divergence analysis. */
bool mgc_nir_is_converged(const nir_block *block);
