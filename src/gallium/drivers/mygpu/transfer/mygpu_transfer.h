/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A map. Host memory is mapped as it is, and device memory through pinned
 * staging memory. The host waits only when it must see what the GPU wrote, or
 * overwrite in place what the GPU still reads.
 */

#pragma once

#include "pass/mygpu_batch.h"

struct mygpu_transfer {
   struct pipe_transfer base;

   /* Holds a buffer that is mapped in place. */
   struct mygpu_use held;

   /* What the host sees in place of the resource, if anything. */
   struct mygpu_storage *staging_memory;
   struct pipe_resource *staging_texture;
};
