/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Small writes to device memory wait for the context's next work, and then
 * share one launch. A copy for each would cost more than the draws that they
 * feed.
 */

#pragma once

#include "util/u_dynarray.h"

#include "mygpu_submit.h"

#define MYGPU_MAX_SMALL_WRITE 16384

struct mygpu_writes {
   /* Holds their records, then their bytes. NULL while there are none. */
   struct mygpu_mem *staging;
   const struct mygpu_loaded *kernel;
   unsigned count, used;

   /* References to the memory that they write, and bounds on the addresses. */
   struct util_dynarray targets;
   uint64_t low, high;
};

/* Is ordered as mygpu_submit_copy is. Returns false if memory runs out. */
bool mygpu_write_small(struct mygpu_context *ctx, struct mygpu_use dst,
                       uint64_t offset, const void *data, unsigned size);

/* Call at the start of the context's work on the queue. */
void mygpu_queue_writes(struct mygpu_context *ctx);
void mygpu_stamp_writes(struct mygpu_context *ctx);

/* Submits any that are waiting. */
void mygpu_flush_writes(struct mygpu_context *ctx);
