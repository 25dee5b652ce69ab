/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Draws primitives in order. Each warp owns one row of quads, so a pixel's work
 * is ordered with no barrier. The warp lays the spans of a draw's primitives in
 * that row end to end and finds their coverage with a lane for each quad, so
 * tiny primitives fill its lanes as well as large ones do. Covered quads are
 * queued, then tested and shaded eight at a time with a lane for each pixel.
 */

#pragma once

#include "kernels/spread.h"
#include "kernels/tile_queue.h"

static_assert(MYGPU_TILE_HEIGHT == 2 * BLOCK_WARPS,
              "a warp has one row of quads");

/* Returns the pixel's samples that pass. */
static inline uint
test_pixel(struct tile t, const struct warp_state *w, const struct entry *entry,
           struct quad_pixel p)
{
   const uint left_to_shader = w->flags & MYGPU_TEST_LATE
                                  ? MYGPU_TEST_DEPTH_WRITE | MYGPU_TEST_STENCIL
                                  : 0;
   const struct zs_test test = {
      .draw = w->shared->draw,
      .prim = &t.pass->prims[entry_slot(entry)],
      .flags = w->flags & ~left_to_shader,
      .depth_compare = w->shared->depth_compare,
      .reference = -1,
      .format = t.zs_format,
   };
   float z[MYGPU_MAX_SAMPLES];

   find_depths(z, entry->depth_slot.xyz,
               entry->corner + convert_float2(p.pixel), w->flags, t.samples);
   return test_depth_stencil(test, zs_in_tile(t, p.pixel), z, p.coverage,
                             t.samples);
}

static inline uint
test_in_turns(struct tile t, const struct warp_state *w,
              const struct entry *entry, struct quad_pixel p, bool overlapping)
{
   int turn = overlapping ? lane_turn(t, p, quad_peers(), 0) : 0;

   for (;; turn--) {
      if (p.coverage && turn == 0)
         p.coverage = test_pixel(t, w, entry, p);

      mygpu_warp_barrier();
      if (!overlapping || !mygpu_any(turn > 0))
         return p.coverage;
   }
}

/* Keeps in the queue those of some quads past its tail that pass. Quads of one
 * primitive cannot overlap, so then no lane has to wait.
 */
static inline void
test_quads(struct tile t, struct warp_state *w,
           const local struct entry *entries, uint count, bool rare,
           bool several_prims)
{
   const uint end = w->tail + count;

   for (uint first = w->tail; first < end; first += WARP_QUADS) {
      const uint quads = min(end - first, (uint)WARP_QUADS);
      struct quad_pixel p = read_quads(w, first, quads);
      const struct entry *entry = &entries[p.source];

      if (rare)
         p.coverage &= apply_rare_rules(t, entry, p.pixel);

      if (t.zs_format != MYGPU_ZS_NONE && (w->flags & MYGPU_TEST_EARLY))
         p.coverage =
            test_in_turns(t, w, entry, p,
                          several_prims && !(w->flags & MYGPU_TEST_LATE) &&
                             quads_may_overlap(p, quads));

      if ((w->flags & (MYGPU_TEST_COUNT | MYGPU_TEST_LATE)) == MYGPU_TEST_COUNT)
         w->samples_passed += mygpu_bit_count(p.coverage);

      if (w->flags & MYGPU_TEST_SHADE)
         queue_pixels(w, p, entry_slot(entry));
   }
}

/* Draws a quad for each live lane. */
static inline void
draw_quads(struct tile t, struct warp_state *w,
           const local struct entry *entries, uint index, uint column,
           bool live, bool several_prims)
{
   const struct entry *entry = &entries[index];
   const uint all =
      quad_coverage(t, entry, (int2)(column, mygpu_warp()), w->flags);
   const uint coverage = live ? all : 0, covered = mygpu_ballot(coverage);

   const bool rare = mygpu_any(entry->flags & ENTRY_RARE);
   const bool tested =
      rare || (w->flags & (MYGPU_TEST_EARLY | MYGPU_TEST_COUNT |
                           MYGPU_TEST_SHADE)) != MYGPU_TEST_SHADE;

   if (coverage) {
      *queued_quad(w, w->tail + mygpu_rank(covered)) = (struct quad){
         (tested ? index : entry_slot(entry)) | column << MYGPU_SLOT_BITS,
         coverage,
      };
   }

   if (tested)
      test_quads(t, w, entries, mygpu_bit_count(covered), rare, several_prims);
   else
      w->tail += mygpu_bit_count(covered);

   while (queue_is_full(w))
      shade_quads(t, w);
}

/* Draws the first entries of a list that are from one draw, a lane's worth at
 * most. Returns how many.
 */
static inline uint
draw_entries(struct tile t, struct warp_state *w,
             const local struct entry *entries, const local uchar *list,
             uint count)
{
   const uint lane = mygpu_lane();
   const uint draw = mygpu_read_first(entries[list[0]].edge1_draw.w);

   if (draw != w->draw)
      change_draw(t, w, draw);

   const uint index = list[lane < count ? lane : 0];
   const bool live = lane < count && entries[index].edge1_draw.w == draw;
   const uint taken = mygpu_bit_count(mygpu_ballot(live));

   const int2 span = quad_span(t, &entries[index], mygpu_warp(), live);
   const uint length = live ? span.y - span.x + 1 : 0;
   struct spread quads =
      taken > 1 ? begin_spread(length) : spread_first(length);
   const int mine = index | (span.x - quads.start) << 8;

   for (uint first = 0; first < quads.total; first += MYGPU_WARP_SIZE) {
      const uint starts = jobs_starting(&quads, first);
      const int theirs = mygpu_shuffle(mine, step_spread(&quads, starts));
      const bool has_quad = first + lane < quads.total;

      draw_quads(t, w, entries, theirs & 0xff, first + lane + (theirs >> 8),
                 has_quad, starts > 1);
   }

   return taken;
}
