/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "nir_builder.h"

#include "layout/mygpu_texture.h"

/* If a lookup has this source, its implicit derivatives are the coordinates'.
 */
#define MYGPU_TEX_SRC_SLOPE nir_tex_src_backend2

/* What shapes the code of a texture instruction, besides the instruction. */
struct mygpu_lookup_options {
   struct mygpu_texture_key key;
   /* Whether lanes come in quads. If not, implicit derivatives are zero. */
   bool has_quads;
   /* A mask of the coordinates that have no implicit derivatives. */
   uint8_t flat_axes;
};

/* Builds the loads and arithmetic that give a texture instruction's result,
 * from the descriptor at an address. It may leave variables.
 */
nir_def *mygpu_build_lookup(nir_builder *b, nir_tex_instr *tex,
                            struct mygpu_lookup_options options, nir_def *desc);
