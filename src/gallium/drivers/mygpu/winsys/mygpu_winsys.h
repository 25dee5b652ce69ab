/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The device, as the parts of the winsys see it. The code buffer's lock may be
 * held while a channel's or a pool's is taken. No others nest.
 */

#pragma once

#include "util/list.h"
#include "util/log.h"
#include "util/simple_mtx.h"
#include "util/u_atomic.h"

#include "mygpu_backend.h"
#include "mygpu_device.h"
#include "mygpu_pool.h"
#include "mygpu_target.h"

enum mygpu_device_state {
   MYGPU_DEVICE_FOUND,
   MYGPU_DEVICE_STARTING,
   MYGPU_DEVICE_RUNNING,
   MYGPU_DEVICE_STOPPING,
   MYGPU_DEVICE_FAILED,
   /* Started by the parent of this process, so not ours to touch. */
   MYGPU_DEVICE_FORKED,
};

struct mygpu_device {
   struct list_head link;
   unsigned users;

   struct mygpu_target target;
   const struct mygpu_backend *backend;
   void *backend_data;

   simple_mtx_t start_lock;
   enum mygpu_device_state state;
   bool lost;

   struct mygpu_channels channels;
   struct mygpu_pool pools[MYGPU_NUM_HEAPS];
   struct mygpu_reaper reaper;
   struct mygpu_code_buffer code;
};

static inline struct mygpu_channel *
mygpu_channel_of(struct mygpu_device *dev, mygpu_point point)
{
   return &dev->channels.all[mygpu_point_channel(point)];
}
