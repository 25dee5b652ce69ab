/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * In an opaque series only the best fragment at each sample leaves a trace, so
 * its small primitives need not be taken in order. A thread takes one, and
 * enters its fragments in a contest for their samples, by atomics. When the
 * series ends, each warp tests and shades the winners in its row of quads.
 */

#pragma once

#include "kernels/tile_hits.h"
#include "kernels/tile_memory.h"
#include "kernels/tile_queue.h"

#define MAX_PART_SAMPLES (MYGPU_MAX_TILE_STEPS * MYGPU_TILE_HEIGHT)

/* A contest starts with at least so many primitives, and with one for each
 * sample in the box of the largest. Otherwise it is quicker to go in order.
 */
#define MIN_CONTESTANTS 24
#define MAX_BOX_SAMPLES 128

/* In place of a draw, at a sample that has nothing left to shade. */
#define NO_WINNER (~0u)

/* What all of a series' draws have in common. */
struct contest_rules {
   struct mygpu_stencil_face stencil;
   struct mygpu_compare depth_compare;
   uint flags;
   /* A key is a depth and then a slot, with these bits kept and then flipped so
    * that the greatest wins. Its slot's word is never 0.
    */
   uint depth_mask;
   uint2 flips;
};

struct contest_shared {
   /* For each sample, its key, and then its winner's slot and draw. */
   ulong samples[MAX_PART_SAMPLES];
   struct contest_rules rules;
   /* One of the draws, and whether any other has entered. */
   uint draw, has_others;
};

/* Some of a batch's primitives, which can all join one contest. */
struct contestants {
   uint first, end;
};

struct contestant_search {
   uint series, draw;
   /* For each warp, the lanes that are not like the batch's middle one. */
   uint unlike[BLOCK_WARPS];
};

/* Returns 0 unless the slot's primitive is opaque, plain and small enough. */
static inline uint
contested_series(struct tile t, uint slot, int most_pixels, uint *draw)
{
   const global struct mygpu_prim *prim = &t.pass->prims[slot];
   const int pixels = box_pixels(box_in_part(t, slot));
   const bool fits = is_plain(t, prim->flags) & (pixels <= most_pixels);

   *draw = prim->draw;
   return t.pass->draws[*draw].opaque_series & -(uint)fits;
}

/* Finds those that lie round the middle of a batch, as they are likely to be
 * the most. The whole block must call this.
 */
static inline struct contestants
find_contestants(struct tile t, uint slot, uint count, uint open_series,
                 local struct contestant_search *search)
{
   const uint thread = get_local_id(0), lane = mygpu_lane(), middle = count / 2;

   /* Ending a contest has a cost too. */
   const uint most_samples =
      open_series ? MAX_BOX_SAMPLES : min(count, (uint)MAX_BOX_SAMPLES);
   uint series = 0, draw = 0;

   if (thread < count)
      series = contested_series(t, slot, most_samples / t.samples, &draw);
   if (thread == middle) {
      search->series = series;
      search->draw = draw;
   }
   mygpu_block_barrier();

   const uint chosen = search->series;
   struct contestants c = {0, count};

   search->unlike[mygpu_warp()] =
      mygpu_ballot((series != chosen) & (thread < count));
   mygpu_block_barrier();

   const uint word = lane % BLOCK_WARPS, start = word * MYGPU_WARP_SIZE;
   const uint unlike = search->unlike[word];

   if (mygpu_any(unlike)) {
      const uint before = unlike & (middle >= start + MYGPU_WARP_SIZE
                                       ? ~0u
                                       : (1u << sub_sat(middle, start)) - 1);
      const uint after = unlike & ~before;

      c.first =
         mygpu_reduce_max(before ? start + mygpu_find_msb(before) + 1 : 0);
      c.end = mygpu_reduce_min(after ? start + mygpu_find_lsb(after) : count);
   }

   if (!chosen || (chosen != open_series &&
                   c.end - c.first < max((uint)MIN_CONTESTANTS, count / 4)))
      c.first = c.end = count;
   return c;
}

static inline uint
part_width_of(struct tile t)
{
   return t.size.x - t.first_column;
}

static inline local ulong *
contested_pixel(struct tile t, local struct contest_shared *contest, int2 pixel)
{
   return &contest->samples[(pixel.y * part_width_of(t) + pixel.x -
                             t.first_column) *
                            t.samples];
}

/* Takes one of the series' draws. The whole block must call this. */
static inline void
open_contest(struct tile t, local struct contest_shared *contest, uint draw)
{
   if (get_local_id(0) == 0) {
      const global struct mygpu_fragment_state *state =
         t.pass->draws[draw].state.fragment;
      const struct mygpu_compare c = state->depth_compare;
      const bool least = compare(c, 0, 1), greatest = compare(c, 1, 0);

      contest->draw = draw;
      contest->has_others = false;

      /* Of equal depths the last wins, if it would pass the test. */
      contest->rules = (struct contest_rules){
         .stencil = state->stencil[0],
         .depth_compare = c,
         .flags = state->flags,
         .depth_mask = least && greatest ? 0 : ~0u,
         .flips = (uint2)(compare(c, 0, 0) ? 0x80000000 : ~0u, least ? ~0u : 0),
      };
   }

   for (uint i = get_local_id(0); 2 * i < part_samples(t);
        i += MYGPU_CALLER_THREADS)
      ((local uint4 *)contest->samples)[i] = 0;
   mygpu_block_barrier();
}

/* Shared memory has no atomic maximum of 64 bits. */
static inline void
offer_key(local ulong *sample, ulong key)
{
   bool is_done;

   do {
      const ulong best = *(volatile local ulong *)sample;

      is_done =
         key <= best || mygpu_atomic_cmpxchg64(sample, best, key) == best;
   } while (!is_done);
}

static inline void
enter_contest(struct tile t, local struct contest_shared *contest, uint slot)
{
   const int4 box = box_in_part(t, slot);
   const bool has_quads =
      mygpu_any(t.pass->prims[slot].flags & MYGPU_PRIM_QUAD);
   const uint depth_mask = contest->rules.depth_mask;
   const uint2 flips = contest->rules.flips;
   const uint2 steps =
      (uint2)(1, part_width_of(t)) * t.samples * (uint)sizeof(ulong);
   const uint low_word = slot ^ flips.x;
   struct entry entry;
   const bool touches = enter_tile(t, slot, &entry);

   if (entry.edge1_draw.w != contest->draw)
      contest->has_others = true;

   for (int2 column = box.xy; touches & (column.x <= box.z);
        column = next_column(t, box, column)) {
      struct hits hits = find_hits(t, &entry, box, column, has_quads);
      const uint first = (size_t)contested_pixel(t, contest, hits.pixel);

      while (hits.mask) {
         const struct hit hit = take_hit(t, &entry, &hits);
         const uint at = first + hit.step.x * steps.x + hit.step.y * steps.y;

         offer_key((local ulong *)(size_t)at + hit.sample,
                   upsample((hit.depth & depth_mask) ^ flips.y, low_word));
      }
   }
}

/* Returns whether there is a winner, and it passes. A series that tests depth
 * writes it too. Its stencil test changes nothing, so that can be late.
 */
static inline bool
test_winner(struct tile t, const struct contest_rules *rules, uint flags,
            local uchar *at, uint depth, bool wins)
{
   struct zs_pixel zs = load_zs(at, t.zs_format, 1);

   wins &= compare(rules->depth_compare, depth, zs.depth[0]);
   if (zs_has_stencil(t.zs_format) && (flags & MYGPU_TEST_STENCIL)) {
      const struct mygpu_stencil_face face = rules->stencil;

      wins &= compare(face.compare, face.reference & face.value_mask,
                      zs.stencil[0] & face.value_mask);
   }

   zs.depth[0] = depth;
   if (wins)
      store_zs(at, &zs, t.zs_format, 1);
   return wins;
}

static inline void
test_rows(struct tile t, local struct contest_shared *contest, uint flags,
          bool has_others)
{
   const struct contest_rules rules = contest->rules;
   const uint one_draw = contest->draw;
   const uint size = mygpu_zs_size(t.zs_format), i = mygpu_lane() % ROW_LANES;
   const int2 first =
      (int2)(t.first_column, 2 * mygpu_warp() + mygpu_lane() / ROW_LANES);
   local ulong *row = contested_pixel(t, contest, first);
   const uint end = (size_t)(row + part_width_of(t) * t.samples);
   uint depth = (size_t)zs_in_tile(t, first) + i * size;

   for (uint at = (size_t)(row + i); at < end;
        at += ROW_LANES * sizeof(ulong), depth += ROW_LANES * size) {
      local uint2 *sample = (local uint2 *)(size_t)at;
      const uint2 key = *sample ^ rules.flips;
      bool wins = sample->x != 0;

      if (t.zs_format != MYGPU_ZS_NONE && (flags & MYGPU_TEST_EARLY))
         wins = test_winner(t, &rules, flags, (local uchar *)(size_t)depth,
                            key.y, wins);

      uint draw = wins ? one_draw : NO_WINNER;

      if (wins & has_others)
         draw = t.pass->prims[key.x].draw;
      *sample = (uint2)(key.x, draw);
   }
}

/* Turns the keys of the warp's rows into slots and draws. */
static inline void
test_winners(struct tile t, local struct contest_shared *contest)
{
   const uint flags =
      contest->rules.flags & (MYGPU_TEST_EARLY | MYGPU_TEST_STENCIL);
   const bool has_others = contest->has_others;

   /* A copy for the usual case keeps the questions out of its loop. */
   if ((flags == MYGPU_TEST_EARLY) & !has_others)
      test_rows(t, contest, MYGPU_TEST_EARLY, false);
   else
      test_rows(t, contest, flags, has_others);
   mygpu_warp_barrier();
}

/* Shades, of the winners in a row of 8 quads, one primitive's in each pixel or
 * quad. Returns whether any may be left.
 */
static inline bool
shade_some_winners(struct tile t, struct warp_state *w,
                   local struct contest_shared *contest, uint first_quad)
{
   struct quad_pixel p =
      pixel_of_quad(first_quad + mygpu_lane() / 4, mygpu_lane());
   local uint2 *samples = (local uint2 *)contested_pixel(t, contest, p.pixel);
   uint2 winners[MYGPU_MAX_SAMPLES];
   uint draw = NO_WINNER, slot = ~0u;

   for (uint s = 0; s < t.samples; s++) {
      winners[s] = p.pixel.x < t.size.x ? samples[s] : (uint2)(0, NO_WINNER);
      draw = min(draw, winners[s].y);
   }

   draw = mygpu_reduce_min(draw);
   if (draw == NO_WINNER)
      return false;

   /* That may call a shader, after which all is read again. */
   if (draw != w->draw) {
      change_draw(t, w, draw);
      return true;
   }

   for (uint s = 0; s < t.samples; s++)
      slot = winners[s].y == draw ? min(slot, winners[s].x) : slot;

   /* A row of a narrow part would leave most lanes idle. */
   const bool is_queued =
      (w->flags & MYGPU_TEST_QUADS) || part_width_of(t) < WARP_QUADS;

   if (is_queued) {
      slot = min(slot, mygpu_shuffle_xor(slot, 1));
      slot = min(slot, mygpu_shuffle_xor(slot, 2));
   }

   bool waits = false;

   for (uint s = 0; s < t.samples; s++) {
      const bool chosen = (winners[s].y == draw) & (winners[s].x == slot);

      waits |= !chosen & (winners[s].y != NO_WINNER);
      if (chosen) {
         p.coverage |= BITFIELD_BIT(s);
         ((local uint *)samples)[2 * s + 1] = NO_WINNER;
      }
   }

   const bool more = mygpu_any(waits);

   if (is_queued) {
      queue_pixels(w, p, slot);
      if (queue_is_full(w))
         shade_quads(t, w);
   } else {
      const uint any_slot = mygpu_reduce_min(slot);

      p.source = p.coverage ? slot : any_slot;
      shade_pixels(t, w, p, 0);
   }

   return more;
}
