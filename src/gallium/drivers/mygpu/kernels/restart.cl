/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Primitive restart: lists the runs of indices between restarts. */

#include "kernels/assemble.h"

#define RUN_THREADS 256

static_assert(MYGPU_MAX_PARTS <= RUN_THREADS, "a thread sums each part");

/* The indices that a thread looks at in each step of the search for one. */
#define SEARCH_STEP 16

#define NO_RESTART UINT_MAX

/* What a stretch of a draw's indices holds. Without a restart, it is zeros but
 * for the first member.
 */
struct segment {
   /* Its first restart, and where its last run starts. */
   uint first_restart, open_start;
   /* Of the runs between those. */
   uint prims, runs, primitive_ids, vertices;
};

/* A block's part, and what the first launch found of the whole round. */
struct run_part {
   struct segment sum;
   uint2 range;
   uint primitive_id;
};
static_assert(sizeof(struct run_part) <= MYGPU_PART_SIZE, "it has room");

/* Ends a run, listing it if there is a table. */
static inline void
close_run(struct segment *s, uint mode, uint end, global struct mygpu_run *runs)
{
   const uint length = end - s->open_start;
   const uint prims = mygpu_prim_count(mode, length);

   if (prims && runs)
      runs[s->runs] =
         (struct mygpu_run){s->prims, s->open_start, length, s->primitive_ids};

   s->runs += prims > 0;
   s->prims += prims;
   s->primitive_ids += prims ? primitive_id_in_run(mode, prims - 1) + 1 : 0;
   s->vertices += length;
   s->open_start = end + 1;
}

static inline uint
next_sized_restart(const global struct mygpu_draw *draw, uint from, uint end,
                   uint size)
{
   const global uchar *indices = draw->indices;
   const uint start = draw->start, limit = draw->index_limit;
   const uint restart = draw->restart_index;

   while (from < end &&
          checked_index(indices, start + from, limit, size) != restart)
      from++;
   return from;
}

static inline uint
next_restart(const global struct mygpu_draw *draw, uint from, uint end)
{
   const uint size = draw->index_size;

   return size == 4   ? next_sized_restart(draw, from, end, 4)
          : size == 2 ? next_sized_restart(draw, from, end, 2)
                      : next_sized_restart(draw, from, end, 1);
}

/* Ends a run at each restart from the first, which is known, to an end. */
static inline void
close_runs(const global struct mygpu_draw *draw, struct segment *s, uint first,
           uint end, global struct mygpu_run *runs)
{
   for (uint at = first; at < end; at = next_restart(draw, at + 1, end))
      close_run(s, draw->mode, at, runs);
}

static inline struct segment
find_segment(const global struct mygpu_draw *draw, uint2 range)
{
   const uint first = next_restart(draw, range.x, range.y);
   struct segment s = {NO_RESTART};

   if (first < range.y) {
      s = (struct segment){first, first};
      close_runs(draw, &s, first, range.y, NULL);
   }
   return s;
}

/* The stretch that two neighbours make. */
static inline struct segment
join(struct segment a, struct segment b, uint mode)
{
   if (a.first_restart == NO_RESTART) {
      a = b;
   } else if (b.first_restart != NO_RESTART) {
      close_run(&a, mode, b.first_restart, NULL);
      a.open_start = b.open_start;
      a.prims += b.prims;
      a.runs += b.runs;
      a.primitive_ids += b.primitive_ids;
      a.vertices += b.vertices;
   }
   return a;
}

/* Leaves in each thread's place its segment joined to all those before it. */
static inline void
scan_segments(local struct segment *segments, struct segment mine, uint mode)
{
   const uint thread = get_local_id(0);

   for (uint step = 1; step < RUN_THREADS; step *= 2) {
      mygpu_block_barrier();
      segments[thread] = mine;
      mygpu_block_barrier();
      if (thread >= step)
         mine = join(segments[thread - step], mine, mode);
   }

   mygpu_block_barrier();
   segments[thread] = mine;
   mygpu_block_barrier();
}

/* The whole block looks for the next restart, or the draw's end. */
static inline uint
find_end_of_run(const global struct mygpu_draw *draw, uint from,
                local uint *found)
{
   uint end = draw->count;

   *found = end;
   while (from < end) {
      const uint next =
         min(add_sat(from, (uint)RUN_THREADS * SEARCH_STEP), end);
      const uint2 mine =
         part_of((uint2)(from, next), get_local_id(0), RUN_THREADS);
      const uint restart = next_restart(draw, mine.x, mine.y);

      mygpu_block_barrier();
      if (restart < mine.y)
         atomic_min(found, restart);
      mygpu_block_barrier();

      end = *found;
      from = next;
   }

   return end;
}

/* The indices of the runs that start in the round's window. An earlier run may
 * reach past all of it, and then the start is past the end.
 */
static inline uint2
window_range(constant struct mygpu_pass *pass,
             const global struct mygpu_draw *draw, local uint *found)
{
   if (!has_windows(pass, draw))
      return (uint2)(0, draw->count);

   const uint window = draw->shares[MYGPU_FRONT].first;
   const uint size = restart_window(pass, draw);
   const uint start = window ? draw->next_run_start : 0;
   const uint last = add_sat(window * size, size - 1);

   return (uint2)(start, start > last ? 0 : find_end_of_run(draw, last, found));
}

static inline void
finish_draw(constant struct mygpu_pass *pass, global struct mygpu_draw *draw,
            struct segment all)
{
   draw->run_count = all.runs;
   draw->next_run_start = all.open_start;
   draw->next_primitive_id = all.primitive_ids;
   set_prim_count(draw, all.prims);
   add_to_counter(draw, MYGPU_COUNT_VERTICES,
                  (ulong)all.vertices * instances_in_round(pass, draw));
}

/* A block lists the runs that end in one part of a draw's indices. */
KERNEL(RUN_THREADS)
mygpu_find_runs(constant struct mygpu_pass *pass, const global uint *list,
                global uchar *sums, uint summing)
{
   local struct segment segments[RUN_THREADS];
   local uint found;

   if (!draw_is_in_round(pass, MYGPU_FRONT, list[get_group_id(0)]))
      return;

   global struct mygpu_draw *draw = &pass->draws[list[get_group_id(0)]];
   const uint thread = get_local_id(0), mode = draw->mode;
   const uint part = get_group_id(1), part_count = get_num_groups(1);
   global struct run_part *parts =
      (global struct run_part *)sums + get_group_id(0) * part_count;
   struct run_part round;

   /* The second launch changes what the draw carries from round to round. */
   if (summing || part_count == 1) {
      round.range = window_range(pass, draw, &found);
      round.primitive_id = round.range.x ? draw->next_primitive_id : 0;
   } else {
      round = parts[part];
   }

   const bool empty = round.range.x > round.range.y;
   const uint2 range =
      part_of(part_of(empty ? (uint2)(0) : round.range, part, part_count),
              thread, RUN_THREADS);
   const struct segment mine = find_segment(draw, range);

   /* As if a restart came just before the round's first index. */
   struct segment before = {.open_start = round.range.x,
                            .primitive_ids = round.primitive_id};

   if (!summing && part) {
      scan_segments(segments, parts[min(thread, part)].sum, mode);
      before = join(before, segments[part - 1], mode);
   }

   scan_segments(segments, mine, mode);

   if (summing) {
      round.sum = segments[RUN_THREADS - 1];
      if (thread == 0)
         parts[part] = round;
   } else if (empty) {
      draw->prims = 0;
   } else {
      global struct mygpu_run *runs = draw_runs(draw, pass->arena);

      if (thread)
         before = join(before, segments[thread - 1], mode);
      close_runs(draw, &before, mine.first_restart, range.y, runs);

      if (part == part_count - 1 && thread == RUN_THREADS - 1) {
         close_run(&before, mode, round.range.y, runs);
         finish_draw(pass, draw, before);
      }
   }
}
