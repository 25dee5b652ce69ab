/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Shares the arena out to the draws of a planned pass. What does not fit is
 * left, from a recorded place, for another round. The whole block must call
 * these.
 */

#pragma once

#include "kernels/block.h"
#include "kernels/draw.h"

/* The items that a draw has at one level. */
struct demand {
   struct mygpu_cost cost;
   uint per_instance, instances;
};

/* It has no branches, so that the loads overlap: the whole GPU waits for it. */
static inline struct demand
back_demand(constant struct mygpu_pass *pass,
            const global struct mygpu_draw *draw)
{
   const global struct mygpu_setup_state *state = draw->state.setup;
   const struct mygpu_survivors survivors = draw->survivors;
   const uint prims = draw->prims, instances = instances_in_round(pass, draw);
   struct mygpu_cost cost = state->cost;

   cost.bytes -= state->extra_size * !has_extra_bytes(draw) +
                 3 * MYGPU_POSITION_SIZE * survivors.drops_positions;
   return (struct demand){cost, survivors.lots ? survivors.count : prims,
                          survivors.lots ? 1 : instances};
}

static inline struct demand
demand_of(constant struct mygpu_pass *pass,
          const global struct mygpu_draw *draw, uint level)
{
   const global struct mygpu_tess_state *tess = draw->state.tess;

   if (level == MYGPU_BACK)
      return back_demand(pass, draw);
   if (tess)
      return (struct demand){tess->cost, patches_per_instance(draw),
                             draw->instances};

   /* A window takes all the room, so a round has no more than one. */
   if (has_windows(pass, draw))
      return (struct demand){{pass->room_for_runs, 0},
                             (draw->count - 1) / restart_window(pass, draw) + 1,
                             draw->instances};

   return (struct demand){
      {mygpu_runs_size(draw->mode, draw->count), 0}, draw->restarts, 1};
}

static inline uint
items_that_fit(struct mygpu_cost cost, ulong items, uint bytes, uint chunks)
{
   uint room = cost.bytes ? bytes / cost.bytes : UINT_MAX;

   if (cost.slots)
      room = min(room, chunks * MYGPU_CHUNK_SLOTS / cost.slots);
   return min(items, (ulong)room);
}

/* Gives shares to the draws up to the end, from where the last round left off.
 */
static inline void
share_out(constant struct mygpu_pass *pass, uint level,
          struct mygpu_budget budget, uint end, local uint *sums)
{
   global struct mygpu_progress *progress = &pass->progress[level];
   const struct mygpu_progress last = *progress;
   const uint thread = get_local_id(0), room = budget.bytes;
   uint bytes = 0, chunks = 0, cut = 0;

   for (uint first = last.next_draw; first < end && !cut;
        first += MYGPU_CALLER_THREADS) {
      first += pass->draws[first].skipped_draws;

      const uint i = first + thread;
      const struct demand d =
         demand_of(pass, &pass->draws[min(i, end - 1)], level);
      const uint2 start =
         i == last.next_draw ? (uint2)(last.next_instance, last.next_item) : 0;
      const ulong wanted =
         i < end ? (ulong)d.per_instance * (d.instances - start.x) - start.y
                 : 0;

      /* First as if it were alone, then in what the others leave. The sums can
       * wrap only after the first draw that does not fit.
       */
      uint count = items_that_fit(d.cost, wanted, room, budget.chunks);
      const uint my_byte = block_scan(count * d.cost.bytes, sums, &bytes);
      const uint my_chunk =
         block_scan(mygpu_chunk_count(d.cost, count), sums, &chunks);
      count = items_that_fit(d.cost, count, sub_sat(room, my_byte),
                             sub_sat(budget.chunks, my_chunk));

      if (block_scan(count < wanted, sums, &cut) || i >= end)
         continue;

      global struct mygpu_share *share = &pass->draws[i].shares[level];

      *share = (struct mygpu_share){
         .instance = start.x,
         .first = start.y,
         .count = count,
         .first_chunk = my_chunk,
         .memory = budget.memory + my_byte,
      };

      if (count < wanted || i == end - 1) {
         const uint2 next =
            count < wanted ? locate_item(share, count, d.per_instance) : 0;

         *progress = (struct mygpu_progress){
            .first_draw = last.next_draw,
            .end_draw = count < wanted && !count ? i : i + 1,
            .chunks = my_chunk + mygpu_chunk_count(d.cost, count),
            .next_draw = count < wanted ? i : end,
            .next_instance = next.x,
            .next_item = next.y,
         };
      }
   }
}

/* Tells the host how large an arena would have held the back level's draws.
 * Floats cannot overflow, and it need not be exact.
 */
static inline void
report_demand(constant struct mygpu_pass *pass,
              global struct mygpu_report *report, local uint *sums)
{
   const struct mygpu_progress front = pass->progress[MYGPU_FRONT];
   float bytes = 0, chunks = 0;

   for (uint i = front.first_draw + get_local_id(0); i < front.end_draw;
        i += MYGPU_CALLER_THREADS) {
      const struct demand d = demand_of(pass, &pass->draws[i], MYGPU_BACK);
      const float items = (float)d.per_instance * d.instances;

      bytes += items * d.cost.bytes;
      chunks += ceil(items * d.cost.slots / MYGPU_CHUNK_SLOTS);
   }

   bytes = block_sum(bytes, sums);
   chunks = block_sum(chunks, sums);
   if (get_local_id(0) == 0) {
      report->bytes = bytes;
      report->chunks = chunks;
   }
}

/* Plans a round's primitives, and reports how far that leaves the pass. */
static inline void
plan_back(constant struct mygpu_pass *pass, struct mygpu_budget budget,
          global struct mygpu_report *report, local uint *sums)
{
   const uint end = pass->progress[MYGPU_FRONT].end_draw;

   share_out(pass, MYGPU_BACK, budget, end, sums);
   mygpu_block_barrier();

   if (get_local_id(0) < MYGPU_LEVELS)
      report->progress[get_local_id(0)] = pass->progress[get_local_id(0)];
   if (pass->progress[MYGPU_BACK].next_draw < end)
      report_demand(pass, report, sums);
}
