/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A batch of frames, which its owner and its exported tensors keep alive. */

#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "mygpu_interop.h"

struct mygpu_frames {
   struct mygpu_frames_info info;
   uint64_t size;
   uint32_t references;
   /* A forked child may use the host's memory, and nothing else. */
   pid_t process;

   /* Guards the rest. */
   pthread_mutex_t lock;
   /* The first read makes the tensor. A device that is not under CUDA gives it
    * up for host memory at the first export.
    */
   struct mygpu_interop_tensor *tensor;
   void *host;
   int32_t unread;
   bool is_read[];
};

static inline unsigned
frames_pixel_size(enum mygpu_frames_kind kind)
{
   return kind == MYGPU_FRAMES_RGB ? 3 : 4;
}

/* Gives frames that hold the tensor's data, and a reference to them. With
 * MYGPU_FRAMES_COPY or a move to the host they are new ones.
 */
enum mygpu_cuda_status frames_send(struct mygpu_frames *frames, unsigned flags,
                                   void *stream, struct mygpu_frames **sent);

/* Drops that reference. */
void frames_take_back(struct mygpu_frames *sent, void *stream);
