/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_pool.h"

#include <stdlib.h>

#include "util/bitscan.h"
#include "util/os_time.h"
#include "util/u_debug.h"
#include "util/u_math.h"

#include "mygpu_winsys.h"

#define MIB(n) ((uint64_t)(n) << 20)

#define MAX_SHARED_RANGE MIB(1)
#define MAX_SHARED_CHUNK MIB(16)

/* A new shared chunk is about this part of those that there are. */
#define SHARED_GROWTH 4

static_assert(offsetof(struct mygpu_range, piece) == 0,
              "a range is freed through its piece");

static const struct {
   uint64_t min_chunk;
   uint64_t max_cache;
   /* For each channel. */
   uint64_t max_busy;
} limits[MYGPU_NUM_HEAPS] = {
   [MYGPU_HEAP_DEVICE] = {MIB(2), MIB(256), MIB(1024)},
   [MYGPU_HEAP_HOST] = {MIB(1), MIB(128), MIB(256)},
};

void
mygpu_pool_init(struct mygpu_pool *pool, struct mygpu_device *dev,
                enum mygpu_heap heap)
{
   simple_mtx_init(&pool->lock, mtx_plain);
   pool->dev = dev;
   pool->heap = heap;
   pool->disabled = !debug_get_bool_option("MYGPU_POOL", true);
   mygpu_holes_init(&pool->holes);
   list_inithead(&pool->cache);
   list_inithead(&pool->unwanted);
   for (unsigned i = 0; i < MYGPU_MAX_CHANNELS; i++)
      list_inithead(&pool->busy[i].ranges);
}

static void
unlock(struct mygpu_pool *pool)
{
   struct list_head unwanted;

   list_replace(&pool->unwanted, &unwanted);
   list_inithead(&pool->unwanted);
   simple_mtx_unlock(&pool->lock);
   mygpu_reap(pool->dev, &unwanted);
}

static void
trim_cache(struct mygpu_pool *pool, uint64_t size)
{
   simple_mtx_assert_locked(&pool->lock);

   while (pool->cache_size > size) {
      struct mygpu_chunk *chunk =
         list_first_entry(&pool->cache, struct mygpu_chunk, link);

      list_move_to(&chunk->link, &pool->unwanted);
      pool->cache_size -= chunk->bo.size;
   }
}

static void
cache_chunk(struct mygpu_pool *pool, struct mygpu_chunk *chunk)
{
   const uint64_t limit = pool->disabled ? 0 : limits[pool->heap].max_cache;

   if (chunk->shared) {
      assert(pool->shared_size >= chunk->bo.size);
      pool->shared_size -= chunk->bo.size;
      chunk->shared = false;
   }

   /* A chunk that cannot stay does not push out the others. */
   if (chunk->bo.size > limit) {
      list_add(&chunk->link, &pool->unwanted);
      return;
   }

   list_addtail(&chunk->link, &pool->cache);
   pool->cache_size += chunk->bo.size;
   trim_cache(pool, limit);
}

static bool
is_shared_size(const struct mygpu_pool *pool, uint64_t size)
{
   return size <= MAX_SHARED_RANGE && !pool->disabled;
}

static struct mygpu_chunk *
take_cached_chunk(struct mygpu_pool *pool, uint64_t size)
{
   const uint64_t max_size =
      is_shared_size(pool, size) ? MAX_SHARED_CHUNK : size + size / 2;

   list_for_each_entry_rev(struct mygpu_chunk, chunk, &pool->cache, link) {
      if (chunk->bo.size >= size && chunk->bo.size <= max_size) {
         list_del(&chunk->link);
         pool->cache_size -= chunk->bo.size;
         return chunk;
      }
   }
   return NULL;
}

static struct mygpu_chunk *
create_chunk(struct mygpu_pool *pool, uint64_t size)
{
   if (is_shared_size(pool, size)) {
      size = CLAMP(util_next_power_of_two64(pool->shared_size / SHARED_GROWTH),
                   limits[pool->heap].min_chunk, MAX_SHARED_CHUNK);
   }

   unlock(pool);
   struct mygpu_chunk *chunk = calloc(1, sizeof(*chunk));
   if (chunk && !pool->dev->backend->bo_create(pool->dev, pool->heap, size,
                                               &chunk->bo)) {
      free(chunk);
      chunk = NULL;
   }
   simple_mtx_lock(&pool->lock);
   return chunk;
}

static bool
place_in_empty(struct mygpu_pool *pool, struct mygpu_piece *piece,
               struct mygpu_chunk *chunk)
{
   if (!chunk)
      return false;

   assert(!chunk->shared && chunk->bo.size >= piece->size);
   piece->chunk = chunk;
   if (!is_shared_size(pool, piece->size) || chunk->bo.size == piece->size)
      return true;

   struct mygpu_piece *rest = malloc(sizeof(*rest));
   if (!rest) {
      cache_chunk(pool, chunk);
      return false;
   }

   *rest = (struct mygpu_piece){.chunk = chunk,
                                .offset = piece->size,
                                .size = chunk->bo.size - piece->size,
                                .before = piece};
   piece->after = rest;
   chunk->shared = true;
   pool->shared_size += chunk->bo.size;

   ASSERTED const bool emptied = mygpu_holes_give(&pool->holes, rest);
   assert(!emptied);
   return true;
}

static bool
place_in_pool(struct mygpu_pool *pool, struct mygpu_piece *piece)
{
   return (is_shared_size(pool, piece->size) &&
           mygpu_holes_take(&pool->holes, piece)) ||
          place_in_empty(pool, piece, take_cached_chunk(pool, piece->size));
}

static void
release(struct mygpu_pool *pool, struct mygpu_range *range)
{
   struct mygpu_chunk *chunk = range->piece.chunk;

   mygpu_point_set_finish(&range->uses);
   mygpu_point_set_finish(&range->writes);

   if (!chunk->shared || mygpu_holes_give(&pool->holes, &range->piece)) {
      assert(!chunk->shared || range->piece.size == chunk->bo.size);
      cache_chunk(pool, chunk);
      free(range);
   }
}

/* Nothing runs, or ever will, on a device that is lost or stopping. */
static bool
is_idle_for_good(struct mygpu_device *dev)
{
   return p_atomic_read(&dev->lost) ||
          p_atomic_read(&dev->state) == MYGPU_DEVICE_STOPPING;
}

/* Releases the range, or lists it under a channel that still uses it. */
static void
retire(struct mygpu_pool *pool, struct mygpu_range *range)
{
   mygpu_point points[MYGPU_MAX_CHANNELS + 1];

   simple_mtx_assert_locked(&pool->lock);
   if (is_idle_for_good(pool->dev) ||
       !mygpu_point_set_list(pool->dev, &range->uses, points)) {
      release(pool, range);
      return;
   }

   const unsigned channel = mygpu_point_channel(points[0]);
   range->awaited = points[0];
   list_addtail(&range->piece.link, &pool->busy[channel].ranges);
   p_atomic_add(&pool->busy[channel].size, range->mem.size);
   pool->busy_channels |= BITFIELD64_BIT(channel);
}

static struct mygpu_range *
first_busy(struct mygpu_pool *pool, unsigned channel)
{
   const struct list_head *ranges = &pool->busy[channel].ranges;

   assert(list_is_empty(ranges) == !pool->busy[channel].size);
   return list_is_empty(ranges)
             ? NULL
             : list_first_entry(ranges, struct mygpu_range, piece.link);
}

/* Retires the busy ranges whose channels are known to have moved on. */
static void
collect(struct mygpu_pool *pool)
{
   u_foreach_bit64(i, pool->busy_channels) {
      struct mygpu_range *range;

      while ((range = first_busy(pool, i)) &&
             (is_idle_for_good(pool->dev) ||
              mygpu_point_is_known(pool->dev, range->awaited))) {
         list_del(&range->piece.link);
         p_atomic_add(&pool->busy[i].size, -range->mem.size);
         retire(pool, range);
      }

      if (!range)
         pool->busy_channels &= ~BITFIELD64_BIT(i);
   }
}

/* Asks after the channel's oldest busy range, and returns whether it moved. */
static bool
reclaim(struct mygpu_pool *pool, unsigned channel, uint64_t timeout_ns)
{
   const struct mygpu_range *range = first_busy(pool, channel);
   if (!range)
      return false;

   const mygpu_point point = range->awaited;
   unlock(pool);
   const bool reached = mygpu_point_wait(pool->dev, point, timeout_ns);
   simple_mtx_lock(&pool->lock);

   collect(pool);
   return reached;
}

static bool
reclaim_any(struct mygpu_pool *pool)
{
   u_foreach_bit64(i, pool->busy_channels) {
      if (reclaim(pool, i, 0))
         return true;
   }
   return false;
}

static uint64_t
busy_size(const struct mygpu_pool *pool)
{
   uint64_t size = 0;

   u_foreach_bit64(i, pool->busy_channels)
      size += pool->busy[i].size;
   return size;
}

/* Whether the size would fit if all work were done. Host memory has no known
 * limit. A busy range may be all that keeps a shared chunk, so those count too.
 */
static bool
could_fit(struct mygpu_pool *pool, uint64_t size)
{
   struct mygpu_device *dev = pool->dev;
   const uint64_t held = pool->cache_size + busy_size(pool) + pool->shared_size;

   if (pool->heap == MYGPU_HEAP_HOST)
      return true;

   unlock(pool);
   const uint64_t pending = p_atomic_read(&dev->reaper.pending);
   const uint64_t available = dev->backend->free_memory(dev);
   simple_mtx_lock(&pool->lock);
   return size <= held + pending + available;
}

/* Whether a range is busy with work that these counts of submissions cover. */
static bool
is_busy_within(struct mygpu_pool *pool, const uint64_t *counts)
{
   u_foreach_bit64(i, pool->busy_channels) {
      if (mygpu_point_count(first_busy(pool, i)->awaited) <= counts[i])
         return true;
   }
   return false;
}

/* The system is out of memory. Tries again as each busy range comes free, on
 * whichever channel that is first. Later work is not waited for, as other
 * threads may never stop adding some.
 */
static bool
place_when_full(struct mygpu_pool *pool, struct mygpu_piece *piece)
{
   const int64_t start = os_time_get_nano();
   uint64_t submitted[MYGPU_MAX_CHANNELS];

   for (unsigned i = 0; i < MYGPU_MAX_CHANNELS; i++)
      submitted[i] = p_atomic_read(&pool->dev->channels.all[i].submitted);

   while (!place_in_pool(pool, piece)) {
      const bool was_busy = is_busy_within(pool, submitted);

      trim_cache(pool, 0);
      unlock(pool);
      mygpu_reaper_wait(&pool->dev->reaper);
      simple_mtx_lock(&pool->lock);

      if (place_in_empty(pool, piece, create_chunk(pool, piece->size)))
         return true;
      if (!was_busy)
         return false;

      while (is_busy_within(pool, submitted) && !reclaim_any(pool)) {
         unlock(pool);
         mygpu_pause(start);
         simple_mtx_lock(&pool->lock);
      }
   }
   return true;
}

static bool
place(struct mygpu_pool *pool, struct mygpu_piece *piece)
{
   collect(pool);

   do {
      if (place_in_pool(pool, piece))
         return true;
   } while (reclaim_any(pool));

   return place_in_empty(pool, piece, create_chunk(pool, piece->size)) ||
          (could_fit(pool, piece->size) && place_when_full(pool, piece));
}

bool
mygpu_pool_place(struct mygpu_pool *pool, struct mygpu_range *range)
{
   struct mygpu_piece *piece = &range->piece;

   assert(range->mem.heap == pool->heap && !piece->chunk);
   piece->size = range->mem.size;

   simple_mtx_lock(&pool->lock);
   const bool placed = place(pool, piece);
   unlock(pool);
   if (!placed)
      return false;

   const struct mygpu_bo *bo = &piece->chunk->bo;
   assert(piece->offset + piece->size <= bo->size);
   range->mem.va = bo->va + piece->offset;
   range->mem.map = bo->map ? (uint8_t *)bo->map + piece->offset : NULL;
   return true;
}

void
mygpu_pool_free(struct mygpu_pool *pool, struct mygpu_range *range)
{
   assert(range->mem.heap == pool->heap && !range->piece.is_hole);

   simple_mtx_lock(&pool->lock);
   retire(pool, range);
   unlock(pool);
}

void
mygpu_pool_trim(struct mygpu_pool *pool)
{
   simple_mtx_lock(&pool->lock);
   collect(pool);
   while (reclaim_any(pool))
      ;
   trim_cache(pool, 0);
   unlock(pool);
}

uint64_t
mygpu_pool_spare(struct mygpu_pool *pool)
{
   simple_mtx_lock(&pool->lock);
   const uint64_t size = pool->cache_size + busy_size(pool);
   unlock(pool);
   return size;
}

void
mygpu_pools_throttle(struct mygpu_device *dev, mygpu_point last)
{
   const unsigned channel = mygpu_point_channel(last);

   for (unsigned heap = 0; heap < MYGPU_NUM_HEAPS; heap++) {
      struct mygpu_pool *pool = &dev->pools[heap];
      const uint64_t *size = &pool->busy[channel].size;

      if (likely(p_atomic_read(size) <= limits[heap].max_busy))
         continue;

      simple_mtx_lock(&pool->lock);
      while (*size > limits[heap].max_busy &&
             first_busy(pool, channel)->awaited <= last &&
             reclaim(pool, channel, OS_TIMEOUT_INFINITE))
         ;
      unlock(pool);
   }
}

void
mygpu_pool_finish(struct mygpu_pool *pool)
{
   assert(is_idle_for_good(pool->dev));
   mygpu_pool_trim(pool);
   assert(!pool->busy_channels && list_is_empty(&pool->cache));
}
