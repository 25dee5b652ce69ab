/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The kernels that size the work which the host cannot. */

#include "kernels/plan.h"

static inline void
read_command(global struct mygpu_draw *draw, uint later_in_pass)
{
   const struct mygpu_indirect indirect = *draw->indirect;
   const global uint *words = indirect.command;

   if (indirect.feedback_stride) {
      draw->count = min(draw->count, words[0] / indirect.feedback_stride);
      return;
   }

   draw->count = words[0];
   draw->instances = words[1];
   draw->start = words[2];
   draw->bias = draw->index_size ? words[3] : 0;
   draw->base_instance = words[draw->index_size ? 4 : 3];

   /* The search for restarts must end soon, whatever the command says. */
   if (draw->restarts)
      draw->count = min(draw->count, draw->index_limit);

   if (indirect.draw_count && indirect.index >= *indirect.draw_count) {
      draw->instances = 0;
      draw->skipped_draws = min(indirect.later_draws, later_in_pass);
   }
}

/* Reads what each listed draw's size depends on. */
KERNEL(MYGPU_WARP_SIZE)
mygpu_resolve_draws(constant struct mygpu_pass *pass, const global uint *list,
                    uint count)
{
   if (get_global_id(0) >= count)
      return;

   const uint index = list[get_global_id(0)];
   global struct mygpu_draw *draw = &pass->draws[index];

   if (draw->indirect)
      read_command(draw, pass->draw_count - 1 - index);
   if (draw->state.counting && condition_fails(draw->state.counting->condition))
      draw->instances = 0;
   if (!draw->instances)
      draw->count = 0;

   set_prim_count(draw, mygpu_prim_count(draw->mode, draw->count));

   /* Restarts are no vertices, so the search for them does the counting. */
   if (!draw->restarts)
      add_to_counter(draw, MYGPU_COUNT_VERTICES,
                     (ulong)draw->count * draw->instances);
}

/* Runs only once the back level has used up what the front last gave it. */
KERNEL(MYGPU_CALLER_THREADS)
mygpu_plan_front(constant struct mygpu_pass *pass,
                 constant struct mygpu_budget *budget)
{
   local uint sums[BLOCK_WARPS];

   if (get_local_id(0) == 0) {
      pass->progress[MYGPU_BACK] = (struct mygpu_progress){
         .next_draw = pass->progress[MYGPU_FRONT].next_draw};
   }

   share_out(pass, MYGPU_FRONT, *budget, pass->draw_count, sums);
}

KERNEL(MYGPU_CALLER_THREADS)
mygpu_plan_back(constant struct mygpu_pass *pass,
                constant struct mygpu_budget *budget,
                global struct mygpu_report *report)
{
   local uint sums[BLOCK_WARPS];

   plan_back(pass, *budget, report, sums);
}

/* Gives a dispatch its grid, when that or its condition is in memory. */
KERNEL(1)
mygpu_resolve_grid(global uint *grid, const global uint *command,
                   const global struct mygpu_counting *counting,
                   uint block_size)
{
   uint3 size = vload3(0, command);

   if (!size.x || !size.y || (counting && condition_fails(counting->condition)))
      size = 0;
   if (counting && counting->counters[MYGPU_COUNT_CS])
      *counting->counters[MYGPU_COUNT_CS] +=
         (ulong)size.x * size.y * size.z * block_size;

   vstore3(size, 0, grid);
}
