/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Masks of a chunk's slots in each band of the target. They are written only
 * for the bands that its group's box touches.
 */

#pragma once

#include "kernels/intrinsics.h"
#include "abi/pipeline.h"

/* A band's masks lie together, as a tile reads many. */
static inline global uint *
band_mask(constant struct mygpu_pass *pass, uint band, uint chunk)
{
   const uint index = band * pass->band_stride + chunk;

   return (global uint *)((global uchar *)pass->band_masks + 4 * index);
}

/* Gives lane i a word of every lane's bit 31 - i. Once each word is rotated by
 * its lane, every column of bits has only to move by its own number of lanes.
 */
static inline uint
transpose_bits(uint bits)
{
   const uint lane = mygpu_lane();
   const uint columns[] = {0xaaaaaaaa, 0xcccccccc, 0xf0f0f0f0, 0xff00ff00,
                           0xffff0000};

   bits = rotate(bits, lane + 1);
   for (uint i = 0; i < ARRAY_SIZE(columns); i++) {
      const uint theirs =
         mygpu_shuffle(bits, (lane + (1 << i)) % MYGPU_WARP_SIZE);

      bits ^= (bits ^ theirs) & columns[i];
   }

   return rotate(bits, lane);
}

/* Counts bits from the top. The range is inclusive, and may leave the word. */
static inline uint
bit_range(int2 range)
{
   const int first = max(range.x, 0), last = min(range.y, 31);

   return first <= last ? (~0u >> first) & (~0u << (31 - last)) : 0;
}

/* Takes the boxes of the lane's slot and of the group, in pixels. An empty one
 * starts past every band.
 */
static inline void
store_band_masks(constant struct mygpu_pass *pass, uint chunk, int4 slot,
                 int4 group)
{
   const int4 shifts = (int2)(pass->bands[0].shift, pass->bands[1].shift).xyxy;

   group >>= shifts;

   /* The group's columns are numbered first, and then its rows. */
   const int columns = group.z - group.x + 1,
             count = columns + group.w - group.y + 1;
   const int2 starts = (int2)(group.x, group.y - columns);
   const int4 mine = (slot >> shifts) - starts.xyxy;

   for (int first = 0; first < count; first += MYGPU_WARP_SIZE) {
      const uint mask = transpose_bits(bit_range(mine.xz - first) |
                                       bit_range(mine.yw - first));
      const int i = first + mygpu_lane();
      const uint band =
         i + (i < columns ? starts.x : starts.y + pass->bands[1].first);

      if (i < count)
         *band_mask(pass, band, chunk) = mask;
   }
}
