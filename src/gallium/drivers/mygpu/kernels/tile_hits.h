/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * How one thread finds the samples of a small primitive. It goes over the box a
 * column at a time, which has up to 32 samples. Finding those first, as a mask,
 * keeps the lanes from waiting for each other's hits at every pixel.
 */

#pragma once

#include "kernels/tile_entry.h"

struct hit {
   int2 pixel;
   uint sample;
   /* As it would be stored. */
   uint depth;
};

/* Others have rules of their own, or are tested at pixels' centres. */
static inline bool
is_plain(struct tile t, uint flags)
{
   return !(flags & ENTRY_RARE & ~ENTRY_BOX) &
          (tested_samples(flags, t.samples) == t.samples);
}

static inline int
box_pixels(int4 box)
{
   const int2 size = max(box.zw - box.xy + 1, 0);

   return size.x * size.y;
}

/* In pixels. */
static inline int2
column_size(struct tile t)
{
   return t.samples == 1 ? (int2)(4, 8) : (int2)(1, 32 / t.samples);
}

/* Takes and returns a column's first pixel. It ends to the right of the box. */
static inline int2
next_column(struct tile t, int4 box, int2 column)
{
   const int2 next = column + column_size(t);

   return next.y <= box.w ? (int2)(column.x, next.y) : (int2)(next.x, box.y);
}

/* Has a bit for each covered sample, row by row. */
static inline uint
column_coverage(struct tile t, const struct entry *entry, int4 box, int2 column)
{
   const int2 size = column_size(t);
   const uint points = size.x * t.samples;
   uint missed = ~0u;

   for (int y = min(column.y + size.y - 1, box.w); y >= column.y; y--) {
      const int2 pixel = (int2)(column.x, y);
      int outside[MYGPU_MAX_SAMPLES] = {0};

      apply_edge(outside, entry->edge0_box.xyz, pixel, t.samples, size.x);
      apply_edge(outside, entry->edge1_draw.xyz, pixel, t.samples, size.x);
      apply_edge(outside, entry->edge2.xyz, pixel, t.samples, size.x);
      apply_edge(outside, entry->edge3.xyz, pixel, t.samples, size.x);

      for (int i = points - 1; i >= 0; i--)
         missed = missed << 1 | (uint)outside[i] >> 31;
   }

   if (size.x > 1)
      missed |= 0x11111111 * (0xe << min(box.z - column.x, 3) & 0xf);
   return ~missed;
}

/* The first in a mask of a column's samples. */
static inline struct hit
first_hit(struct tile t, const struct entry *entry, int2 column, uint hits)
{
   const uint bit = mygpu_find_lsb(hits), width = column_size(t).x;
   const uint sample = bit % t.samples, place = bit / t.samples;
   const int2 pixel = column + (int2)(place % width, place / width);
   const float z =
      sample_depth(entry->depth_slot.xyz, entry->corner + convert_float2(pixel),
                   sample_in_subpixels(sample, t.samples));

   return (struct hit){pixel, sample,
                       scale_depth(mygpu_saturate(z), t.zs_format)};
}
