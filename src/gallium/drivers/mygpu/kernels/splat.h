/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* How set-up hands a small triangle of a depth pass over as a splat. */

#pragma once

#include "kernels/setup_triangle.h"

/* In subpixels. The search for spans is exact only up to this extent. */
#define MAX_SPLAT_EXTENT (127 * PIXEL)

/* The most tiles that one reaches each way. */
#define MAX_SPLAT_TILES                                                        \
   ((MAX_SPLAT_EXTENT / PIXEL >> MYGPU_DEPTH_TILE_SHIFT) + 2)

/* The first and last pixel whose centres lie in a triangle's box. */
static inline int4
splat_box(int2 a, int2 b, int2 c)
{
   return (int4)(min(a, min(b, c)) + PIXEL / 2 - 1,
                 max(a, max(b, c)) - PIXEL / 2) >>
          MYGPU_SUBPIXEL_BITS;
}

static inline void
mark_splatted(constant struct mygpu_depth_pass *pass, int4 box, uint layer)
{
   box >>= MYGPU_DEPTH_TILE_SHIFT;

   const uint columns = pass->columns;
   global uchar *row =
      &pass->splatted[(layer * pass->rows + box.y) * columns + box.x];

   do {
      for (int x = 0; x < MAX_SPLAT_TILES; x++) {
         if (x == 0 || x <= box.z - box.x)
            row[x] = true;
      }
      row += columns;
   } while (box.y++ < box.w);
}

/* A larger one is listed in pieces, or one warp would keep all others waiting.
 * This is log2 of twice its area, in subpixels.
 */
#define PIECE_AREA_SHIFT (10 + 2 * MYGPU_SUBPIXEL_BITS)
#define MAX_PIECE_SHIFT  3

/* Takes a triangle of positive area whose box is inside the scissor and not
 * empty, and its depth from the first corner. Returns whether it became a
 * splat. The whole warp must call this.
 */
static inline bool
emit_splat(constant struct mygpu_pass *pass, int2 a, int2 b, int2 c,
           float3 depth, uint flags, uint layer, bool live)
{
   const int2 extent = max(a, max(b, c)) - min(a, min(b, c));
   const int2 u = b - a, v = c - a;

   live &= max(extent.x, extent.y) <= MAX_SPLAT_EXTENT;

   const int area = live ? u.x * v.y - u.y * v.x : 0;
   const uint lanes = mygpu_ballot(live);
   uint shift = 0, before = mygpu_rank(lanes), total = mygpu_bit_count(lanes);
   uint first = 0;

   if (mygpu_any(area >> PIECE_AREA_SHIFT)) {
      shift =
         min(mygpu_find_msb(area >> PIECE_AREA_SHIFT) + 1, MAX_PIECE_SHIFT);
      before = mygpu_scan_add(live ? 1u << shift : 0);
      total = mygpu_reduce_add(live ? 1u << shift : 0);
   }

   if (lanes && mygpu_lane() == 0)
      first = atomic_add(&pass->depth.work->splats, total);

   /* The list has no gaps. If some pieces do not fit, a slot draws them all. */
   const uint index = mygpu_read_first(first) + before;
   const uint fit =
      min(1u << shift, sub_sat(pass->depth.splat_capacity, index));

   if (live && fit) {
      global uint4 *splat = (global uint4 *)&pass->depth.splats[index];
      const uint4 corners = (uint4)(as_uint2(a), (u.x & 0xffff) | u.y << 16,
                                    (v.x & 0xffff) | v.y << 16);
      uint4 rest =
         (uint4)(as_uint3(depth), layer | (flags & 0xff) << 16 | shift << 24);
      uint left = fit;

      do {
         *splat++ = corners;
         *splat++ = rest;
         /* The piece's number is in the top bits. */
         rest.w += 1 << 26;
      } while (--left);

      mark_splatted(&pass->depth, splat_box(a, b, c), layer);
   }

   return live && fit >> shift;
}

/* The same for a triangle that is set up, and not clipped. The whole warp must
 * call this.
 */
static inline bool
splat_triangle(constant struct mygpu_pass *pass, const struct mygpu_prim *prim,
               bool live)
{
   const uint rare = MYGPU_PRIM_SCISSORED | MYGPU_PRIM_POLYGON_STIPPLE;
   int2 corners[3];

   for (uint i = 0; i < 3; i++)
      corners[i] = (int2)(prim->corners[i][0], prim->corners[i][1]);

   return emit_splat(
      pass, corners[0], corners[1], corners[2],
      (float3)(prim->depth.at_origin, prim->depth.dx, prim->depth.dy),
      prim->flags, prim->layer, live & !(prim->flags & rare));
}
