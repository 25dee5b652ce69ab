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
   /* In pixels, from that of the column's hits. */
   int2 step;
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

/* The samples of a column that a primitive covers. */
struct hits {
   /* Each row has one or two fours of samples, with a bit in every byte. The
    * last four has the top bits.
    */
   uint mask;
   /* The pixel of the lowest bit. */
   int2 pixel;
   /* Its place from the primitive's origin: its centre if that is the only
    * sample, and otherwise its corner.
    */
   float2 place;
};

static inline uint
cover_rows(struct tile t, const struct entry *entry, uint edge_count,
           int2 first, int last_row)
{
   edge_function edges[] = {entry->edge0_box.xyz, entry->edge1_draw.xyz,
                            entry->edge2.xyz, entry->edge3.xyz};
   const uint width = column_size(t).x;
   uint mask = 0;

   for (uint i = 0; i < edge_count; i++)
      edges[i].z = edge_at(edges[i], first * (int)t.samples);

   do {
      int outside[MYGPU_MAX_SAMPLES] = {0};

      for (uint i = 0; i < edge_count; i++) {
         apply_edge(outside, edges[i], 0, t.samples, width);
         edges[i].z = edge_at(edges[i], (int2)(0, t.samples));
      }
      for (uint i = 0; i < width * t.samples; i += 4) {
         const uint signs = top_bytes(outside[i], outside[i + 1],
                                      outside[i + 2], outside[i + 3]);

         mask = mask >> 1 | (~signs & 0x80808080);
      }
   } while (first.y++ < last_row);

   return mask;
}

/* Takes the first pixel of a column in the box, and whether any lane's
 * primitive has a fourth edge.
 */
static inline struct hits
find_hits(struct tile t, const struct entry *entry, int4 box, int2 column,
          bool has_quads)
{
   const int2 size = column_size(t);
   const int last_row = min(column.y + size.y - 1, box.w);
   const int2 pixel = (int2)(column.x, last_row + 1 - size.y);
   const uint mask = has_quads ? cover_rows(t, entry, 4, column, last_row)
                               : cover_rows(t, entry, 3, column, last_row);

   return (struct hits){
      size.x > 1 ? mask & ~0u >> 8 * max(column.x + 3 - box.z, 0) : mask,
      pixel,
      entry->corner + convert_float2(pixel) + (t.samples == 1 ? 0.5f : 0.0f),
   };
}

/* Places are exact, so the order of the sums here changes no depth. */
static inline struct hit
take_hit(struct tile t, const struct entry *entry, struct hits *hits)
{
   const uint bit = mygpu_find_msb(hits->mask);
   const uint fours = DIV_ROUND_UP(t.samples, 4);
   const int2 step = (int2)(t.samples == 1 ? bit / 8 : 0, bit % 8 / fours);
   const uint sample = t.samples == 1 ? 0 : bit / 8 + bit % fours * 4;
   float2 p = hits->place + convert_float2(step);

   if (t.samples > 1)
      p += convert_float2(sample_in_subpixels(sample, t.samples)) *
           (1.0f / PIXEL);

   const float z = depth_at(entry->depth_slot.xyz, p);

   hits->mask ^= 1u << bit;
   return (struct hit){step, sample,
                       scale_depth(mygpu_saturate(z), t.zs_format)};
}
