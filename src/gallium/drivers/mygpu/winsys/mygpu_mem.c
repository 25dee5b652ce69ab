/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Memory pools. The back ends are slow to allocate (over a millisecond for
 * pinned memory), and freeing may wait for the application's own kernels.
 *
 * Small ranges share chunks, which get larger as the pool does. A large range
 * has a chunk to itself, so that no small one keeps it alive. A freed range is
 * busy until the queue has passed its last use, and empty chunks wait in a
 * bounded cache.
 */

#include <stdlib.h>

#include "util/os_time.h"
#include "util/u_debug.h"
#include "util/u_math.h"
#include "util/vma.h"

#include "mygpu_winsys.h"

#define MIB(n) ((uint64_t)(n) << 20)

#define MAX_SHARED_RANGE MIB(1)
#define MAX_SHARED_CHUNK MIB(16)
#define MAX_RANGE        (UINT64_C(1) << 40)

static const struct {
   uint64_t min_chunk;
   uint64_t max_cache;
   /* With more than this freed but busy, the host waits and does not grow. */
   uint64_t max_busy;
} limits[MYGPU_NUM_HEAPS] = {
   [MYGPU_HEAP_DEVICE] = {MIB(2), MIB(256), MIB(1024)},
   [MYGPU_HEAP_HOST] = {MIB(1), MIB(128), MIB(256)},
};

struct chunk {
   /* In the pool's shared list or its cache, unless one range owns it. */
   struct list_head link;
   struct mygpu_bo bo;
   bool shared;
   struct util_vma_heap space;
};

struct range {
   struct mygpu_mem mem;
   struct mygpu_device *dev;
   struct chunk *chunk;
   struct list_head link;
};

void
mygpu_pool_init(struct mygpu_pool *pool, enum mygpu_heap heap)
{
   simple_mtx_init(&pool->lock, mtx_plain);
   pool->heap = heap;
   pool->disabled = !debug_get_bool_option("MYGPU_POOL", true);
   list_inithead(&pool->shared);
   list_inithead(&pool->cache);
   list_inithead(&pool->busy);
}

static void
trim_cache(struct mygpu_device *dev, struct mygpu_pool *pool, uint64_t size)
{
   list_for_each_entry_safe(struct chunk, chunk, &pool->cache, link) {
      if (pool->cache_size <= size)
         break;

      list_del(&chunk->link);
      pool->cache_size -= chunk->bo.size;
      dev->backend->bo_destroy(dev, &chunk->bo);
      free(chunk);
   }
}

static void
cache_chunk(struct mygpu_device *dev, struct mygpu_pool *pool,
            struct chunk *chunk)
{
   if (chunk->shared) {
      list_del(&chunk->link);
      pool->shared_size -= chunk->bo.size;
      util_vma_heap_finish(&chunk->space);
      chunk->shared = false;
   }

   /* A chunk that cannot stay goes first, and does not push out the others. */
   uint64_t limit = pool->disabled ? 0 : limits[pool->heap].max_cache;
   if (chunk->bo.size > limit)
      list_add(&chunk->link, &pool->cache);
   else
      list_addtail(&chunk->link, &pool->cache);

   pool->cache_size += chunk->bo.size;
   trim_cache(dev, pool, limit);
}

static struct chunk *
take_cached_chunk(struct mygpu_pool *pool, uint64_t min_size, uint64_t max_size)
{
   list_for_each_entry_rev(struct chunk, chunk, &pool->cache, link) {
      if (chunk->bo.size >= min_size && chunk->bo.size <= max_size) {
         list_del(&chunk->link);
         pool->cache_size -= chunk->bo.size;
         return chunk;
      }
   }
   return NULL;
}

static bool
is_shared_size(const struct mygpu_pool *pool, uint64_t size)
{
   return size <= MAX_SHARED_RANGE && !pool->disabled;
}

static struct chunk *
create_chunk(struct mygpu_device *dev, struct mygpu_pool *pool, uint64_t size)
{
   if (is_shared_size(pool, size)) {
      size = CLAMP(util_next_power_of_two64(pool->shared_size),
                   limits[pool->heap].min_chunk, MAX_SHARED_CHUNK);
   }

   struct chunk *chunk = calloc(1, sizeof(*chunk));
   if (chunk && !dev->backend->bo_create(dev, pool->heap, size, &chunk->bo)) {
      free(chunk);
      return NULL;
   }
   return chunk;
}

static void
place(struct range *range, struct chunk *chunk, uint64_t va)
{
   range->chunk = chunk;
   range->mem.va = va;
   if (chunk->bo.map)
      range->mem.map = (uint8_t *)chunk->bo.map + (va - chunk->bo.va);
}

static bool
place_in_shared(struct range *range, struct chunk *chunk)
{
   if (chunk->space.free_size < range->mem.size)
      return false;

   uint64_t va =
      util_vma_heap_alloc(&chunk->space, range->mem.size, MYGPU_MEM_ALIGN);
   if (va)
      place(range, chunk, va);
   return va != 0;
}

static bool
place_in_empty(struct mygpu_pool *pool, struct range *range,
               struct chunk *chunk)
{
   if (!chunk)
      return false;

   if (!is_shared_size(pool, range->mem.size)) {
      place(range, chunk, chunk->bo.va);
      return true;
   }

   chunk->shared = true;
   util_vma_heap_init(&chunk->space, chunk->bo.va, chunk->bo.size);
   chunk->space.alloc_high = false;
   list_add(&chunk->link, &pool->shared);
   pool->shared_size += chunk->bo.size;
   return place_in_shared(range, chunk);
}

static bool
place_in_pool(struct mygpu_pool *pool, struct range *range)
{
   uint64_t size = range->mem.size;
   uint64_t max_chunk = size + size / 2;

   if (is_shared_size(pool, size)) {
      list_for_each_entry(struct chunk, chunk, &pool->shared, link) {
         if (place_in_shared(range, chunk))
            return true;
      }
      max_chunk = MAX_SHARED_CHUNK;
   }
   return place_in_empty(pool, range, take_cached_chunk(pool, size, max_chunk));
}

static void
release(struct mygpu_pool *pool, struct range *range)
{
   struct chunk *chunk = range->chunk;

   if (chunk->shared)
      util_vma_heap_free(&chunk->space, range->mem.va, range->mem.size);
   if (!chunk->shared || chunk->space.free_size == chunk->bo.size)
      cache_chunk(range->dev, pool, chunk);
   free(range);
}

static void
release_busy(struct mygpu_pool *pool, uint64_t point)
{
   list_for_each_entry_safe(struct range, range, &pool->busy, link) {
      if (range->mem.last_use > point)
         break;

      list_del(&range->link);
      pool->busy_size -= range->mem.size;
      release(pool, range);
   }
}

/* Frees the oldest busy ranges, if their work is done or can be waited for. */
static bool
reclaim(struct mygpu_device *dev, struct mygpu_pool *pool, bool wait)
{
   if (list_is_empty(&pool->busy))
      return false;

   /* The caller itself may be recording the open point. */
   uint64_t point =
      list_first_entry(&pool->busy, struct range, link)->mem.last_use;
   if (point > p_atomic_read(&dev->submitted))
      return false;

   simple_mtx_unlock(&pool->lock);
   bool done = mygpu_queue_wait(dev, point, wait ? OS_TIMEOUT_INFINITE : 0);
   simple_mtx_lock(&pool->lock);

   if (done)
      release_busy(pool, point);
   return done;
}

static bool
allocate(struct mygpu_device *dev, struct mygpu_pool *pool, struct range *range)
{
   const uint64_t size = range->mem.size;
   release_busy(pool, p_atomic_read(&dev->completed));

   do {
      if (place_in_pool(pool, range))
         return true;
   } while (reclaim(dev, pool, pool->busy_size > limits[pool->heap].max_busy));

   if (place_in_empty(pool, range, create_chunk(dev, pool, size)))
      return true;

   /* Out of memory: give back all that we can, and try once more. */
   while (reclaim(dev, pool, true))
      ;
   if (place_in_pool(pool, range))
      return true;

   trim_cache(dev, pool, 0);
   return place_in_empty(pool, range, create_chunk(dev, pool, size));
}

struct mygpu_mem *
mygpu_mem_create(struct mygpu_device *dev, enum mygpu_heap heap, uint64_t size)
{
   if (size > MAX_RANGE || !mygpu_device_start(dev))
      return NULL;

   struct range *range = calloc(1, sizeof(*range));
   if (!range)
      return NULL;

   range->dev = dev;
   range->mem.heap = heap;
   range->mem.size = align64(MAX2(size, 1), MYGPU_MEM_ALIGN);
   pipe_reference_init(&range->mem.reference, 1);

   struct mygpu_pool *pool = &dev->pools[heap];
   simple_mtx_lock(&pool->lock);
   bool placed = allocate(dev, pool, range);
   simple_mtx_unlock(&pool->lock);

   if (!placed) {
      free(range);
      return NULL;
   }
   return &range->mem;
}

static void
add_busy(struct mygpu_pool *pool, struct range *range)
{
   struct list_head *after = pool->busy.prev;
   while (after != &pool->busy &&
          list_entry(after, struct range, link)->mem.last_use >
             range->mem.last_use)
      after = after->prev;

   list_add(&range->link, after);
   pool->busy_size += range->mem.size;
}

static void
destroy(struct range *range)
{
   struct mygpu_device *dev = range->dev;
   struct mygpu_pool *pool = &dev->pools[range->mem.heap];

   if (p_atomic_read(&dev->state) == MYGPU_DEVICE_FORKED)
      return;

   simple_mtx_lock(&pool->lock);
   if (range->mem.last_use > p_atomic_read(&dev->completed))
      add_busy(pool, range);
   else
      release(pool, range);
   simple_mtx_unlock(&pool->lock);
}

void
mygpu_mem_reference(struct mygpu_mem **dst, struct mygpu_mem *src)
{
   struct mygpu_mem *old = *dst;

   if (pipe_reference(old ? &old->reference : NULL,
                      src ? &src->reference : NULL))
      destroy(container_of(old, struct range, mem));
   *dst = src;
}

void
mygpu_pool_finish(struct mygpu_device *dev, struct mygpu_pool *pool)
{
   release_busy(pool, UINT64_MAX);
   trim_cache(dev, pool, 0);
}
