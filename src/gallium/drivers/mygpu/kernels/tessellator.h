/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The tessellator. It stores nothing: any primitive of a patch can be worked
 * out from its number, so a lane makes just the one that it needs.
 *
 * Points are in fixed point, which makes an edge's subdivision exactly
 * symmetric and the same in both patches that share it.
 */

#pragma once

#include "kernels/intrinsics.h"
#include "abi/pipeline.h"

#define MAX_TESS_LEVEL 64

struct subdivision {
   uint segments;
   /* The length of all segments but the two short ones in the middle. */
   float step;
};

struct tessellation {
   struct mygpu_tess_mode mode;
   const global struct mygpu_patch *patch;
   struct subdivision inner[2];
   /* Whether every level is 1, so that there is no inside. */
   bool minimal;
};

/* Three points, with u in the lower half of each and v in the upper. */
typedef uint3 tess_prim;

static inline struct subdivision
subdivide(float level, uint spacing)
{
   const bool odd = spacing == TESS_SPACING_FRACTIONAL_ODD;
   const bool even = spacing == TESS_SPACING_FRACTIONAL_EVEN;

   level = fmin(fmax(level, even ? 2.0f : 1.0f), (float)(MAX_TESS_LEVEL - odd));

   const uint whole = ceil(level);
   const uint segments = odd ? whole | 1 : even ? whole + (whole & 1) : whole;
   return (struct subdivision){segments,
                               MYGPU_TESS_ONE / (odd || even ? level : whole)};
}

static inline uint
position(struct subdivision s, uint i)
{
   const uint near = min(i, s.segments - i),
              from_middle = s.segments - 2 * near;
   const float middle = MYGPU_TESS_ONE / 2;
   const uint p =
      rint(near && from_middle < 2 ? middle - from_middle * 0.5f * s.step
                                   : near * s.step);

   return near == i ? p : MYGPU_TESS_ONE - p;
}

static inline uint
side_count(struct tessellation t)
{
   return t.mode.domain == MYGPU_TESS_QUADS ? 4 : 3;
}

/* Sides run anticlockwise from the origin, the first along v = 0. */
static inline struct subdivision
outer_side(struct tessellation t, uint side)
{
   const uint next = side + 1 == side_count(t) ? 0 : side + 1;

   return subdivide(t.patch->outer[next], t.mode.spacing);
}

/* Returns false if the patch is discarded. */
static inline bool
begin_tessellation(struct tessellation *t,
                   const global struct mygpu_patch *patch,
                   struct mygpu_tess_mode mode)
{
   *t = (struct tessellation){.mode = mode, .patch = patch, .minimal = true};

   if (mode.domain == MYGPU_TESS_ISOLINES) {
      t->inner[0] = subdivide(patch->outer[1], mode.spacing);
      t->inner[1] = subdivide(patch->outer[0], TESS_SPACING_EQUAL);
      return patch->outer[0] > 0 && patch->outer[1] > 0;
   }

   const float2 inner =
      (float2)(patch->inner[0], patch->inner[mode.domain == MYGPU_TESS_QUADS]);
   bool live = true;

   for (uint side = 0; side < side_count(*t); side++) {
      live &= patch->outer[side] > 0;
      t->minimal &= !(patch->outer[side] > 1);
   }
   t->minimal &= !(inner.x > 1) && !(inner.y > 1) &&
                 mode.spacing != TESS_SPACING_FRACTIONAL_EVEN;

   /* Otherwise an inner level of 1 counts as just above it: so little that with
    * odd spacing the inner points lie on the patch's edges.
    */
   t->inner[0] = subdivide(fmax(inner.x, 1 + FLT_EPSILON), mode.spacing);
   t->inner[1] = subdivide(fmax(inner.y, 1 + FLT_EPSILON), mode.spacing);
   return live;
}

static inline uint
make_point(uint u, uint v)
{
   return u | v << 16;
}

/* Turns a point along and inward from the first side to another side. */
static inline uint
point_on_side(struct tessellation t, uint side, uint along, uint inward)
{
   const uint one = MYGPU_TESS_ONE;

   if (t.mode.domain == MYGPU_TESS_QUADS) {
      return side == 0   ? make_point(along, inward)
             : side == 1 ? make_point(one - inward, along)
             : side == 2 ? make_point(one - along, one - inward)
                         : make_point(inward, one - along);
   }

   const uint behind = one - along - inward;
   return side == 0   ? make_point(along, inward)
          : side == 1 ? make_point(behind, along)
                      : make_point(inward, behind);
}

static inline struct subdivision
inner_side(struct tessellation t, uint side)
{
   return side & 1 ? t.inner[1] : t.inner[0];
}

/* Rings count inwards from the outer edges, which are ring 0. */
static inline uint
ring_segments(struct tessellation t, uint ring, uint side)
{
   return ring ? inner_side(t, side).segments - 2 * ring
               : outer_side(t, side).segments;
}

static inline uint
ring_point(struct tessellation t, uint ring, uint side, uint i)
{
   if (!ring)
      return point_on_side(t, side, position(outer_side(t, side), i), 0);

   if (t.mode.domain == MYGPU_TESS_QUADS) {
      return point_on_side(t, side, position(inner_side(t, side), ring + i),
                           position(inner_side(t, side + 1), ring));
   }

   /* Thirds are rounded, so shared corners must be made only one way. */
   const uint segments = ring_segments(t, ring, side);
   if (!segments)
      return make_point(MYGPU_TESS_ONE / 3, MYGPU_TESS_ONE / 3);
   if (i == segments) {
      side = side == 2 ? 0 : side + 1;
      i = 0;
   }

   const uint third = (position(t.inner[0], ring) + 1) / 3;
   return point_on_side(t, side, position(t.inner[0], ring + i) - third,
                        2 * third);
}

/* The items between a ring's side and the next one in: triangles, or the
 * side's points but its last.
 */
static inline uint
strip_size(struct tessellation t, uint ring, uint side)
{
   return ring_segments(t, ring, side) +
          (t.mode.points ? 0 : ring_segments(t, ring + 1, side));
}

/* Each triangle steps along one of the two rows, which keep level. */
static inline tess_prim
strip_item(struct tessellation t, uint ring, uint side, uint item)
{
   if (t.mode.points)
      return ring_point(t, ring, side, item);

   const uint size = strip_size(t, ring, side),
              steps = ring_segments(t, ring, side);
   const uint outer = (item * steps + size / 2) / size, inner = item - outer;
   const bool outer_step = ((item + 1) * steps + size / 2) / size > outer;

   return (tess_prim)(ring_point(t, ring, side, outer),
                      ring_point(t, ring + !outer_step, side,
                                 1 + (outer_step ? outer : inner)),
                      ring_point(t, ring + 1, side, inner));
}

/* How many rings have strips inside them. */
static inline uint
strip_rings(struct tessellation t)
{
   return t.minimal                           ? 0
          : t.mode.domain == MYGPU_TESS_QUADS ? 1
                                              : t.inner[0].segments / 2;
}

/* The cells of a quad's inner grid along each axis. */
static inline uint2
grid_cells(struct tessellation t)
{
   return t.minimal ? (uint2)(1)
                    : (uint2)(t.inner[0].segments, t.inner[1].segments) - 2;
}

static inline uint
grid_point(struct tessellation t, uint2 at)
{
   return t.minimal ? make_point(at.x * MYGPU_TESS_ONE, at.y * MYGPU_TESS_ONE)
                    : make_point(position(t.inner[0], at.x + 1),
                                 position(t.inner[1], at.y + 1));
}

/* What is left inside the strips: a grid, a triangle or a point. */
static inline uint
centre_size(struct tessellation t)
{
   if (t.mode.domain == MYGPU_TESS_QUADS) {
      const uint2 cells = grid_cells(t);
      return t.mode.points ? (cells.x + 1) * (cells.y + 1)
                           : 2 * cells.x * cells.y;
   }

   const bool triangle = t.minimal || (t.inner[0].segments & 1);
   return t.mode.points ? (triangle ? 3 : 1) : triangle;
}

static inline tess_prim
centre_item(struct tessellation t, uint item)
{
   if (t.mode.domain != MYGPU_TESS_QUADS) {
      const uint ring = strip_rings(t);

      /* The corners come in the order that hardware uses: v, w, u. */
      return (tess_prim)(ring_point(t, ring, item ? item - 1 : 2, 0),
                         ring_point(t, ring, 0, 0), ring_point(t, ring, 1, 0));
   }

   const uint width = grid_cells(t).x + t.mode.points;
   const uint cell = t.mode.points ? item : item / 2;
   const uint2 at = (uint2)(cell % width, cell / width);
   if (t.mode.points)
      return grid_point(t, at);

   /* Diagonals point at the middle, so the triangles form rings round it. */
   const uint2 cells = grid_cells(t);
   const uint upper = item & 1;

   if ((2 * at.x < cells.x) == (2 * at.y < cells.y)) {
      return (tess_prim)(grid_point(t, at),
                         grid_point(t, at + (uint2)(1, upper)),
                         grid_point(t, at + (uint2)(1 - upper, 1)));
   }

   return (tess_prim)(grid_point(t, at + (uint2)(upper, 0)),
                      grid_point(t, at + (uint2)(1, upper)),
                      grid_point(t, at + (uint2)(0, 1)));
}

static inline uint
isoline_size(struct tessellation t)
{
   return t.inner[0].segments + t.mode.points;
}

static inline uint
count_tessellated(const global struct mygpu_patch *patch,
                  struct mygpu_tess_mode mode)
{
   struct tessellation t;

   if (!begin_tessellation(&t, patch, mode))
      return 0;
   if (mode.domain == MYGPU_TESS_ISOLINES)
      return isoline_size(t) * t.inner[1].segments;

   uint count = centre_size(t);
   for (uint ring = 0; ring < strip_rings(t); ring++) {
      for (uint side = 0; side < side_count(t); side++)
         count += strip_size(t, ring, side);
   }

   return count;
}

static inline tess_prim
anticlockwise_item(struct tessellation t, uint item)
{
   uint ring = 0, side = 0;

   if (strip_rings(t)) {
      uint sizes[4], ring_size = 0;

      for (uint i = 0; i < 4; i++) {
         sizes[i] = i < side_count(t) ? strip_size(t, 0, i) : 0;
         ring_size += sizes[i];
      }

      /* Only triangles have strips further in, and their sides are alike. */
      while (item >= ring_size && ring < strip_rings(t)) {
         item -= ring_size;
         ring++;
         sizes[0] = sizes[1] = sizes[2] = strip_size(t, max(ring, 1u), 0);
         ring_size = 3 * sizes[0];
      }

      for (uint i = 0; i < 3; i++) {
         const bool past =
            (ring < strip_rings(t)) & (side == i) & (item >= sizes[i]);

         item -= past ? sizes[i] : 0;
         side += past;
      }
   }

   return ring < strip_rings(t) ? strip_item(t, ring, side, item)
                                : centre_item(t, item);
}

static inline tess_prim
tessellate(const global struct mygpu_patch *patch, struct mygpu_tess_mode mode,
           uint item)
{
   struct tessellation t;

   begin_tessellation(&t, patch, mode);

   if (mode.domain == MYGPU_TESS_ISOLINES) {
      const uint i = item % isoline_size(t);
      const uint v = position(t.inner[1], item / isoline_size(t));

      return (tess_prim)(make_point(position(t.inner[0], i), v),
                         make_point(position(t.inner[0], i + 1), v), 0);
   }

   const tess_prim prim = anticlockwise_item(t, item);
   return mode.clockwise ? prim.xzy : prim;
}
