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
   /* For each lane of a packed call, four times a quad's place, and a pixel. */
   uchar packed[MYGPU_WARP_SIZE];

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

/* A pixel, modulo 4, of a quad in the warp's row, with nothing covered. */
static inline struct quad_pixel
pixel_of_quad(uint column, uint i)
{
   return (struct quad_pixel){
      .column = column,
      .pixel = (int2)(2 * column + (i & 1), 2 * mygpu_warp() + (i >> 1 & 1)),
   };
}

/* Spare lanes repeat the last quad, with nothing covered. */
static inline struct quad_pixel
read_quads(const struct warp_state *w, uint first, uint count)
{
   const uint lane = mygpu_lane();

   mygpu_warp_barrier();
   const struct quad quad = *queued_quad(w, first + min(lane / 4, count - 1));
   struct quad_pixel p = pixel_of_quad(quad.place >> MYGPU_SLOT_BITS, lane);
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

/* The lanes that have the same corner of a quad, if each has its own. */
static inline uint
quad_peers(void)
{
   return 0x11111111u << mygpu_lane() % 4;
}

/* How many earlier peers have something to do at the same pixel, or 0 if no two
 * have the same sample. Matching takes longer the more values there are, so it
 * is only for the columns.
 */
static inline uint
lane_turn(struct tile t, struct quad_pixel p, uint peers, uint flags)
{
   const uint earlier = mygpu_match_any(p.column) & peers & mygpu_lanes_below();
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

/* Gives a lane to each covered pixel of the oldest quads, while whole quads
 * fit. Takes how many there are, and sets how many did.
 */
static inline struct quad_pixel
pack_quads(const struct warp_state *w, uint *count, uint *peers)
{
   const uint lane = mygpu_lane();
   const uint coverage =
      lane < *count ? queued_quad(w, w->head + lane)->coverage : 0;
   uint pixels = 0;

   for (uint i = 0; i < 4; i++)
      pixels += (coverage & 0xff << 8 * i) != 0;

   uint at = mygpu_scan_add(pixels);
   const bool fits = pixels && at + pixels <= MYGPU_WARP_SIZE;

   for (uint i = 0; i < 4; i++) {
      if (fits && (coverage & 0xff << 8 * i))
         w->shared->packed[at++] = 4 * lane + i;
   }

   const uint total = mygpu_reduce_max(fits ? at : 0);

   mygpu_warp_barrier();
   const uint mine = w->shared->packed[min(lane, total - 1)];
   const struct quad quad = *queued_quad(w, w->head + mine / 4);
   struct quad_pixel p = pixel_of_quad(quad.place >> MYGPU_SLOT_BITS, mine);
   mygpu_warp_barrier();

   const uint right = mygpu_ballot(mine & 1), lower = mygpu_ballot(mine & 2);

   p.source = quad.place & BITFIELD_MASK(MYGPU_SLOT_BITS);
   p.coverage = lane < total ? rotate(quad.coverage, -8 * mine) & 0xff : 0;
   *count = mygpu_bit_count(mygpu_ballot(fits));
   *peers = (mine & 1 ? right : ~right) & (mine & 2 ? lower : ~lower);
   return p;
}

/* With no more pixels in eight quads, packing saves more than it costs. */
#define MAX_SPARSE_PIXELS 22

/* Shades the oldest quads in the queue: eight, or more if those are sparse and
 * the shader needs no helpers.
 */
static inline void
shade_quads(struct tile t, struct warp_state *w)
{
   uint count = min(w->tail - w->head, (uint)WARP_QUADS), peers = quad_peers();
   struct quad_pixel p = read_quads(w, w->head, count);

   if (!(w->flags & MYGPU_TEST_QUADS) && w->tail - w->head > WARP_QUADS &&
       mygpu_bit_count(mygpu_ballot(p.coverage)) <= MAX_SPARSE_PIXELS) {
      count = w->tail - w->head;
      p = pack_quads(w, &count, &peers);
   }

   const uint turn =
      quads_may_overlap(p, count) ? lane_turn(t, p, peers, w->flags) : 0;

   w->head += count;
   shade_pixels(t, w, p, turn);
}

/* Whether there are enough quads for a full call, however sparse they are. */
static inline bool
queue_is_full(const struct warp_state *w)
{
   return w->tail - w->head >=
          (w->flags & MYGPU_TEST_QUADS ? WARP_QUADS : MYGPU_WARP_SIZE);
}

static inline void
finish_draw(struct tile t, struct warp_state *w)
{
   while (w->tail != w->head)
      shade_quads(t, w);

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
