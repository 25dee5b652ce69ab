/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* How shaders find textures and images. Tables of these are 16-byte aligned. */

#pragma once

#include "pipe/p_state.h"

#define MYGPU_MAX_TEXTURE_LEVELS 15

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
   union {
      uint32_t level_offset[MYGPU_MAX_TEXTURE_LEVELS];
      /* A texture that can be tiled has one level. */
      struct {
         uint32_t only_level_offset, tile_states_offset;
      };
   };
   float max_anisotropy;
};
static_assert(sizeof(struct mygpu_texture_desc) == 128, "tables stay aligned");

struct mygpu_image_desc {
   uint64_t address;
   uint32_t stride;
   uint32_t layer_stride;
   /* Depth counts layers, and each face of a cube. */
   uint32_t size[3];
   uint32_t padding;
};
static_assert(sizeof(struct mygpu_image_desc) == 32, "tables stay aligned");
