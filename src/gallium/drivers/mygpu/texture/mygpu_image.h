/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Shader images, which are split into a key and a descriptor like textures. */

#pragma once

#include "pipe/p_state.h"
#include "nir_builder.h"

#define MYGPU_MAX_IMAGES 32

/* All zero is an unbound image. */
struct mygpu_image_key {
   uint16_t format;
   uint16_t log2_samples;
};

/* A table of these is 16-byte aligned in device memory. */
struct mygpu_image_desc {
   uint64_t address;
   uint32_t stride;
   uint32_t layer_stride;
   /* Depth counts layers, and each face of a cube. */
   uint32_t size[3];
   uint32_t padding;
};

/* The view, or its resource, may be NULL. Only writes the descriptor. */
void mygpu_image_fill(const struct pipe_image_view *view,
                      struct mygpu_image_key *key,
                      struct mygpu_image_desc *desc);

/* Replaces the image_* intrinsics with bounds-checked global accesses. The keys
 * and the table cover every index up to the last in info.images_used.
 */
bool mygpu_nir_lower_images(nir_shader *nir, const struct mygpu_image_key *keys,
                            nir_def *(*table_address)(nir_builder *));
