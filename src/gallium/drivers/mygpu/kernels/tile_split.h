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

#include "kernels/tile_entry.h"
#include "kernels/tile_walk.h"

/* Estimates count chunks in these parts. */
#define CROWD_ONE 256

/* A crowd is more chunks than this, and more than this fraction of the pass's.
 */
#define MIN_CROWD      3
#define CROWD_FRACTION 256

#define SAMPLED_GROUPS 512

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

/* Returns how often the tile that has the block's first column must be halved.
 */
static inline uint
count_splits(struct tile t)
{
   constant struct mygpu_pass *pass = t.pass;
   const uint groups = group_count(pass);
   const uint2 places =
      places_across(pass, t.origin, 0, 1 << pass->tile_shift, t.layer);

   /* Of a long pass, evenly spaced groups stand for the rest. */
   const uint step = WALK_WIDTH * MYGPU_WARP_SIZE;
   const uint skip = mygpu_find_msb(groups / SAMPLED_GROUPS) + 1;
   const uint most =
      max(groups * (MYGPU_GROUP_CHUNKS * CROWD_ONE / CROWD_FRACTION),
          (uint)(MIN_CROWD * CROWD_ONE)) >>
      skip;
   uint3 crowds = 0;

   for (uint start = 0; start < groups; start += step << skip) {
      const uint first = start + (mygpu_lane() * WALK_WIDTH << skip);

      for (uint left = touching_groups(pass, first, groups, places); left;
           left &= left - 1) {
         crowds +=
            group_crowd(pass,
                        ((const global uint2 *)
                            pass->group_boxes)[first + mygpu_find_lsb(left)],
                        t.origin.x + t.first_column);
      }
   }

   /* A part has no more than the one that it is cut from. */
   return (mygpu_reduce_add(crowds.x) > most) +
          (mygpu_reduce_add(crowds.y) > most) +
          (mygpu_reduce_add(crowds.z) > most);
}

/* Returns the width of the part of a tile that has the block's first column.
 * All the blocks in a part get the same answer. The whole block must call this.
 */
static inline uint
part_width(struct tile t, local uint *width)
{
   if (mygpu_warp() == 0)
      *width =
         1 << (t.pass->tile_shift - min(count_splits(t), t.pass->tile_splits));
   mygpu_block_barrier();
   return *width;
}
