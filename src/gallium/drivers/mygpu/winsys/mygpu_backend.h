/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What the CUDA and DRM back ends each provide. */

#pragma once

#include <string.h>

#include "abi/launch.h"
#include "mygpu_channel.h"

#define MYGPU_LAUNCH_BLOCK_SIZE                                                \
   (sizeof(struct mygpu_launch_header) + MYGPU_MAX_PARAM_SIZE)

/* Several times what a pass takes. A queue with more submits early. */
#define MYGPU_MAX_COMMANDS 64

#define MYGPU_NAME_SIZE 64

/* One allocation of the back end. */
struct mygpu_bo {
   uint64_t va;
   uint64_t size;
   void *map;
   uint32_t handle;
};

enum mygpu_command_kind {
   MYGPU_COMMAND_LAUNCH,
   MYGPU_COMMAND_COPY,
   /* Only for CUDA: the application's stream waits for us, or we for it. */
   MYGPU_COMMAND_SIGNAL_STREAM,
   MYGPU_COMMAND_WAIT_STREAM,
};

struct mygpu_copy {
   uint64_t dst;
   uint64_t src;
   uint64_t size;
};

struct mygpu_command {
   enum mygpu_command_kind kind;
   union {
      struct mygpu_launch launch;
      struct mygpu_copy copy;
      void *stream;
   };
   /* What the launch points to. */
   char name[MYGPU_NAME_SIZE];
   uint8_t params[MYGPU_MAX_PARAM_SIZE];
};

struct mygpu_submission {
   /* Names the channel, and is reached after the last command. */
   mygpu_point point;
   /* Submitted points of other channels, which come before the first. */
   const mygpu_point *waits;
   unsigned wait_count;
   const struct mygpu_command *commands;
   unsigned command_count;
   /* Whether code has been uploaded since the channel last launched. */
   bool new_code;

   /* Set by the back end: memory to free when the point is reached, */
   struct mygpu_mem *borrowed;
   /* and whether CUDA refused the application's stream. */
   bool refused;
};

/* Any thread may call these, but only one at a time submits to a channel. */
struct mygpu_backend {
   /* Sets backend_data. On failure it logs why and leaves nothing behind. */
   bool (*start)(struct mygpu_device *dev);
   /* Called with every channel and every buffer of the pools destroyed. */
   void (*stop)(struct mygpu_device *dev);

   bool (*bo_create)(struct mygpu_device *dev, enum mygpu_heap heap,
                     uint64_t size, struct mygpu_bo *bo);
   void (*bo_destroy)(struct mygpu_device *dev, const struct mygpu_bo *bo);
   /* Whether that waits for all work on the GPU, the application's included. */
   bool bo_destroy_waits;
   /* In bytes of device memory. A failure gives 0. */
   uint64_t (*free_memory)(struct mygpu_device *dev);

   /* Sets the channel's backend_data. A failure does not lose the device. */
   bool (*channel_create)(struct mygpu_device *dev,
                          struct mygpu_channel *channel);
   void (*channel_destroy)(struct mygpu_device *dev,
                           struct mygpu_channel *channel);

   /* A failure of these two loses the device. */
   void (*submit)(struct mygpu_device *dev,
                  struct mygpu_submission *submission);
   bool (*wait)(struct mygpu_device *dev, mygpu_point point,
                uint64_t timeout_ns);
};

/* Writes the header and the parameters, as they lie in constant bank 0. */
static inline void
mygpu_launch_pack(const struct mygpu_launch *launch, void *block)
{
   const struct mygpu_launch_header header = {
      .code = launch->code,
      .scratch = launch->scratch,
      .scratch_size = launch->scratch_size,
      .grid = {launch->grid[0], launch->grid[1], launch->grid[2]},
   };

   assert(launch->params_size <= MYGPU_MAX_PARAM_SIZE);
   memcpy(block, &header, sizeof(header));
   if (launch->params_size) {
      memcpy((uint8_t *)block + sizeof(header), launch->params,
             launch->params_size);
   }
}
