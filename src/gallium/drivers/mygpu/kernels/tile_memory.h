/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Moves a tile between its attachments and shared memory. The bytes are the
 * same in both, so no format matters here.
 */

#pragma once

#include "kernels/intrinsics.h"
#include "kernels/pipeline.h"

enum tile_transfer {
   TILE_LOAD,
   TILE_STORE,
   /* For a tile that nothing was drawn to. */
   TILE_CLEAR,
};

static inline void
transfer_attachment(constant struct mygpu_pass *pass, uint index, int3 origin,
                    uint height, enum tile_transfer transfer)
{
   const struct mygpu_attachment a = pass->attachments[index];
   const bool cleared = pass->cleared & BITFIELD_BIT(index);
   const uint4 keep = cleared ? vload4(0, a.clear.keep) : (uint4)(~0u);
   const uint4 value = cleared ? vload4(0, a.clear.value) : (uint4)(0);
   const bool reads = keep.x | keep.y | keep.z | keep.w;
   global uchar *layer = a.address + (ulong)origin.z * a.layer_stride;

   /* The block covers whole rows, in pieces of 16 bytes. */
   const uint row_shift = pass->tile_shift + a.pixel_shift - 4;
   const uint thread = get_local_id(0);
   const uint column = (thread & BITFIELD_MASK(row_shift)) * 16;
   const uint x = (origin.x << a.pixel_shift) + column;
   const uint rows = x < a.stride ? min(height, a.height - origin.y) : 0;

   const uint first = thread >> row_shift,
              step = MYGPU_CALLER_THREADS >> row_shift;
   global uchar *memory = layer + x + (ulong)(origin.y + first) * a.stride;
   uint at = a.tile.offset + column + first * a.tile.pitch;

   for (uint y = first; y < rows; y += step) {
      local uint4 *tile = (local uint4 *)(size_t)at;
      uint4 bytes = transfer == TILE_STORE ? *tile : value;

      if (transfer != TILE_STORE && reads)
         bytes |= *(global uint4 *)memory & keep;

      if (transfer == TILE_LOAD)
         *tile = bytes;
      else
         *(global uint4 *)memory = bytes;

      memory += step * a.stride;
      at += step * a.tile.pitch;
   }
}

/* The origin's z is its layer. */
static inline void
transfer_tile(constant struct mygpu_pass *pass, int3 origin, uint height,
              enum tile_transfer transfer)
{
   const uint attachments = transfer == TILE_CLEAR ? pass->cleared
                            : transfer == TILE_STORE
                               ? pass->written
                               : BITFIELD_MASK(pass->attachment_count);

   for (uint left = attachments; left; left &= left - 1)
      transfer_attachment(pass, mygpu_find_lsb(left), origin, height, transfer);
}
