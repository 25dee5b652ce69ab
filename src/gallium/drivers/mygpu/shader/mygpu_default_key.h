/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "nir.h"

#include "shader/mygpu_key.h"

/* The key for the default state that docs/shader-tools.md describes. */
void mygpu_default_key(nir_shader *nir, struct mygpu_key *key);
