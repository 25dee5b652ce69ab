/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Work that the warps of a pipeline kernel's block do together. */

#pragma once

#include "kernels/intrinsics.h"
#include "abi/pipeline.h"

#define BLOCK_WARPS (MYGPU_CALLER_THREADS / MYGPU_WARP_SIZE)

/* Returns the total plus the values of the warps before this one, and adds all
 * the values to the total. The sums may be used again after another barrier.
 */
static inline uint
block_offset(uint value, local uint *sums, uint *total)
{
   const uint lane = mygpu_lane(), warp = mygpu_warp(), before = *total;

   sums[warp] = mygpu_reduce_add(value);
   mygpu_block_barrier();

   const uint sum = sums[lane % BLOCK_WARPS];
   *total += mygpu_reduce_add(lane < BLOCK_WARPS ? sum : 0);
   return before + mygpu_reduce_add(lane < warp ? sum : 0);
}

/* The same with the values of all the threads before this one. */
static inline uint
block_scan(uint value, local uint *sums, uint *total)
{
   const uint offset = block_offset(value, sums, total);

   mygpu_block_barrier();
   return offset + mygpu_scan_add(value);
}

/* The sum of all the threads' values. */
static inline float
block_sum(float value, local uint *sums)
{
   sums[mygpu_warp()] = as_uint(mygpu_reduce_add(value));
   mygpu_block_barrier();

   const float sum = mygpu_reduce_add(
      mygpu_lane() < BLOCK_WARPS ? as_float(sums[mygpu_lane()]) : 0.0f);

   mygpu_block_barrier();
   return sum;
}

/* Counts this block among those that have finished. The last of them sees all
 * that the others wrote before.
 */
static inline bool
block_is_last(global uint *finished, uint blocks, local uint *ticket)
{
   mygpu_block_barrier();
   if (get_local_id(0) == 0) {
      mygpu_release();
      *ticket = atomic_inc(finished);
   }
   mygpu_block_barrier();

   const bool last = *ticket == blocks - 1;

   if (last)
      mygpu_acquire();
   return last;
}
