/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The few operations on arrays of 32 lanes for which the C compiler does not
 * find the host's instructions by itself. Each has a portable form.
 */

#pragma once

#include <string.h>

#ifdef __SSE2__
#include <immintrin.h>
#endif

#include "program.h"

#define LANE_INLINE static ALWAYS_INLINE

#define LANES(type, name) _Alignas(64) type name[SIM_LANES]

#define foreach_lane(lane) for (unsigned lane = 0; lane < SIM_LANES; lane++)

#define foreach_active_lane(lane, mask)                                        \
   for (uint32_t rest_ = (mask), lane;                                         \
        rest_ && (lane = __builtin_ctz(rest_), true); rest_ &= rest_ - 1)

/* An intrinsic, and its integer type, at the host's full width. */
#if defined(__AVX512F__)
#define VECTOR_LANES 16
#define HOST(name)   _mm512_##name
typedef __m512i host_vector;
#elif defined(__AVX2__)
#define VECTOR_LANES 8
#define HOST(name)   _mm256_##name
typedef __m256i host_vector;
#else
#define VECTOR_LANES 4
#endif

typedef uint32_t vector __attribute__((vector_size(VECTOR_LANES * 4)));

#define foreach_vector(i)                                                      \
   _Pragma("GCC unroll 8") for (unsigned i = 0; i < SIM_LANES;                 \
                                i += VECTOR_LANES)

#define VECTOR_AT(array, i) (*(vector *)((array) + (i)))
#define HOST_AT(array, i)   (*(host_vector *)((array) + (i)))

/* A table, because older vector units cannot shift each lane differently. */
static const LANES(uint32_t, lane_bits) = {
#define FOUR_BITS(n) 1u << (n), 2u << (n), 4u << (n), 8u << (n)
   FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),  FOUR_BITS(12),
   FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28),
#undef FOUR_BITS
};

LANE_INLINE uint32_t
pick(uint32_t mask, unsigned lane, uint32_t yes, uint32_t no)
{
   return mask & lane_bits[lane] ? yes : no;
}

LANE_INLINE void
pick_lanes(uint32_t *results, uint32_t mask, const uint32_t *yes,
           const uint32_t *no)
{
   foreach_vector(i) {
#ifdef __AVX512F__
      HOST_AT(results, i) =
         _mm512_mask_blend_epi32(mask >> i, HOST_AT(no, i), HOST_AT(yes, i));
#else
      vector idle = (vector)((VECTOR_AT(lane_bits, i) & mask) == 0);
      VECTOR_AT(results, i) =
         (VECTOR_AT(yes, i) & ~idle) | (VECTOR_AT(no, i) & idle);
#endif
   }
}

/* The same, for expressions of `lane`. */
#define PICK_LANES(results, mask, yes, no)                                     \
   do {                                                                        \
      LANES(uint32_t, yes_);                                                   \
      LANES(uint32_t, no_);                                                    \
      foreach_lane(lane) {                                                     \
         yes_[lane] = (yes);                                                   \
         no_[lane] = (no);                                                     \
      }                                                                        \
      pick_lanes(results, mask, yes_, no_);                                    \
   } while (0)

LANE_INLINE void
blend_row(uint32_t *row, const uint32_t *values, uint32_t mask)
{
   if (likely(mask == SIM_ALL_LANES)) {
      foreach_vector(i)
         VECTOR_AT(row, i) = VECTOR_AT(values, i);
   } else {
      pick_lanes(row, mask, values, row);
   }
}

/* The lanes whose word has its top bit set. */
LANE_INLINE uint32_t
sign_mask(const uint32_t *words)
{
   uint32_t mask = 0;

#if defined(__AVX512DQ__)
   mask = _mm512_kunpackw(_mm512_movepi32_mask(HOST_AT(words, 16)),
                          _mm512_movepi32_mask(HOST_AT(words, 0)));
#elif defined(__AVX2__)
   foreach_vector(i)
      mask |= (uint32_t)_mm256_movemask_ps((__m256)VECTOR_AT(words, i)) << i;
#elif defined(__SSE2__)
   foreach_vector(i)
      mask |= (uint32_t)_mm_movemask_ps((__m128)VECTOR_AT(words, i)) << i;
#else
   foreach_lane(lane)
      mask |= words[lane] >> 31 << lane;
#endif
   return mask;
}

/* The mask of lanes for which a condition on `lane` holds. */
#define LANES_WHERE(condition)                                                 \
   ({                                                                          \
      LANES(uint32_t, holds_);                                                 \
      foreach_lane(lane)                                                       \
         holds_[lane] = (condition) ? ~0u : 0;                                 \
      sign_mask(holds_);                                                       \
   })

/*
 * The lanes where `a` relates to `b` as LT, LE, EQ or NE says, both being U32,
 * S32 or F32.
 */
#define TYPE_U32 uint32_t
#define TYPE_S32 int32_t
#define TYPE_F32 float

#ifdef __AVX512F__
#define HALF_U32(i, relation)                                                  \
   _mm512_cmp_epu32_mask(HOST_AT(left_, i), HOST_AT(right_, i), relation)
#define HALF_S32(i, relation)                                                  \
   _mm512_cmp_epi32_mask(HOST_AT(left_, i), HOST_AT(right_, i), relation)
#define HALF_F32(i, relation)                                                  \
   _mm512_cmp_ps_mask((__m512)HOST_AT(left_, i), (__m512)HOST_AT(right_, i),   \
                      relation)

#define LANES_COMPARE(type, a, relation, b)                                    \
   ({                                                                          \
      LANES(TYPE_##type, left_);                                               \
      LANES(TYPE_##type, right_);                                              \
      foreach_lane(lane) {                                                     \
         left_[lane] = (TYPE_##type)(a);                                       \
         right_[lane] = (TYPE_##type)(b);                                      \
      }                                                                        \
      (uint32_t) _mm512_kunpackw(HALF_##type(16, _MM_CMPINT_##relation),       \
                                 HALF_##type(0, _MM_CMPINT_##relation));       \
   })
#else
#define RELATION_LT <
#define RELATION_LE <=
#define RELATION_EQ ==
#define RELATION_NE !=

#define LANES_COMPARE(type, a, relation, b)                                    \
   LANES_WHERE((TYPE_##type)(a)RELATION_##relation(TYPE_##type)(b))
#endif

/* results[lane] = values[from[lane]] */
LANE_INLINE void
permute_lanes(uint32_t *results, const uint32_t *values, const uint32_t *from)
{
#ifdef __AVX512F__
   foreach_vector(i)
      HOST_AT(results, i) = _mm512_permutex2var_epi32(
         HOST_AT(values, 0), HOST_AT(from, i), HOST_AT(values, 16));
#else
   foreach_lane(lane)
      results[lane] = values[from[lane]];
#endif
}

/* The high words of the products. */
LANE_INLINE void multiply_high(uint32_t *results, const uint32_t *a,
                               const uint32_t *b, bool is_signed){
#ifdef HOST
#define MULTIPLY(x, y)                                                         \
   (is_signed ? HOST(mul_epi32)(x, y) : HOST(mul_epu32)(x, y))
   foreach_vector(i){host_vector even = MULTIPLY(HOST_AT(a, i), HOST_AT(b, i));
host_vector odd = MULTIPLY(HOST(srli_epi64)(HOST_AT(a, i), 32),
                           HOST(srli_epi64)(HOST_AT(b, i), 32));

HOST_AT(results, i) = HOST(srli_epi64)(even, 32) | (odd & ~0xffffffffll);
}
#undef MULTIPLY
#else
   foreach_lane(lane){
      results[lane] = (is_signed ? (uint64_t)((int64_t)(int32_t)a[lane] *
                                              (int32_t)b[lane])
                                 : (uint64_t)a[lane] * b[lane]) >>
                      32;
}
#endif
}

/* Reads the word at base + offsets[lane], for the lanes of the mask only. */
LANE_INLINE void
gather_words(uint32_t *row, const uint8_t *base, const uint32_t *offsets,
             uint32_t mask)
{
#if defined(__AVX512F__)
   foreach_vector(i)
      HOST_AT(row, i) = _mm512_mask_i32gather_epi32(
         HOST_AT(row, i), (__mmask16)(mask >> i), HOST_AT(offsets, i), base, 1);
#elif defined(__AVX2__)
   foreach_vector(i) {
      HOST_AT(row, i) = _mm256_mask_i32gather_epi32(
         HOST_AT(row, i), (const int *)base, HOST_AT(offsets, i),
         (__m256i)((VECTOR_AT(lane_bits, i) & mask) != 0), 1);
   }
#else
   foreach_active_lane(lane, mask)
      memcpy(&row[lane], base + offsets[lane], 4);
#endif
}

/* Copies words[lane] for the lanes of the mask, and touches no other. */
LANE_INLINE void
copy_words(void *to, const void *from, uint32_t mask)
{
#ifdef __AVX512F__
   foreach_vector(i) {
      _mm512_mask_storeu_epi32(
         (uint32_t *)to + i, mask >> i,
         _mm512_maskz_loadu_epi32(mask >> i, (const uint32_t *)from + i));
   }
#else
   if (mask == SIM_ALL_LANES) {
      memcpy(to, from, SIM_ROW_SIZE);
      return;
   }
   foreach_active_lane(lane, mask)
      memcpy((uint32_t *)to + lane, (const uint32_t *)from + lane, 4);
#endif
}
