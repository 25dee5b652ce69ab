/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Where a resource's bytes are. A texture is linear: levels, then layers, then
 * padded rows, with a pixel's samples next to each other. A buffer is one row.
 */

#pragma once

#include "pipe/p_state.h"

#include "abi/descriptors.h"

/* Of a texture's side, in texels. */
#define MYGPU_MAX_SIZE 16384

#define MYGPU_ROW_ALIGNMENT 16

struct mygpu_level {
   uint32_t offset;
   uint32_t stride;
   uint32_t layer_stride;
};

struct mygpu_layout {
   uint32_t size;
   struct mygpu_level levels[MYGPU_MAX_TEXTURE_LEVELS];

   /* ETC and BPTC are sampled from a decoded copy in the same memory. Where a
    * view can choose signedness, the second copy is the signed one.
    */
   unsigned decoded_copies;
   struct mygpu_level decoded[2][MYGPU_MAX_TEXTURE_LEVELS];

   /* Where a depth texture has room for the states of its tiles, or 0. */
   uint32_t tile_states;
};

/* Returns false if the resource is empty or too large. */
bool mygpu_layout_init(struct mygpu_layout *layout,
                       const struct pipe_resource *templ);

/* From the start of the memory to a box's corner. */
uint64_t mygpu_box_offset(const struct mygpu_level *level,
                          enum pipe_format format, unsigned samples,
                          const struct pipe_box *box);

static inline uint64_t
mygpu_layer_offset(const struct mygpu_layout *layout, unsigned level,
                   unsigned layer)
{
   assert(level < MYGPU_MAX_TEXTURE_LEVELS);
   return layout->levels[level].offset +
          (uint64_t)layer * layout->levels[level].layer_stride;
}
