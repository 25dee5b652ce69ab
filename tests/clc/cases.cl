/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Each kernel uses one thing that mygpu_clc promises. See test_clc.c. */

#include "kernels/intrinsics.h"

#include "cases.h"

KERNEL(64)
case_scalars(uchar small, global uint *out, float scale, uint2 pair,
             uint times__3)
{
   const uint i = cl_global_id.x;

   out[i] = (uint)fma((float)i, scale, (float)small) + pair.y * times__3;
}

static inline uint
look_up(constant struct case_params *params, uint i)
{
   return params->table[i % 8] + params->small;
}

KERNEL(64)
case_struct(uint bias, constant struct case_params *params)
{
   const uint i = cl_global_id.x;

   params->out[i] = look_up(params, i) + (uint)params->scale + bias;
}

KERNEL(64)
case_shared(global uint *out)
{
   local uint first[64], second[64];
   const uint i = cl_local_id.x;

   first[i] = i;
   second[i] = 100 * i;
   mygpu_block_barrier();
   out[i] = first[63 - i] + ((local uint *)sizeof(first))[i ^ 32];
}

KERNEL(64)
case_tables(global uint *out)
{
   static constant uint primes[12] = {2,  3,  5,  7,  11, 13,
                                      17, 19, 23, 29, 31, 37};
   const uint i = cl_local_id.x;
   uint private_table[5];

   for (uint j = 0; j < 5; j++)
      private_table[j] = i * j;
   private_table[i % 5] += 1000;

   out[i] = primes[i % 12] + private_table[i % 3];
}

KERNEL(64)
case_atomics(global uint *out)
{
   local uint sum;
   const uint i = cl_local_id.x;

   if (i == 0)
      sum = 0;
   out[i] = 0;
   mygpu_block_barrier();

   atomic_add(&sum, i);
   atomic_max(&out[i / 2], i);
   mygpu_block_barrier();

   atomic_add(&out[i], sum);
}

KERNEL(64)
case_warp(global uint *out, uint op__13)
{
   const uint i = cl_local_id.x;
   const uint results[] = {
      mygpu_lane() + 100 * mygpu_warp(),
      mygpu_ballot(i % 3 == 0),
      mygpu_any(i == 40) + 2 * mygpu_all(i < 40),
      mygpu_match_any(i / 4),
      mygpu_reduce_add(i),
      mygpu_reduce_min(-(int)i),
      mygpu_reduce_or(1u << (i / 8)),
      mygpu_scan_add(i),
      mygpu_shuffle(i, 31 - mygpu_lane()),
      mygpu_shuffle_xor((float)i, 1),
      mygpu_read_first((ulong)i << 32) >> 32,
      mygpu_read_lane(i, 5),
      mygpu_bit_count(mygpu_lanes_below()) + 100 * mygpu_find_lsb(i + 1),
   };

   mygpu_warp_barrier();
   out[i] = results[op__13];
}

/* The shader doubles a word of shared memory, which must be read again. */
KERNEL(64)
case_call(global uint *out, ulong shader)
{
   local uint words[64];
   const uint i = cl_local_id.x;

   words[i] = i;
   out[i] = mygpu_call4(shader, (uint4)(7, 0, 4 * i, 0)) + words[i];
}
