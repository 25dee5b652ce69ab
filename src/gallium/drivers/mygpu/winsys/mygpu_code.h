/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Machine code on the device. */

#pragma once

#include <stddef.h>

#include "util/simple_mtx.h"
#include "util/u_dynarray.h"

#include "mygpu_point.h"

/* Puts code where every queue's later submissions can run it, for as long as
 * the device is open. Returns its address, or 0 when memory is exhausted.
 */
uint64_t mygpu_code_upload(struct mygpu_device *dev, const void *code,
                           size_t size);

/* The rest is for the winsys. */

/* The instruction cache fetches ahead and is never flushed for us, so nothing
 * may be written this close after code that has run. NVK records that NVIDIA
 * asks for 2 KiB, and this is twice that.
 */
#define MYGPU_CODE_GAP 4096

struct mygpu_code_buffer {
   simple_mtx_t lock;
   /* struct mygpu_bo. Code goes in the last. */
   struct util_dynarray bos;
   uint64_t used;
   /* What is in them, by hash. */
   struct set *residents;

   /* Uploads that are not yet submitted. */
   struct util_dynarray uploads;
   bool has_uploads;
   /* Copies them in, so that they never wait behind a context's work. */
   struct mygpu_queue *queue;
   mygpu_point point;
};

/* Submits the uploads so far, and returns the point at which they are done. */
mygpu_point mygpu_code_flush(struct mygpu_device *dev);
void mygpu_code_finish(struct mygpu_device *dev);
