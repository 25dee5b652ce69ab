/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Warp operations and calls for OpenCL C. Atomics (atomic_add and the like)
 * and fma() are OpenCL's own. A function named nir_OP stands for that NIR
 * operation.
 */

#pragma once

#include "compiler/libcl/libcl.h"
#include "compiler/shader_enums.h"
#include "abi/launch.h"

#define OVERLOAD __attribute__((overloadable))

uint nir_call_mygpu__2(ulong address, uint2 args);
uint nir_call_mygpu__4(ulong address, uint4 args);
uint nir_call_mygpu__8(ulong address, uint8 args);
uint nir_match_any_mygpu(uint value);
uint nir_ballot(bool condition);
bool nir_vote_any(bool condition);
bool nir_vote_all(bool condition);
uint nir_read_first_invocation(uint value);
uint nir_read_invocation(uint value, uint lane);
uint nir_shuffle(uint value, uint lane);
uint nir_shuffle_xor(uint value, uint mask);
uint nir_shuffle_up(uint value, uint delta);
uint nir_shuffle_down(uint value, uint delta);
uint nir_bit_count(uint value);
int nir_find_lsb(uint value);
int nir_ufind_msb(uint value);
float nir_fsat(float value);
uint2 nir_shader_clock(uint scope);
ulong nir_global_atomic(ulong address, ulong value, uint op);
ulong nir_shared_atomic_swap(uint address, ulong expected, ulong value,
                             uint base, uint op);

OVERLOAD uint sub_group_non_uniform_reduce_and(uint value);
OVERLOAD uint sub_group_non_uniform_reduce_or(uint value);

/* Calls a shader, under the convention in abi/launch.h. */
#define mygpu_call  nir_call_mygpu__8
#define mygpu_call2 nir_call_mygpu__2
#define mygpu_call4 nir_call_mygpu__4

#define mygpu_lane() get_sub_group_local_id()
#define mygpu_warp() get_sub_group_id()

/* Both also order shared and global memory among those who wait. */
#define mygpu_warp_barrier()                                                   \
   sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE,               \
                     memory_scope_sub_group)
#define mygpu_block_barrier()                                                  \
   barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

/* Order global memory among blocks. The writer releases before it sets a flag,
 * and the reader acquires once it has seen that, which empties its SM's cache.
 */
#define mygpu_release()                                                        \
   atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release,          \
                          memory_scope_device)
#define mygpu_acquire()                                                        \
   atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire,          \
                          memory_scope_device)

/* These take in the active lanes. Masks have a bit for each lane. */
#define mygpu_ballot    nir_ballot
#define mygpu_any       nir_vote_any
#define mygpu_all       nir_vote_all
#define mygpu_match_any nir_match_any_mygpu

/* For int, uint and float. Scans leave out the lane's own value. */
#define mygpu_reduce_add sub_group_reduce_add
#define mygpu_reduce_min sub_group_reduce_min
#define mygpu_reduce_max sub_group_reduce_max
#define mygpu_scan_add   sub_group_scan_exclusive_add
#define mygpu_scan_min   sub_group_scan_exclusive_min
#define mygpu_scan_max   sub_group_scan_exclusive_max

/* For uint. */
#define mygpu_reduce_and sub_group_non_uniform_reduce_and
#define mygpu_reduce_or  sub_group_non_uniform_reduce_or

/* Clamps to [0, 1], with 0 for NaN. */
#define mygpu_saturate nir_fsat

/* The searches give -1 for zero. */
#define mygpu_bit_count nir_bit_count
#define mygpu_find_lsb  nir_find_lsb
#define mygpu_find_msb  nir_ufind_msb

static inline uint
mygpu_lanes_below(void)
{
   return (1u << mygpu_lane()) - 1;
}

static inline ulong
mygpu_atomic_add64(global ulong *counter, ulong value)
{
   return nir_global_atomic((ulong)counter, value, 0 /* nir_atomic_op_iadd */);
}

static inline ulong
mygpu_atomic_max64(global ulong *word, ulong value)
{
   return nir_global_atomic((ulong)word, value, 5 /* nir_atomic_op_umax */);
}

static inline ulong
mygpu_atomic_xchg64(global ulong *word, ulong value)
{
   return nir_global_atomic((ulong)word, value, 9 /* nir_atomic_op_xchg */);
}

static inline ulong
mygpu_atomic_cmpxchg64(local ulong *word, ulong expected, ulong value)
{
   return nir_shared_atomic_swap((size_t)word, expected, value, 0,
                                 13 /* nir_atomic_op_cmpxchg */);
}

/* In nanoseconds. */
static inline ulong
mygpu_time(void)
{
   return as_ulong(nir_shader_clock(SCOPE_DEVICE));
}

static inline uint
pick(uint3 values, uint index)
{
   return index == 0 ? values.x : index == 1 ? values.y : values.z;
}

/* How many of the lanes in a mask come before this one. */
static inline uint
mygpu_rank(uint lanes)
{
   return mygpu_bit_count(lanes & mygpu_lanes_below());
}

#define DEFINE_EXCHANGE(name, op, params, ...)                                 \
   static inline OVERLOAD uint name params(uint)                               \
   {                                                                           \
      return op(value, ##__VA_ARGS__);                                         \
   }                                                                           \
   static inline OVERLOAD int name params(int)                                 \
   {                                                                           \
      return op(value, ##__VA_ARGS__);                                         \
   }                                                                           \
   static inline OVERLOAD float name params(float)                             \
   {                                                                           \
      return as_float(op(as_uint(value), ##__VA_ARGS__));                      \
   }                                                                           \
   static inline OVERLOAD ulong name params(ulong)                             \
   {                                                                           \
      return upsample(op(value >> 32, ##__VA_ARGS__),                          \
                      op(value, ##__VA_ARGS__));                               \
   }

#define VALUE(type)          (type value)
#define VALUE_AND_LANE(type) (type value, uint lane)

/* These give warp-uniform results. mygpu_read_lane needs a uniform lane. */
DEFINE_EXCHANGE(mygpu_read_first, nir_read_first_invocation, VALUE)
DEFINE_EXCHANGE(mygpu_read_lane, nir_read_invocation, VALUE_AND_LANE, lane)

/* This one takes its lane modulo the size of a warp. */
DEFINE_EXCHANGE(mygpu_shuffle, nir_shuffle, VALUE_AND_LANE, lane)
DEFINE_EXCHANGE(mygpu_shuffle_xor, nir_shuffle_xor, VALUE_AND_LANE, lane)
DEFINE_EXCHANGE(mygpu_shuffle_up, nir_shuffle_up, VALUE_AND_LANE, lane)
DEFINE_EXCHANGE(mygpu_shuffle_down, nir_shuffle_down, VALUE_AND_LANE, lane)

#undef VALUE
#undef VALUE_AND_LANE
#undef DEFINE_EXCHANGE
