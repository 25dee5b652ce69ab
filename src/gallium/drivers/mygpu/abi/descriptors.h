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
   /* From the address to the view's first layer, and from row to row. A level
    * with no second row in any layer has a pitch of 0.
    */
   uint32_t offset, pitch;
   uint32_t size[2];
};

/* Members that a lookup reads together share 16 bytes. */
struct mygpu_texture_desc {
   uint64_t address;
   /* Derivatives are measured in widths. These convert the other axes. */
   float aspect[2];

   /* The first two map log2 of a squared derivative to [0, 1] between the least
    * and greatest level of detail. The others map that to a mygpu_mip_position.
    */
   float lod_scale, lod_offset, mip_range, mip_start;

   /* Of the view's first level. Depth counts an array's layers or cubes. */
   uint32_t size[3];
   uint32_t last_level;

   float log2_width, lod_bias;
   /* These are within the view's levels. */
   float min_lod, max_lod;

   union pipe_color_union border;
   float max_anisotropy;
   uint32_t tile_states_offset;

   /* Only general code reads these. The key is a mygpu_texture_key. */
   uint32_t key[2];
   struct mygpu_texel_format texel;
   uint32_t padding[2];

   /* The view's last level is here twice, and what follows is not set. */
   struct mygpu_texture_level levels[MYGPU_MAX_TEXTURE_LEVELS + 1];
};
static_assert(sizeof(struct mygpu_texture_desc) == 400, "tables stay aligned");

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
static_assert(sizeof(struct mygpu_handle_slot) == 416, "pages stay aligned");
