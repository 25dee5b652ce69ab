/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Spreading uneven work over a warp. Lanes' jobs of any length are laid end to
 * end, and each step takes the next 32 items, whichever jobs they are from.
 */

#pragma once

#include "kernels/intrinsics.h"

struct spread {
   /* Where this lane's job starts, and where the last ends. */
   uint start, total;
   /* The step in which it starts, and the lane there as a bit, or else 0. */
   uint step, lane;
   /* How many jobs have started in the steps so far. */
   uint started;
};

static inline struct spread
begin_spread(uint length)
{
   const uint start = mygpu_scan_add(length);

   return (struct spread){
      .start = start,
      .total = mygpu_reduce_add(length),
      .step = start & -MYGPU_WARP_SIZE,
      .lane = length ? 1u << start % MYGPU_WARP_SIZE : 0,
   };
}

/* The same, when only the first lane has a job. */
static inline struct spread
spread_first(uint length)
{
   return (struct spread){.total = mygpu_reduce_add(length), .lane = 1};
}

/* For the step from this item, a bit for each lane at which a job starts. */
static inline uint
jobs_starting(const struct spread *s, uint first)
{
   return mygpu_reduce_or(s->step == first ? s->lane : 0);
}

/* Returns this lane's job in a step, counting only those that have items. Lanes
 * past the end get the last.
 */
static inline uint
step_spread(struct spread *s, uint starts)
{
   const uint job =
      s->started + mygpu_bit_count(starts << (31 - mygpu_lane())) - 1;

   s->started += mygpu_bit_count(starts);
   return job;
}
