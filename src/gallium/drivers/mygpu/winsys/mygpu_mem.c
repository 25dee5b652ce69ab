/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_mem.h"

#include <stdlib.h>

#include "util/os_time.h"
#include "util/u_math.h"

#include "mygpu_winsys.h"

#define MAX_SIZE (UINT64_C(1) << 40)

struct mygpu_mem *
mygpu_mem_create(struct mygpu_device *dev, enum mygpu_heap heap, uint64_t size)
{
   assert(heap < MYGPU_NUM_HEAPS);
   if (size > MAX_SIZE || !mygpu_device_start(dev))
      return NULL;

   struct mygpu_range *range = calloc(1, sizeof(*range));
   if (!range)
      return NULL;

   range->dev = dev;
   range->mem.heap = heap;
   range->mem.size = align64(MAX2(size, 1), MYGPU_MEM_ALIGN);
   pipe_reference_init(&range->mem.reference, 1);

   if (!mygpu_pool_place(&dev->pools[heap], range)) {
      free(range);
      return NULL;
   }

   assert(range->mem.va && range->mem.va % MYGPU_MEM_ALIGN == 0);
   assert(!range->mem.map == (heap == MYGPU_HEAP_DEVICE));
   return &range->mem;
}

void
mygpu_mem_reference(struct mygpu_mem **dst, struct mygpu_mem *src)
{
   struct mygpu_mem *old = *dst;

   if (pipe_reference(old ? &old->reference : NULL,
                      src ? &src->reference : NULL)) {
      struct mygpu_device *dev = mygpu_range(old)->dev;

      if (p_atomic_read(&dev->state) != MYGPU_DEVICE_FORKED)
         mygpu_pool_free(&dev->pools[old->heap], mygpu_range(old));
   }
   *dst = src;
}

void
mygpu_mem_note_use(struct mygpu_mem *mem, mygpu_point point, bool writes)
{
   struct mygpu_range *range = mygpu_range(mem);

   assert(pipe_is_referenced(&mem->reference));
   assert(mygpu_point_count(point) <=
          p_atomic_read(&mygpu_channel_of(range->dev, point)->submitted));

   mygpu_point_set_add(range->dev, &range->uses, point);
   if (writes)
      mygpu_point_set_add(range->dev, &range->writes, point);
}

bool
mygpu_mem_wait(struct mygpu_mem *mem, bool writes, uint64_t timeout_ns)
{
   const struct mygpu_range *range = mygpu_range(mem);
   mygpu_point points[MYGPU_MAX_CHANNELS + 1];
   const unsigned count = mygpu_point_set_list(
      range->dev, writes ? &range->uses : &range->writes, points);
   const bool is_timed =
      count > 1 && timeout_ns && timeout_ns != OS_TIMEOUT_INFINITE;
   const uint64_t start = is_timed ? os_time_get_nano() : 0;

   for (unsigned i = 0; i < count; i++) {
      const uint64_t spent = is_timed ? os_time_get_nano() - start : 0;

      if (!mygpu_point_wait(range->dev, points[i],
                            timeout_ns - MIN2(spent, timeout_ns)))
         return false;
   }
   return true;
}

bool
mygpu_mem_is_free_for(struct mygpu_mem *mem, struct mygpu_queue *queue)
{
   const struct mygpu_range *range = mygpu_range(mem);
   mygpu_point points[MYGPU_MAX_CHANNELS + 1];
   const unsigned count =
      mygpu_point_set_list(range->dev, &range->uses, points);

   for (unsigned i = 0; i < count; i++) {
      if (!mygpu_queue_follows(queue, points[i]) &&
          !mygpu_point_wait(range->dev, points[i], 0))
         return false;
   }
   return true;
}
