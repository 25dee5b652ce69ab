/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_storage.h"

#include "util/u_memory.h"

struct mygpu_storage *
mygpu_storage_create(struct mygpu_device *dev, enum mygpu_heap heap,
                     uint64_t size)
{
   struct mygpu_storage *storage = MALLOC_STRUCT(mygpu_storage);
   struct mygpu_mem *mem = storage ? mygpu_mem_create(dev, heap, size) : NULL;

   if (!mem) {
      FREE(storage);
      return NULL;
   }

   *storage =
      (struct mygpu_storage){.mem = mem, .va = mem->va, .map = mem->map};
   pipe_reference_init(&storage->reference, 1);
   mtx_init(&storage->zero_lock, mtx_plain);
   return storage;
}

void
mygpu_storage_reference(struct mygpu_storage **dst, struct mygpu_storage *src)
{
   struct mygpu_storage *old = *dst;

   if (pipe_reference(old ? &old->reference : NULL,
                      src ? &src->reference : NULL)) {
      /* Writers and lists of writes hold references. */
      assert(!old->writers && !old->deferred);
      mtx_destroy(&old->zero_lock);
      mygpu_mem_reference(&old->mem, NULL);
      free(old->tiled);
      FREE(old);
   }
   *dst = src;
}

struct mygpu_use
mygpu_use_hold(struct mygpu_storage *storage, uint32_t access, uint32_t levels)
{
   pipe_reference(NULL, &storage->reference);
   if (access & MYGPU_ANY_WRITE)
      p_atomic_inc(&storage->writers);

   return (struct mygpu_use){storage, access, levels};
}

void
mygpu_use_release(struct mygpu_use *use)
{
   if (use->storage && (use->access & MYGPU_ANY_WRITE)) {
      assert(p_atomic_read(&use->storage->writers) > 0);
      p_atomic_dec(&use->storage->writers);
   }

   mygpu_storage_reference(&use->storage, NULL);
}

static void
take_level(struct mygpu_storage *storage, unsigned level, bool zero)
{
   if (!(p_atomic_read(&storage->stale) & BITFIELD_BIT(level)))
      return;

   mtx_lock(&storage->zero_lock);
   if (zero && (storage->stale & BITFIELD_BIT(level))) {
      const uint32_t start = mygpu_level_start(storage, level);

      memset(storage->map + start, 0, storage->level_ends[level] - start);
   }
   p_atomic_set(&storage->stale, storage->stale & ~BITFIELD_BIT(level));
   mtx_unlock(&storage->zero_lock);
}

void
mygpu_storage_define(struct mygpu_storage *storage, unsigned level)
{
   take_level(storage, level, false);
}

void
mygpu_storage_zero_on_host(struct mygpu_storage *storage, unsigned level)
{
   assert(storage->map);
   take_level(storage, level, true);
}
