/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A storage stays locked from when its stale levels are found until their
 * zeroing is submitted. Another context's write to it therefore comes wholly
 * before, and spares the level, or after, and waits for the zeroing.
 */

#include "mygpu_zero.h"

#include "util/u_dynarray.h"

#include "abi/copy.h"
#include "mygpu_kernels.h"

#define MAX_HELD 1024

/* A block zeroes this many bytes, or more if a level would have too many. */
#define MIN_PIECE  32768
#define MAX_PIECES 4096

struct zeroing {
   unsigned count;
   /* Each names the levels to zero, of a storage that is locked. */
   struct mygpu_use held[MAX_HELD];
};

/* Counts a use's records, and writes them unless the array is NULL. */
static unsigned
list_pieces(const struct mygpu_use *use, struct mygpu_write *records)
{
   unsigned count = 0;

   u_foreach_bit(level, use->levels) {
      const uint64_t start = mygpu_level_start(use->storage, level);
      const uint64_t end = use->storage->level_ends[level];
      const uint64_t piece =
         align64(DIV_ROUND_UP(end - start, MAX_PIECES), MIN_PIECE);

      for (uint64_t at = start; at < end; at += piece, count++) {
         if (records) {
            records[count] = (struct mygpu_write){
               .to = use->storage->va + at, .size = MIN2(end - at, piece)};
         }
      }
   }

   return count;
}

static bool
launch_zeroing(struct mygpu_timeline *tl, const struct zeroing *z)
{
   unsigned total = 0;

   for (unsigned i = 0; i < z->count; i++)
      total += list_pieces(&z->held[i], NULL);

   const struct mygpu_loaded *kernel =
      mygpu_kernel(&tl->shared->programs, MYGPU_MAKE_WRITES);
   struct mygpu_mem *list = mygpu_mem_create(
      tl->shared->dev, MYGPU_HEAP_HOST, total * sizeof(struct mygpu_write));
   const bool ready = kernel && list;

   if (ready) {
      const struct mygpu_make_writes_args args = {list->va};
      const struct mygpu_launch launch =
         mygpu_launch_of(kernel, total, 1, 1, &args, sizeof(args));
      struct mygpu_write *records = list->map;

      for (unsigned i = 0; i < z->count; i++)
         records += list_pieces(&z->held[i], records);

      mygpu_timeline_begin(tl, z->held, z->count);
      mygpu_timeline_launch(tl, &launch);
      mygpu_mem_note_use(list, mygpu_timeline_end(tl, z->held, z->count),
                         false);
   }

   mygpu_mem_reference(&list, NULL);
   return ready;
}

static void
zero_and_unlock(struct mygpu_timeline *tl, struct zeroing *z)
{
   if (!z->count)
      return;

   if (!launch_zeroing(tl, z))
      mygpu_out_of_memory(&tl->failure, "the zeroing of new memory");

   /* Even after a failure, or a later zeroing would wipe the work's writes. */
   for (unsigned i = 0; i < z->count; i++) {
      struct mygpu_storage *storage = z->held[i].storage;

      p_atomic_set(&storage->stale, storage->stale & ~z->held[i].levels);
      mtx_unlock(&storage->zero_lock);
   }

   z->count = 0;
}

void
mygpu_zero_stale(struct mygpu_timeline *tl, const struct mygpu_use *uses,
                 unsigned count)
{
   struct zeroing z;

   z.count = 0;
   for (unsigned i = 0; i < count; i++) {
      struct mygpu_storage *storage = uses[i].storage;

      if (!mygpu_stale_levels(storage, uses[i].levels))
         continue;

      /* Waiting for one lock while holding others could deadlock. */
      if (z.count == MAX_HELD ||
          mtx_trylock(&storage->zero_lock) != thrd_success) {
         zero_and_unlock(tl, &z);
         mtx_lock(&storage->zero_lock);
      }

      const uint32_t levels = mygpu_stale_levels(storage, uses[i].levels);

      if (levels)
         z.held[z.count++] = (struct mygpu_use){storage, MYGPU_WRITE, levels};
      else
         mtx_unlock(&storage->zero_lock);
   }

   zero_and_unlock(tl, &z);
}
