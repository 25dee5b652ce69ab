/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Moves a warp's two rows of a tile between the attachments and shared memory.
 * The bytes are the same in both, so no format matters here.
 */

#pragma once

#include "kernels/average.h"
#include "kernels/tile_entry.h"

#define ROW_LANES (MYGPU_WARP_SIZE / 2)

enum tile_transfer {
   TILE_LOAD,
   TILE_STORE,
   /* For rows that nothing was drawn to. */
   TILE_CLEAR,
};

static inline void
transfer_attachment(struct tile t, uint index, enum tile_transfer transfer)
{
   const struct mygpu_attachment a =
      t.pass->attachments[t.layer * t.pass->attachments_per_layer + index];
   const uint row = 2 * mygpu_warp() + mygpu_lane() / ROW_LANES;
   const uint y = t.origin.y + row, x = t.origin.x << a.pixel_shift;
   const bool cleared = (t.pass->cleared & BITFIELD_BIT(index)) && a.cleared;
   const uint size = y < a.height && (cleared || transfer != TILE_CLEAR)
                        ? min((uint)t.size.x << a.pixel_shift, a.stride - x)
                        : 0;
   const uint start = t.layer * a.layer_stride + y * a.stride + x;
   const uint in_tile = a.tile.offset + row * a.tile.pitch;

   const uint4 keep = vload4(0, a.clear.keep), value = vload4(0, a.clear.value);

   for (uint at =
           (t.first_column << a.pixel_shift) + mygpu_lane() % ROW_LANES * 16;
        at < size; at += ROW_LANES * 16) {
      global uint4 *memory = (global uint4 *)(a.address + (start + at));
      local uint4 *tile = (local uint4 *)(size_t)(in_tile + at);
      uint4 bytes = value;

      if (transfer == TILE_STORE)
         bytes = *tile;
      else if (!cleared)
         bytes = *memory;
      else if (a.cleared == MYGPU_PARTLY_CLEARED)
         bytes |= *memory & keep;

      if (transfer == TILE_LOAD)
         *tile = bytes;
      else
         *memory = bytes;
   }
}

static inline void
transfer_rows(struct tile t, enum tile_transfer transfer)
{
   const uint attachments = transfer == TILE_CLEAR ? t.pass->cleared
                            : transfer == TILE_STORE
                               ? t.tiling->written
                               : BITFIELD_MASK(t.tiling->attachment_count);

   mygpu_warp_barrier();
   for (uint i = 0; attachments >> i; i++) {
      if (transfer == TILE_LOAD || (attachments >> i & 1))
         transfer_attachment(t, i, transfer);
   }
   mygpu_warp_barrier();
}

/* Follows the rows' store, or their clear if they were never loaded. */
static inline void
resolve_rows(struct tile t, bool is_loaded)
{
   const struct mygpu_resolve resolve = t.tiling->resolve;
   const struct mygpu_tile_layout layout =
      t.pass->attachments[resolve.attachment].tile;
   const uint row = 2 * mygpu_warp() + mygpu_lane() / ROW_LANES;
   const uint y = t.origin.y + row;
   const int end =
      y < t.pass->height ? min(t.size.x, (int)t.pass->width - t.origin.x) : 0;
   const local uint4 *samples =
      (const local uint4 *)(size_t)(layout.offset + row * layout.pitch);
   global uint *pixels =
      (global uint *)(resolve.address + y * resolve.stride) + t.origin.x;

   if (!is_loaded)
      transfer_attachment(t, resolve.attachment, TILE_LOAD);
   mygpu_warp_barrier();

   for (int x = t.first_column + mygpu_lane() % ROW_LANES; x < end;
        x += ROW_LANES) {
      const uint first = x * (t.samples / 4), last = first + t.samples / 8;

      pixels[x] = average_bytes(samples[first], samples[last]);
   }
}
