/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Sampling is shader code. State that shapes the code is in a key, and the
 * rest is in a descriptor that the code reads.
 */

#pragma once

#include "layout/mygpu_layout.h"

#define MYGPU_MAX_TEXTURES   32
#define MYGPU_MAX_LOD_BIAS   16.0f
#define MYGPU_MAX_ANISOTROPY 16

/* A filter places a sample to 1/256 of a texel, and of a level. */
#define MYGPU_FRACTION_BITS 8
#define MYGPU_FRACTION_ONE  (1 << MYGPU_FRACTION_BITS)

#define MYGPU_MIP_POSITION_BITS 15
#define MYGPU_MIP_POSITION_BASE (1 << (23 - MYGPU_MIP_POSITION_BITS))

/* Adding this to a level of detail leaves it in a float's low bits, in fixed
 * point, ready to be cut to a filter's fraction or to the nearest level. That
 * is the lower one at a tie.
 */
static inline float
mygpu_mip_position(bool linear)
{
   return MYGPU_MIP_POSITION_BASE +
          (linear ? 0.5f : MYGPU_FRACTION_ONE / 2.0f - 0.5f) /
             MYGPU_FRACTION_ONE;
}

/* Canonical: state without effect is zero. All zero is an unbound texture. */
struct mygpu_texture_key {
   uint32_t format : 12;
   uint32_t target : 4;
   /* Three bits for each component. */
   uint32_t swizzle : 12;
   uint32_t log2_samples : 4;

   /* Three bits for each axis. */
   uint32_t wrap : 9;
   uint32_t min_linear : 1;
   uint32_t mag_linear : 1;
   uint32_t mipmap : 1;
   uint32_t mip_linear : 1;
   uint32_t compare : 1;
   uint32_t compare_func : 3;
   uint32_t unnormalized : 1;
   uint32_t seamless : 1;
   uint32_t anisotropic : 1;
   /* The sampler reads the states of a depth texture's tiles. */
   uint32_t tiling : 1;
   /* Alone: the code reads the true key from the descriptor. */
   uint32_t general : 1;
   uint32_t padding : 10;
};
static_assert(sizeof(struct mygpu_texture_key) == 8, "keys have no holes");

struct mygpu_sampler_view {
   struct pipe_sampler_view base;
   struct mygpu_texture_key key;
   bool filterable;
   /* Its address is relative to the resource's storage, which can change. */
   struct mygpu_texture_desc desc;
};

/* Sets up a view that holds no reference to its resource. */
void mygpu_sampler_view_init(struct mygpu_sampler_view *view,
                             struct pipe_resource *resource,
                             const struct mygpu_layout *layout,
                             const struct pipe_sampler_view *templ);

/* The view and the sampler may be NULL. */
struct mygpu_texture_key
mygpu_texture_key(const struct mygpu_sampler_view *view,
                  const struct pipe_sampler_state *sampler);

/* Takes the key of the same two or a general one, and the address of the
 * resource's storage. Only writes the descriptor, which may be in uncached
 * memory.
 */
void mygpu_texture_describe(const struct mygpu_sampler_view *view,
                            const struct pipe_sampler_state *sampler,
                            struct mygpu_texture_key key, uint64_t address,
                            struct mygpu_texture_desc *desc);
