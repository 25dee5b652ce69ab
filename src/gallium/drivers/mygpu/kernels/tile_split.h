/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Wide tiles cost less for each pixel, but a crowd in one keeps a few warps
 * busy while the GPU idles. A launch may therefore have a block for each narrow
 * part of a tile. Where there is no crowd, the first draws the others' parts
 * too.
 */

#pragma once

#include "kernels/bands.h"
#include "kernels/block.h"
#include "kernels/tile_entry.h"

/* Estimates count chunks in these parts. */
#define CROWD_ONE 256

/* A crowd is more chunks than this, and more than this share of the pass's. */
#define MIN_CROWD   4
#define CROWD_SHARE 256

static_assert(MYGPU_MAX_TILE_SPLITS == 3, "the estimates are a uint3");

/* A group's chunks in each of the tile, the half and the quarter that have a
 * column, if they are spread evenly over its box.
 */
static inline uint3
group_crowd(constant struct mygpu_pass *pass, uint2 box, int column)
{
   const uint shift = pass->bands[0].shift, size = box.y - box.x;
   const int left = (box.x & 0xff) << shift, right = ((box.y & 0xff) + 1)
                                                     << shift;
   const float area = (float)((right - left) * ((size >> 8 & 0xff) + 1)) *
                      ((size >> 16 & PLACE_LAST_LAYER) + 1);
   const float density = (float)(size >> PLACE_BITS) * CROWD_ONE / area;

   const int3 widths = (int3)(1 << pass->tile_shift) >> (int3)(0, 1, 2);
   const int3 starts = column & -widths;
   const int3 overlaps =
      max(min(starts + widths, right) - max(starts, left), 0);

   return convert_uint3(convert_float3(overlaps) * density);
}

static inline uint3
sum_lanes(uint3 values)
{
   return (uint3)(mygpu_reduce_add(values.x), mygpu_reduce_add(values.y),
                  mygpu_reduce_add(values.z));
}

/* Returns the width of the part of a tile that has the block's first column.
 * All the blocks in a part get the same answer. The whole block must call this.
 */
static inline uint
part_width(struct tile t, local uint3 *sums)
{
   constant struct mygpu_pass *pass = t.pass;
   const uint groups = group_count(pass), width = 1 << pass->tile_shift;
   const uint2 places = places_across(pass, t.origin, 0, width, t.layer);
   const uint most =
      max(groups * (MYGPU_GROUP_CHUNKS * CROWD_ONE / CROWD_SHARE),
          (uint)(MIN_CROWD * CROWD_ONE));
   uint3 crowds = 0;

   for (uint i = get_local_id(0); i < groups; i += MYGPU_CALLER_THREADS) {
      const uint2 box = ((const global uint2 *)pass->group_boxes)[i];

      if (group_touches(box, places))
         crowds += group_crowd(pass, box, t.origin.x + t.first_column);
   }

   sums[mygpu_warp()] = sum_lanes(crowds);
   mygpu_block_barrier();
   crowds = sum_lanes(mygpu_lane() < BLOCK_WARPS ? sums[mygpu_lane()] : 0);

   const uint splits = crowds.x <= most   ? 0
                       : crowds.y <= most ? 1
                       : crowds.z <= most ? 2
                                          : 3;

   return width >> min(splits, pass->tile_splits);
}
