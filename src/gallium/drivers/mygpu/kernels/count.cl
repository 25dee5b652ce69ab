/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Small kernels round a pass, for what the host would have to wait to know. */

#include "kernels/assemble.h"

#define RUN_THREADS 256

/* What one thread found in its share of a draw's indices. */
struct segment {
   /* The first restart, if before the share's end, and the last run's start. */
   uint first_restart, open_start;
   uint prims, runs;
};

/* Ends a run, listing it if there is a table. */
static inline void
close_run(struct segment *s, uint mode, uint end, global struct mygpu_run *runs)
{
   const uint length = end - s->open_start;
   const uint prims = mygpu_prim_count(mode, length);

   if (prims && runs)
      runs[s->runs] = (struct mygpu_run){s->prims, s->open_start, length};

   s->runs += prims > 0;
   s->prims += prims;
   s->open_start = end + 1;
}

static inline uint
next_restart(const global struct mygpu_draw *draw, uint from, uint end)
{
   while (from < end && fetch_index(draw, from) != draw->restart_index)
      from++;
   return from;
}

static inline void
close_runs(const global struct mygpu_draw *draw, struct segment *s, uint end,
           global struct mygpu_run *runs)
{
   for (uint at = s->first_restart; at < end;
        at = next_restart(draw, at + 1, end))
      close_run(s, draw->mode, at, runs);
}

static inline void
set_prims_per_instance(global struct mygpu_draw *draw, uint prims)
{
   draw->prims_per_instance = prims;
   draw->prims =
      min(draw->prims, sub_sat(prims * draw->instances, draw->first_prim));
}

/* A block lists the runs of a draw that has primitive restart. */
KERNEL(RUN_THREADS)
mygpu_find_runs(global struct mygpu_draw *draws, const global uint *list,
                global uchar *arena)
{
   local struct segment segments[RUN_THREADS];
   global struct mygpu_draw *draw = &draws[list[get_group_id(0)]];
   global struct mygpu_run *runs =
      (global struct mygpu_run *)(arena + draw->runs);

   const uint thread = get_local_id(0);
   const uint share = max(DIV_ROUND_UP(draw->count, RUN_THREADS), 16u);
   const uint start = min(thread * share, draw->count);
   const uint end = min(start + share, draw->count);

   /* Count the runs that lie wholly in the share. */
   const uint first = next_restart(draw, start, end);
   struct segment mine = {first, first};
   close_runs(draw, &mine, end, NULL);
   mine.first_restart = first < end ? first : UINT_MAX;
   segments[thread] = mine;
   mygpu_block_barrier();

   /* Join the shares, leaving in each the state at its start. */
   if (thread == 0) {
      struct segment sum = {0};

      for (uint i = 0; i * share < draw->count; i++) {
         const struct segment next = segments[i];

         sum.first_restart = next.first_restart;
         segments[i] = sum;
         if (next.first_restart != UINT_MAX) {
            close_run(&sum, draw->mode, next.first_restart, NULL);
            sum.open_start = next.open_start;
            sum.prims += next.prims;
            sum.runs += next.runs;
         }
      }

      close_run(&sum, draw->mode, draw->count, runs);
      draw->run_count = sum.runs;
      set_prims_per_instance(draw, sum.prims);
   }
   mygpu_block_barrier();

   mine = segments[thread];
   close_runs(draw, &mine, end, runs);
}

/* Takes room for as many whole primitives as every buffer can hold. */
static inline void
reserve_feedback(global struct mygpu_draw *draw,
                 const global struct mygpu_feedback_buffer *buffers)
{
   const uint corners = mygpu_prim_corners(draw->mode);
   uint prims = draw->prims;

   for (uint i = 0; i < MYGPU_FEEDBACK_BUFFERS; i++) {
      if (buffers[i].filled) {
         prims = min(prims, sub_sat(buffers[i].size, *buffers[i].filled) /
                               (corners * buffers[i].stride));
      }
   }

   for (uint i = 0; i < MYGPU_FEEDBACK_BUFFERS; i++) {
      if (buffers[i].filled) {
         draw->capture_at[i] = *buffers[i].filled;
         *buffers[i].filled += prims * corners * buffers[i].stride;
      }
   }

   draw->captured = prims;
}

static inline void
count_draw(global struct mygpu_draw *draw)
{
   const global struct mygpu_counting *counting = draw->state.counting;

   if (draw->filled) {
      draw->count = min(draw->count, *draw->filled / draw->filled_stride);
      set_prims_per_instance(draw, mygpu_prim_count(draw->mode, draw->count));
   }

   if (!counting)
      return;

   if (counting->condition &&
       (*counting->condition != 0) == counting->condition_inverted)
      draw->prims = 0;

   if (counting->word_count)
      reserve_feedback(draw, counting->buffers);

   if (counting->generated)
      *counting->generated += draw->prims;
   if (counting->written)
      *counting->written += draw->captured;
}

/* One thread, because each draw's feedback follows the last one's. */
KERNEL(1)
mygpu_count(global struct mygpu_draw *draws, const global uint *list,
            uint count)
{
   for (uint i = 0; i < count; i++)
      count_draw(&draws[list[i]]);
}

/* A warp turns the lengths of a draw's lines into stipple counters. */
KERNEL(MYGPU_WARP_SIZE)
mygpu_run_stipple(const global struct mygpu_draw *draws,
                  const global uint *list, global uchar *arena)
{
   const global struct mygpu_draw *draw = &draws[list[get_group_id(0)]];
   const global struct mygpu_setup_state *state = draw->state.setup;
   const uint slots = draw->prims * state->slots_per_prim;
   const uint lane = mygpu_lane();
   uint carried = 0;

   for (uint first = 0; first < slots; first += MYGPU_WARP_SIZE) {
      const bool live = first + lane < slots;
      global struct mygpu_stipple *mine =
         (global struct mygpu_stipple *)(arena + draw->extras +
                                         (first + lane) * state->extra_size);
      const struct mygpu_stipple line =
         live ? *mine : (struct mygpu_stipple){0};

      const uint sum = carried + mygpu_scan_add(line.pixels);
      const uint restarts = mygpu_ballot(line.restarts) & ((2u << lane) - 1);
      const uint at_restart = mygpu_shuffle(sum, mygpu_find_msb(restarts | 1));
      const uint counter = sum - (restarts ? at_restart : 0);

      if (live)
         mine->pixels = counter;
      carried = mygpu_shuffle(counter + line.pixels, MYGPU_WARP_SIZE - 1);
   }
}

KERNEL(MYGPU_WARP_SIZE)
mygpu_make_moves(const global struct mygpu_move *moves, uint count)
{
   const uint i = get_global_id(0);

   if (i < count)
      *moves[i].to = moves[i].from ? *moves[i].from : moves[i].value;
}
