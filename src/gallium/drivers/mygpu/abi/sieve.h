/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A table by which set-up drops most of the hidden points of a large opaque
 * draw. Shared between C and OpenCL C.
 */

#pragma once

#include "abi/state.h"

/* Pixels share an entry if they are the same modulo a square of this side. */
#define MYGPU_SIEVE_SHIFT 7

struct mygpu_sieve {
   struct mygpu_compare depth_compare;
   /* An enum mygpu_zs_format, which is none if depth is not tested. */
   uint32_t format;
   /* Each starts as 0, and then has a key of some point: see kernels/sieve.h.
    */
   uint64_t keys[1 << 2 * MYGPU_SIEVE_SHIFT];
};
MYGPU_ASSERT_SIZE(mygpu_sieve, 131088);
