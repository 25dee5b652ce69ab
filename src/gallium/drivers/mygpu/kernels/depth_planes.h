/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Most of a shadow map is clear or under a few large triangles, and is never
 * sampled. A warp finds the primitives of a strip of such tiles and keeps them
 * as planes, which samplers evaluate. The texels are then never written.
 */

#pragma once

#include "kernels/depth_keep.h"
#include "kernels/tile_entry.h"
#include "kernels/tile_walk.h"

#define WARP_STEP (WALK_WIDTH * MYGPU_WARP_SIZE)

static_assert(MYGPU_STRIP_TILES * MYGPU_GROUP_CHUNKS == MYGPU_WARP_SIZE,
              "a lane has one chunk's mask for one tile");

/* A strip with more candidates than this is left to be rasterised. */
#define MAX_GROUPS 32
#define MAX_PAIRS  160

#define TOO_MANY_PLANES (MYGPU_TILE_PLANES + 1)

struct plane_lists {
   uint groups[MAX_GROUPS + MYGPU_WARP_SIZE];
   /* A slot, under the place in the strip of a tile that it may touch. */
   uint pairs[MAX_PAIRS + MYGPU_WARP_SIZE];
   /* The planes of each tile. */
   uint counts[MYGPU_STRIP_TILES];
};

struct strip {
   /* Its first tile, and that one's number. */
   struct tile first;
   uint index;
   uint tiles;
};

static inline struct tile
tile_of_strip(struct strip s, uint i)
{
   s.first.origin.x += i * SIDE;
   return s.first;
}

static inline uint
place_in_strip(struct strip s, uint i)
{
   return place_of(s.first.pass, tile_of_strip(s, i).origin, 0);
}

/* Lists the lanes' set bits in no order, each from its lane's first number,
 * until the count is over the limit. Returns the new count.
 */
static inline uint
list_bits(local uint *list, uint count, uint limit, uint bits, uint first)
{
   for (uint lanes; count <= limit && (lanes = mygpu_ballot(bits));
        bits &= bits - 1) {
      if (bits)
         list[count + mygpu_rank(lanes)] = first + mygpu_find_lsb(bits);
      count += mygpu_bit_count(lanes);
   }

   mygpu_warp_barrier();
   return count;
}

/* Returns how many pairs there are, or more than the most. */
static inline uint
list_pairs(struct strip s, local struct plane_lists *lists)
{
   constant struct mygpu_pass *pass = s.first.pass;
   const uint lane = mygpu_lane(), tile = lane / MYGPU_GROUP_CHUNKS;
   const uint groups = group_count(pass), place = place_in_strip(s, tile);
   const uint2 places =
      (uint2)(place_in_strip(s, 0), place_in_strip(s, s.tiles - 1));
   uint listed = 0;

   for (uint first = 0; first < groups; first += WARP_STEP) {
      const uint mine = first + lane * WALK_WIDTH;

      listed = list_bits(lists->groups, listed, MAX_GROUPS,
                         touching_groups(pass, mine, groups, places), mine);
   }

   uint count = listed > MAX_GROUPS ? MAX_PAIRS + 1 : 0;

   for (uint i = 0; i < listed && count <= MAX_PAIRS; i++) {
      const uint group = lists->groups[i];
      const uint chunk = group * MYGPU_GROUP_CHUNKS + lane % MYGPU_GROUP_CHUNKS;
      uint mask = 0;

      if (tile < s.tiles) {
         const uint2 box = ((const global uint2 *)pass->group_boxes)[group];

         /* Outside the box the masks are stale. */
         mask = *band_mask(pass, place & 0xff, chunk) &
                *band_mask(pass, pass->bands[1].first + (place >> 8), chunk) &
                -(uint)group_touches(box, place);
      }
      count = list_bits(lists->pairs, count, MAX_PAIRS, mask,
                        chunk * MYGPU_CHUNK_SLOTS | tile << MYGPU_SLOT_BITS);
   }

   return count;
}

/* A plane has three edges, so a quad's fourth takes the place of one that does
 * not cross the tile. Returns false if all four do.
 */
static inline bool
drop_an_edge(edge_function edges[4])
{
   bool dropped = edge_range(edges[3], 0, SIDE - 1, 1).x >= 0;

   for (uint i = 0; i < 3; i++) {
      const bool idle = edge_range(edges[i], 0, SIDE - 1, 1).x >= 0;

      edges[i] = idle && !dropped ? edges[3] : edges[i];
      dropped |= idle;
   }

   return dropped;
}

static inline void
add_plane(struct strip s, uint pair, local uint *counts)
{
   constant struct mygpu_depth_pass *pass = &s.first.pass->depth;
   const uint tile = pair >> MYGPU_SLOT_BITS;
   struct entry e;
   const bool touches = make_entry(tile_of_strip(s, tile),
                                   pair & BITFIELD_MASK(MYGPU_SLOT_BITS), &e);
   edge_function edges[] = {e.edge0_box.xyz, e.edge1_draw.xyz, e.edge2.xyz,
                            e.edge3.xyz};
   bool plain = !(e.flags & ENTRY_RARE & ~ENTRY_BOX);

   if (mygpu_any(e.flags & MYGPU_PRIM_QUAD))
      plain &= drop_an_edge(edges);

   const uint at = atomic_add(&counts[tile], !touches ? 0
                                             : plain  ? 1
                                                      : TOO_MANY_PLANES);

   if (touches && at < MYGPU_TILE_PLANES) {
      const uint first =
         mygpu_tile_planes_offset(pass->columns * pass->rows, s.index + tile);
      global int4 *plane =
         (global int4 *)((global uchar *)pass->states +
                         (first + at * (uint)sizeof(struct mygpu_tile_plane)));

      plane[0] = (int4)(edges[0], as_int(e.corner.x));
      plane[1] = (int4)(edges[1], as_int(e.corner.y));
      plane[2] =
         (int4)(edges[2], e.flags & ENTRY_BOX ? e.edge0_box.w | SIGN : 0);
      plane[3] = as_int4(e.depth_slot);
   }
}

/* The first lanes each give the number of a tile's planes, and get its new one.
 * If that is too many, the pass's primitives must be rasterised there instead.
 */
static inline uint
add_planes(struct strip s, uint planes, local struct plane_lists *lists)
{
   const uint lane = mygpu_lane();

   if (lane < MYGPU_STRIP_TILES)
      lists->counts[lane] = planes;
   mygpu_warp_barrier();

   const uint pairs = list_pairs(s, lists);

   for (uint first = 0; first < pairs && pairs <= MAX_PAIRS;
        first += MYGPU_WARP_SIZE) {
      if (first + lane < pairs)
         add_plane(s, lists->pairs[first + lane], lists->counts);
   }
   mygpu_warp_barrier();

   return pairs > MAX_PAIRS ? pairs : lists->counts[lane % MYGPU_STRIP_TILES];
}
