/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The queue: points in time, and what every back end does around its work. */

#include <string.h>

#include "util/u_math.h"

#include "mygpu_winsys.h"

#define STREAM_SIZE (UINT64_C(64) << 10)

uint64_t
mygpu_queue_begin(struct mygpu_device *dev)
{
   mygpu_device_start(dev);
   simple_mtx_lock(&dev->queue_lock);
   return mygpu_queue_open_point(dev);
}

void *
mygpu_queue_alloc(struct mygpu_device *dev, uint32_t size, uint64_t *va)
{
   if (!dev->stream || dev->stream_used + size > dev->stream->size) {
      mygpu_mem_reference(&dev->stream, NULL);
      dev->stream =
         mygpu_mem_create(dev, MYGPU_HEAP_HOST, MAX2(size, STREAM_SIZE));
      dev->stream_used = 0;
      if (!dev->stream) {
         mygpu_device_lose(dev, "recording commands", "out of memory");
         return NULL;
      }
   }

   uint64_t offset = dev->stream_used;
   dev->stream_used = align64(offset + size, MYGPU_MEM_ALIGN);
   dev->stream->last_use = mygpu_queue_open_point(dev);
   *va = dev->stream->va + offset;
   return (uint8_t *)dev->stream->map + offset;
}

void
mygpu_launch_pack(const struct mygpu_launch *launch, void *block)
{
   const struct mygpu_launch_header header = {
      .code = launch->code,
      .scratch = launch->scratch,
      .scratch_size = launch->scratch_size,
      .grid = {launch->grid[0], launch->grid[1], launch->grid[2]},
   };

   memcpy(block, &header, sizeof(header));
   if (launch->params_size) {
      memcpy((uint8_t *)block + sizeof(header), launch->params,
             launch->params_size);
   }
}

void
mygpu_queue_launch(struct mygpu_device *dev, const struct mygpu_launch *launch)
{
   simple_mtx_assert_locked(&dev->queue_lock);
   assert(launch->params_size <= MYGPU_MAX_PARAM_SIZE);
   assert(launch->shared_size <= MYGPU_MAX_SHARED_SIZE);
   assert(launch->registers <= UINT8_MAX);
   assert(launch->grid[1] <= UINT16_MAX && launch->grid[2] <= UINT16_MAX);

   if (!launch->grid[0] || !launch->grid[1] || !launch->grid[2] ||
       mygpu_device_is_lost(dev))
      return;

   const bool new_code = mygpu_code_flush(dev);
   if (!mygpu_device_is_lost(dev))
      dev->backend->launch(dev, launch, new_code);
}

void
mygpu_queue_copy(struct mygpu_device *dev, uint64_t dst, uint64_t src,
                 uint64_t size)
{
   simple_mtx_assert_locked(&dev->queue_lock);
   assert(dst + size <= src || src + size <= dst);

   if (size && !mygpu_device_is_lost(dev))
      dev->backend->copy(dev, dst, src, size);
}

bool
mygpu_queue_order_stream(struct mygpu_device *dev, void *stream,
                         enum mygpu_order order)
{
   simple_mtx_assert_locked(&dev->queue_lock);
   return !mygpu_device_is_lost(dev) &&
          dev->backend->order_stream(dev, stream, order);
}

void
mygpu_queue_end(struct mygpu_device *dev)
{
   uint64_t point = mygpu_queue_open_point(dev);

   if (!mygpu_device_is_lost(dev))
      dev->backend->submit(dev, point);

   p_atomic_set(&dev->submitted, point);
   simple_mtx_unlock(&dev->queue_lock);
}

static void
advance_completed(struct mygpu_device *dev, uint64_t point)
{
   uint64_t seen = p_atomic_read(&dev->completed);
   while (seen < point)
      seen = p_atomic_cmpxchg(&dev->completed, seen, point);
}

bool
mygpu_queue_wait(struct mygpu_device *dev, uint64_t point, uint64_t timeout_ns)
{
   if (point <= p_atomic_read(&dev->completed) || mygpu_device_is_lost(dev))
      return true;

   if (point > p_atomic_read(&dev->submitted)) {
      if (timeout_ns == 0)
         return false;

      /* Another thread is still recording this work. */
      simple_mtx_lock(&dev->queue_lock);
      assert(point <= dev->submitted);
      simple_mtx_unlock(&dev->queue_lock);
   }

   if (!dev->backend->wait(dev, point, timeout_ns))
      return mygpu_device_is_lost(dev);

   advance_completed(dev, point);
   return true;
}
