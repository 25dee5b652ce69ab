/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Work that the warps of a pipeline kernel's block do together. */

#pragma once

#include "kernels/intrinsics.h"
#include "mygpu_abi.h"

#define BLOCK_WARPS (MYGPU_CALLER_THREADS / MYGPU_WARP_SIZE)

/* Counts the threads that keep something: before this one, and in all. The
 * counts may be used again after another barrier.
 */
static inline uint
block_rank(bool keep, local uint *counts, uint *total)
{
   const uint lane = mygpu_lane(), warp = mygpu_warp();
   const uint kept = mygpu_ballot(keep);

   counts[warp] = mygpu_bit_count(kept);
   mygpu_block_barrier();

   const uint count = lane < BLOCK_WARPS ? counts[lane] : 0;
   *total = mygpu_reduce_add(count);
   return mygpu_reduce_add(lane < warp ? count : 0) + mygpu_rank(kept);
}

/* Returns the total plus the values of the threads before this one, and adds
 * all the values to the total.
 */
static inline uint
block_scan(uint value, local uint *sums, uint *total)
{
   const uint lane = mygpu_lane(), warp = mygpu_warp();
   const uint before = *total + mygpu_scan_add(value);

   sums[warp] = mygpu_reduce_add(value);
   mygpu_block_barrier();

   const uint sum = lane < BLOCK_WARPS ? sums[lane] : 0;
   mygpu_block_barrier();

   *total += mygpu_reduce_add(sum);
   return before + mygpu_reduce_add(lane < warp ? sum : 0);
}
