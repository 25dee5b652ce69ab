/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "mygpu_compiler.h"

/* After mygpu_lower_nir, leaves only what instruction selection takes, with
 * divergence known.
 */
void mgc_nir_finish(nir_shader *nir, enum mygpu_entry entry);
