/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Memory pools. The back ends are slow to allocate (over a millisecond for
 * pinned memory) and to free, so neither is done under a pool's lock.
 *
 * Small ranges share chunks, which get larger as the pool does. A large range
 * has a chunk to itself, so that no small one keeps it alive. A freed range is
 * busy until its uses are done, and empty chunks wait in a bounded cache.
 */

#pragma once

#include "mygpu_holes.h"
#include "mygpu_reaper.h"

struct mygpu_range {
   struct mygpu_piece piece;
   struct mygpu_mem mem;
   struct mygpu_device *dev;

   /* The uses include the writes. */
   struct mygpu_point_set uses;
   struct mygpu_point_set writes;
   /* While it is busy, the use that it is listed under. */
   mygpu_point awaited;
};

static inline struct mygpu_range *
mygpu_range(struct mygpu_mem *mem)
{
   return container_of(mem, struct mygpu_range, mem);
}

struct mygpu_pool {
   simple_mtx_t lock;
   struct mygpu_device *dev;
   enum mygpu_heap heap;
   /* Gives every range a buffer of its own, so that overruns fault. */
   bool disabled;

   /* The room in shared chunks, and the sum of those chunks' sizes. */
   struct mygpu_holes holes;
   uint64_t shared_size;

   /* Empty chunks, oldest first. */
   struct list_head cache;
   uint64_t cache_size;
   /* Chunks to give back as soon as the lock is released. */
   struct list_head unwanted;

   /* Busy ranges, in the order of freeing. Each channel has its own list, so
    * that one which is stuck holds up no other's.
    */
   struct {
      struct list_head ranges;
      uint64_t size;
   } busy[MYGPU_MAX_CHANNELS];
   uint64_t busy_channels;
};

void mygpu_pool_init(struct mygpu_pool *pool, struct mygpu_device *dev,
                     enum mygpu_heap heap);

/* The device must be idle. */
void mygpu_pool_finish(struct mygpu_pool *pool);

/* Gives an address to a range whose size is set, if there is memory. */
bool mygpu_pool_place(struct mygpu_pool *pool, struct mygpu_range *range);
void mygpu_pool_free(struct mygpu_pool *pool, struct mygpu_range *range);

void mygpu_pool_trim(struct mygpu_pool *pool);

/* The bytes that it would give up before it refused a request. */
uint64_t mygpu_pool_spare(struct mygpu_pool *pool);

/* Waits, for no more than a queue's own last point, while too much freed memory
 * waits for its channel. So a host cannot run far ahead on ever new memory.
 */
void mygpu_pools_throttle(struct mygpu_device *dev, mygpu_point last);
