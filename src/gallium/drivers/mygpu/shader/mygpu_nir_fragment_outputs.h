/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "nir.h"

#include "shader/mygpu_key.h"

/* Adds the number of samples written to a variable, if the key counts them. */
void mygpu_nir_lower_fragment_outputs(nir_shader *nir,
                                      const struct mygpu_fragment_key *key,
                                      nir_variable *discarded,
                                      nir_variable *passed);
