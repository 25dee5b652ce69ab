/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Lends buffers to CUDA streams. */

#include "mygpu_interop.h"

#include "mygpu_screen.h"
#include "mygpu_submit.h"
#include "resource/mygpu_resource.h"

/* Its references let it outlive the buffer and the display. */
struct loan {
   struct mygpu_interop_loan base;
   struct mygpu_device *dev;
   struct mygpu_mem *mem;
};

/* Also makes the host's maps and the memory's reuse wait for the stream. */
static enum mygpu_cuda_status
order(struct mygpu_device *dev, struct mygpu_mem *mem, void *stream,
      enum mygpu_order first)
{
   struct mygpu_queue *queue = mygpu_queue_create(dev);
   if (!queue)
      return MYGPU_CUDA_OUT_OF_MEMORY;

   mygpu_queue_wait_for_mem(queue, mem, true);
   const bool ordered = mygpu_queue_order_stream(queue, stream, first);
   mygpu_mem_stamp(mem, MYGPU_WRITE, mygpu_queue_submit(queue));
   mygpu_queue_destroy(queue);

   return mygpu_device_is_lost(dev) ? MYGPU_CUDA_DEVICE_LOST
          : ordered                 ? MYGPU_CUDA_SUCCESS
                                    : MYGPU_CUDA_INVALID_STREAM;
}

static enum mygpu_cuda_status
unmap(struct mygpu_interop_loan *base, void *stream)
{
   struct loan *loan = (struct loan *)base;
   const enum mygpu_cuda_status status =
      order(loan->dev, loan->mem, stream, MYGPU_STREAM_FIRST);

   if (status != MYGPU_CUDA_INVALID_STREAM) {
      mygpu_mem_reference(&loan->mem, NULL);
      mygpu_device_close(loan->dev);
      FREE(loan);
   }
   return status;
}

static enum mygpu_cuda_status
map(struct mygpu_device *dev, struct mygpu_resource *rsc,
    struct mygpu_interop_request *request)
{
   const int ordinal = mygpu_device_cuda_ordinal(dev);

   if (ordinal < 0)
      return MYGPU_CUDA_NOT_CUDA;
   if (rsc->base.target != PIPE_BUFFER)
      return MYGPU_CUDA_INVALID_BUFFER;
   if (rsc->mem->heap != MYGPU_HEAP_DEVICE)
      return MYGPU_CUDA_HOST_BUFFER;

   const enum mygpu_cuda_status status =
      order(dev, rsc->mem, request->stream, MYGPU_QUEUE_FIRST);
   if (status)
      return status;

   struct loan *loan = CALLOC_STRUCT(loan);
   if (!loan)
      return MYGPU_CUDA_OUT_OF_MEMORY;

   loan->base = (struct mygpu_interop_loan){
      {rsc->mem->va, rsc->base.width0, ordinal}, unmap};
   loan->dev = mygpu_device_share(dev);
   mygpu_mem_reference(&loan->mem, rsc->mem);
   mygpu_buffer_mark_valid(rsc, 0, rsc->base.width0);

   request->loan = &loan->base;
   return MYGPU_CUDA_SUCCESS;
}

static uint32_t
export_object(struct pipe_screen *screen, struct pipe_resource *resource,
              uint32_t size, void *data, bool *needs_dmabuf)
{
   struct mygpu_interop_request *request = data;

   *needs_dmabuf = false;
   if (size != sizeof(*request) || request->magic != MYGPU_INTEROP_MAGIC)
      return 0;

   request->status =
      map(mygpu_screen(screen)->dev, mygpu_resource(resource), request);
   return size;
}

void
mygpu_init_interop_functions(struct pipe_screen *screen)
{
   screen->interop_export_object = export_object;
}
