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
