/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Primitive restart: lists the runs of indices between restarts. */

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
   while (from < end &&
          fetch_index(draw, from, draw->index_size) != draw->restart_index)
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

/* A block lists the runs of a draw that has primitive restart. */
KERNEL(RUN_THREADS)
mygpu_find_runs(constant struct mygpu_pass *pass, const global uint *list)
{
   local struct segment segments[RUN_THREADS];

   if (!draw_is_in_round(pass, MYGPU_FRONT, list[get_group_id(0)]))
      return;

   global struct mygpu_draw *draw = &pass->draws[list[get_group_id(0)]];
   global struct mygpu_run *runs = draw_runs(draw, pass->arena);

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
      set_prim_count(draw, sum.prims);
   }
   mygpu_block_barrier();

   mine = segments[thread];
   close_runs(draw, &mine, end, runs);
}
