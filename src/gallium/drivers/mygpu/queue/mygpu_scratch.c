/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_scratch.h"

#include "util/os_time.h"
#include "util/u_memory.h"

/* A piece goes back to the system once no loan has needed a good part of it for
 * this long, by both measures. Freeing waits for the application's kernels, so
 * a frame that needs the piece once must not free it each time.
 */
#define SPARE_LOANS 64
#define SPARE_NS    INT64_C(1000000000)
#define GOOD_PART   4

struct piece {
   struct list_head link;
   struct mygpu_storage *storage;
   bool lent;
   /* The last borrower, which is only compared. */
   const struct mygpu_queue *queue;
   uint64_t needed_loan;
   int64_t needed_time;
};

static uint64_t
size_of(const struct piece *piece)
{
   return piece->storage->mem->size;
}

void
mygpu_scratch_init(struct mygpu_scratch *scratch, struct mygpu_device *dev)
{
   *scratch = (struct mygpu_scratch){
      .dev = dev,
      .budget = mygpu_device_info(dev)->memory_size / 8,
   };
   simple_mtx_init(&scratch->lock, mtx_plain);
   list_inithead(&scratch->pieces);
}

void
mygpu_scratch_finish(struct mygpu_scratch *scratch)
{
   mygpu_scratch_trim(scratch);
   assert(list_is_empty(&scratch->pieces) && !scratch->size);
   simple_mtx_destroy(&scratch->lock);
}

/* Pieces are freed later, outside the lock. */
static void
remove_piece(struct mygpu_scratch *scratch, struct piece *piece,
             struct list_head *removed)
{
   assert(!piece->lent);
   scratch->size -= size_of(piece);
   list_del(&piece->link);
   list_add(&piece->link, removed);
}

static bool
free_pieces(struct mygpu_scratch *scratch, struct list_head *removed)
{
   if (list_is_empty(removed))
      return false;

   list_for_each_entry_safe(struct piece, piece, removed, link) {
      mygpu_storage_reference(&piece->storage, NULL);
      FREE(piece);
   }

   mygpu_device_trim(scratch->dev);
   return true;
}

bool
mygpu_scratch_trim(struct mygpu_scratch *scratch)
{
   struct list_head removed;

   list_inithead(&removed);
   simple_mtx_lock(&scratch->lock);
   list_for_each_entry_safe(struct piece, piece, &scratch->pieces, link) {
      if (!piece->lent)
         remove_piece(scratch, piece, &removed);
   }
   simple_mtx_unlock(&scratch->lock);

   return free_pieces(scratch, &removed);
}

/* In the order of preference. Only the last makes a queue wait for another. */
enum choice {
   LAST_USED_HERE,
   IDLE,
   ANY,
};

static struct piece *
smallest_fit(struct mygpu_scratch *scratch, struct mygpu_queue *queue,
             uint64_t size, enum choice choice)
{
   struct piece *best = NULL;

   list_for_each_entry(struct piece, piece, &scratch->pieces, link) {
      if (piece->lent || size_of(piece) < size ||
          (best && size_of(best) <= size_of(piece)) ||
          (choice == LAST_USED_HERE && piece->queue != queue))
         continue;

      if (choice == ANY || mygpu_mem_is_free_for(piece->storage->mem, queue))
         best = piece;
   }

   return best;
}

static struct piece *
largest_idle(struct mygpu_scratch *scratch, struct mygpu_queue *queue)
{
   struct piece *best = NULL;

   list_for_each_entry(struct piece, piece, &scratch->pieces, link) {
      if (!piece->lent && (!best || size_of(piece) > size_of(best)) &&
          mygpu_mem_is_free_for(piece->storage->mem, queue))
         best = piece;
   }

   return best;
}

static struct mygpu_storage *
lend(struct mygpu_scratch *scratch, struct piece *piece,
     const struct mygpu_queue *queue, uint64_t size)
{
   if (!piece)
      return NULL;

   assert(!piece->lent && size_of(piece) >= size);
   piece->lent = true;
   piece->queue = queue;
   if (size >= size_of(piece) / GOOD_PART || !piece->needed_loan) {
      piece->needed_loan = scratch->loans;
      piece->needed_time = os_time_get_nano();
   }

   return piece->storage;
}

static bool
is_spare(const struct mygpu_scratch *scratch, const struct piece *piece)
{
   return !piece->lent && scratch->loans - piece->needed_loan > SPARE_LOANS &&
          os_time_get_nano() - piece->needed_time > SPARE_NS;
}

static struct mygpu_storage *
borrow_existing(struct mygpu_scratch *scratch, struct mygpu_queue *queue,
                uint64_t size, bool may_wait)
{
   struct list_head removed;

   list_inithead(&removed);
   simple_mtx_lock(&scratch->lock);
   scratch->loans++;

   list_for_each_entry_safe(struct piece, piece, &scratch->pieces, link) {
      if (is_spare(scratch, piece))
         remove_piece(scratch, piece, &removed);
   }

   struct piece *piece = smallest_fit(scratch, queue, size, LAST_USED_HERE);
   if (!piece)
      piece = smallest_fit(scratch, queue, size, IDLE);
   if (!piece && (may_wait || scratch->size + size > scratch->budget))
      piece = smallest_fit(scratch, queue, size, ANY);

   /* A larger piece is about to be made, and takes the place of a smaller. */
   struct piece *outgrown = piece ? NULL : largest_idle(scratch, queue);
   if (outgrown && size_of(outgrown) < size)
      remove_piece(scratch, outgrown, &removed);

   struct mygpu_storage *storage = lend(scratch, piece, queue, size);
   simple_mtx_unlock(&scratch->lock);

   /* If the GPU is not busy, the old piece is then gone before the new comes.
    */
   if (free_pieces(scratch, &removed) && !storage)
      mygpu_device_let_frees_end(scratch->dev);
   return storage;
}

static struct mygpu_storage *
borrow_new(struct mygpu_scratch *scratch, struct mygpu_queue *queue,
           uint64_t size)
{
   struct piece *piece = CALLOC_STRUCT(piece);

   if (piece)
      piece->storage =
         mygpu_storage_create(scratch->dev, MYGPU_HEAP_DEVICE, size);
   if (!piece || !piece->storage) {
      FREE(piece);
      return NULL;
   }

   simple_mtx_lock(&scratch->lock);
   list_add(&piece->link, &scratch->pieces);
   scratch->size += size_of(piece);
   struct mygpu_storage *storage = lend(scratch, piece, queue, size);
   simple_mtx_unlock(&scratch->lock);

   return storage;
}

struct mygpu_storage *
mygpu_scratch_borrow(struct mygpu_scratch *scratch, struct mygpu_queue *queue,
                     uint64_t size, uint64_t limit)
{
   /* The slack keeps a slowly growing scene from allocating every frame. */
   const uint64_t roomy = MAX2(MIN2(size + size / 4, limit), size);
   struct mygpu_storage *storage = borrow_existing(scratch, queue, size, false);

   if (!storage)
      storage = borrow_new(scratch, queue, roomy);
   if (!storage)
      storage = borrow_existing(scratch, queue, size, true);
   if (!storage) {
      mygpu_scratch_trim(scratch);
      storage = borrow_new(scratch, queue, size);
   }

   return storage;
}

void
mygpu_scratch_return(struct mygpu_scratch *scratch,
                     struct mygpu_storage *storage)
{
   if (!storage)
      return;

   simple_mtx_lock(&scratch->lock);
   list_for_each_entry(struct piece, piece, &scratch->pieces, link) {
      if (piece->storage == storage) {
         assert(piece->lent);
         piece->lent = false;
      }
   }
   simple_mtx_unlock(&scratch->lock);
}
