/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The render pass being recorded: its draws, uploads and the memory it uses. */

#pragma once

#include "util/hash_table.h"
#include "util/u_dynarray.h"

#include "kernels/pipeline.h"
#include "mygpu_submit.h"

/* Written by the host, and copied to the device when the pass is submitted. */
struct mygpu_upload_block {
   struct mygpu_mem *host, *device;
   uint32_t used;
};

struct mygpu_batch {
   struct mygpu_device *dev;

   /* Maps each mygpu_mem, which it holds a reference to, to its access. */
   struct hash_table *mems;
   struct util_dynarray blocks;

   /* The draw being recorded depends on an earlier one through memory. */
   bool hazard;
   bool out_of_memory;

   struct util_dynarray draws;
   /* Draw indices: the first of each group, and those that need the kernels
    * that find restarts, count primitives and run the stipple counter.
    */
   struct util_dynarray group_draws, restarted, counted, stippled;
   /* struct mygpu_move, made before and after the draws. */
   struct util_dynarray before, after;

   uint32_t chunks;
   /* What the draws have reserved at the start of the pass's memory. */
   uint32_t arena_used;

   /* Masks of attachments. */
   uint32_t used, written, cleared;
   struct mygpu_clear clears[MYGPU_ATTACHMENTS];

   /* The most that any vertex and any fragment shader needs. */
   struct mygpu_callee_needs {
      uint32_t registers, scratch_size;
   } needs[MYGPU_STAGES];
};

bool mygpu_batch_init(struct mygpu_batch *batch, struct mygpu_device *dev);
void mygpu_batch_finish(struct mygpu_batch *batch);

/* Keeps memory alive for the pass, and notes a hazard if it conflicts. */
void mygpu_batch_use(struct mygpu_batch *batch, struct mygpu_mem *mem,
                     enum mygpu_access access);
bool mygpu_batch_conflicts(const struct mygpu_batch *batch,
                           const struct mygpu_mem *mem,
                           enum mygpu_access access);

/* Returns the data's address on the device, where zeros pad it to padded_size.
 * If memory runs out, that is noted in the batch.
 */
uint64_t mygpu_batch_upload_padded(struct mygpu_batch *batch, const void *data,
                                   size_t size, size_t padded_size);

static inline uint64_t
mygpu_batch_upload(struct mygpu_batch *batch, const void *data, size_t size)
{
   return mygpu_batch_upload_padded(batch, data, size, size);
}

static inline unsigned
mygpu_batch_draw_count(const struct mygpu_batch *batch)
{
   return util_dynarray_num_elements(&batch->draws, struct mygpu_draw);
}

static inline bool
mygpu_batch_is_empty(const struct mygpu_batch *batch)
{
   return !batch->draws.size && !batch->cleared && !batch->before.size &&
          !batch->after.size;
}

/* Queues the copies of the uploads, for work that ends at the point. */
void mygpu_batch_queue_uploads(struct mygpu_batch *batch, uint64_t point);
void mygpu_batch_reset(struct mygpu_batch *batch);
