/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Lends buffers to CUDA streams. */

#include "mygpu_interop.h"

#include "queue/mygpu_resource.h"
#include "queue/mygpu_work.h"
#include "mygpu_screen.h"
#include "mygpu_tensor.h"

/* Its references let it outlive the buffer and the display. */
struct loan {
   struct mygpu_interop_loan base;
   struct mygpu_device *dev;
   struct mygpu_use use;
};

/* Puts the stream's work in order as if it were a write to the storage. */
static enum mygpu_cuda_status
order(struct mygpu_device *dev, struct mygpu_storage *storage, void *stream,
      enum mygpu_order first)
{
   struct mygpu_queue *queue = mygpu_queue_create(dev);
   if (!queue)
      return MYGPU_CUDA_OUT_OF_MEMORY;

   mygpu_queue_wait_for_mem(queue, storage->mem, true);
   const bool ordered = mygpu_queue_order_stream(queue, stream, first);
   mygpu_mem_note_use(storage->mem, mygpu_queue_submit(queue), true);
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
      order(loan->dev, loan->use.storage, stream, MYGPU_STREAM_FIRST);

   if (status != MYGPU_CUDA_INVALID_STREAM) {
      mygpu_use_release(&loan->use);
      mygpu_device_close(loan->dev);
      FREE(loan);
   }
   return status;
}

/* Holds the buffer, with nothing left to zero or to write in it. */
static struct mygpu_use
hold(struct mygpu_shared *shared, struct mygpu_resource *rsc)
{
   struct mygpu_timeline tl;
   struct mygpu_use use = {0};

   if (mygpu_timeline_init(&tl, shared)) {
      use = mygpu_resource_hold(rsc, &tl, MYGPU_WRITE, MYGPU_ALL_LEVELS);
      mygpu_buffer_note_gpu_write(rsc,
                                  (struct mygpu_span){0, rsc->base.width0});
      mygpu_work_prepare(&tl, &use, 1);
   }

   mygpu_timeline_finish(&tl);
   return use;
}

static enum mygpu_cuda_status
map(struct mygpu_shared *shared, struct mygpu_resource *rsc,
    struct mygpu_interop_request *request)
{
   const int ordinal = mygpu_device_cuda_ordinal(shared->dev);

   if (ordinal < 0)
      return MYGPU_CUDA_NOT_CUDA;
   if (rsc->base.target != PIPE_BUFFER)
      return MYGPU_CUDA_INVALID_BUFFER;
   if (mygpu_resource_heap(&rsc->base) != MYGPU_HEAP_DEVICE)
      return MYGPU_CUDA_HOST_BUFFER;

   struct loan *loan = CALLOC_STRUCT(loan);
   if (!loan)
      return MYGPU_CUDA_OUT_OF_MEMORY;

   loan->use = hold(shared, rsc);

   const enum mygpu_cuda_status status =
      loan->use.storage ? order(shared->dev, loan->use.storage, request->stream,
                                MYGPU_QUEUE_FIRST)
                        : MYGPU_CUDA_OUT_OF_MEMORY;

   if (status) {
      mygpu_use_release(&loan->use);
      FREE(loan);
      return status;
   }

   loan->base = (struct mygpu_interop_loan){
      {loan->use.storage->va, rsc->base.width0, ordinal}, unmap};
   loan->dev = mygpu_device_share(shared->dev);
   request->loan = &loan->base;
   return MYGPU_CUDA_SUCCESS;
}

static uint32_t
export_object(struct pipe_screen *pscreen, struct pipe_resource *resource,
              uint32_t size, void *data, bool *needs_dmabuf)
{
   struct mygpu_interop_request *request = data;

   *needs_dmabuf = false;
   if (size != sizeof(*request) || request->magic != MYGPU_INTEROP_MAGIC)
      return 0;

   struct mygpu_screen *screen = mygpu_screen(pscreen);
   struct mygpu_resource *rsc = mygpu_resource(resource);

   request->status =
      request->picture
         ? mygpu_tensor_add(&request->tensor, &screen->shared,
                            screen->tensor_queues, rsc, request->picture)
         : map(&screen->shared, rsc, request);
   return size;
}

void
mygpu_init_interop_functions(struct pipe_screen *screen)
{
   screen->interop_export_object = export_object;
}
