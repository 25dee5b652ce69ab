/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Of an opaque draw's points that cover the same pixels, only the best leaves a
 * trace. A point therefore needs no slot if a better one has been set up before
 * it. Which those are depends on timing, but the best is never among them.
 */

#pragma once

#include "kernels/depth_stencil.h"
#include "kernels/shape.h"

/* A key is a tag for the pixels, then the depth, and then the point's place in
 * its draw, in coarse steps. Of keys with one tag, a greater one is better.
 */
#define SIZE_BITS   3
#define PLACE_BITS  15
#define PLACE_SHIFT 9
#define TAG_SHIFT   (32 + PLACE_BITS)

/* One lane in so many takes over an entry that other pixels have. */
#define EVICTING_LANES 8

/* Returns the side of the square of whole pixels that it covers, or else 0. */
static inline uint
whole_pixels(const struct shape *point)
{
   const int side = get_corner(point, 2).x - get_corner(point, 0).x;
   const int2 box = (point->high - point->low + 1) * PIXEL;

   return box.x == side && box.y == side &&
                !(point->prim.flags & MYGPU_PRIM_SCISSORED)
             ? side / PIXEL
             : 0;
}

/* Takes a point that is set up, and its number in the draw. */
static inline bool
is_sieved_out(global struct mygpu_sieve *sieve, const struct shape *point,
              ulong number)
{
   const uint size = whole_pixels(point) - 1, format = sieve->format;
   const struct mygpu_compare c = sieve->depth_compare;

   if (size >> SIZE_BITS)
      return false;

   const uint2 entry = as_uint2(point->low) & BITFIELD_MASK(MYGPU_SIEVE_SHIFT);
   const uint2 square = as_uint2(point->low) >> MYGPU_SIEVE_SHIFT;
   const uint tag = (square.y << 7 | square.x) << SIZE_BITS | size;

   /* Of equal depths the last wins, if it would pass the test. */
   const uint depth =
      scale_depth(mygpu_saturate(point->prim.depth.at_origin), format);
   const uint place =
      min(number >> PLACE_SHIFT, (ulong)BITFIELD_MASK(PLACE_BITS));
   const uint by_depth = format == MYGPU_ZS_NONE ? 0
                         : compare(c, 0, 1)      ? ~depth
                                                 : depth;
   const uint by_place = format == MYGPU_ZS_NONE || compare(c, 0, 0)
                            ? place
                            : BITFIELD_MASK(PLACE_BITS) - place;
   const ulong key =
      (ulong)tag << TAG_SHIFT | (ulong)by_depth << PLACE_BITS | by_place;

   global ulong *word = &sieve->keys[entry.y << MYGPU_SIEVE_SHIFT | entry.x];
   const ulong seen = mygpu_atomic_max64(word, key);

   if (seen >> TAG_SHIFT > tag && mygpu_lane() % EVICTING_LANES == 0)
      mygpu_atomic_xchg64(word, key);
   return seen >> TAG_SHIFT == tag && seen > key;
}
