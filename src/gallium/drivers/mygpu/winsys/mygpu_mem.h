/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Memory, and which queues are using it. */

#pragma once

#include "util/u_inlines.h"

#include "mygpu_point.h"

struct mygpu_queue;

#define MYGPU_MEM_ALIGN 256

enum mygpu_heap {
   /* Fast for the GPU. The host cannot touch it. */
   MYGPU_HEAP_DEVICE,
   /* Pinned host memory, always mapped and coherent between submissions. */
   MYGPU_HEAP_HOST,
};

#define MYGPU_NUM_HEAPS 2

/* A range of pooled memory, with undefined contents. Once freed, it is reused
 * only when all its noted uses are done.
 */
struct mygpu_mem {
   struct pipe_reference reference;
   enum mygpu_heap heap;
   uint64_t va;
   uint64_t size;
   void *map;
};

/* Returns NULL when memory is exhausted. It waits for queued work only when
 * the system has no more memory to give.
 */
struct mygpu_mem *mygpu_mem_create(struct mygpu_device *dev,
                                   enum mygpu_heap heap, uint64_t size);
void mygpu_mem_reference(struct mygpu_mem **dst, struct mygpu_mem *src);

/* Call this after submitting, while holding a reference. So every noted point
 * is submitted, and waits cannot form a circle.
 */
void mygpu_mem_note_use(struct mygpu_mem *mem, mygpu_point point, bool writes);

/* The host waits for the noted writes, and if `writes` for the reads too. */
bool mygpu_mem_wait(struct mygpu_mem *mem, bool writes, uint64_t timeout_ns);

/* Whether the queue follows every noted use that is not done. It polls. */
bool mygpu_mem_is_free_for(struct mygpu_mem *mem, struct mygpu_queue *queue);
