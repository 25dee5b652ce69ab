/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The tile kernel: a block draws every primitive that touches its tile.
 *
 * Each warp owns one row of quads, so a pixel's work is ordered with no
 * barrier. The warp lays the spans of a draw's primitives in that row end to
 * end and steps through them eight quads at a time, so tiny primitives fill its
 * lanes as well as large ones do. It queues the quads that pass the tests, and
 * calls the shader when it has eight.
 */

#include "kernels/tile_entry.h"
#include "kernels/tile_memory.h"
#include "kernels/tile_walk.h"

#define WARP_QUADS (MYGPU_WARP_SIZE / 4)
#define QUEUE_SIZE (2 * WARP_QUADS)

static_assert(MYGPU_TILE_HEIGHT == 2 * BLOCK_WARPS,
              "a warp has one row of quads");

struct quad {
   /* The slot, under the quad's column in the tile. */
   uint place;
   /* A byte for each pixel. */
   uint coverage;
} __attribute__((aligned(8)));

struct tile_shared {
   struct entry entries[WALK_BATCH];
   /* For each entry, the rows that it may touch, and for each row, those
    * entries. */
   uchar rows[WALK_BATCH];
   uchar row_entries[BLOCK_WARPS][WALK_BATCH];
   struct quad queues[BLOCK_WARPS][QUEUE_SIZE];
   struct walk_lists lists;
};

/* What a warp has in hand. All queued quads are from its draw. */
struct warp_state {
   local struct tile_shared *shared;
   uint draw, flags;
   struct mygpu_compare depth_compare;
   uint head, tail;
   uint samples_passed;
};

/* The lane's first pixel, in the tile, if its quad is in a column. */
static inline int2
lane_pixel(uint column)
{
   const uint lane = mygpu_lane();

   return (int2)(2 * column + (lane & 1), 2 * mygpu_warp() + ((lane >> 1) & 1));
}

/* Whether the first few quads may not all be in different columns. The rest
 * must repeat one of them. This is much cheaper than finding the turns.
 */
static inline bool
quads_may_overlap(uint column, uint count)
{
   return mygpu_bit_count(mygpu_reduce_or(1u << (column % 32))) < count;
}

/* How many earlier lanes have something to do at the same pixel. */
static inline uint
lane_turn(int2 pixel, bool busy)
{
   const uint same = mygpu_match_any(busy ? 2 * pixel.x + (pixel.y & 1) : ~0u);

   return busy ? mygpu_rank(same) : 0;
}

/* Shades the oldest quads in the queue. */
static inline void
shade_quads(struct tile t, struct warp_state *w)
{
   const uint lane = mygpu_lane();
   const uint count = min(w->tail - w->head, (uint)WARP_QUADS);
   const bool live = lane / 4 < count;

   /* Spare lanes repeat the first quad, with nothing covered. */
   mygpu_warp_barrier();
   const struct quad quad =
      w->shared
         ->queues[mygpu_warp()][(w->head + (live ? lane / 4 : 0)) % QUEUE_SIZE];
   w->head += count;

   const uint column = quad.place >> MYGPU_SLOT_BITS;
   const int2 pixel = lane_pixel(column);
   const uint coverage = live ? (quad.coverage >> (lane % 4 * 8)) & 0xff : 0;
   const uint turn =
      quads_may_overlap(column, count) ? lane_turn(pixel, coverage) : 0;
   const global struct mygpu_draw *draw = &t.pass->draws[w->draw];

   w->samples_passed +=
      mygpu_call(draw->state.fragment->shader,
                 (uint8)(as_uint2((ulong)draw),
                         quad.place & BITFIELD_MASK(MYGPU_SLOT_BITS),
                         as_uint2(t.origin + pixel), coverage, turn, 0));
   mygpu_warp_barrier();
}

static inline void
queue_quads(struct tile t, struct warp_state *w, uint slot, uint column,
            uint coverage)
{
   const uint lane = mygpu_lane();

   /* Each lane writes its own byte. */
   const uint lanes = mygpu_ballot(coverage);
   const uint pairs = lanes | lanes >> 1;
   const uint quads = (pairs | pairs >> 2) & 0x11111111;

   if (quads & BITFIELD_BIT(lane & ~3)) {
      const uint before =
         mygpu_bit_count(quads & (BITFIELD_BIT(lane & ~3) - 1));
      local struct quad *quad =
         &w->shared->queues[mygpu_warp()][(w->tail + before) % QUEUE_SIZE];

      quad->place = slot | column << MYGPU_SLOT_BITS;
      ((local uchar *)&quad->coverage)[lane % 4] = coverage;
   }

   w->tail += mygpu_bit_count(quads);
   if (w->tail - w->head >= WARP_QUADS)
      shade_quads(t, w);
}

static inline void
finish_draw(struct tile t, struct warp_state *w)
{
   if (w->tail != w->head)
      shade_quads(t, w);

   if (w->flags & MYGPU_TEST_COUNT) {
      const uint total = mygpu_reduce_add(w->samples_passed);

      if (total && mygpu_lane() == 0)
         mygpu_atomic_add64(
            t.pass->draws[w->draw].state.fragment->samples_passed, total);
      w->samples_passed = 0;
   }
}

static inline void
begin_draw(struct tile t, struct warp_state *w, uint draw)
{
   const global struct mygpu_fragment_state *state =
      t.pass->draws[draw].state.fragment;

   w->draw = draw;
   w->flags = state->flags;
   w->depth_compare = state->depth_compare;
}

static inline void
test_lane(struct tile t, const struct warp_state *w, const struct entry *entry,
          int2 pixel, int *outside)
{
   const struct mygpu_tile_layout layout = t.pass->tiles[MYGPU_ZS_ATTACHMENT];
   const uint at = layout.offset + pixel.y * layout.pitch +
                   pixel.x * t.samples * mygpu_zs_size(t.zs_format);
   const struct zs_test test = {
      .draw = &t.pass->draws[w->draw],
      .prim = &t.pass->prims[entry_slot(entry)],
      .flags = w->flags,
      .depth_compare = w->depth_compare,
      .reference = -1,
      .format = t.zs_format,
   };
   float z[MYGPU_MAX_SAMPLES];

   find_depths(z, entry->depth_slot.xyz, entry->corner + convert_float2(pixel),
               w->flags, t.samples);
   test_depth_stencil(test, (local uchar *)(size_t)at, z, outside, t.samples);
}

/* Quads of one primitive cannot overlap, so then no lane has to wait. */
static inline void
test_in_turns(struct tile t, const struct warp_state *w,
              const struct entry *entry, int2 pixel, bool overlapping,
              int *outside)
{
   const bool covered = any_inside(outside, t.samples);
   int turn = overlapping ? lane_turn(pixel, covered) : 0;

   for (;; turn--) {
      if (covered && turn == 0)
         test_lane(t, w, entry, pixel, outside);

      mygpu_warp_barrier();
      if (!overlapping || !mygpu_any(turn > 0))
         break;
   }
}

static inline void
draw_step(struct tile t, struct warp_state *w, const struct entry *entry,
          uint column, bool live, bool overlapping)
{
   const int2 pixel = lane_pixel(column);
   int outside[MYGPU_MAX_SAMPLES];

   for (uint s = 0; s < t.samples; s++)
      outside[s] = live ? 0 : -1;

   find_coverage(t, entry, pixel, w->flags, outside);

   if (t.zs_format != MYGPU_ZS_NONE && (w->flags & MYGPU_TEST_EARLY))
      test_in_turns(t, w, entry, pixel, overlapping, outside);

   if ((w->flags & (MYGPU_TEST_COUNT | MYGPU_TEST_LATE)) == MYGPU_TEST_COUNT)
      w->samples_passed += mygpu_bit_count(coverage_of(outside, t.samples));

   if (w->flags & MYGPU_TEST_SHADE)
      queue_quads(t, w, entry_slot(entry), column,
                  coverage_of(outside, t.samples));
}

/* Draws the first entries of a list that are from one draw, a lane's worth at
 * most. Returns how many.
 */
static inline uint
draw_entries(struct tile t, struct warp_state *w, const local uchar *list,
             uint count)
{
   const uint lane = mygpu_lane();
   const uint draw = mygpu_read_first(w->shared->entries[list[0]].edge1_draw.w);

   if (draw != w->draw) {
      finish_draw(t, w);
      begin_draw(t, w, draw);
   }

   const uint index = list[lane < count ? lane : 0];
   const bool live =
      lane < count && w->shared->entries[index].edge1_draw.w == draw;
   const uint taken = mygpu_bit_count(mygpu_ballot(live));

   const int2 span = quad_span(t, &w->shared->entries[index], mygpu_warp());
   const uint length = live ? span.y - span.x + 1 : 0;
   const uint total = mygpu_reduce_add(length);
   const uint start = mygpu_scan_add(length);
   const int mine = index | (span.x - start) << 8;
   uint started = 0;

   for (uint first = 0; first < total; first += WARP_QUADS) {
      /* A bit for each of the step's quads at which a span starts. */
      const uint starts = mygpu_reduce_or(
         live && start - first < WARP_QUADS ? 1u << (start - first) : 0);
      const uint quad = min(lane / 4, total - 1 - first);
      const int theirs = mygpu_shuffle(
         mine, started + mygpu_bit_count(starts & ((2u << quad) - 1)) - 1);

      started += mygpu_bit_count(starts);
      draw_step(t, w, &w->shared->entries[theirs & 0xff],
                first + quad + (theirs >> 8), quad == lane / 4, starts > 1);
   }

   return taken;
}

static inline void
draw_batch(struct tile t, struct warp_state *w, uint slot, uint count)
{
   const uint thread = get_local_id(0);
   local uchar *list = w->shared->row_entries[mygpu_warp()];
   uint listed = 0;

   w->shared->rows[thread] =
      thread < count ? make_entry(t, slot, &w->shared->entries[thread]) : 0;
   mygpu_block_barrier();

   for (uint first = 0; first < count; first += MYGPU_WARP_SIZE) {
      const bool touches =
         w->shared->rows[first + mygpu_lane()] & BITFIELD_BIT(mygpu_warp());
      const uint lanes = mygpu_ballot(touches);

      if (touches)
         list[listed + mygpu_rank(lanes)] = first + mygpu_lane();
      listed += mygpu_bit_count(lanes);
   }
   mygpu_warp_barrier();

   for (uint done = 0; done < listed;)
      done += draw_entries(t, w, list + done, listed - done);
   mygpu_block_barrier();
}

static inline void
draw_tile(struct tile t, local struct tile_shared *shared)
{
   const int3 origin = (int3)(t.origin, t.layer);
   struct walk walk = {0};
   struct warp_state w = {.shared = shared, .draw = ~0u};

   if (surely_untouched(t.pass, t.origin, t.origin + t.size - 1)) {
      transfer_tile(t.pass, origin, MYGPU_TILE_HEIGHT, TILE_CLEAR);
      return;
   }

   for (;;) {
      const bool first = walk.slots.next == 0;
      uint slot;
      const uint count = walk_next_batch(
         t.pass, &walk, &shared->lists, t.origin, t.origin + t.size - 1, &slot);

      if (!count)
         break;
      if (first)
         transfer_tile(t.pass, origin, MYGPU_TILE_HEIGHT, TILE_LOAD);
      draw_batch(t, &w, slot, count);
   }

   if (walk.slots.end) {
      finish_draw(t, &w);
      mygpu_block_barrier();
      transfer_tile(t.pass, origin, MYGPU_TILE_HEIGHT, TILE_STORE);
   } else {
      transfer_tile(t.pass, origin, MYGPU_TILE_HEIGHT, TILE_CLEAR);
   }
}

/* Steps by the size of the grid. Returns false at the end. */
static inline bool
next_tile(struct tile *t)
{
   t->origin.x += get_num_groups(0) * t->size.x;
   if (t->origin.x < t->pass->width)
      return true;

   t->origin = (int2)(get_group_id(0) * t->size.x,
                      t->origin.y + get_num_groups(1) * t->size.y);
   if (t->origin.y < t->pass->height)
      return true;

   t->origin.y = get_group_id(1) * t->size.y;
   t->layer += get_num_groups(2);
   return t->layer < t->pass->layers;
}

/* Its variants are the depth formats, and 1, 4 or 8 samples. */
KERNEL(MYGPU_CALLER_THREADS)
mygpu_tile(constant struct mygpu_pass *pass, uint zs_format__5, uint samples__3)
{
   local struct tile_shared shared;
   struct tile t = {
      .pass = pass,
      .origin = (int2)(get_group_id(0) << pass->tile_shift,
                       get_group_id(1) * MYGPU_TILE_HEIGHT),
      .layer = get_group_id(2),
      .zs_format = zs_format__5,
      .size = (int2)(1 << pass->tile_shift, MYGPU_TILE_HEIGHT),
      .samples = samples__3 ? 4 * samples__3 : 1,
      .run = 1,
   };

   do
      draw_tile(t, &shared);
   while (pass->looped && next_tile(&t));
}
