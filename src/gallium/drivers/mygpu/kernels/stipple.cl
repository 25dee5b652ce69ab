/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Turns the lengths of a draw's lines into their stipple counters. */

#include "kernels/draw.h"

/* Lines that lie a fixed number of bytes apart. */
struct lines {
   global uchar *first;
   uint stride, count;
};

/*
 * Goes along the lines from a counter, and maybe leaves in each the counter at
 * its start. Returns one line that stands for them all, and for what came
 * before.
 */
static inline struct mygpu_stipple
follow_lines(struct lines lines, struct mygpu_stipple before, bool store)
{
   const uint lane = mygpu_lane();

   for (uint first = 0; first < lines.count; first += MYGPU_WARP_SIZE) {
      const bool live = first + lane < lines.count;
      global struct mygpu_stipple *mine =
         (global struct mygpu_stipple *)(lines.first +
                                         (first + lane) * lines.stride);
      const struct mygpu_stipple line =
         live ? *mine : (struct mygpu_stipple){0};

      const uint sum = before.pixels + mygpu_scan_add(line.pixels);
      const uint all_restarts = mygpu_ballot(line.restarts);
      const uint restarts = all_restarts & ((2u << lane) - 1);
      const uint at_restart = mygpu_shuffle(sum, mygpu_find_msb(restarts | 1));
      const uint counter = sum - (restarts ? at_restart : 0);

      if (live && store)
         mine->pixels = counter;
      before.pixels = mygpu_shuffle(counter + line.pixels, MYGPU_WARP_SIZE - 1);
      before.restarts |= all_restarts != 0;
   }

   return before;
}

/* A part's sum, and for the first, where the last round left the counter. */
struct stipple_part {
   struct mygpu_stipple sum, carried;
};
static_assert(sizeof(struct stipple_part) <= MYGPU_PART_SIZE, "it has room");

/* A warp takes one part of one draw. */
KERNEL(MYGPU_WARP_SIZE)
mygpu_run_stipple(constant struct mygpu_pass *pass, const global uint *list,
                  global uchar *sums, uint summing)
{
   if (!draw_is_in_round(pass, MYGPU_BACK, list[get_group_id(0)]))
      return;

   global struct mygpu_draw *draw = &pass->draws[list[get_group_id(0)]];
   const global struct mygpu_setup_state *state = draw->state.setup;
   const uint part = get_group_id(1), part_count = get_num_groups(1);
   global struct stipple_part *parts =
      (global struct stipple_part *)sums + get_group_id(0) * part_count;

   const uint slots = draw->shares[MYGPU_BACK].count * state->cost.slots;
   const uint2 range = part_of((uint2)(0, slots), part, part_count);
   const struct lines lines = {pass->arena + extra_offset(draw, range.x),
                               state->extra_size, range.y - range.x};
   struct mygpu_stipple counter = {draw->stipple_counter};

   if (summing) {
      parts[part] = (struct stipple_part){
         follow_lines(lines, (struct mygpu_stipple){0}, false), counter};
      return;
   }

   if (part_count > 1) {
      const struct lines earlier = {(global uchar *)parts, sizeof(*parts),
                                    part};

      counter = follow_lines(earlier, parts[0].carried, false);
   }

   counter = follow_lines(lines, counter, true);
   if (part == part_count - 1)
      draw->stipple_counter = counter.pixels;
}
