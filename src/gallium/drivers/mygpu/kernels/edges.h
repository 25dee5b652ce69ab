/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Coverage. Everything here is exact integer arithmetic on subpixels, so
 * neighbours never overlap or leave gaps, whichever path each one takes.
 */

#pragma once

#include "kernels/intrinsics.h"
#include "abi/pipeline.h"

#define PIXEL (1 << MYGPU_SUBPIXEL_BITS)

/* Samples lie on a grid with as many rows to a pixel: log2 of its spacing, and
 * its first point.
 */
static inline int
grid_shift(uint samples)
{
   return MYGPU_SUBPIXEL_BITS - mygpu_find_msb(samples);
}

static inline int
grid_start(uint samples)
{
   return PIXEL / 2 >> mygpu_find_msb(samples);
}

static inline int2
sample_on_grid(uint s, uint samples)
{
   return (int2)(MYGPU_SAMPLE_COLUMN(samples, s), MYGPU_SAMPLE_ROW(samples, s));
}

static inline int2
sample_in_subpixels(uint s, uint samples)
{
   return grid_start(samples) +
          (sample_on_grid(s, samples) << grid_shift(samples));
}

/* Without multisampling, every sample is tested at the pixel's centre. */
static inline uint
tested_samples(uint flags, uint samples)
{
   return flags & MYGPU_PRIM_MULTISAMPLE ? samples : 1;
}

/* Goes row by row over an inclusive box, and ends below it. */
static inline int2
next_in_box(int2 point, int4 box)
{
   return point.x < box.z ? (int2)(point.x + 1, point.y)
                          : (int2)(box.x, point.y + 1);
}

/* Twice the signed area of the triangle with these two sides. */
static inline long
cross_product(int2 u, int2 v)
{
   return (long)u.x * v.y - (long)u.y * v.x;
}

/* The grid point (i, j) is inside when x * i + y * j + z >= 0. */
typedef int3 edge_function;

/* Left edges own the samples on them, and so do top or else bottom ones. */
static inline bool
edge_is_excluded(int2 d, uint flags)
{
   return (d.y ? d.y : flags & MYGPU_PRIM_BOTTOM_EDGE ? d.x : -d.x) > 0;
}

/* For the grid from a pixel. An edge of no length has everything inside. */
static inline edge_function
make_edge(int2 from, int2 to, int2 pixel, uint flags, uint samples)
{
   /* No point of a tile is more than 64 steps from here. */
   const int middle = MYGPU_MAX_TILE_STEPS / 2;
   const int2 d = to - from;
   const int2 origin =
      pixel * PIXEL + grid_start(samples) + (middle << grid_shift(samples));
   const long value =
      (cross_product(d, origin - from) - edge_is_excluded(d, flags)) >>
      grid_shift(samples);

   /* Beyond this the sign cannot change within a tile. */
   const long limit = (1 << 30) - 1;
   return (int3)(-d.y, d.x,
                 (int)clamp(value, -limit, limit) - middle * (d.x - d.y));
}

/* Subpixels. With a tile's size added, two products of this fit 32 bits. */
#define SMALL_EXTENT (1 << 14)

/* The same for a small primitive that touches the tile. */
static inline edge_function
make_small_edge(int2 from, int2 to, int2 pixel, uint flags, uint samples)
{
   const int2 d = to - from, p = pixel * PIXEL + grid_start(samples) - from;

   /* As edge_is_excluded: d.x is too short to outweigh any d.y. */
   const int order =
      d.x * (flags & MYGPU_PRIM_BOTTOM_EDGE ? -1 : 1) - d.y * (1 << 16);
   const int value = (uint)d.x * p.y - (uint)d.y * p.x + (order >> 31);

   return (int3)(-d.y, d.x, value >> grid_shift(samples));
}

/* Only the sum need fit, so the terms wrap. */
static inline int
edge_at(edge_function e, int2 point)
{
   return (uint)e.x * point.x + (uint)e.y * point.y + e.z;
}

/* Sets the sign of outside[s] for each point past the edge: the samples of a
 * pixel, or a stretch of pixels from it.
 */
static inline void
apply_edge(int *outside, edge_function e, int2 pixel, uint samples,
           uint stretch)
{
   const int2 first = sample_on_grid(0, samples);
   const int base = edge_at(e, pixel * (int)samples + first);
   int values[MYGPU_MAX_SAMPLES];

   for (uint s = 0; s < samples * stretch; s++) {
      const int2 step =
         stretch > 1 ? (int2)(s, 0) : sample_on_grid(s, samples) - first;

      /* Four points form a lattice, so the last is one addition away. */
      values[s] = samples * stretch == 4 && s == 3
                     ? values[1] + values[2] - base
                     : edge_at((int3)(e.xy, base), step);
      outside[s] |= values[s];
   }
}

static inline bool
any_inside(const int *outside, uint points)
{
   int all = -1;

   for (uint s = 0; s < points; s++)
      all &= outside[s];
   return all >= 0;
}

/* Packs four words' signs into the top bits of its bytes. */
static inline uint
top_bytes(uint a, uint b, uint c, uint d)
{
   return a >> 24 | b >> 24 << 8 | c >> 24 << 16 | d >> 24 << 24;
}

/* The samples of a quad that are inside some edges, with a byte for each pixel.
 */
static inline uint
edges_coverage(const edge_function *edges, uint count, int2 pixel, uint samples)
{
   int outside[4][MYGPU_MAX_SAMPLES] = {0};
   uint mask = 0;

   for (uint i = 0; i < count; i++) {
      const edge_function e = edges[i];
      int values[MYGPU_MAX_SAMPLES] = {0};

      apply_edge(values, e, pixel, samples, 1);
      for (uint s = 0; s < samples; s++) {
         for (uint p = 0; p < 4; p++)
            outside[p][s] |= edge_at((int3)(e.xy, values[s]),
                                     (int2)(p & 1, p >> 1) * (int)samples);
      }
   }

   for (uint s = 0; s < samples; s++) {
      const uint signs =
         top_bytes(outside[0][s], outside[1][s], outside[2][s], outside[3][s]);

      mask |= ~signs >> (7 - s) & 0x01010101 << s;
   }

   return mask;
}

/* Snapping can leave a clipped polygon concave, so count edge crossings. */
static inline uint
polygon_coverage(const global int2 *corners, uint count, int2 pixel, uint flags,
                 uint samples)
{
   const int bias = flags & MYGPU_PRIM_BOTTOM_EDGE ? 1 : 0;
   int2 from = corners[count - 1];
   uint mask = 0;

   for (uint i = 0; i < count; i++) {
      const int2 to = corners[i];
      const int2 top = from.y < to.y ? from : to;
      const int2 side = (from.y < to.y ? to : from) - top;
      const int2 corner = pixel * PIXEL - top;

      /* Most edges are wholly above or below the pixel. */
      if ((uint)(corner.y + PIXEL) < (uint)(side.y + PIXEL)) {
         for (uint s = 0; s < samples; s++) {
            const int2 p =
               corner + sample_in_subpixels(s, tested_samples(flags, samples));

            mask ^= (((uint)(p.y - bias) < (uint)side.y) &
                     (cross_product(p, side) >= 0))
                    << s;
         }
      }
      from = to;
   }

   return mask;
}
