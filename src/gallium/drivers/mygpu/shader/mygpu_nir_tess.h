/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "compiler/nir_ext/nir_ext.h"

void mygpu_nir_lower_tess_ctrl(nir_shader *nir,
                               const struct nir_ext_patch_layout *inputs,
                               struct nir_ext_patch_layout outputs);

/* The slots are those of the vertices that the stage makes. */
void mygpu_nir_lower_tess_eval(nir_shader *nir,
                               const struct nir_ext_patch_layout *inputs,
                               uint64_t slots);
