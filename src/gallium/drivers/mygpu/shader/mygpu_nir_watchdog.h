/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "nir.h"

/* Makes loops end when they are over the time limit. */
void mygpu_nir_guard_loops(nir_shader *nir);
