/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What all the contexts of a screen share. */

#pragma once

#include "queue/mygpu_options.h"
#include "queue/mygpu_scratch.h"
#include "shader/mygpu_program.h"

struct mygpu_shared {
   struct mygpu_device *dev;
   uint64_t debug;
   /* The most bytes of vertices and primitives that a pass has at a time. */
   uint32_t arena_limit;

   struct mygpu_programs programs;
   struct mygpu_scratch scratch;

   /* How often a buffer that several contexts use has been renamed. */
   uint32_t renames;

   /* Guards the rest. */
   simple_mtx_t lock;
   unsigned contexts;
   /* MYGPU_MAX_UBO_SIZE bytes that nothing writes, once there is a context. */
   struct mygpu_mem *zeros;
   /* Owns every struct mygpu_writes, and lists those that no context has. */
   void *all_writes;
   struct list_head spare_writes;
};

/* Takes over the device and the cache. Call finish even if this fails. */
bool mygpu_shared_init(struct mygpu_shared *shared, struct mygpu_device *dev,
                       struct disk_cache *cache);
void mygpu_shared_finish(struct mygpu_shared *shared);

/* Counts a context in. Returns false, and does not, if memory runs out. */
bool mygpu_shared_join(struct mygpu_shared *shared);

/* Counts it out, given the end of its work. */
void mygpu_shared_leave(struct mygpu_shared *shared, mygpu_point last);

/* As mygpu_storage_create, but gives up idle scratch memory before it fails. */
struct mygpu_storage *mygpu_shared_allocate(struct mygpu_shared *shared,
                                            enum mygpu_heap heap,
                                            uint64_t size);

/* Tells objects apart where addresses cannot, as those are used again. */
static inline uint64_t
mygpu_next_serial(struct mygpu_shared *shared)
{
   return p_atomic_inc_return(&shared->programs.last_serial);
}
