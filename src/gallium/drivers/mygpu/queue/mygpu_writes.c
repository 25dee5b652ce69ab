/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The launch makes all its records at once, so no two overlap and none reads
 * what another writes. A new write trims the records under it, and a copy takes
 * bytes that are still to be written from where those come from.
 */

#include "mygpu_writes.h"

#include "util/u_dynarray.h"

#include "abi/copy.h"
#include "mygpu_kernels.h"
#include "mygpu_zero.h"

#define MAX_RECORDS  1024
#define NO_RECORD    UINT16_MAX
#define STAGING_SIZE (256 * 1024)

/* The kernel moves this many bytes at a time. */
#define UNIT 16

/* A copy is cut into records of this size, as each has only one block. */
#define COPY_PIECE  16384
#define COPY_PIECES (MYGPU_MAX_DEFERRED_COPY / COPY_PIECE)

/* A copy repeats its source's records, if there are no more than this. */
#define MAX_REPEATED 32

/* Lasts as long as the screen, since other contexts reach it through storage.
 */
struct mygpu_writes {
   struct list_head link;
   simple_mtx_t lock;

   /* Holds the records, then their bytes. NULL while there are none. */
   struct mygpu_mem *staging;
   const struct mygpu_loaded *kernel;
   unsigned count, used;

   /* Chains the records of each storage, from its latest. */
   uint16_t earlier[MAX_RECORDS];

   /* What the records read and write, with a reference to each. */
   unsigned use_count;
   struct mygpu_use uses[MAX_RECORDS];
};

static struct mygpu_write *
records_of(const struct mygpu_writes *writes)
{
   return writes->staging->map;
}

static void
submit_locked(struct mygpu_timeline *tl, struct mygpu_writes *writes)
{
   simple_mtx_assert_locked(&writes->lock);

   if (writes->count) {
      const struct mygpu_make_writes_args args = {writes->staging->va};
      const struct mygpu_launch launch = mygpu_launch_of(
         writes->kernel, writes->count, 1, 1, &args, sizeof(args));

      mygpu_zero_stale(tl, writes->uses, writes->use_count);
      mygpu_timeline_begin(tl, writes->uses, writes->use_count);
      mygpu_timeline_launch(tl, &launch);
      mygpu_mem_note_use(
         writes->staging,
         mygpu_timeline_end(tl, writes->uses, writes->use_count), false);
   }

   for (unsigned i = 0; i < writes->use_count; i++) {
      struct mygpu_use *use = &writes->uses[i];

      if (use->access == MYGPU_WRITE)
         p_atomic_set(&use->storage->deferred, NULL);
      mygpu_storage_reference(&use->storage, NULL);
   }

   writes->count = writes->use_count = 0;
   mygpu_mem_reference(&writes->staging, NULL);
}

static void
submit(struct mygpu_timeline *tl, struct mygpu_writes *writes)
{
   if (writes) {
      simple_mtx_lock(&writes->lock);
      submit_locked(tl, writes);
      simple_mtx_unlock(&writes->lock);
   }
}

void
mygpu_writes_settle(struct mygpu_timeline *tl, struct mygpu_storage *storage)
{
   submit(tl, p_atomic_read(&storage->deferred));
}

void
mygpu_writes_flush(struct mygpu_timeline *tl)
{
   submit(tl, tl->writes);
}

void
mygpu_writes_finish(struct mygpu_timeline *tl)
{
   if (!tl->writes)
      return;

   mygpu_writes_flush(tl);
   simple_mtx_lock(&tl->shared->lock);
   list_add(&tl->writes->link, &tl->shared->spare_writes);
   simple_mtx_unlock(&tl->shared->lock);
   tl->writes = NULL;
}

static struct mygpu_writes *
take_list(struct mygpu_shared *shared)
{
   struct mygpu_writes *writes;

   simple_mtx_lock(&shared->lock);
   if (list_is_empty(&shared->spare_writes)) {
      writes = rzalloc(shared->all_writes, struct mygpu_writes);
      if (writes)
         simple_mtx_init(&writes->lock, mtx_plain);
   } else {
      writes =
         list_first_entry(&shared->spare_writes, struct mygpu_writes, link);
      list_del(&writes->link);
   }
   simple_mtx_unlock(&shared->lock);

   return writes;
}

/* Returns the context's list, locked, with room for so many more records and
 * bytes, and for two uses. Returns NULL if memory runs out.
 */
static struct mygpu_writes *
lock_with_room(struct mygpu_timeline *tl, unsigned records, unsigned size)
{
   if (!tl->writes)
      tl->writes = take_list(tl->shared);

   struct mygpu_writes *writes = tl->writes;
   if (!writes)
      return NULL;

   simple_mtx_lock(&writes->lock);
   if (writes->count + records > MAX_RECORDS ||
       writes->use_count + 2 > MAX_RECORDS ||
       writes->used + UNIT + size > STAGING_SIZE)
      submit_locked(tl, writes);

   if (!writes->staging) {
      writes->used = MAX_RECORDS * sizeof(struct mygpu_write);
      writes->kernel = mygpu_kernel(&tl->shared->programs, MYGPU_MAKE_WRITES);
      if (writes->kernel)
         writes->staging =
            mygpu_mem_create(tl->shared->dev, MYGPU_HEAP_HOST, STAGING_SIZE);
   }

   if (writes->staging)
      return writes;

   simple_mtx_unlock(&writes->lock);
   return NULL;
}

static void
add_use(struct mygpu_writes *writes, struct mygpu_storage *storage,
        enum mygpu_access access)
{
   assert(writes->use_count < MAX_RECORDS);
   pipe_reference(NULL, &storage->reference);
   writes->uses[writes->use_count++] =
      (struct mygpu_use){storage, access, MYGPU_ALL_LEVELS};
}

/* Returns false if another list has writes to the storage. */
static bool
claim(struct mygpu_writes *writes, struct mygpu_storage *storage)
{
   const struct mygpu_writes *owner =
      p_atomic_cmpxchg_ptr(&storage->deferred, NULL, writes);

   if (!owner) {
      storage->last_record = NO_RECORD;
      storage->deferred_end = 0;
      add_use(writes, storage, MYGPU_WRITE);
   }

   return !owner || owner == writes;
}

static void
append(struct mygpu_writes *writes, struct mygpu_storage *storage,
       struct mygpu_write record)
{
   assert(writes->count < MAX_RECORDS &&
          p_atomic_read(&storage->deferred) == writes);
   assert(record.size && record.to % UNIT == record.from % UNIT);

   records_of(writes)[writes->count] = record;
   writes->earlier[writes->count] = storage->last_record;
   storage->last_record = writes->count++;
   storage->deferred_end =
      MAX2(storage->deferred_end, record.to + record.size - storage->va);
}

/* Takes up to two records: its own, and the far side of one that it splits. */
static void
put(struct mygpu_writes *writes, struct mygpu_storage *storage,
    struct mygpu_write record)
{
   const uint64_t end = record.to + record.size;
   const bool is_past_all = record.to - storage->va >= storage->deferred_end;
   struct mygpu_write rest = {0};

   for (uint16_t *link = &storage->last_record;
        !is_past_all && *link != NO_RECORD;) {
      struct mygpu_write *old = &records_of(writes)[*link];
      const uint64_t old_end = old->to + old->size;

      if (old->to < end && record.to < old_end) {
         if (old_end > end)
            rest = (struct mygpu_write){end, old->from + (end - old->to),
                                        old_end - end};
         old->size = old->to < record.to ? record.to - old->to : 0;
      }

      if (old->size)
         link = &writes->earlier[*link];
      else
         *link = writes->earlier[*link];
   }

   if (rest.size)
      append(writes, storage, rest);
   append(writes, storage, record);
}

bool
mygpu_defer_write(struct mygpu_timeline *tl, struct mygpu_storage *storage,
                  uint32_t offset, const void *data, uint32_t size)
{
   struct mygpu_writes *writes;

   assert(size && size <= MYGPU_MAX_DEFERRED_WRITE);
   assert((uint64_t)offset + size <= storage->mem->size);

   while ((writes = lock_with_room(tl, 2, size)) && !claim(writes, storage)) {
      simple_mtx_unlock(&writes->lock);
      mygpu_writes_settle(tl, storage);
   }

   if (!writes)
      return false;

   const unsigned at = writes->used + offset % UNIT;

   memcpy((uint8_t *)writes->staging->map + at, data, size);
   writes->used = align(at + size, UNIT);
   put(writes, storage,
       (struct mygpu_write){storage->va + offset, writes->staging->va + at,
                            size});
   simple_mtx_unlock(&writes->lock);
   return true;
}

static unsigned
count_records(const struct mygpu_writes *writes,
              const struct mygpu_storage *storage)
{
   unsigned count = 0;

   for (unsigned i = storage->last_record; i != NO_RECORD;
        i = writes->earlier[i])
      count++;
   return count;
}

static void
repeat_records(struct mygpu_writes *writes, struct mygpu_storage *to,
               const struct mygpu_storage *from)
{
   for (unsigned i = from->last_record; i != NO_RECORD;
        i = writes->earlier[i]) {
      struct mygpu_write record = records_of(writes)[i];

      record.to += to->va - from->va;
      put(writes, to, record);
   }
}

bool
mygpu_defer_copy(struct mygpu_timeline *tl, struct mygpu_storage *to,
                 struct mygpu_storage *from, uint32_t size)
{
   struct mygpu_writes *writes;
   const struct mygpu_writes *owner;

   assert(size <= MYGPU_MAX_DEFERRED_COPY && !to->deferred && !to->stale);

   while ((writes = lock_with_room(tl, COPY_PIECES + 2 * MAX_REPEATED, 0)) &&
          (owner = p_atomic_read(&from->deferred)) &&
          (owner != writes || count_records(writes, from) > MAX_REPEATED)) {
      simple_mtx_unlock(&writes->lock);
      mygpu_writes_settle(tl, from);
   }

   if (!writes)
      return false;

   claim(writes, to);
   add_use(writes, from, MYGPU_READ);

   for (uint32_t at = 0; at < size; at += COPY_PIECE) {
      append(writes, to,
             (struct mygpu_write){to->va + at, from->va + at,
                                  MIN2(size - at, COPY_PIECE)});
   }

   if (owner)
      repeat_records(writes, to, from);

   simple_mtx_unlock(&writes->lock);
   return true;
}
