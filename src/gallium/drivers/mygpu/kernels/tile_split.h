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

/* A crowd is more primitives than this, and more than this fraction of the
 * pass's.
 */
#define MIN_CROWD      64
#define CROWD_FRACTION 256

/* A thread looks at half a group. */
#define SAMPLED_GROUPS (MYGPU_CALLER_THREADS / 2)

static_assert(MYGPU_MAX_TILE_SPLITS == 3, "the estimates are a uint3");

/* Shares some of a group's primitives in the tile among the tile, the half and
 * the quarter that have the block's column, as if evenly over the group's box.
 */
static inline uint3
share_crowd(struct tile t, uint2 box, uint count)
{
   const uint shift = t.pass->bands[0].shift;
   const int left = (box.x & 0xff) << shift;
   const int right = ((box.y & 0xff) + 1) << shift;
   const int3 widths = (int3)(1 << t.pass->tile_shift) >> (int3)(0, 1, 2);
   const int3 starts = (t.origin.x + t.first_column) & -widths;
   const float3 overlaps =
      convert_float3(max(min(starts + widths, right) - max(starts, left), 0));

   return convert_uint3(overlaps * (count / overlaps.x) + 0.5f);
}

/* Returns the width of the part of a tile that has the block's first column.
 * All the blocks in a part get the same answer. The whole block must call this.
 */
static inline uint
part_width(struct tile t, local uint3 *crowds)
{
   constant struct mygpu_pass *pass = t.pass;
   const uint groups = group_count(pass), thread = get_local_id(0);
   const uint2 places =
      places_across(pass, t.origin, 0, 1 << pass->tile_shift, t.layer);

   /* Of a long pass, evenly spaced groups stand for the rest. */
   const uint stride = DIV_ROUND_UP(groups, SAMPLED_GROUPS);
   const uint group = thread / 2 * stride;
   uint3 mine = 0;

   if (group < groups) {
      const uint2 box = ((const global uint2 *)pass->group_boxes)[group];
      const uint chunk = group * MYGPU_GROUP_CHUNKS + thread % 2 * WALK_WIDTH;

      if (group_touches(box, places))
         mine = share_crowd(
            t, box, count_slots(slots_in_places(pass, places, group, chunk)));
   }

   crowds[mygpu_warp()] =
      (uint3)(mygpu_reduce_add(mine.x), mygpu_reduce_add(mine.y),
              mygpu_reduce_add(mine.z));
   mygpu_block_barrier();

   const uint3 theirs =
      mygpu_lane() < BLOCK_WARPS ? crowds[mygpu_lane()] * stride : 0;
   const uint most =
      max(groups * (MYGPU_GROUP_SLOTS / CROWD_FRACTION), (uint)MIN_CROWD);

   /* A part has no more than the one that it is cut from. */
   const uint splits = (mygpu_reduce_add(theirs.x) > most) +
                       (mygpu_reduce_add(theirs.y) > most) +
                       (mygpu_reduce_add(theirs.z) > most);

   return 1 << (pass->tile_shift - min(splits, pass->tile_splits));
}
