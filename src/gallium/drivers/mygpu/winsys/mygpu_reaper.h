/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Gives chunks back to the system. Under CUDA that waits for every kernel on
 * the GPU, the application's too, so a thread of its own does it.
 */

#pragma once

#include "util/u_queue.h"

#include "mygpu_backend.h"

/* One allocation of the back end, as a pool holds it. */
struct mygpu_chunk {
   struct list_head link;
   struct mygpu_bo bo;
   /* Whether it is divided among small ranges. */
   bool shared;
};

struct mygpu_reaper {
   simple_mtx_t lock;
   /* Started for the first chunk. */
   struct util_queue thread;
   /* Bytes of device memory that it has yet to free, and chunks of any kind. */
   uint64_t pending;
   uint32_t chunks;
};

/* Frees a list of chunks. Call it with no pool locked. */
void mygpu_reap(struct mygpu_device *dev, struct list_head *chunks);

/* Waits until they are gone. */
void mygpu_reaper_wait(struct mygpu_reaper *reaper);
void mygpu_reaper_finish(struct mygpu_reaper *reaper);
