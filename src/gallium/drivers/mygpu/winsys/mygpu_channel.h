/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A channel runs submissions in order: it is a CUDA stream, or a channel of
 * nouveau. Each queue has one to itself, made at its first submission.
 *
 * When there can be no more, a queue takes over one that is idle, and if none
 * is, its submission waits for the first that becomes so. So work never sits
 * behind another queue's, however many queues there are.
 */

#pragma once

#include "util/simple_mtx.h"

#include "mygpu_queue.h"

struct mygpu_channel {
   unsigned index;
   void *backend_data;

   /* Counts of submissions: those begun, those handed to the back end, and
    * those known to be done. The channel is idle when they are equal.
    */
   uint64_t begun;
   uint64_t submitted;
   uint64_t completed;

   /* NULL once that queue is destroyed. */
   const struct mygpu_queue *owner;
   /* The last upload of code that a submission here has followed. */
   mygpu_point code;
};

struct mygpu_channels {
   /* Covers each channel's owner and begun. */
   simple_mtx_t lock;
   /* Held while a channel is made, which is slow. */
   simple_mtx_t create_lock;
   /* Lowered if the back end refuses a channel. */
   unsigned limit;
   unsigned count;
   struct mygpu_channel all[MYGPU_MAX_CHANNELS];
};

/* Makes the first channel, so that a submission can always get one. */
bool mygpu_channels_start(struct mygpu_device *dev);
void mygpu_channels_wait(struct mygpu_device *dev);
void mygpu_channels_finish(struct mygpu_device *dev);

/* Begins a submission, on the queue's last channel unless that has been taken
 * over. Returns NULL only if the device is lost.
 */
struct mygpu_channel *mygpu_channel_begin(struct mygpu_device *dev,
                                          const struct mygpu_queue *queue,
                                          struct mygpu_channel *last);

void mygpu_channel_disown(struct mygpu_device *dev,
                          const struct mygpu_queue *queue,
                          struct mygpu_channel *last);
