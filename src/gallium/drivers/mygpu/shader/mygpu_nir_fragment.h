/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "nir.h"

#include "shader/mygpu_key.h"

void mygpu_nir_lower_fragment(nir_shader *nir,
                              const struct mygpu_fragment_key *key);
