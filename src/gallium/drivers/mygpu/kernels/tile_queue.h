/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A warp's queue of covered quads, and the calls that shade them. */

#pragma once

#include "kernels/block.h"
#include "kernels/tile_entry.h"

#define WARP_QUADS (MYGPU_WARP_SIZE / 4)

/* Room for a quad from each lane, after those that are waiting. */
#define QUEUE_SIZE (2 * MYGPU_WARP_SIZE)

struct quad {
   /* Under its column in the tile, the slot or, until it is tested, the entry.
    */
   uint place;
   /* A byte for each pixel. */
   uint coverage;
} __attribute__((aligned(8)));

struct warp_shared {
   struct quad queue[QUEUE_SIZE];

   /* Of its draw. A call leaves the kernel too few registers for these. */
   uint64_t shader;
   const global struct mygpu_draw *draw;
   struct mygpu_compare depth_compare;
} MYGPU_ALIGNED;

/* What a warp has in hand. All queued quads are from its draw. */
struct warp_state {
   local struct warp_shared *shared;
   uint draw, flags;
   uint head, tail;
   uint samples_passed;
};

/* One of eight quads, as a lane for each of its pixels sees it. */
struct quad_pixel {
   /* The slot or the entry. */
   uint source;
   uint column, coverage;
   /* In the tile. */
   int2 pixel;
};

static inline local struct quad *
queued_quad(const struct warp_state *w, uint index)
{
   return &w->shared->queue[index % QUEUE_SIZE];
}

/* The lane's pixel in a quad of the warp's row, with nothing covered. */
static inline struct quad_pixel
lane_of_quad(uint column)
{
   const uint lane = mygpu_lane();

   return (struct quad_pixel){
      .column = column,
      .pixel =
         (int2)(2 * column + (lane & 1), 2 * mygpu_warp() + (lane >> 1 & 1)),
   };
}

/* Spare lanes repeat the last quad, with nothing covered. */
static inline struct quad_pixel
read_quads(const struct warp_state *w, uint first, uint count)
{
   const uint lane = mygpu_lane();

   mygpu_warp_barrier();
   const struct quad quad = *queued_quad(w, first + min(lane / 4, count - 1));
   struct quad_pixel p = lane_of_quad(quad.place >> MYGPU_SLOT_BITS);
   mygpu_warp_barrier();

   p.source = quad.place & BITFIELD_MASK(MYGPU_SLOT_BITS);
   p.coverage = lane / 4 < count ? rotate(quad.coverage, -8 * lane) & 0xff : 0;
   return p;
}

/* Whether the quads may not all be in different columns. This is much cheaper
 * than finding the turns.
 */
static inline bool
quads_may_overlap(struct quad_pixel p, uint count)
{
   return mygpu_bit_count(mygpu_reduce_or(1u << (p.column % 32))) < count;
}

/* How many earlier lanes have something to do at the same pixel, or 0 if no two
 * have the same sample. Matching takes longer the more values there are, so it
 * is only for the columns.
 */
static inline uint
lane_turn(struct tile t, struct quad_pixel p, uint flags)
{
   const uint earlier = mygpu_match_any(p.column) &
                        0x11111111u << mygpu_lane() % 4 & mygpu_lanes_below();
   const uint turn =
      p.coverage ? mygpu_bit_count(earlier & mygpu_ballot(p.coverage)) : 0;

   if (t.samples == 1)
      return turn;

   uint rivals = flags & MYGPU_TEST_WHOLE_PIXELS ? ~0u : 0;

   for (uint s = 0; s < t.samples; s++) {
      const bool covered = p.coverage & BITFIELD_BIT(s);
      const uint lanes = mygpu_ballot(covered);

      rivals |= covered ? lanes : 0;
   }

   return mygpu_any(rivals & earlier) ? turn : 0;
}

/* Adds the quads that are still covered. */
static inline void
queue_pixels(struct warp_state *w, struct quad_pixel p, uint slot)
{
   const uint lane = mygpu_lane();
   const uint lanes = mygpu_ballot(p.coverage);
   const uint pairs = lanes | lanes >> 1;
   const uint quads = (pairs | pairs >> 2) & 0x11111111;

   if (quads & BITFIELD_BIT(lane & ~3)) {
      local struct quad *quad =
         queued_quad(w, w->tail + mygpu_rank(quads << 3));

      quad->place = slot | p.column << MYGPU_SLOT_BITS;
      ((local uchar *)&quad->coverage)[lane % 4] = p.coverage;
   }

   w->tail += mygpu_bit_count(quads);
}

static inline void
shade_pixels(struct tile t, struct warp_state *w, struct quad_pixel p,
             uint turn)
{
   w->samples_passed +=
      mygpu_call(w->shared->shader,
                 (uint8)(as_uint2((ulong)w->shared->draw), p.source,
                         as_uint2(t.origin + p.pixel), p.coverage, turn, 0));
}

/* Shades the oldest quads in the queue. */
static inline void
shade_quads(struct tile t, struct warp_state *w, uint count)
{
   const struct quad_pixel p = read_quads(w, w->head, count);
   const uint turn =
      quads_may_overlap(p, count) ? lane_turn(t, p, w->flags) : 0;

   w->head += count;
   shade_pixels(t, w, p, turn);
}

static inline void
finish_draw(struct tile t, struct warp_state *w)
{
   if (w->tail != w->head)
      shade_quads(t, w, w->tail - w->head);

   if (w->flags & MYGPU_TEST_COUNT) {
      const uint total = mygpu_reduce_add(w->samples_passed);

      if (total && mygpu_lane() == 0)
         mygpu_atomic_add64(w->shared->draw->state.fragment->samples_passed,
                            total);
      w->samples_passed = 0;
   }
}

static inline void
change_draw(struct tile t, struct warp_state *w, uint index)
{
   finish_draw(t, w);

   const global struct mygpu_draw *draw = &t.pass->draws[index];
   const global struct mygpu_fragment_state *state = draw->state.fragment;

   w->draw = index;
   w->flags = state->flags;
   if ((w->flags & MYGPU_TEST_LATE) && !t.tiling->hiding)
      w->flags &= ~MYGPU_TEST_EARLY;

   mygpu_warp_barrier();
   w->shared->shader = state->shader;
   w->shared->draw = draw;
   w->shared->depth_compare = state->depth_compare;
   mygpu_warp_barrier();
}
