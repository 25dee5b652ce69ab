/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Memory that a pass needs only while it runs: its arena, and its threads'
 * large stacks. It belongs to the screen, so idle contexts hold none.
 */

#pragma once

#include "util/list.h"
#include "util/simple_mtx.h"

#include "queue/mygpu_storage.h"

struct mygpu_scratch {
   struct mygpu_device *dev;
   /* Past this many bytes, queues take turns with what there is. */
   uint64_t budget;

   simple_mtx_t lock;
   struct list_head pieces;
   uint64_t size;
   uint64_t loans;
};

void mygpu_scratch_init(struct mygpu_scratch *scratch,
                        struct mygpu_device *dev);
void mygpu_scratch_finish(struct mygpu_scratch *scratch);

/* Lends a size or more for work on a queue. New memory is no larger than the
 * limit, unless the size is. Returns NULL if memory runs out.
 */
struct mygpu_storage *mygpu_scratch_borrow(struct mygpu_scratch *scratch,
                                           struct mygpu_queue *queue,
                                           uint64_t size, uint64_t limit);

/* Call as soon as the work is submitted. The storage may be NULL. */
void mygpu_scratch_return(struct mygpu_scratch *scratch,
                          struct mygpu_storage *storage);

/* Gives all that is not lent back to the system. Returns whether there was any.
 */
bool mygpu_scratch_trim(struct mygpu_scratch *scratch);
