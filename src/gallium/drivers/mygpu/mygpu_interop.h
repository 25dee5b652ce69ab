/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* How libmygpu_cuda asks the driver, through Mesa's GL interop interface. */

#pragma once

#include <stdbool.h>

#include <mygpu_frames.h>

struct pipe_screen;

#define MYGPU_INTEROP_MAGIC UINT64_C(0x6d79677075637502)

struct mygpu_interop_loan {
   struct mygpu_cuda_mapping mapping;
   enum mygpu_cuda_status (*unmap)(struct mygpu_interop_loan *loan,
                                   void *stream);
};

/* Device memory that pictures are gathered into. It may outlive every context
 * and display. One thread at a time may use it.
 */
struct mygpu_interop_tensor {
   uint64_t pointer;
   /* -1 unless the device is under CUDA. */
   int cuda_ordinal;

   /* Starts to gather. Given a stream, makes that wait for the result. */
   enum mygpu_cuda_status (*send)(struct mygpu_interop_tensor *tensor,
                                  void *const *stream);
   /* Keeps the memory from being used again before the stream's work so far. */
   void (*take_back)(struct mygpu_interop_tensor *tensor, void *stream);
   enum mygpu_cuda_status (*download)(struct mygpu_interop_tensor *tensor,
                                      void *host);
   enum mygpu_cuda_status (*clone)(struct mygpu_interop_tensor *tensor,
                                   struct mygpu_interop_tensor **copy);
   void (*destroy)(struct mygpu_interop_tensor *tensor);
};

/* The tiles of a renderbuffer that GL will not touch again, and their place. */
struct mygpu_interop_picture {
   const struct mygpu_frames_info *info;
   uint32_t count, columns;
   uint64_t offset, tensor_size;
};

struct mygpu_interop_request {
   uint64_t magic;
   enum mygpu_cuda_status status;

   /* Either a buffer is lent to the stream, */
   void *stream;
   struct mygpu_interop_loan *loan;

   /* or a picture joins the tensor, which is made if it is NULL. */
   const struct mygpu_interop_picture *picture;
   struct mygpu_interop_tensor *tensor;
};

void mygpu_init_interop_functions(struct pipe_screen *screen);
