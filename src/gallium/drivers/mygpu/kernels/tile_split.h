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
#define MIN_CROWD      96
#define CROWD_FRACTION 256

/* A thread looks at half a group. */
#define SAMPLED_GROUPS (MYGPU_CALLER_THREADS / 2)

/* All the tile's blocks get the same answer. The whole block must call this. */
static inline bool
has_crowd(struct tile t, local uint *sums)
{
   constant struct mygpu_pass *pass = t.pass;
   const uint groups = group_count(pass), thread = get_local_id(0);
   const uint2 places =
      places_across(pass, t.origin, 0, 1 << pass->tile_shift, t.layer);

   /* Of a long pass, evenly spaced groups stand for the rest. */
   const uint stride = DIV_ROUND_UP(groups, SAMPLED_GROUPS);
   const uint group = thread / 2 * stride;
   const uint chunk = group * MYGPU_GROUP_CHUNKS + thread % 2 * WALK_WIDTH;
   uint mine = 0, total = 0;

   if (group < groups &&
       group_touches(((const global uint2 *)pass->group_boxes)[group], places))
      mine = count_slots(slots_in_places(pass, places, group, chunk));

   block_offset(mine, sums, &total);
   return total * stride >
          max(groups * (MYGPU_GROUP_SLOTS / CROWD_FRACTION), (uint)MIN_CROWD);
}
