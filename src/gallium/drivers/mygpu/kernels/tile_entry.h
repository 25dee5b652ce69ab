/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A primitive as one tile sees it, and which samples it covers. */

#pragma once

#include "kernels/depth_stencil.h"

/* In the depth kernel a lane has a stretch of pixels, and otherwise the stretch
 * is 1.
 */
struct tile {
   constant struct mygpu_pass *pass;
   /* The depth kernel has none. */
   constant struct mygpu_tiling *tiling;
   /* Only the columns from the first and below the size are drawn. */
   int2 origin, size;
   int first_column;
   uint layer;
   uint zs_format, samples, stretch;
};

/* These add to a primitive's flags, for one tile. */
enum {
   /* An edge may cross the box. */
   ENTRY_EDGES = MYGPU_PRIM_FREE_FLAG,
   /* The box is no mere bound, and cuts through quads. */
   ENTRY_BOX = MYGPU_PRIM_FREE_FLAG << 1,
};

#define ENTRY_RARE                                                             \
   (ENTRY_BOX | MYGPU_PRIM_POLYGON | MYGPU_PRIM_POLYGON_STIPPLE |              \
    MYGPU_PRIM_LINE_STIPPLE)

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

/* A pixel's depth and stencil, in the tile kernel's shared memory. */
static inline local uchar *
zs_in_tile(struct tile t, int2 pixel)
{
   const struct mygpu_tile_layout layout = t.tiling->tiles[MYGPU_ZS_ATTACHMENT];
   const uint at = layout.offset + pixel.y * layout.pitch +
                   pixel.x * t.samples * mygpu_zs_size(t.zs_format);

   return (local uchar *)(size_t)at;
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

static inline edge_function
prim_edge(const global struct mygpu_prim *prim, uint i, int2 origin,
          uint samples, bool small)
{
   const global int2 *corners = (const global int2 *)prim->corners;
   const int2 from = corners[i], to = corners[(i + 1) % 4];

   return small ? make_small_edge(from, to, origin, prim->flags, samples)
                : make_edge(from, to, origin, prim->flags, samples);
}

/* One that does not count is zero, which has everything inside. */
static inline void
make_edges(edge_function edges[4], const global struct mygpu_prim *prim,
           int2 origin, uint samples, bool small)
{
   const uint flags = prim->flags;

   for (uint i = 0; i < 3; i++)
      edges[i] = prim_edge(prim, i, origin, samples, small);

   if (mygpu_any(flags &
                 (MYGPU_PRIM_QUAD | MYGPU_PRIM_POLYGON | MYGPU_PRIM_RIBBON))) {
      edges[3] = prim_edge(prim, 3, origin, samples, small);

      for (uint i = 0; i < 4; i++) {
         if (flags & (MYGPU_PRIM_POLYGON | (i & 1 ? MYGPU_PRIM_RIBBON : 0)))
            edges[i] = 0;
      }
   }
}

static inline uint
part_samples(struct tile t)
{
   return (t.size.x - t.first_column) * MYGPU_TILE_HEIGHT * t.samples;
}

/* From the tile's origin. It may be empty. */
static inline int4
box_in_part(struct tile t, uint slot)
{
   const struct mygpu_box box = t.pass->slot_boxes[slot];

   return (
      int4)(max((int2)(box.x0, box.y0) - t.origin, (int2)(t.first_column, 0)),
            min((int2)(box.x1, box.y1) - t.origin, t.size - 1));
}

/* Returns whether the primitive may touch the tile. */
static inline bool
enter_tile(struct tile t, uint slot, struct entry *entry)
{
   const global struct mygpu_prim *prim = &t.pass->prims[slot];
   const int4 box = box_in_part(t, slot);
   const int2 low = box.xy, high = box.zw;

   /* The tile kernel goes over the box's quads, and the other over more. */
   const int2 outer_low = t.stretch == 1 ? low & ~1 : (int2)(0);
   const int2 outer_high = t.stretch == 1 ? high | 1 : t.size - 1;
   const int2 ragged = (low - outer_low) | (outer_high - high);
   uint flags = prim->flags;
   const uint samples = tested_samples(flags, t.samples);

   edge_function edges[4] = {0};
   int outside =
      (prim->layer == t.layer ? 0 : -1) | (high.x - low.x) | (high.y - low.y);

   if (mygpu_all(flags & MYGPU_PRIM_SMALL)) {
      make_edges(edges, prim, t.origin, samples, true);
      flags |= ENTRY_EDGES;
   } else {
      make_edges(edges, prim, t.origin, samples, false);

      for (uint i = 0; i < 4; i++) {
         const int2 range =
            edge_range(edges[i], outer_low, outer_high, samples);

         outside |= range.y;
         flags |= range.x < 0 ? ENTRY_EDGES : 0;
      }
   }

   if ((flags & (MYGPU_PRIM_SCISSORED | MYGPU_PRIM_RIBBON)) &&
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

   return outside >= 0;
}

/* The same, with a bit for each row of quads that it may touch. */
static inline uint
make_entry(struct tile t, uint slot, struct entry *entry)
{
   const int2 rows = box_in_part(t, slot).yw >> 1;

   return enter_tile(t, slot, entry) ? (2 << rows.y) - (1 << rows.x) : 0;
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
quad_span(struct tile t, const struct entry *entry, uint row, bool live)
{
   const int2 quads = entry_box(entry).xz >> 1;

   /* Trimming may halve a wide span, and pays only if that saves a step. */
   const int wide =
      live && quads.y - quads.x >= 4 && (entry->flags & ENTRY_EDGES)
         ? quads.y - quads.x
         : 0;

   if (mygpu_reduce_add(wide) <= 2 * MYGPU_WARP_SIZE)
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
   uint coverage = BITFIELD_MASK(t.samples);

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

/* Negative outside the box. */
static inline int
box_margin(const struct entry *entry, int2 pixel)
{
   const int4 box = entry_box(entry);
   const int2 margins = (pixel - box.xy) | (box.zw - pixel);

   return margins.x | margins.y;
}

/* The samples of a pixel that its box and those rules leave. */
static inline uint
apply_rare_rules(struct tile t, const struct entry *entry, int2 pixel)
{
   if (box_margin(entry, pixel) < 0)
      return 0;

   return entry->flags & ENTRY_RARE & ~ENTRY_BOX
             ? rare_coverage(t, entry, pixel)
             : ~0u;
}

static inline uint
entry_coverage(const struct entry *entry, int2 pixel, uint samples)
{
   const edge_function edges[] = {entry->edge0_box.xyz, entry->edge1_draw.xyz,
                                  entry->edge2.xyz};
   uint coverage = edges_coverage(edges, 3, pixel, samples);

   if (mygpu_any(entry->flags & MYGPU_PRIM_QUAD)) {
      const edge_function last = entry->edge3.xyz;
      coverage &= edges_coverage(&last, 1, pixel, samples);
   }

   return coverage;
}

/* Has a byte for each pixel, and leaves out the rare rules. The draw's flags
 * are the same in every lane.
 */
static inline uint
quad_coverage(struct tile t, const struct entry *entry, int2 quad,
              uint draw_flags)
{
   const uint enabled =
      t.samples > 1 ? draw_flags >> MYGPU_TEST_SAMPLE_MASK_SHIFT : 1;

   if (!mygpu_any(entry->flags & ENTRY_EDGES))
      return enabled * 0x01010101;
   if (t.samples > 1 && (draw_flags & MYGPU_PRIM_MULTISAMPLE))
      return enabled * 0x01010101 & entry_coverage(entry, 2 * quad, t.samples);
   return enabled * entry_coverage(entry, 2 * quad, 1);
}
