/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A primitive as one tile sees it, and which of a lane's samples it covers. */

#pragma once

#include "kernels/depth_stencil.h"

/*
 * A lane has the samples of one pixel or, in the depth kernel, a run
 * of pixels. Either way they are its points.
 */
struct tile {
   constant struct mygpu_pass *pass;
   int2 origin, size;
   uint layer;
   uint zs_format, samples, run;
};

static inline uint
lane_points(struct tile t)
{
   return t.samples * t.run;
}

/* These add to a primitive's flags, for one tile. */
enum {
   /* An edge crosses the box. */
   ENTRY_EDGES = MYGPU_PRIM_FREE_FLAG,
   /* The box is no mere bound, and cuts through quads. */
   ENTRY_BOX = MYGPU_PRIM_FREE_FLAG << 1,
   /* Not every sample is enabled. */
   ENTRY_SAMPLE_MASK = MYGPU_PRIM_FREE_FLAG << 2,
};

#define ENTRY_RARE                                                             \
   (ENTRY_BOX | ENTRY_SAMPLE_MASK | MYGPU_PRIM_POLYGON |                       \
    MYGPU_PRIM_POLYGON_STIPPLE | MYGPU_PRIM_LINE_STIPPLE)

/* Laid out for 16-byte loads. */
struct entry {
   /* Four edge functions, each followed by one word. */
   int4 edge0_box, edge1_draw, edge2, edge3;
   /* The slot follows the plane. */
   float4 depth_slot;
   /* The tile's corner, from the primitive's origin. */
   float2 corner;
   uint flags;
};

static inline int4
entry_box(const struct entry *entry)
{
   return ((int4)(entry->edge0_box.w) >> (int4)(0, 8, 16, 24)) & 0xff;
}

static inline uint
entry_slot(const struct entry *entry)
{
   return as_uint(entry->depth_slot.w);
}

/* The least and the greatest value of an edge function over a box. */
static inline int2
edge_range(edge_function e, int2 low, int2 high, int samples)
{
   low = low * samples;
   high = high * samples + samples - 1;

   return (int2)(edge_at(e, (int2)(e.x > 0 ? low.x : high.x,
                                   e.y > 0 ? low.y : high.y)),
                 edge_at(e, (int2)(e.x > 0 ? high.x : low.x,
                                   e.y > 0 ? high.y : low.y)));
}

/* Returns a bit for each row of quads that the primitive may touch. */
static inline uint
make_entry(struct tile t, uint slot, struct entry *entry)
{
   const global struct mygpu_prim *prim = &t.pass->prims[slot];
   const struct mygpu_box box = t.pass->slot_boxes[slot];
   const int2 low = max((int2)(box.x0, box.y0) - t.origin, 0);
   const int2 high = min((int2)(box.x1, box.y1) - t.origin, t.size - 1);

   /* The tile kernel goes over the box's quads, and the other over more. */
   const int2 outer_low = t.run == 1 ? low & ~1 : (int2)(0);
   const int2 outer_high = t.run == 1 ? high | 1 : t.size - 1;
   const int2 ragged = (low - outer_low) | (outer_high - high);
   uint flags = prim->flags;
   const uint samples = tested_samples(flags, t.samples);

   edge_function edges[4];
   int outside = prim->layer == t.layer ? 0 : -1;

   for (uint i = 0; i < 4; i++) {
      const uint skipped = MYGPU_PRIM_POLYGON | (i & 1 ? MYGPU_PRIM_BAND : 0);
      const global int2 *corners = (const global int2 *)prim->corners;

      edges[i] =
         make_edge(corners[i], corners[(i + 1) % 4], t.origin, flags, samples);
      edges[i] = flags & skipped ? (int3)(0) : edges[i];

      const int2 range = edge_range(edges[i], outer_low, outer_high, samples);
      outside |= range.y;
      flags |= range.x < 0 ? ENTRY_EDGES : 0;
   }

   if ((flags & (MYGPU_PRIM_SCISSORED | MYGPU_PRIM_BAND)) &&
       (ragged.x | ragged.y))
      flags |= ENTRY_BOX;

   *entry = (struct entry){
      (int4)(edges[0], low.x | low.y << 8 | high.x << 16 | high.y << 24),
      (int4)(edges[1], prim->draw),
      (int4)(edges[2], 0),
      (int4)(edges[3], 0),
      (float4)(prim->depth.at_origin, prim->depth.dx, prim->depth.dy,
               as_float(slot)),
      convert_float2(t.origin) - (float2)(prim->origin_x, prim->origin_y),
      flags,
   };

   return outside < 0 ? 0 : (2 << (high.y >> 1)) - (1 << (low.y >> 1));
}

/* Narrows a span of the sample grid to what an edge may leave of some rows. */
static inline float2
trim_span(float2 span, edge_function e, int first_row, int last_row)
{
   const int value = edge_at(e, (int2)(0, e.y > 0 ? last_row : first_row));
   const float crossing = -(float)value / (float)e.x;

   return (float2)(e.x > 0 ? fmax(span.x, crossing) : span.x,
                   e.x < 0 ? fmin(span.y, crossing) : span.y);
}

/* The first and last quad of a row that a primitive may touch. There is always
 * one. The whole warp must call this.
 */
static inline int2
quad_span(struct tile t, const struct entry *entry, uint row)
{
   const int2 quads = entry_box(entry).xz >> 1;

   /* Trimming pays only where it can save a step. */
   if (!mygpu_any(quads.y - quads.x >= 4 && (entry->flags & ENTRY_EDGES)))
      return quads;

   const int samples = tested_samples(entry->flags, t.samples);
   const int first = 2 * row * samples, last = first + 2 * samples - 1;
   float2 span = (float2)(0.0f, 1 << 16);

   span = trim_span(span, entry->edge0_box.xyz, first, last);
   span = trim_span(span, entry->edge1_draw.xyz, first, last);
   span = trim_span(span, entry->edge2.xyz, first, last);
   span = trim_span(span, entry->edge3.xyz, first, last);

   /* Half a step each way covers the rounding. */
   const int shift = 1 + MYGPU_SUBPIXEL_BITS - grid_shift(samples);
   const int2 trimmed =
      convert_int2(
         fmin(fmax(span + (float2)(0.5f, 0.5f), 0.0f), (float)(1 << 16))) >>
      shift;
   const int start = clamp(trimmed.x, quads.x, quads.y);

   return (int2)(start, clamp(trimmed.y, start, quads.y));
}

/* The rules that few primitives have, for one pixel. */
static inline uint
rare_coverage(struct tile t, const struct entry *entry, int2 in_tile)
{
   const uint flags = entry->flags;
   const global struct mygpu_prim *prim = &t.pass->prims[entry_slot(entry)];
   const global struct mygpu_fragment_state *state =
      t.pass->draws[prim->draw].state.fragment;
   const global struct mygpu_stipple *extra =
      (const global struct mygpu_stipple *)(t.pass->arena + prim->extra);
   const int2 pixel = t.origin + in_tile;
   uint coverage = state->flags >> MYGPU_TEST_SAMPLE_MASK_SHIFT;

   if (flags & MYGPU_PRIM_POLYGON) {
      coverage &= polygon_coverage((const global int2 *)(extra + 1),
                                   prim->corner_count, pixel, flags, t.samples);
   }

   if ((flags & MYGPU_PRIM_POLYGON_STIPPLE) &&
       !(state->polygon_pattern[pixel.y & 31] & (0x80000000 >> (pixel.x & 31))))
      coverage = 0;

   if (flags & MYGPU_PRIM_LINE_STIPPLE) {
      const int major = flags & MYGPU_PRIM_Y_MAJOR ? pixel.y : pixel.x;
      const uint counter = extra->pixels + abs(major - extra->start);

      if (!(state->line_pattern &
            BITFIELD_BIT(counter / state->line_repeat % 16)))
         coverage = 0;
   }

   return coverage;
}

static inline void
apply_rare_rules(struct tile t, const struct entry *entry, int2 pixel,
                 uint flags, int *outside)
{
   const int4 box = entry_box(entry);
   uint coverage = ~0u;

   if (flags & ENTRY_RARE & ~ENTRY_BOX) {
      coverage = 0;
      for (uint i = 0; i < t.run; i++)
         coverage |= rare_coverage(t, entry, pixel + (int2)(i, 0)) << i;
   }

   for (uint s = 0; s < lane_points(t); s++) {
      const int x = pixel.x + s / t.samples;

      outside[s] |= (x - box.x) | (box.z - x) | (pixel.y - box.y) |
                    (box.w - pixel.y) | (~coverage << (31 - s));
   }
}

static inline void
apply_edges(const struct entry *entry, int2 pixel, uint flags, uint samples,
            uint run, int *outside)
{
   apply_edge(outside, entry->edge0_box.xyz, pixel, samples, run);
   apply_edge(outside, entry->edge1_draw.xyz, pixel, samples, run);
   apply_edge(outside, entry->edge2.xyz, pixel, samples, run);
   if (flags & MYGPU_PRIM_QUAD)
      apply_edge(outside, entry->edge3.xyz, pixel, samples, run);
}

/* Sets the sign of outside[s] for each of the lane's points that is. The draw's
 * flags are the same in every lane.
 */
static inline void
find_coverage(struct tile t, const struct entry *entry, int2 pixel,
              uint draw_flags, int *outside)
{
   const uint all_samples = BITFIELD_MASK(t.samples);
   const uint flags =
      entry->flags |
      (t.samples > 1 &&
             draw_flags >> MYGPU_TEST_SAMPLE_MASK_SHIFT != all_samples
          ? ENTRY_SAMPLE_MASK
          : 0);

   if (mygpu_any(flags & ENTRY_EDGES)) {
      if (t.samples == 1 || (draw_flags & MYGPU_PRIM_MULTISAMPLE)) {
         apply_edges(entry, pixel, flags, t.samples, t.run, outside);
      } else {
         apply_edges(entry, pixel, flags, 1, 1, outside);
         for (uint s = 1; s < t.samples; s++)
            outside[s] = outside[0];
      }
   }

   if (mygpu_any(flags & ENTRY_RARE))
      apply_rare_rules(t, entry, pixel, flags, outside);
}
