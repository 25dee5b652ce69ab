/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Queues. Work runs in order within a queue, and each launch or copy sees the
 * writes of all before it. Between queues there is no order but what they are
 * told to wait for.
 *
 * One thread at a time may use a queue.
 */

#pragma once

#include "mygpu_mem.h"
#include "mygpu_point.h"

struct mygpu_launch {
   /* For profiles. */
   const char *name;
   uint64_t code;
   uint32_t registers;
   uint32_t shared_size;
   uint32_t grid[3];
   uint32_t block[3];
   uint64_t scratch;
   uint32_t scratch_size;
   const void *params;
   uint32_t params_size;
};

/* Costs one allocation. Returns NULL if that fails, or the device cannot start.
 */
struct mygpu_queue *mygpu_queue_create(struct mygpu_device *dev);

/* Does not wait. Work that is not submitted may be dropped. */
void mygpu_queue_destroy(struct mygpu_queue *queue);

/* Makes the GPU wait, before the queue's later work. It costs nothing if the
 * queue already follows the point, or that is known to be reached.
 */
void mygpu_queue_wait_for(struct mygpu_queue *queue, mygpu_point point);

/* The same for the memory's noted writes, and if `writes` its reads too. */
void mygpu_queue_wait_for_mem(struct mygpu_queue *queue, struct mygpu_mem *mem,
                              bool writes);

/* Whether the queue's later work would follow the point without a new wait. */
bool mygpu_queue_follows(const struct mygpu_queue *queue, mygpu_point point);

/* The launch, with its name and parameters, is copied. */
void mygpu_queue_launch(struct mygpu_queue *queue,
                        const struct mygpu_launch *launch);
void mygpu_queue_copy(struct mygpu_queue *queue, uint64_t dst, uint64_t src,
                      uint64_t size);

enum mygpu_order {
   MYGPU_QUEUE_FIRST,
   MYGPU_STREAM_FIRST
};

/* Only under CUDA: makes the later work of one wait for the work so far of the
 * other. It submits. Fails if CUDA refuses the stream.
 */
bool mygpu_queue_order_stream(struct mygpu_queue *queue, void *stream,
                              enum mygpu_order order);

/* Returns the point at which all the queue's work and waits so far are done.
 * With nothing new to submit, that is the last point again, at no cost.
 */
mygpu_point mygpu_queue_submit(struct mygpu_queue *queue);
