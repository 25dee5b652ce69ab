/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "nir_census.h"

/* Unless it is thorough, it stops when a round gains little. */
struct mgc_census mgc_nir_optimize(nir_shader *nir, bool thorough);

bool mgc_nir_clean_up(nir_shader *nir);

void mgc_nir_lower_variables(nir_shader *nir);
