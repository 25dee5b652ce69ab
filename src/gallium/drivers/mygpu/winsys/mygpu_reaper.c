/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_reaper.h"

#include <stdlib.h>

#include "mygpu_winsys.h"

#define INITIAL_JOBS 32

static uint64_t
device_bytes(const struct mygpu_chunk *chunk)
{
   return chunk->bo.map ? 0 : chunk->bo.size;
}

static void
destroy_chunk(void *job, void *device, UNUSED int thread)
{
   struct mygpu_device *dev = device;
   struct mygpu_chunk *chunk = job;

   assert(!chunk->shared);
   dev->backend->bo_destroy(dev, &chunk->bo);
   p_atomic_add(&dev->reaper.pending, -device_bytes(chunk));
   p_atomic_dec(&dev->reaper.chunks);
   free(chunk);
}

static bool
has_thread(struct mygpu_reaper *reaper, struct mygpu_device *start_for)
{
   simple_mtx_lock(&reaper->lock);
   const bool running =
      util_queue_is_initialized(&reaper->thread) ||
      (start_for &&
       util_queue_init(&reaper->thread, "mygpu_free", INITIAL_JOBS, 1,
                       UTIL_QUEUE_INIT_RESIZE_IF_FULL, start_for));
   simple_mtx_unlock(&reaper->lock);
   return running;
}

void
mygpu_reap(struct mygpu_device *dev, struct list_head *chunks)
{
   struct mygpu_reaper *reaper = &dev->reaper;

   list_for_each_entry_safe(struct mygpu_chunk, chunk, chunks, link) {
      p_atomic_add(&reaper->pending, device_bytes(chunk));
      p_atomic_inc(&reaper->chunks);

      /* Without pools, a stale pointer should fault at once. */
      if (dev->backend->bo_destroy_waits && !dev->pools[0].disabled &&
          p_atomic_read(&dev->state) == MYGPU_DEVICE_RUNNING &&
          has_thread(reaper, dev))
         util_queue_add_job(&reaper->thread, chunk, NULL, destroy_chunk, NULL,
                            0);
      else
         destroy_chunk(chunk, dev, 0);
   }
   list_inithead(chunks);
}

void
mygpu_reaper_wait(struct mygpu_reaper *reaper)
{
   if (has_thread(reaper, NULL))
      util_queue_finish(&reaper->thread);
}

void
mygpu_reaper_finish(struct mygpu_reaper *reaper)
{
   mygpu_reaper_wait(reaper);
   if (has_thread(reaper, NULL))
      util_queue_destroy(&reaper->thread);
}
