/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* How shaders find textures and images. Tables of these are 16-byte aligned. */

#pragma once

#include "pipe/p_state.h"

#define MYGPU_MAX_TEXTURE_LEVELS 15

enum mygpu_texel_traits {
   /* Compressed, in blocks of 4x4 texels. */
   MYGPU_TEXEL_IN_BLOCKS = 1 << 0,
   MYGPU_TEXEL_SRGB = 1 << 1,
   /* Every channel is a linear, unsigned and normalised byte. */
   MYGPU_TEXEL_BYTES = 1 << 2,
   /* The first channel is normalised. */
   MYGPU_TEXEL_NORMALIZED = 1 << 3,
};

enum mygpu_channel_type {
   /* An integer, or a 32-bit float. */
   MYGPU_CHANNEL_AS_IS,
   MYGPU_CHANNEL_NORMALIZED,
   MYGPU_CHANNEL_HALF,
   MYGPU_CHANNEL_DEPTH24,
   /* A flag, beside one of those. */
   MYGPU_CHANNEL_SIGNED = 1 << 2,
};

/* Its bits are one of the texel's words, shifted left and then right. */
struct mygpu_texel_channel {
   uint8_t left, right, word, type;
};

/* A format as data. Channels and scales are in the order of the components. */
struct mygpu_texel_format {
   struct mygpu_texel_channel channels[4];
   float scales[4];
   uint16_t block_size, traits;
   /* One of mygpu_texel_codecs, which runs first, or PIPE_FORMAT_NONE. */
   uint32_t codec;
};

struct mygpu_texture_level {
   /* From the address to the view's first layer, and from row to row. */
   uint32_t offset, pitch;
};

struct mygpu_texture_desc {
   uint64_t address;
   /* Of the view's first level. Depth counts an array's layers or cubes. */
   uint32_t size[3];
   uint32_t last_level;
   float float_size[3];
   float lod_bias;
   /* These are within the view's levels. */
   float min_lod;
   float max_lod;
   union pipe_color_union border;
   union {
      struct mygpu_texture_level levels[MYGPU_MAX_TEXTURE_LEVELS];
      /* A texture that can be tiled has one level. */
      struct {
         struct mygpu_texture_level only_level;
         uint32_t tile_states_offset;
      };
   };
   float max_anisotropy;

   /* Only general code reads the rest. The key is a mygpu_texture_key. */
   struct mygpu_texel_format texel;
   uint32_t key[2];
   uint32_t padding;
};
static_assert(sizeof(struct mygpu_texture_desc) == 240, "tables stay aligned");

struct mygpu_image_desc {
   uint64_t address;
   uint32_t stride;
   uint32_t layer_stride;
   /* Depth counts layers, and each face of a cube. */
   uint32_t size[3];
   /* Only code that follows a handle reads these. The others have them as keys.
    */
   uint16_t format;
   uint8_t texel_size, log2_samples;
};
static_assert(sizeof(struct mygpu_image_desc) == 32, "tables stay aligned");

/*
 * A bindless handle has its slot in its low word. Slots are in pages, which a
 * shader finds through a mygpu_range just before its table of textures: a list
 * of their addresses, whose size is their number. Slot 0 is all zeros.
 */
#define MYGPU_HANDLES_PER_PAGE 16

struct mygpu_handle_slot {
   /* The handle that is resident here is one of these. The other is 0. */
   uint64_t texture_handle, image_handle;
   union {
      struct mygpu_texture_desc texture;
      struct mygpu_image_desc image;
   };
};
static_assert(sizeof(struct mygpu_handle_slot) == 256, "pages stay aligned");
