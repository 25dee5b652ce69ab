/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Lends buffers to CUDA. */

#include <stddef.h>

#include "driver.h"

PUBLIC enum mygpu_cuda_status
mygpu_cuda_map_buffer(unsigned buffer, void *stream,
                      const struct mygpu_cuda_mapping **mapping)
{
   struct mygpu_interop_request request = {.stream = stream};
   struct driver driver;
   enum mygpu_cuda_status status = driver_find(&driver);

   if (!status) {
      driver_flush(&driver, GL_ARRAY_BUFFER, buffer);
      status = driver_ask(&driver, GL_ARRAY_BUFFER, buffer, &request);
   }

   *mapping = status ? NULL : &request.loan->mapping;
   return status == MYGPU_CUDA_NOT_MYGPU ? MYGPU_CUDA_NOT_CUDA : status;
}

PUBLIC enum mygpu_cuda_status
mygpu_cuda_unmap_buffer(const struct mygpu_cuda_mapping *mapping, void *stream)
{
   struct mygpu_interop_loan *loan = (struct mygpu_interop_loan *)mapping;

   return loan ? loan->unmap(loan, stream) : MYGPU_CUDA_INVALID_BUFFER;
}

PUBLIC const char *
mygpu_cuda_status_string(enum mygpu_cuda_status status)
{
   switch (status) {
   case MYGPU_CUDA_SUCCESS:
      return "success";
   case MYGPU_CUDA_NO_CONTEXT:
      return "no EGL context is current on this thread";
   case MYGPU_CUDA_NOT_CUDA:
      return "the context is not on mygpu's CUDA device: use mygpu-run "
             "--device cuda";
   case MYGPU_CUDA_INVALID_BUFFER:
      return "there is no such buffer, or it has no storage";
   case MYGPU_CUDA_HOST_BUFFER:
      return "the buffer is in host memory: allocate it with glBufferStorage "
             "and no flags";
   case MYGPU_CUDA_INVALID_STREAM:
      return "CUDA refused the stream: it must be of this GPU's primary "
             "context, and not capturing";
   case MYGPU_CUDA_OUT_OF_MEMORY:
      return "out of memory";
   case MYGPU_CUDA_DEVICE_LOST:
      return "the device is lost";
   case MYGPU_CUDA_NOT_MYGPU:
      return "the current context is not one of mygpu's for desktop GL: start "
             "with mygpu.enable() or mygpu-run";
   case MYGPU_CUDA_CONTEXT_LOST:
      return "the GL context is lost";
   case MYGPU_CUDA_OTHER_DEVICE:
      return "the batch's other frames are from another GPU";
   case MYGPU_CUDA_FORKED:
      return "the frames belong to the process that this one was forked from";
   case MYGPU_CUDA_INVALID_INFO:
      return "a side must be from 1 to 16384, a batch at most 65535 frames, "
             "and distances positive and only for depth";
   case MYGPU_CUDA_INVALID_INDEX:
      return "the batch has no such frames";
   case MYGPU_CUDA_INVALID_FRAMEBUFFER:
      return "there is no such framebuffer, or it is not complete";
   case MYGPU_CUDA_INVALID_ATTACHMENT:
      return "the framebuffer has no such attachment, or it holds integers "
             "and is not read as labels";
   case MYGPU_CUDA_INVALID_REGION:
      return "the tiles do not lie inside the framebuffer";
   case MYGPU_CUDA_ALREADY_READ:
      return "that frame has been read already: make a new batch for each step";
   case MYGPU_CUDA_NOT_ALL_READ:
      return "some of the batch's frames have not been read";
   }
   return "unknown status";
}
