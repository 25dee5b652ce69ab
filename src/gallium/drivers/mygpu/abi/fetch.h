/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A pass's first launch may bring a few uploads over from the host itself,
 * which saves the command for a copy. Shared between C and OpenCL C.
 */

#pragma once

#include "abi/record.h"

/* The numbers of the context's last fetch to start, and of its last to end. */
struct mygpu_fetch_state {
   uint32_t started, ended;
};
MYGPU_ASSERT_SIZE(mygpu_fetch_state, 8);

/* The addresses and the size are multiples of 16. Most launches have no size.
 */
struct mygpu_fetch {
   uint64_t to, from;
   DEVICE(struct mygpu_fetch_state) state;
   uint32_t size, number;
};
MYGPU_ASSERT_SIZE(mygpu_fetch, 32);

/* One block has this many bytes on their way at once. */
#define MYGPU_MAX_FETCH (16 * 1024)
