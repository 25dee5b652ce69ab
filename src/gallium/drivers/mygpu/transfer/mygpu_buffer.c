/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_buffer.h"

#include "util/os_time.h"

#include "pass/mygpu_submit.h"
#include "queue/mygpu_writes.h"
#include "mygpu_ahead.h"
#include "mygpu_mirror.h"

/* A map keeps its offset's alignment up to this, as GL asks. */
#define MAP_ALIGNMENT 64

/* Renaming a buffer this small costs less than noting what each draw reads. */
#define MAX_UNTRACKED_SIZE 4096

/* Pinning memory is slow, so the first data of a large static buffer take turns
 * in two small pieces. They stop waiting for those if the GPU is busy.
 */
#define PIECE_SIZE    (256u << 10)
#define MIN_IN_PIECES (2u << 20)
#define PIECE_WAIT_NS 20000000

/* The driver itself overwrites all of the mapped range. */
#define MAP_OVERWRITE PIPE_MAP_DRV_PRV

static bool
is_on_host(const struct mygpu_resource *rsc)
{
   return mygpu_resource_heap(&rsc->base) == MYGPU_HEAP_HOST;
}

/* Queues put a write to device memory after everything that is submitted. */
static bool
write_conflicts(struct mygpu_batch *batch, struct mygpu_resource *rsc,
                struct mygpu_span span)
{
   if (!is_on_host(rsc))
      return mygpu_batch_conflicts(batch, mygpu_resource_peek(rsc), MYGPU_WRITE,
                                   span);

   struct mygpu_use use =
      mygpu_resource_hold(rsc, batch->timeline, MYGPU_READ, 0);
   const bool busy = mygpu_is_busy(batch, use.storage, MYGPU_WRITE, span);

   mygpu_use_release(&use);
   return busy;
}

void
mygpu_buffer_invalidate(struct mygpu_batch *batch, struct mygpu_resource *rsc)
{
   const bool conflicts = write_conflicts(batch, rsc, MYGPU_WHOLE);

   if (mygpu_buffer_discard(rsc, batch->timeline, conflicts) || !conflicts)
      return;

   /* With no memory to rename it, wait: an unsynchronised map may follow. */
   simple_mtx_lock(&rsc->lock);
   const bool mapped = rsc->maps;
   simple_mtx_unlock(&rsc->lock);

   if (!mapped) {
      struct mygpu_use use =
         mygpu_resource_hold(rsc, batch->timeline, MYGPU_READ, 0);

      mygpu_wait_until_idle(batch, use.storage, MYGPU_WRITE, MYGPU_WHOLE);
      mygpu_use_release(&use);
   }
}

/* Renames where that helps, and returns the usage with all that is implied. */
static unsigned
prepare_write(struct mygpu_batch *batch, struct mygpu_resource *rsc,
              unsigned usage, struct mygpu_span span)
{
   const bool synchronized = !(usage & PIPE_MAP_UNSYNCHRONIZED);

   if (usage & PIPE_MAP_DISCARD_WHOLE_RESOURCE) {
      usage |= PIPE_MAP_DISCARD_RANGE;
      if (synchronized)
         mygpu_buffer_invalidate(batch, rsc);
   }

   if (!(usage & PIPE_MAP_READ) && !mygpu_buffer_has_valid_bytes(rsc, span))
      return usage | PIPE_MAP_UNSYNCHRONIZED | PIPE_MAP_DISCARD_RANGE;

   if (synchronized && write_conflicts(batch, rsc, span)) {
      if (rsc->base.width0 > MAX_UNTRACKED_SIZE)
         p_atomic_set(&rsc->read_by_span, true);
      mygpu_buffer_rename(rsc, batch->timeline);
   }

   return usage;
}

/* Returns the storage to write the span to, which the caller releases. */
static struct mygpu_use
begin_upload(struct mygpu_batch *batch, struct mygpu_resource *rsc,
             unsigned usage, struct mygpu_span span, const uint8_t *data)
{
   const struct mygpu_use use =
      mygpu_resource_hold(rsc, batch->timeline, MYGPU_WRITE, MYGPU_ALL_LEVELS);
   struct pipe_box box;

   mygpu_mirror_update(rsc, span, data);
   if (mygpu_buffer_note_host_write(rsc, span) &&
       !(usage & PIPE_MAP_UNSYNCHRONIZED) &&
       mygpu_batch_conflicts(batch, use.storage, MYGPU_WRITE, span))
      mygpu_submit_batch(batch, "an upload");

   u_box_1d(span.start, span.end - span.start, &box);
   mygpu_resource_overwrite(rsc, use.storage, 0, &box);
   return use;
}

/* Has the GPU write a span. The bytes are in the staging storage, if there is
 * any. Returns false if memory runs out.
 */
static bool
upload(struct mygpu_batch *batch, struct mygpu_resource *rsc, unsigned usage,
       struct mygpu_span span, const uint8_t *data,
       struct mygpu_storage *staging)
{
   struct mygpu_timeline *tl = batch->timeline;
   struct mygpu_use use = begin_upload(batch, rsc, usage, span, data);
   const unsigned size = span.end - span.start;

   /* Others may look at host memory through a map, with no call to wait in. */
   const bool deferred =
      size <= MYGPU_MAX_DEFERRED_WRITE && !use.storage->map &&
      mygpu_defer_write(tl, use.storage, span.start, data, size);

   if (!deferred && staging) {
      mygpu_submit_copy(tl, use, span.start,
                        (struct mygpu_use){staging, MYGPU_READ},
                        data - staging->map, size);
   }

   mygpu_use_release(&use);
   return deferred || staging;
}

static void
let_go(struct mygpu_transfer *transfer)
{
   struct mygpu_resource *rsc = mygpu_resource(transfer->base.resource);

   simple_mtx_lock(&rsc->lock);
   assert(rsc->maps > 0);
   rsc->maps--;
   simple_mtx_unlock(&rsc->lock);

   mygpu_use_release(&transfer->held);
}

static void *
map_in_place(struct mygpu_batch *batch, struct mygpu_transfer *transfer)
{
   struct mygpu_resource *rsc = mygpu_resource(transfer->base.resource);
   const struct mygpu_span span = mygpu_box_span(&transfer->base.box);
   const unsigned usage = transfer->base.usage;
   const enum mygpu_access access =
      usage & PIPE_MAP_WRITE ? MYGPU_WRITE : MYGPU_READ;

   /* First, so that the storage which is held stays the buffer's. */
   simple_mtx_lock(&rsc->lock);
   rsc->maps++;
   simple_mtx_unlock(&rsc->lock);

   transfer->held = mygpu_resource_hold(rsc, batch->timeline, access, 0);
   struct mygpu_storage *storage = transfer->held.storage;

   if (!(usage & PIPE_MAP_UNSYNCHRONIZED)) {
      if ((usage & PIPE_MAP_DONTBLOCK) &&
          mygpu_is_busy(batch, storage, access, span)) {
         let_go(transfer);
         return NULL;
      }

      mygpu_wait_until_idle(batch, storage, access, span);
   }

   if (access == MYGPU_WRITE)
      mygpu_buffer_note_host_write(rsc, span);

   assert(storage->map && !storage->stale);
   return storage->map + span.start;
}

static void *
map_staging(struct mygpu_batch *batch, struct mygpu_transfer *transfer)
{
   const struct mygpu_span span = mygpu_box_span(&transfer->base.box);
   const unsigned usage = transfer->base.usage;
   const unsigned offset = span.start % MAP_ALIGNMENT;
   const size_t size = span.end - span.start;
   struct mygpu_storage *staging = mygpu_storage_create(
      mygpu_batch_shared(batch)->dev, MYGPU_HEAP_HOST, MAX2(offset + size, 1));

   if (!staging)
      return NULL;

   transfer->staging_memory = staging;
   transfer->base.offset = offset;

   /* Even a write-only map keeps the bytes that it does not write. With all of
    * them here, one copy at the unmap does for any number of flushes.
    */
   if (!(usage & PIPE_MAP_DISCARD_RANGE) && size) {
      transfer->base.usage &= ~PIPE_MAP_FLUSH_EXPLICIT;
      mygpu_fetch_bytes(batch, mygpu_resource(transfer->base.resource), span,
                        staging, offset);
   } else if (!(usage & MAP_OVERWRITE)) {
      memset(staging->map + offset, 0, size);
   }

   return staging->map + offset;
}

void *
mygpu_buffer_map(struct mygpu_batch *batch, struct mygpu_transfer *transfer)
{
   struct mygpu_resource *rsc = mygpu_resource(transfer->base.resource);
   const struct mygpu_span span = mygpu_box_span(&transfer->base.box);
   unsigned usage = transfer->base.usage;

   assert(rsc->base.target == PIPE_BUFFER && span.end <= rsc->base.width0);
   if (usage & PIPE_MAP_WRITE)
      transfer->base.usage = usage = prepare_write(batch, rsc, usage, span);

   const bool can_avoid_wait =
      (usage & PIPE_MAP_DISCARD_RANGE) &&
      !(usage & (PIPE_MAP_UNSYNCHRONIZED | PIPE_MAP_PERSISTENT));

   return !is_on_host(rsc) ||
                (can_avoid_wait && write_conflicts(batch, rsc, span))
             ? map_staging(batch, transfer)
             : map_in_place(batch, transfer);
}

void
mygpu_buffer_flush_map(struct mygpu_batch *batch,
                       struct mygpu_transfer *transfer,
                       const struct pipe_box *box)
{
   const struct pipe_transfer *base = &transfer->base;
   struct mygpu_storage *staging = transfer->staging_memory;
   const unsigned start = (unsigned)base->box.x + box->x;

   if (staging && box->width) {
      upload(batch, mygpu_resource(base->resource), base->usage,
             (struct mygpu_span){start, start + box->width},
             staging->map + base->offset + (unsigned)box->x, staging);
   }
}

void
mygpu_buffer_unmap(struct mygpu_batch *batch, struct mygpu_transfer *transfer)
{
   const unsigned usage = transfer->base.usage;

   if ((usage & PIPE_MAP_WRITE) && !(usage & PIPE_MAP_FLUSH_EXPLICIT)) {
      struct pipe_box whole;

      u_box_1d(0, transfer->base.box.width, &whole);
      mygpu_buffer_flush_map(batch, transfer, &whole);
   }

   if (transfer->held.storage)
      let_go(transfer);
   mygpu_storage_reference(&transfer->staging_memory, NULL);
}

/* Returns a piece that the GPU has done with: this one, or else a new one. */
static struct mygpu_storage *
reuse_piece(struct mygpu_device *dev, struct mygpu_storage *piece,
            uint64_t *patience)
{
   if (mygpu_mem_wait(piece->mem, true, *patience))
      return piece;

   struct mygpu_storage *another =
      mygpu_storage_create(dev, MYGPU_HEAP_HOST, PIECE_SIZE);

   *patience = 0;
   if (!another) {
      mygpu_mem_wait(piece->mem, true, OS_TIMEOUT_INFINITE);
      return piece;
   }

   mygpu_storage_reference(&piece, NULL);
   return another;
}

static bool
upload_in_pieces(struct mygpu_batch *batch, struct mygpu_resource *rsc,
                 unsigned usage, struct mygpu_span span, const uint8_t *data)
{
   struct mygpu_device *dev = mygpu_batch_shared(batch)->dev;
   struct mygpu_storage *pieces[2] = {
      mygpu_storage_create(dev, MYGPU_HEAP_HOST, PIECE_SIZE),
      mygpu_storage_create(dev, MYGPU_HEAP_HOST, PIECE_SIZE),
   };
   const bool ready = pieces[0] && pieces[1];

   if (ready) {
      struct mygpu_use use = begin_upload(batch, rsc, usage, span, data);
      uint64_t patience = PIECE_WAIT_NS;

      for (uint64_t at = span.start; at < span.end; at += PIECE_SIZE) {
         const uint32_t size = MIN2(span.end - at, PIECE_SIZE);

         pieces[0] = reuse_piece(dev, pieces[0], &patience);
         memcpy(pieces[0]->map, data + (at - span.start), size);
         mygpu_submit_copy(batch->timeline, use, at,
                           (struct mygpu_use){pieces[0], MYGPU_READ}, 0, size);
         SWAP(pieces[0], pieces[1]);
      }
      mygpu_use_release(&use);
   }

   mygpu_storage_reference(&pieces[0], NULL);
   mygpu_storage_reference(&pieces[1], NULL);
   return ready;
}

bool
mygpu_buffer_write(struct mygpu_batch *batch, struct mygpu_resource *rsc,
                   struct mygpu_span span, const void *data,
                   bool unsynchronized)
{
   const unsigned size = span.end - span.start;
   const unsigned usage =
      PIPE_MAP_WRITE | MAP_OVERWRITE |
      (unsynchronized ? PIPE_MAP_UNSYNCHRONIZED : 0) |
      (size == rsc->base.width0 ? PIPE_MAP_DISCARD_WHOLE_RESOURCE
                                : PIPE_MAP_DISCARD_RANGE);

   if (!size)
      return true;
   if (size <= MYGPU_MAX_DEFERRED_WRITE && !is_on_host(rsc))
      return upload(batch, rsc, prepare_write(batch, rsc, usage, span), span,
                    data, NULL);

   if (size >= MIN_IN_PIECES && !is_on_host(rsc) &&
       rsc->base.usage != PIPE_USAGE_DYNAMIC &&
       !mygpu_buffer_has_valid_bytes(rsc, span))
      return upload_in_pieces(
         batch, rsc, prepare_write(batch, rsc, usage, span), span, data);

   struct mygpu_transfer transfer = {
      .base = {.resource = &rsc->base, .usage = usage}};

   u_box_1d(span.start, size, &transfer.base.box);
   void *map = mygpu_buffer_map(batch, &transfer);

   if (map) {
      memcpy(map, data, size);
      mygpu_buffer_unmap(batch, &transfer);
   }
   return map;
}
