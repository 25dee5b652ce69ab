/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_shared.h"

#include "shader/mygpu_key.h"

/* The default is less on a GPU that has under eight times as much. */
#define DEFAULT_ARENA_MIB 768
#define MAX_ARENA_MIB     2047

static uint32_t
arena_limit(struct mygpu_device *dev)
{
   const int64_t fallback =
      MIN2(mygpu_device_info(dev)->memory_size >> 23, DEFAULT_ARENA_MIB);
   const double limit = mygpu_number_option("MYGPU_ARENA_MIB", fallback);

   return (uint32_t)CLAMP(limit, 1, MAX_ARENA_MIB) << 20;
}

bool
mygpu_shared_init(struct mygpu_shared *shared, struct mygpu_device *dev,
                  struct disk_cache *cache)
{
   *shared = (struct mygpu_shared){
      .dev = dev,
      .debug = mygpu_debug_option(),
      .arena_limit = arena_limit(dev),
      .all_writes = ralloc_context(NULL),
   };

   simple_mtx_init(&shared->lock, mtx_plain);
   list_inithead(&shared->spare_writes);
   mygpu_scratch_init(&shared->scratch, dev);
   return mygpu_programs_init(&shared->programs, dev, cache) &&
          shared->all_writes;
}

void
mygpu_shared_finish(struct mygpu_shared *shared)
{
   ralloc_free(shared->all_writes);
   mygpu_mem_reference(&shared->zeros, NULL);
   mygpu_scratch_finish(&shared->scratch);
   mygpu_programs_finish(&shared->programs);
   simple_mtx_destroy(&shared->lock);
   mygpu_device_close(shared->dev);
}

static struct mygpu_mem *
create_zeros(struct mygpu_device *dev)
{
   struct mygpu_mem *zeros =
      mygpu_mem_create(dev, MYGPU_HEAP_HOST, MYGPU_MAX_UBO_SIZE);

   if (zeros)
      memset(zeros->map, 0, MYGPU_MAX_UBO_SIZE);
   return zeros;
}

bool
mygpu_shared_join(struct mygpu_shared *shared)
{
   simple_mtx_lock(&shared->lock);
   if (!shared->zeros)
      shared->zeros = create_zeros(shared->dev);

   const bool joined = shared->zeros;
   shared->contexts += joined;
   simple_mtx_unlock(&shared->lock);

   return joined;
}

void
mygpu_shared_leave(struct mygpu_shared *shared, mygpu_point last)
{
   /* Passes read the zeros without saying so. */
   if (last)
      mygpu_mem_note_use(shared->zeros, last, false);

   simple_mtx_lock(&shared->lock);
   assert(shared->contexts > 0);
   const bool none_left = --shared->contexts == 0;
   simple_mtx_unlock(&shared->lock);

   if (none_left)
      mygpu_scratch_trim(&shared->scratch);
}

struct mygpu_storage *
mygpu_shared_allocate(struct mygpu_shared *shared, enum mygpu_heap heap,
                      uint64_t size)
{
   struct mygpu_storage *storage =
      mygpu_storage_create(shared->dev, heap, size);

   if (!storage && heap == MYGPU_HEAP_DEVICE &&
       mygpu_scratch_trim(&shared->scratch))
      storage = mygpu_storage_create(shared->dev, heap, size);
   return storage;
}
