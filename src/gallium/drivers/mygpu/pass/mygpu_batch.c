/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_batch.h"

#include "util/u_framebuffer.h"

#include "queue/mygpu_timeline.h"
#include "mygpu_late_code.h"

/* These bound a block's room for uploads, and the draws that it is made for. */
#define MIN_BLOCK_SIZE  (48 * 1024)
#define MAX_BLOCK_SIZE  (4 * 1024 * 1024)
#define MIN_DRAWS       32
#define MAX_USUAL_DRAWS 8192

bool
mygpu_batch_init(struct mygpu_batch *batch, struct mygpu_timeline *tl)
{
   bool ready = true;

   *batch = (struct mygpu_batch){.timeline = tl, .serial = 1};
   for (unsigned i = 0; i < MYGPU_JOINED_PASSES; i++) {
      batch->passes[i] = &batch->recordings[i];
      ready &= mygpu_uses_init(&batch->recordings[i].uses);
   }

   batch->pass = batch->passes[0];
   return ready;
}

void
mygpu_batch_finish(struct mygpu_batch *batch)
{
   /* The context may have failed before it had a batch. */
   if (!batch->pass)
      return;

   mygpu_batch_reset(batch);
   util_dynarray_fini(&batch->blocks);

   if (batch->fetch_state) {
      mygpu_mem_note_use(batch->fetch_state, batch->timeline->last_point, true);
      mygpu_mem_reference(&batch->fetch_state, NULL);
   }

   for (unsigned i = 0; i < MYGPU_JOINED_PASSES; i++) {
      struct mygpu_recording *pass = batch->passes[i];

      mygpu_uses_finish(&pass->uses);
      _mesa_hash_table_u64_destroy(pass->originals);
      util_dynarray_fini(&pass->framebuffers);
      util_dynarray_fini(&pass->late_code);
      for (unsigned list = 0; list < MYGPU_LISTS; list++)
         util_dynarray_fini(&pass->lists[list]);
   }
}

/* Follows a larger pass at once, and smaller ones by and by. */
static size_t
follow(size_t usual, size_t last, size_t limit)
{
   return MIN2(MAX2(last, usual - DIV_ROUND_UP(usual, 16)), limit);
}

void
mygpu_recording_reset(struct mygpu_recording *pass)
{
   mygpu_uses_clear(&pass->uses);
   mygpu_forget_late_code(pass);
   if (pass->short_lots)
      _mesa_hash_table_u64_clear(pass->originals);

   util_dynarray_foreach(&pass->framebuffers, struct mygpu_framebuffer, fb)
      util_unreference_framebuffer_state(&fb->state);
   util_dynarray_clear(&pass->framebuffers);
   for (unsigned i = 0; i < MYGPU_LISTS; i++)
      util_dynarray_clear(&pass->lists[i]);

   memset(&pass->draws, 0,
          sizeof(*pass) - offsetof(struct mygpu_recording, draws));
}

void
mygpu_release_uploads(struct util_dynarray *blocks)
{
   util_dynarray_foreach(blocks, struct mygpu_upload_block, block) {
      mygpu_mem_reference(&block->host, NULL);
      mygpu_mem_reference(&block->device, NULL);
   }
   util_dynarray_clear(blocks);
}

/* Returns the room after all that the passes have taken. */
static struct mygpu_draw_records
leave_kept_room(struct mygpu_batch *batch)
{
   const struct mygpu_draw_records room = batch->beyond;

   batch->beyond = (struct mygpu_draw_records){0};
   return room;
}

void
mygpu_batch_reset(struct mygpu_batch *batch)
{
   for (unsigned i = 0; i <= batch->waiting; i++)
      mygpu_recording_reset(batch->passes[i]);

   mygpu_release_uploads(&batch->blocks);
   memset(&batch->room, 0, sizeof(batch->room));

   batch->usual.draws =
      follow(batch->usual.draws, batch->earlier_draws, MAX_USUAL_DRAWS);
   batch->usual.taken_up =
      follow(batch->usual.taken_up, batch->taken_up, MAX_USUAL_DRAWS);
   batch->pass = batch->passes[0];
   batch->waiting = batch->earlier_draws = batch->taken_up = 0;
   leave_kept_room(batch);
   batch->serial++;
   batch->out_of_memory = false;
}

bool
mygpu_batch_conflicts(const struct mygpu_batch *batch,
                      const struct mygpu_storage *storage,
                      enum mygpu_access access, struct mygpu_span span)
{
   for (unsigned i = 0; i <= batch->waiting; i++) {
      if (mygpu_uses_conflict(&batch->passes[i]->uses, storage, access, span))
         return true;
   }

   return false;
}

uint64_t
mygpu_batch_use_storage(struct mygpu_batch *batch,
                        struct mygpu_storage *storage, enum mygpu_access access)
{
   batch->out_of_memory |=
      !mygpu_uses_add(&batch->pass->uses,
                      (struct mygpu_use){storage, access, MYGPU_ALL_LEVELS});
   return storage->va;
}

uint64_t
mygpu_batch_use(struct mygpu_batch *batch, struct mygpu_resource *rsc,
                enum mygpu_access access, uint32_t levels)
{
   assert(rsc->base.target != PIPE_BUFFER);
   batch->out_of_memory |= !mygpu_uses_add(
      &batch->pass->uses, (struct mygpu_use){rsc->storage, access, levels});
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
         !mygpu_uses_add_span(&batch->pass->uses, use.storage, span);
   else
      batch->out_of_memory |= !mygpu_uses_add(&batch->pass->uses, use);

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

const void *
mygpu_batch_find_upload(const struct mygpu_batch *batch, uint64_t address)
{
   util_dynarray_foreach_reverse(&batch->blocks, struct mygpu_upload_block,
                                 block) {
      const uint64_t offset = address - block_address(block);

      if (offset < block->host->size)
         return (const uint8_t *)block->host->map + offset;
   }

   return NULL;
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

/* Leaves out draws. The last block must be closed. */
static size_t
bytes_to_copy(const struct mygpu_batch *batch)
{
   const size_t draws = batch->earlier_draws * sizeof(struct mygpu_draw);
   size_t bytes = 0;

   util_dynarray_foreach(&batch->blocks, struct mygpu_upload_block, block)
      bytes += block->end - block->start;

   /* The draws go with the first copy. */
   return bytes - MIN2(bytes, draws);
}

static void
move_draws(struct mygpu_draw_records *draws, struct mygpu_draw_records room)
{
   assert(room.capacity >= draws->count && !room.count);
   if (draws->count)
      memcpy(room.records, draws->records,
             draws->count * sizeof(*room.records));

   room.count = draws->count;
   *draws = room;
}

/* A block with room for draws takes over the pass's so far. */
static bool
open_block(struct mygpu_batch *batch, size_t needed, unsigned draws)
{
   struct mygpu_device *dev = mygpu_batch_shared(batch)->dev;
   const unsigned count =
      util_dynarray_num_elements(&batch->blocks, struct mygpu_upload_block);

   close_block(batch);

   const size_t likely = MAX3(MIN_BLOCK_SIZE, bytes_to_copy(batch) * 2,
                              batch->usual.bytes * 5 / 4);
   const size_t draws_size = ALIGN_POT(draws * sizeof(struct mygpu_draw), 16);

   /* Few sizes make freed blocks easy to use again. */
   const size_t size =
      MAX2(ALIGN_POT(needed, 16) + draws_size,
           MIN2(util_next_power_of_two64(likely + draws_size), MAX_BLOCK_SIZE));
   struct mygpu_mem *host = mygpu_mem_create(dev, MYGPU_HEAP_HOST, size);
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
   batch->pass->uploaded_bytes += size;

   if (draws) {
      move_draws(&batch->pass->draws,
                 (struct mygpu_draw_records){(void *)batch->room.map,
                                             batch->room.va, 0, draws});
      batch->draw_block = count;
   }

   return true;
}

static unsigned
more_draws(const struct mygpu_batch *batch)
{
   const unsigned count = batch->pass->draws.count;

   return MAX3(MIN_DRAWS, batch->usual.draws * 5 / 4,
               batch->earlier_draws + count * (count < 128 ? 4 : 2));
}

bool
mygpu_batch_add_block(struct mygpu_batch *batch, size_t needed)
{
   return open_block(batch, needed, batch->blocks.size ? 0 : more_draws(batch));
}

bool
mygpu_batch_grow_draws(struct mygpu_batch *batch)
{
   if (batch->beyond.capacity > batch->pass->draws.count)
      move_draws(&batch->pass->draws, batch->beyond);
   else if (!open_block(batch, 0, more_draws(batch)))
      return false;

   leave_kept_room(batch);
   return true;
}

struct mygpu_draw_records
mygpu_batch_leave_pass(struct mygpu_batch *batch, bool waits)
{
   struct mygpu_draw_records *draws = &batch->pass->draws;

   if (batch->pass->was_taken_up)
      batch->taken_up = draws->count + draws->count / 8 + 1;
   if (batch->beyond.records)
      return leave_kept_room(batch);
   if (!draws->count)
      return *draws;

   /* Frames repeat, and most often it is their first pass that is taken up. */
   const unsigned wanted =
      waits && !batch->earlier_draws ? batch->usual.taken_up : 0;
   const unsigned kept = CLAMP(wanted, draws->count, draws->capacity);
   const size_t size = kept * sizeof(struct mygpu_draw);
   const struct mygpu_draw_records room = {
      draws->records + kept, draws->va + size, 0, draws->capacity - kept};

   util_dynarray_element(&batch->blocks, struct mygpu_upload_block,
                         batch->draw_block)
      ->end += size;
   batch->earlier_draws += kept;
   draws->capacity = kept;
   return room;
}

void
mygpu_batch_enter_pass(struct mygpu_batch *batch, struct mygpu_recording *pass,
                       struct mygpu_draw_records room)
{
   assert(!batch->beyond.records);
   batch->pass = pass;
   batch->serial++;
   pass->was_taken_up = pass->draws.count;

   /* Its draws stay where they are until they need more room. */
   if (pass->was_taken_up) {
      assert(room.records);
      batch->beyond = room;
   } else {
      pass->draws = room;
   }
}

/* The fetch, if there is one, takes the first block that it can. */
static void
send_uploads(struct mygpu_batch *batch, struct mygpu_fetch *fetch)
{
   batch->owes_uploads = false;
   close_block(batch);
   batch->usual.bytes =
      follow(batch->usual.bytes, bytes_to_copy(batch), MAX_BLOCK_SIZE);

   util_dynarray_foreach(&batch->blocks, struct mygpu_upload_block, block) {
      const size_t size = block->device ? block->end - block->start : 0;
      const uint64_t to = block_address(block) + block->start;
      const uint64_t from = block->host->va + block->start;

      assert(block->end <= block->host->size && (to | from | size) % 16 == 0);
      if (size && size <= MYGPU_MAX_FETCH && fetch && !fetch->size) {
         *fetch = (struct mygpu_fetch){to, from, batch->fetch_state->va, size,
                                       ++batch->fetches};
      } else if (size) {
         mygpu_queue_copy(batch->timeline->queue, to, from, size);
      }
      block->end = block->start;
   }
}

void
mygpu_queue_uploads(struct mygpu_batch *batch)
{
   send_uploads(batch, NULL);
}

/* Its zeros come from the batch's uploads, if there is room for them. */
static bool
has_fetch_state(struct mygpu_batch *batch)
{
   const size_t size = sizeof(struct mygpu_fetch_state);

   if (batch->fetch_state || batch->room.size < size)
      return batch->fetch_state;

   batch->fetch_state =
      mygpu_mem_create(mygpu_batch_shared(batch)->dev, MYGPU_HEAP_DEVICE, size);
   if (!batch->fetch_state)
      return false;

   const struct mygpu_upload_block *block =
      util_dynarray_top_ptr(&batch->blocks, struct mygpu_upload_block);

   mygpu_batch_upload_padded(batch, NULL, 0, size);
   mygpu_queue_copy(batch->timeline->queue, batch->fetch_state->va,
                    block->host->va + batch->room.size, size);
   return true;
}

struct mygpu_fetch
mygpu_fetch_uploads(struct mygpu_batch *batch)
{
   const bool fetches =
      !(mygpu_batch_shared(batch)->debug & MYGPU_DEBUG_NO_FETCH) &&
      has_fetch_state(batch);
   struct mygpu_fetch fetch = {0};

   send_uploads(batch, fetches ? &fetch : NULL);
   return fetch;
}

void
mygpu_note_uploads(const struct util_dynarray *blocks, mygpu_point point)
{
   util_dynarray_foreach(blocks, struct mygpu_upload_block, block) {
      mygpu_mem_note_use(block->host, point, !block->device);
      if (block->device)
         mygpu_mem_note_use(block->device, point, true);
   }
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
