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
