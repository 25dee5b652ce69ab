/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "nir.h"

/* The slots are those of the vertices that it reads, and that it makes. */
void mygpu_nir_lower_geometry(nir_shader *nir, uint64_t input_slots,
                              uint64_t slots);
