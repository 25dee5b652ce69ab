/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The DRM back end: nouveau's uAPI, with Hopper's compute and copy classes. */

#pragma once

#include "util/vma.h"

#include "mygpu_push.h"
#include "mygpu_winsys.h"

struct mygpu_drm {
   int fd;

   simple_mtx_t va_lock;
   struct util_vma_heap va;

   /* The stacks of all threads that can be resident. A stack belongs to a place
    * in an SM, so all channels use these, as NVK's queues do.
    */
   struct mygpu_bo stacks;
};

extern const struct mygpu_backend mygpu_drm_backend;
