/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_batch.h"

#define MIN_BLOCK_SIZE (64 * 1024)
#define MAX_BLOCK_SIZE (4 * 1024 * 1024)

bool
mygpu_batch_init(struct mygpu_batch *batch, struct mygpu_device *dev)
{
   *batch = (struct mygpu_batch){
      .dev = dev,
      .mems = _mesa_pointer_hash_table_create(NULL),
   };

   util_dynarray_init(&batch->blocks, batch->mems);
   for (unsigned i = 0; i < MYGPU_LISTS; i++)
      util_dynarray_init(&batch->lists[i], batch->mems);

   return batch->mems;
}

void
mygpu_batch_finish(struct mygpu_batch *batch)
{
   if (batch->mems)
      mygpu_batch_reset(batch);
   ralloc_free(batch->mems);
}

static bool
entry_conflicts(const struct hash_entry *entry, enum mygpu_access access)
{
   return entry && access != MYGPU_WRITE_UNUSED &&
          (access == MYGPU_WRITE || (uintptr_t)entry->data == MYGPU_WRITE);
}

bool
mygpu_batch_conflicts(const struct mygpu_batch *batch,
                      const struct mygpu_mem *mem, enum mygpu_access access)
{
   return entry_conflicts(_mesa_hash_table_search(batch->mems, mem), access);
}

bool
mygpu_batch_keep(struct mygpu_batch *batch, struct mygpu_mem *mem,
                 enum mygpu_access access)
{
   struct hash_entry *entry = _mesa_hash_table_search(batch->mems, mem);
   const bool conflicts = entry_conflicts(entry, access);

   if (!entry) {
      entry = _mesa_hash_table_insert(batch->mems, mem, (void *)MYGPU_READ);
      if (!entry) {
         batch->out_of_memory = true;
         return false;
      }
      pipe_reference(NULL, &mem->reference);

      /* Streaming goes through many small resources, and a large one stays. */
      if (mem->heap == MYGPU_HEAP_HOST ||
          mygpu_mem_last_write(mem) > batch->last_point)
         batch->pass.streamed_bytes += MIN2(mem->size, MAX_BLOCK_SIZE);
   }

   if (access != MYGPU_READ)
      entry->data = (void *)MYGPU_WRITE;

   *mygpu_batch_read_slot(batch, mem) =
      (uintptr_t)entry->data == MYGPU_READ ? mem : NULL;
   return conflicts;
}

static void
close_block(struct mygpu_batch *batch)
{
   if (batch->room.map) {
      struct mygpu_upload_block *block =
         util_dynarray_top_ptr(&batch->blocks, struct mygpu_upload_block);

      block->used = batch->room.va - block->device->va;
   }
}

bool
mygpu_batch_add_block(struct mygpu_batch *batch, size_t needed)
{
   close_block(batch);

   const unsigned count =
      util_dynarray_num_elements(&batch->blocks, struct mygpu_upload_block);
   const size_t size =
      MAX2(needed, MIN2(MIN_BLOCK_SIZE << MIN2(2 * count, 8), MAX_BLOCK_SIZE));
   struct mygpu_upload_block block = {
      .host = mygpu_mem_create(batch->dev, MYGPU_HEAP_HOST, size),
      .device = mygpu_mem_create(batch->dev, MYGPU_HEAP_DEVICE, size),
   };
   struct mygpu_upload_block *added =
      block.host && block.device
         ? util_dynarray_grow(&batch->blocks, struct mygpu_upload_block, 1)
         : NULL;

   if (added) {
      *added = block;
      batch->room.map = block.host->map;
      batch->room.va = block.device->va;
      batch->room.size = size;
      batch->pass.streamed_bytes += size;
   } else {
      mygpu_mem_reference(&block.host, NULL);
      mygpu_mem_reference(&block.device, NULL);
      batch->out_of_memory = true;
   }

   return added;
}

void
mygpu_batch_queue_uploads(struct mygpu_batch *batch, struct mygpu_queue *queue)
{
   hash_table_foreach(batch->mems, entry)
      mygpu_queue_wait_for_mem(queue, (struct mygpu_mem *)entry->key, true);

   close_block(batch);
   util_dynarray_foreach(&batch->blocks, struct mygpu_upload_block, block)
      mygpu_queue_copy(queue, block->device->va, block->host->va, block->used);
}

void
mygpu_batch_stamp(struct mygpu_batch *batch, uint64_t point)
{
   batch->last_point = point;

   util_dynarray_foreach(&batch->blocks, struct mygpu_upload_block, block) {
      mygpu_mem_stamp(block->host, MYGPU_READ, point);
      mygpu_mem_stamp(block->device, MYGPU_WRITE, point);
   }

   hash_table_foreach(batch->mems, entry)
      mygpu_mem_stamp((struct mygpu_mem *)entry->key, (uintptr_t)entry->data,
                      point);
}

static void
release_mem(struct hash_entry *entry)
{
   struct mygpu_mem *mem = (struct mygpu_mem *)entry->key;

   mygpu_mem_reference(&mem, NULL);
}

void
mygpu_batch_reset(struct mygpu_batch *batch)
{
   _mesa_hash_table_clear(batch->mems, release_mem);

   util_dynarray_foreach(&batch->blocks, struct mygpu_upload_block, block) {
      mygpu_mem_reference(&block->host, NULL);
      mygpu_mem_reference(&block->device, NULL);
   }

   memset(batch->only_read, 0, sizeof(batch->only_read));
   memset(&batch->room, 0, sizeof(batch->room));
   util_dynarray_clear(&batch->blocks);
   for (unsigned i = 0; i < MYGPU_LISTS; i++)
      util_dynarray_clear(&batch->lists[i]);

   batch->hazard = batch->out_of_memory = false;
   batch->pass = (struct mygpu_pass_summary){0};
}
