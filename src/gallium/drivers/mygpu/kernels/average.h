/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* How a colour of four unorm bytes is resolved, by tiles and by blits alike. */

#pragma once

#include "kernels/intrinsics.h"

#define EVEN_BYTES 0x00ff00ffu

/* Each byte's mean over eight samples, rounded. Four samples are given twice.
 */
static inline uint
average_bytes(uint4 a, uint4 b)
{
   const uint4 even = (a & EVEN_BYTES) + (b & EVEN_BYTES);
   const uint4 odd = (a >> 8 & EVEN_BYTES) + (b >> 8 & EVEN_BYTES);
   const uint2 sums =
      (uint2)(even.x + even.y + even.z + even.w, odd.x + odd.y + odd.z + odd.w);
   const uint2 means = (sums + 0x00040004) >> 3 & EVEN_BYTES;

   return means.x | means.y << 8;
}
