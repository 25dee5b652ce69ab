/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The kernel that scales, flips, converts and resolves in one launch. */

#pragma once

#include "nir.h"

#include "layout/mygpu_texture.h"

#define MYGPU_BLIT_BLOCK_WIDTH  32
#define MYGPU_BLIT_BLOCK_HEIGHT 4

struct mygpu_blit_key {
   /* One level, as a 3D texture or a 2D array. Its swizzle is not used. */
   struct mygpu_texture_key src;
   uint16_t dst_format;
   uint8_t dst_log2_samples;
   /* The PIPE_MASK_* bits to write. */
   uint8_t mask;
   /* Takes the mean of the source's samples, and not the first. */
   bool average;
   /* Copies the texel's bits. */
   bool raw;
   /* An enum pipe_swizzle for each component. */
   uint8_t swizzle[4];
   uint16_t padding;
};

struct mygpu_blit_params {
   struct mygpu_texture_desc src;

   /* Of the first pixel to write. */
   uint64_t dst;
   uint32_t dst_stride;
   uint32_t dst_layer_stride;

   /* A thread writes one sample, or one word of a format with three bytes. */
   uint32_t threads[2];

   /* Pixel p reads the source at origin + step * (p + centre). */
   float centre[3];
   float origin[3];
   float step[3];
};

nir_shader *mygpu_build_blit_kernel(const void *data);
