/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "nir_builder.h"

enum mygpu_handle_kind {
   MYGPU_TEXTURE_HANDLE,
   MYGPU_IMAGE_HANDLE,
};

/* The address of a bindless handle's descriptor, given that of the stage's
 * textures. Any value but a resident handle of that kind gives zeros, which
 * describe nothing.
 */
nir_def *mygpu_handle_descriptor(nir_builder *b, nir_def *textures,
                                 nir_def *handle, enum mygpu_handle_kind kind);

/* Whether it names an image by a handle. Units are numbered in 32 bits. */
static inline bool
mygpu_is_image_handle(const nir_intrinsic_instr *intr)
{
   return nir_intrinsic_has_image_dim(intr) && intr->src[0].ssa->bit_size == 64;
}
