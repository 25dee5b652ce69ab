/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Memory that work uses, and what must happen to it before the next use. */

#pragma once

#include "c11/threads.h"

#include "abi/descriptors.h"
#include "winsys/mygpu_device.h"

enum mygpu_access {
   MYGPU_READ = BITFIELD_BIT(0),
   MYGPU_WRITE = BITFIELD_BIT(1),

   /* Through images and storage buffers. The program orders these against each
    * other, with glMemoryBarrier.
    */
   MYGPU_SHADER_READ = BITFIELD_BIT(2),
   MYGPU_SHADER_WRITE = BITFIELD_BIT(3),

   /* A tile loads it as an attachment, so it is in order with that tile. */
   MYGPU_TILE_READ = BITFIELD_BIT(4),
   /* A read of known bytes of a buffer. */
   MYGPU_SPAN_READ = BITFIELD_BIT(5),

   /* These understand a tiled texture: a sampler's read, and a mark beside the
    * write of a depth pass. See mygpu_tiled.h.
    */
   MYGPU_TILED_READ = BITFIELD_BIT(6),
   MYGPU_DEPTH_PASS = BITFIELD_BIT(7),
};

#define MYGPU_ANY_WRITE (MYGPU_WRITE | MYGPU_SHADER_WRITE)

#define MYGPU_ALL_LEVELS UINT32_MAX

/* Any thread may use this. */
struct mygpu_storage {
   struct pipe_reference reference;
   struct mygpu_mem *mem;

   /* The memory's own. Only host memory has a map. */
   uint64_t va;
   uint8_t *map;

   /* How many have a write to it recorded but not submitted, or have it mapped.
    * Until none does, a copy of it could miss something.
    */
   uint32_t writers;

   /* Whether a pass has used it. */
   uint32_t drawn;

   /* The one list that has deferred writes to it, if any. That list's lock
    * guards the rest: its latest record, and where the highest one ends.
    */
   struct mygpu_writes *deferred;
   uint16_t last_record;
   uint32_t deferred_end;

   /* New memory is usually overwritten whole, so a level is zeroed only if
    * something else comes first. This has a bit for those that still wait.
    */
   uint32_t stale;
   mtx_t zero_lock;
   unsigned level_count;
   uint32_t level_ends[MYGPU_MAX_TEXTURE_LEVELS];

   /* NULL unless it is a depth texture that can be tiled. */
   struct mygpu_tiled *tiled;
};

struct mygpu_use {
   struct mygpu_storage *storage;
   /* Masks of enum mygpu_access, and of the levels that must not be stale. */
   uint32_t access, levels;
};

/* Its contents are undefined. Returns NULL when memory is exhausted. */
struct mygpu_storage *mygpu_storage_create(struct mygpu_device *dev,
                                           enum mygpu_heap heap, uint64_t size);

void mygpu_storage_reference(struct mygpu_storage **dst,
                             struct mygpu_storage *src);

/* Takes a reference, as a writer if the access writes. Release gives it up. */
struct mygpu_use mygpu_use_hold(struct mygpu_storage *storage, uint32_t access,
                                uint32_t levels);
void mygpu_use_release(struct mygpu_use *use);

/* Those of the levels that wait to be zeroed. */
static inline uint32_t
mygpu_stale_levels(struct mygpu_storage *storage, uint32_t levels)
{
   return p_atomic_read(&storage->stale) &
          (storage->level_count == 1 ? MYGPU_ALL_LEVELS : levels);
}

static inline uint32_t
mygpu_level_start(const struct mygpu_storage *storage, unsigned level)
{
   assert(level < storage->level_count);
   return level ? storage->level_ends[level - 1] : 0;
}

/* Spares a level its zeroing, as it is about to be overwritten whole. */
void mygpu_storage_define(struct mygpu_storage *storage, unsigned level);

/* Zeroes a stale level of host memory, which no work may be using. */
void mygpu_storage_zero_on_host(struct mygpu_storage *storage, unsigned level);
