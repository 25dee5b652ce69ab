/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_batch.h"

#include "util/u_framebuffer.h"

#include "queue/mygpu_work.h"

/* These bound a block's room for uploads, and the draws that it is made for. */
#define MIN_BLOCK_SIZE  (48 * 1024)
#define MAX_BLOCK_SIZE  (4 * 1024 * 1024)
#define MIN_DRAWS       32
#define MAX_USUAL_DRAWS 8192

bool
mygpu_batch_init(struct mygpu_batch *batch, struct mygpu_timeline *tl)
{
   *batch = (struct mygpu_batch){.timeline = tl, .serial = 1};
   return mygpu_uses_init(&batch->uses);
}

void
mygpu_batch_finish(struct mygpu_batch *batch)
{
   mygpu_batch_reset(batch);
   mygpu_uses_finish(&batch->uses);
   util_dynarray_fini(&batch->blocks);
   util_dynarray_fini(&batch->framebuffers);
   for (unsigned i = 0; i < MYGPU_LISTS; i++)
      util_dynarray_fini(&batch->lists[i]);
}

/* Follows a larger pass at once, and smaller ones by and by. */
static size_t
follow(size_t usual, size_t last, size_t limit)
{
   return MIN2(MAX2(last, usual - usual / 16), limit);
}

void
mygpu_batch_reset(struct mygpu_batch *batch)
{
   batch->usual.draws =
      follow(batch->usual.draws, batch->draws.count, MAX_USUAL_DRAWS);
   memset(&batch->draws, 0, sizeof(batch->draws));

   mygpu_uses_clear(&batch->uses);

   util_dynarray_foreach(&batch->blocks, struct mygpu_upload_block, block) {
      mygpu_mem_reference(&block->host, NULL);
      mygpu_mem_reference(&block->device, NULL);
   }
   util_dynarray_foreach(&batch->framebuffers, struct mygpu_framebuffer, fb)
      util_unreference_framebuffer_state(&fb->state);

   memset(&batch->room, 0, sizeof(batch->room));
   util_dynarray_clear(&batch->blocks);
   util_dynarray_clear(&batch->framebuffers);
   for (unsigned i = 0; i < MYGPU_LISTS; i++)
      util_dynarray_clear(&batch->lists[i]);

   batch->serial++;
   batch->out_of_memory = false;
   batch->pass = (struct mygpu_pass_summary){0};
}

uint64_t
mygpu_batch_use_storage(struct mygpu_batch *batch,
                        struct mygpu_storage *storage, enum mygpu_access access)
{
   batch->out_of_memory |= !mygpu_uses_add(
      &batch->uses, (struct mygpu_use){storage, access, MYGPU_ALL_LEVELS});
   return storage->va;
}

uint64_t
mygpu_batch_use(struct mygpu_batch *batch, struct mygpu_resource *rsc,
                enum mygpu_access access, uint32_t levels)
{
   assert(rsc->base.target != PIPE_BUFFER);
   batch->out_of_memory |= !mygpu_uses_add(
      &batch->uses, (struct mygpu_use){rsc->storage, access, levels});
   return rsc->storage->va;
}

uint64_t
mygpu_batch_use_span(struct mygpu_batch *batch, struct mygpu_resource *rsc,
                     enum mygpu_access access, struct mygpu_span span)
{
   if (rsc->base.target != PIPE_BUFFER)
      return mygpu_batch_use(batch, rsc, access, MYGPU_ALL_LEVELS);

   struct mygpu_use use =
      mygpu_resource_hold(rsc, batch->timeline, access, MYGPU_ALL_LEVELS);
   const uint64_t address = use.storage->va;

   if (access == MYGPU_READ && p_atomic_read(&rsc->read_by_span))
      batch->out_of_memory |=
         !mygpu_uses_add_span(&batch->uses, use.storage, span);
   else
      batch->out_of_memory |= !mygpu_uses_add(&batch->uses, use);

   if (access & MYGPU_ANY_WRITE)
      mygpu_buffer_note_gpu_write(rsc, span);

   mygpu_use_release(&use);
   return address;
}

static uint64_t
block_address(const struct mygpu_upload_block *block)
{
   return (block->device ? block->device : block->host)->va;
}

static void
close_block(struct mygpu_batch *batch)
{
   if (batch->room.map) {
      struct mygpu_upload_block *block =
         util_dynarray_top_ptr(&batch->blocks, struct mygpu_upload_block);

      block->start = batch->room.size;
      assert(block->start <= block->end);
   }
}

/* A block with room for draws takes over the ones so far. */
static bool
open_block(struct mygpu_batch *batch, size_t needed, unsigned draws)
{
   struct mygpu_device *dev = mygpu_batch_shared(batch)->dev;
   const unsigned count =
      util_dynarray_num_elements(&batch->blocks, struct mygpu_upload_block);
   const size_t likely =
      MAX2(MIN_BLOCK_SIZE << MIN2(2 * count, 8), batch->usual.bytes * 3 / 2);
   const size_t draws_size = ALIGN_POT(draws * sizeof(struct mygpu_draw), 16);

   /* Few sizes make freed blocks easy to use again. */
   const size_t size =
      MAX2(ALIGN_POT(needed, 16) + draws_size,
           MIN2(util_next_power_of_two64(likely + draws_size), MAX_BLOCK_SIZE));
   struct mygpu_mem *host = mygpu_mem_create(dev, MYGPU_HEAP_HOST, size);

   close_block(batch);

   struct mygpu_upload_block *block =
      host ? util_dynarray_grow(&batch->blocks, struct mygpu_upload_block, 1)
           : NULL;

   if (!block) {
      mygpu_mem_reference(&host, NULL);
      batch->out_of_memory = true;
      return false;
   }

   const size_t middle = size - draws_size;

   *block = (struct mygpu_upload_block){
      host, mygpu_mem_create(dev, MYGPU_HEAP_DEVICE, size), middle, middle};
   batch->room.map = (uint8_t *)host->map + middle;
   batch->room.va = block_address(block) + middle;
   batch->room.size = middle;
   batch->pass.uploaded_bytes += size;

   if (draws) {
      assert(draws > batch->draws.count);
      if (batch->draws.count)
         memcpy(batch->room.map, batch->draws.records,
                batch->draws.count * sizeof(struct mygpu_draw));

      batch->draws.records = (struct mygpu_draw *)batch->room.map;
      batch->draws.va = batch->room.va;
      batch->draws.capacity = draws;
      batch->draws.block = count;
   }

   return true;
}

static unsigned
more_draws(const struct mygpu_batch *batch)
{
   return MAX3(MIN_DRAWS, batch->usual.draws * 3 / 2,
               batch->draws.capacity * (batch->draws.capacity < 1024 ? 4 : 2));
}

bool
mygpu_batch_add_block(struct mygpu_batch *batch, size_t needed)
{
   return open_block(batch, needed,
                     batch->draws.capacity ? 0 : more_draws(batch));
}

bool
mygpu_batch_grow_draws(struct mygpu_batch *batch)
{
   return open_block(batch, 0, more_draws(batch));
}

static void
queue_uploads(struct mygpu_batch *batch)
{
   struct mygpu_upload_block *blocks = batch->blocks.data;
   size_t bytes = 0;

   close_block(batch);
   util_dynarray_foreach(&batch->blocks, struct mygpu_upload_block, block) {
      bytes += block->end - block->start;
      if (block == &blocks[batch->draws.block])
         block->end += batch->draws.count * sizeof(struct mygpu_draw);

      assert(block->end <= block->host->size);
      if (block->device && block->end > block->start)
         mygpu_queue_copy(
            batch->timeline->queue, block->device->va + block->start,
            block->host->va + block->start, block->end - block->start);
   }

   batch->usual.bytes = follow(batch->usual.bytes, bytes, MAX_BLOCK_SIZE);
}

uint64_t
mygpu_batch_upload_watchdog(struct mygpu_batch *batch)
{
   const struct mygpu_failure *failure = &batch->timeline->failure;
   const struct mygpu_watchdog watchdog = {
      .limit = failure->limit,
      .stopwatch.slack = failure->slack,
      .stopped = mygpu_batch_use_storage(batch, failure->stopped, MYGPU_WRITE),
   };

   return mygpu_batch_upload(batch, &watchdog, sizeof(watchdog));
}

void
mygpu_batch_begin(struct mygpu_batch *batch, bool first)
{
   struct mygpu_timeline *tl = batch->timeline;

   assert(!batch->out_of_memory);

   /* Writes that have been deferred since the first must come after the last.
    */
   if (!first) {
      mygpu_timeline_begin(tl, batch->uses.list.data,
                           mygpu_uses_count(&batch->uses));
      return;
   }

   mygpu_work_begin(tl, batch->uses.list.data, mygpu_uses_count(&batch->uses));
   queue_uploads(batch);
}

mygpu_point
mygpu_batch_end(struct mygpu_batch *batch)
{
   const mygpu_point point = mygpu_timeline_end(
      batch->timeline, batch->uses.list.data, mygpu_uses_count(&batch->uses));

   util_dynarray_foreach(&batch->blocks, struct mygpu_upload_block, block) {
      mygpu_mem_note_use(block->host, point, !block->device);
      if (block->device)
         mygpu_mem_note_use(block->device, point, true);
   }

   return point;
}
