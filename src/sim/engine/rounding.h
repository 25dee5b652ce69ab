/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Arithmetic under a rounding mode other than the default. */

#pragma once

#include <fenv.h>

#include "lanes.h"

/* The barriers keep arithmetic on memory from moving across the change. */
LANE_INLINE void
set_rounding(enum sm90_rnd rnd, const void *results)
{
   __asm__ volatile("" : : "r"(results) : "memory");
#ifdef __SSE2__
   /* The two number their modes alike. */
   _MM_SET_ROUNDING_MODE((unsigned)rnd * _MM_ROUND_DOWN);
#endif
#ifndef __FMA__
   /* The C library's fma() looks at more than the vector unit's mode. */
   fesetround(
      (int[]){FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO}[rnd]);
#endif
   __asm__ volatile("" : : "r"(results) : "memory");
}

/* Fills an array with an expression of `lane`. */
#define COMPUTE_ROUNDED(results, rnd, expression)                              \
   do {                                                                        \
      if (rnd)                                                                 \
         set_rounding(rnd, results);                                           \
      foreach_lane(lane)                                                       \
         (results)[lane] = (expression);                                       \
      if (rnd)                                                                 \
         set_rounding(SM90_RND_RN, results);                                   \
   } while (0)
