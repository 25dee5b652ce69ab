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
transfer_attachment(const global struct mygpu_attachment *attachment,
                    int2 origin, uint tile_shift, enum tile_transfer transfer)
{
   const struct mygpu_attachment a = *attachment;
   const uint4 keep = vload4(0, a.clear.keep), value = vload4(0, a.clear.value);
   const bool reads = keep.x | keep.y | keep.z | keep.w;

   /* The block covers whole rows, in pieces of 16 bytes. */
   const uint row_shift = tile_shift + a.pixel_shift - 4;
   const uint thread = get_local_id(0);
   const uint column = (thread & BITFIELD_MASK(row_shift)) * 16;
   const uint x = (origin.x << a.pixel_shift) + column;
   const uint rows =
      x < a.stride ? min(1u << tile_shift, a.height - origin.y) : 0;

   for (uint y = thread >> row_shift; y < rows;
        y += MYGPU_CALLER_THREADS >> row_shift) {
      global uint4 *memory =
         (global uint4 *)(a.address + x + (ulong)(origin.y + y) * a.stride);
      local uint4 *tile =
         (local uint4 *)(size_t)(a.tile.offset + column + y * a.tile.pitch);

      if (transfer == TILE_STORE) {
         *memory = *tile;
         continue;
      }

      const uint4 cleared = reads ? (*memory & keep) | value : value;
      if (transfer == TILE_LOAD)
         *tile = cleared;
      else
         *memory = cleared;
   }
}

static inline void
transfer_tile(constant struct mygpu_pass *pass, int2 origin,
              enum tile_transfer transfer)
{
   for (uint i = 0; i < pass->attachment_count; i++) {
      if (transfer == TILE_CLEAR   ? pass->cleared & BITFIELD_BIT(i)
          : transfer == TILE_STORE ? pass->attachments[i].written
                                   : true)
         transfer_attachment(&pass->attachments[i], origin, pass->tile_shift,
                             transfer);
   }
}
