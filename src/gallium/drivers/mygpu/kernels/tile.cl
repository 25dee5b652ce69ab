/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The tile kernel: a block draws every primitive that touches its tile.
 *
 * Each warp owns one row of quads, so a pixel's work is ordered with no
 * barrier. The warp lays the spans of a draw's primitives in that row end to
 * end and finds their coverage with a lane for each quad, so tiny primitives
 * fill its lanes as well as large ones do. Covered quads are queued, then
 * tested and shaded eight at a time with a lane for each pixel.
 */

#include "kernels/tile_hide.h"
#include "kernels/tile_memory.h"
#include "kernels/tile_queue.h"
#include "kernels/spread.h"
#include "kernels/tile_split.h"
#include "kernels/tile_walk.h"

static_assert(MYGPU_TILE_HEIGHT == 2 * BLOCK_WARPS,
              "a warp has one row of quads");

struct tile_shared {
   struct entry entries[WALK_BATCH];
   /* For each entry, the rows that it may touch, and for each row, those
    * entries. */
   uchar rows[WALK_BATCH];
   union {
      uchar row_entries[BLOCK_WARPS][WALK_BATCH];
      struct hiding_shared hiding;
   };
   struct warp_shared warps[BLOCK_WARPS];
   struct walk_lists lists;
   uint width;
   /* The first column, the width and the layer. */
   int3 part;
};

/* A call leaves the kernel too few registers to hold these throughout. */
static inline struct tile
recall_part(struct tile t, const local struct tile_shared *shared)
{
   t.first_column = shared->part.x;
   t.size = (int2)(shared->part.x + shared->part.y, MYGPU_TILE_HEIGHT);
   t.layer = shared->part.z;
   return t;
}

/* Returns the pixel's samples that pass. */
static inline uint
test_pixel(struct tile t, const struct warp_state *w, const struct entry *entry,
           struct quad_pixel p)
{
   const struct zs_test test = {
      .draw = w->shared->draw,
      .prim = &t.pass->prims[entry_slot(entry)],
      .flags = w->flags,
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
   int turn = overlapping ? lane_turn(p) : 0;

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
         p.coverage = test_in_turns(
            t, w, entry, p, several_prims && quads_may_overlap(p, quads));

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

   while (w->tail - w->head >= WARP_QUADS)
      shade_quads(t, w, WARP_QUADS);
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

   if (draw != w->draw) {
      finish_draw(t, w);
      begin_draw(t, w, draw);
   }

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

/* A warp's draw before its first, until it has loaded its rows and then after.
 */
#define NOT_LOADED (~0u)
#define NO_DRAW    (~1u)

/* Fewer primitives than this are quick enough to take in order. */
#define MIN_HIDING_BATCH 32

/* Some primitives must overlap once there have been more than samples. */
static inline bool
is_crowded(struct tile t, local struct warp_shared *shared, uint count)
{
   const uint seen = shared->seen + count;

   mygpu_warp_barrier();
   shared->seen = seen;
   return count >= MIN_HIDING_BATCH && seen > part_samples(t) &&
          part_samples(t) <= MAX_HIDING_SAMPLES;
}

static inline void
load_rows(struct tile t, struct warp_state *w)
{
   if (w->draw == NOT_LOADED) {
      transfer_rows(t, TILE_LOAD);
      w->draw = NO_DRAW;
   }
}

static inline void
draw_batch(struct tile t, struct warp_state *w,
           local struct tile_shared *shared, uint slot, uint count)
{
   const uint thread = get_local_id(0);
   local struct entry *entry = &shared->entries[thread];
   local uchar *list = shared->row_entries[mygpu_warp()];
   uint listed = 0;
   uint rows =
      thread < count ? make_entry(recall_part(t, shared), slot, entry) : 0;

   if (t.zs_format != MYGPU_ZS_NONE && t.pass->hiding &&
       is_crowded(recall_part(t, shared), w->shared, count)) {
      load_rows(recall_part(t, shared), w);
      if (!hide_entries(recall_part(t, shared), entry, rows, count,
                        &shared->hiding))
         rows = 0;
   }

   shared->rows[thread] = rows;
   mygpu_block_barrier();

   for (uint first = 0; first < count; first += MYGPU_WARP_SIZE) {
      const bool touches =
         shared->rows[first + mygpu_lane()] & BITFIELD_BIT(mygpu_warp());
      const uint lanes = mygpu_ballot(touches);

      if (touches)
         list[listed + mygpu_rank(lanes)] = first + mygpu_lane();
      listed += mygpu_bit_count(lanes);
   }
   mygpu_warp_barrier();

   if (listed)
      load_rows(recall_part(t, shared), w);

   for (uint done = 0; done < listed;)
      done += draw_entries(t, w, shared->entries, list + done, listed - done);
}

static inline uint2
places_of(struct tile t)
{
   return places_across(t.pass, t.origin, t.first_column, t.size.x, t.layer);
}

static inline void
draw_tile(struct tile t, local struct tile_shared *shared)
{
   struct warp_state w = {.shared = &shared->warps[mygpu_warp()],
                          .draw = NOT_LOADED};
   struct walk walk = {0};

   w.shared->seen = 0;

   if (!surely_untouched(t.pass, places_of(recall_part(t, shared)))) {
      for (;;) {
         uint slot;
         const uint count =
            walk_next_batch(t.pass, &walk, &shared->lists,
                            places_of(recall_part(t, shared)), &slot);

         if (count)
            draw_batch(t, &w, shared, slot, count);
         if (count < WALK_BATCH)
            break;
         mygpu_block_barrier();
      }
   }

   if (w.draw != NOT_LOADED) {
      finish_draw(t, &w);
      transfer_rows(recall_part(t, shared), TILE_STORE);
   } else {
      transfer_rows(recall_part(t, shared), TILE_CLEAR);
   }
}

/* Draws the part of a tile that starts at the block's column, if one does. */
static inline void
draw_part(struct tile t, local struct tile_shared *shared)
{
   uint width = 1 << t.pass->tile_shift;

   if (t.pass->tile_splits)
      width = part_width(t, &shared->width);

   shared->part = (int3)(t.first_column, width, t.layer);
   mygpu_warp_barrier();
   if (!(t.first_column & (width - 1)))
      draw_tile(t, shared);
}

/* Steps by the size of the grid. Returns false at the end. */
static inline bool
next_block(struct tile *t, int2 step, int2 *pixel)
{
   pixel->x += get_num_groups(0) * step.x;
   if (pixel->x < t->pass->width)
      return true;

   *pixel =
      (int2)(get_group_id(0) * step.x, pixel->y + get_num_groups(1) * step.y);
   if (pixel->y < t->pass->height)
      return true;

   pixel->y = get_group_id(1) * step.y;
   t->layer += get_num_groups(2);
   return t->layer < t->pass->layers;
}

/* Its variants are the depth formats, and 1, 4 or 8 samples. */
KERNEL(MYGPU_CALLER_THREADS)
mygpu_tile(constant struct mygpu_pass *pass, uint zs_format__5, uint samples__3)
{
   local struct tile_shared shared;
   const int2 step =
      (int2)(1 << (pass->tile_shift - pass->tile_splits), MYGPU_TILE_HEIGHT);
   int2 pixel = (int2)(get_group_id(0), get_group_id(1)) * step;
   struct tile t = {
      .pass = pass,
      .layer = get_group_id(2),
      .zs_format = zs_format__5,
      .samples = samples__3 ? 4 * samples__3 : 1,
      .stretch = 1,
   };

   for (;;) {
      t.origin = (int2)(pixel.x & -(1 << pass->tile_shift), pixel.y);
      t.first_column = pixel.x - t.origin.x;
      draw_part(t, &shared);
      if (!pass->looped)
         break;

      t = recall_part(t, &shared);
      pixel.x = t.origin.x + t.first_column;
      if (!next_block(&t, step, &pixel))
         break;
      mygpu_block_barrier();
   }
}
