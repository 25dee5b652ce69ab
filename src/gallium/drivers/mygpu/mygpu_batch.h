/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The render pass being recorded: its draws, uploads and the memory it uses. */

#pragma once

#include "util/hash_table.h"
#include "util/u_dynarray.h"

#include "abi/pipeline.h"
#include "mygpu_submit.h"

/* Written by the host, and copied to the device when the pass is submitted. */
struct mygpu_upload_block {
   struct mygpu_mem *host, *device;
   size_t used;
};

/* Arrays that grow as the pass is recorded, and are uploaded at its end. */
enum mygpu_list {
   /* struct mygpu_draw. */
   MYGPU_LIST_DRAWS,
   /* Indices of the draws that need each of the kernels which few draws do. */
   MYGPU_LIST_UNRESOLVED,
   MYGPU_LIST_RESTARTED,
   MYGPU_LIST_TESSELLATED,
   MYGPU_LIST_COUNTED,
   MYGPU_LIST_STIPPLED,
   /* struct mygpu_move, made before and after the draws. */
   MYGPU_LIST_BEFORE,
   MYGPU_LIST_AFTER,
   MYGPU_LISTS,
};

/* The kernels that call shaders before rasterisation, and the one after. */
enum mygpu_caller {
   MYGPU_CALLER_GEOMETRY,
   MYGPU_CALLER_TILE,
   MYGPU_CALLERS,
};

/* What a draw's fragments do. */
enum mygpu_effect {
   MYGPU_KEEPS_LEAST_DEPTH = BITFIELD_BIT(0),
   MYGPU_KEEPS_GREATEST_DEPTH = BITFIELD_BIT(1),
   /* More than one of those, or anything else. */
   MYGPU_NEEDS_ORDER = BITFIELD_BIT(2),
};

struct mygpu_pass_summary {
   bool rasterizes, has_gs;
   /* A mask of what its draws do. */
   uint32_t effects;

   /* The GPU shares the arena out. Otherwise the draws have reserved these. */
   bool planned;
   uint32_t bytes, chunks;

   /* All that the draws of known size need of the arena. */
   uint64_t known_size;
   struct mygpu_cost largest[MYGPU_LEVELS];

   /* Its uploads, and the memory that nothing else may still need. */
   uint64_t streamed_bytes;

   /* Masks of attachments. */
   uint32_t used, written, cleared;
   struct mygpu_clear clears[MYGPU_ATTACHMENTS];

   /* The most that any shader needs. */
   struct mygpu_callee_needs {
      uint32_t registers, scratch_size;
   } needs[MYGPU_CALLERS];
};

#define MYGPU_KEPT_CACHE_SIZE 64

struct mygpu_batch {
   struct mygpu_device *dev;

   /* Of the last pass. */
   uint64_t last_point;

   /* Maps each mygpu_mem, which it holds a reference to, to its access. */
   struct hash_table *mems;
   /* Some of those that it only reads, which is the common question. */
   const struct mygpu_mem *only_read[MYGPU_KEPT_CACHE_SIZE];

   /* The last block is open, and this is the room that is left in it. */
   struct util_dynarray blocks;
   struct {
      uint8_t *map;
      uint64_t va;
      size_t size;
   } room;

   struct util_dynarray lists[MYGPU_LISTS];
   struct mygpu_pass_summary pass;

   /* The draw being recorded depends on an earlier one through memory. */
   bool hazard;
   bool out_of_memory;
};

bool mygpu_batch_init(struct mygpu_batch *batch, struct mygpu_device *dev);
void mygpu_batch_finish(struct mygpu_batch *batch);

bool mygpu_batch_conflicts(const struct mygpu_batch *batch,
                           const struct mygpu_mem *mem,
                           enum mygpu_access access);

/* Keeps memory alive for the pass. Returns whether the access conflicts with
 * one that the pass already makes.
 */
bool mygpu_batch_keep(struct mygpu_batch *batch, struct mygpu_mem *mem,
                      enum mygpu_access access);

static inline const struct mygpu_mem **
mygpu_batch_read_slot(struct mygpu_batch *batch, const struct mygpu_mem *mem)
{
   return &batch->only_read[(uintptr_t)mem / sizeof(*mem) %
                            MYGPU_KEPT_CACHE_SIZE];
}

/* The same, for an access that the pass cannot order against its others. */
static inline void
mygpu_batch_use(struct mygpu_batch *batch, struct mygpu_mem *mem,
                enum mygpu_access access)
{
   if (access != MYGPU_READ || *mygpu_batch_read_slot(batch, mem) != mem)
      batch->hazard |= mygpu_batch_keep(batch, mem, access);
}

/* Opens a block with at least this much room. */
bool mygpu_batch_add_block(struct mygpu_batch *batch, size_t size);

/* Returns memory for the host to fill, and gives the address at which the pass
 * sees it. If memory runs out, that is noted in the batch and both are null.
 */
static inline void *
mygpu_batch_alloc(struct mygpu_batch *batch, size_t size, uint64_t *address)
{
   size = ALIGN_POT(size, 16);
   *address = 0;
   if (size > batch->room.size && !mygpu_batch_add_block(batch, size))
      return NULL;

   void *map = batch->room.map;

   *address = batch->room.va;
   batch->room.map += size;
   batch->room.va += size;
   batch->room.size -= size;
   return map;
}

/* Returns the data's address, where zeros pad it to padded_size. */
static inline uint64_t
mygpu_batch_upload_padded(struct mygpu_batch *batch, const void *data,
                          size_t size, size_t padded_size)
{
   uint64_t address = 0;
   uint8_t *to =
      size || padded_size
         ? mygpu_batch_alloc(batch, MAX2(size, padded_size), &address)
         : NULL;

   if (to && size)
      memcpy(to, data, size);
   if (to && padded_size > size)
      memset(to + size, 0, padded_size - size);
   return address;
}

static inline uint64_t
mygpu_batch_upload(struct mygpu_batch *batch, const void *data, size_t size)
{
   return mygpu_batch_upload_padded(batch, data, size, size);
}

static inline void
mygpu_batch_append(struct mygpu_batch *batch, enum mygpu_list list,
                   const void *item, size_t size)
{
   void *to = util_dynarray_grow_bytes(&batch->lists[list], 1, size);

   if (to)
      memcpy(to, item, size);
   else
      batch->out_of_memory = true;
}

static inline unsigned
mygpu_batch_draw_count(const struct mygpu_batch *batch)
{
   return util_dynarray_num_elements(&batch->lists[MYGPU_LIST_DRAWS],
                                     struct mygpu_draw);
}

static inline bool
mygpu_batch_has_work(const struct mygpu_batch *batch)
{
   return mygpu_batch_draw_count(batch) || batch->pass.cleared ||
          batch->lists[MYGPU_LIST_BEFORE].size ||
          batch->lists[MYGPU_LIST_AFTER].size;
}

void mygpu_batch_queue_uploads(struct mygpu_batch *batch,
                               struct mygpu_queue *queue);

/* Notes that work up to a point on the queue uses the batch's memory. */
void mygpu_batch_stamp(struct mygpu_batch *batch, uint64_t point);
void mygpu_batch_reset(struct mygpu_batch *batch);
