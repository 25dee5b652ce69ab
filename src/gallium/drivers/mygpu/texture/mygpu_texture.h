/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Sampling is shader code. State that shapes the code is in a key, and the
 * rest is in a descriptor that the code reads.
 */

#pragma once

#include "pipe/p_state.h"
#include "nir_builder.h"

#define MYGPU_MAX_TEXTURES       32
#define MYGPU_MAX_TEXTURE_LEVELS 15
#define MYGPU_MAX_LOD_BIAS       16.0f
#define MYGPU_MAX_ANISOTROPY     16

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
   uint32_t padding : 12;
};
static_assert(sizeof(struct mygpu_texture_key) == 8, "keys have no holes");

/* A table of these is 16-byte aligned in device memory. */
struct mygpu_texture_desc {
   uint64_t address;
   /* Of the view's first level. Depth counts an array's layers or cubes. */
   uint32_t size[3];
   uint32_t last_level;
   float float_size[3];
   float lod_bias;
   float min_lod;
   float max_lod;
   union pipe_color_union border;
   /* From the address to the view's first layer in each of its levels. */
   uint32_t level_offset[MYGPU_MAX_TEXTURE_LEVELS];
   float max_anisotropy;
};
static_assert(sizeof(struct mygpu_texture_desc) == 128, "tables stay aligned");

struct mygpu_sampler_view {
   struct pipe_sampler_view base;
   struct mygpu_texture_key key;
   bool filterable;
   /* The address is relative to the resource's memory, which can change. */
   struct mygpu_texture_desc desc;
};

struct mygpu_sampler_state {
   struct pipe_sampler_state base;
};

void mygpu_init_texture_functions(struct pipe_context *pctx);

/* Sets up a view that holds no reference to its resource. */
void mygpu_sampler_view_init(struct mygpu_sampler_view *view,
                             struct pipe_resource *resource,
                             const struct pipe_sampler_view *templ);

/* The view and the sampler may be NULL. Only writes the descriptor. */
void mygpu_texture_fill(const struct pipe_sampler_view *view,
                        const struct mygpu_sampler_state *sampler,
                        struct mygpu_texture_key *key,
                        struct mygpu_texture_desc *desc);

/* Replaces every texture instruction with loads and arithmetic. The keys and
 * the table are indexed by texture_index, and cover info.textures_used.
 */
bool mygpu_nir_lower_textures(nir_shader *nir,
                              const struct mygpu_texture_key *keys,
                              nir_def *(*table_address)(nir_builder *));
