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
 * pass's. That is doubled if all may have contests, which cost less.
 */
#define MIN_CROWD      96
#define CROWD_FRACTION 512

/* All the tile's blocks get the same answer. The whole block must call this. */
static inline bool
has_crowd(struct tile t, local uint *sums)
{
   constant struct mygpu_pass *pass = t.pass;
   const uint groups = group_count(pass), thread = get_local_id(0);
   const uint2 places =
      places_across(pass, t.origin, 0, 1 << t.tiling->shift, t.layer);

   /* Of a long pass, evenly spaced groups stand for the rest. */
   const uint stride = DIV_ROUND_UP(groups, WALK_STEP);
   uint found = 0, group = 0, mine = 0, total = 0;

   /* Neighbours tend to touch the same tiles, so they go to different lanes. */
   if (thread * stride < groups) {
      for (uint i = 0; i < WALK_WIDTH; i++) {
         const uint next = (thread + i * MYGPU_CALLER_THREADS) * stride;
         const uint2 box =
            ((const global uint2 *)pass->group_boxes)[min(next, groups - 1)];
         const bool touches = group_touches(box, places) & (next < groups);

         found += touches;
         group = touches ? next : group;
      }
   }

   /* One stands for all of a thread's, and then half of it is enough. */
   const uint chunk = group * MYGPU_GROUP_CHUNKS + thread % 2 * WALK_WIDTH;

   if (found) {
      mine = count_slots(slots_in_places(pass, places, group, chunk));
      if (found == 1)
         mine += count_slots(
            slots_in_places(pass, places, group, chunk ^ WALK_WIDTH));
      else
         mine *= 2 * found;
   }

   block_offset(mine, sums, &total);
   return total * stride > max(groups * MYGPU_GROUP_SLOTS / CROWD_FRACTION
                                  << t.tiling->is_all_opaque,
                               (uint)MIN_CROWD);
}
