/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The code buffer. It only grows, because an address that has been executed
 * may stay in the instruction cache.
 *
 * An upload is staged in host memory and copied by the queue ahead of the next
 * launch. So it never waits, and may happen while work is being recorded.
 */

#include <string.h>

#include "util/u_math.h"

#include "mygpu_winsys.h"

#define CODE_BO_SIZE (UINT64_C(4) << 20)

struct upload {
   uint64_t va;
   uint64_t size;
   struct mygpu_mem *staging;
};

static const struct mygpu_bo *
last_bo(const struct mygpu_code_buffer *code)
{
   return util_dynarray_top_ptr(&code->bos, struct mygpu_bo);
}

static bool
grow(struct mygpu_device *dev, uint64_t size)
{
   struct mygpu_code_buffer *code = &dev->code;
   struct mygpu_bo *bo = util_dynarray_grow(&code->bos, struct mygpu_bo, 1);
   if (!bo)
      return false;

   size = align64(size + MYGPU_CODE_GAP, CODE_BO_SIZE);
   if (!dev->backend->bo_create(dev, MYGPU_HEAP_DEVICE, size, bo)) {
      code->bos.size -= sizeof(*bo);
      return false;
   }

   /* Somebody else's code may end just below the buffer. */
   code->used = MYGPU_CODE_GAP;
   return true;
}

static uint64_t
reserve(struct mygpu_device *dev, uint64_t size)
{
   struct mygpu_code_buffer *code = &dev->code;
   size = align64(size, MYGPU_MEM_ALIGN) + MYGPU_CODE_GAP;

   bool fits = code->bos.size && code->used + size <= last_bo(code)->size;
   if (!fits && !grow(dev, size))
      return 0;

   uint64_t va = last_bo(code)->va + code->used;
   code->used += size;
   return va;
}

uint64_t
mygpu_code_upload(struct mygpu_device *dev, const void *code, size_t size)
{
   struct mygpu_mem *staging = mygpu_mem_create(dev, MYGPU_HEAP_HOST, size);
   if (!staging)
      return 0;
   memcpy(staging->map, code, size);

   simple_mtx_lock(&dev->code.lock);
   uint64_t va = reserve(dev, size);
   struct upload *upload =
      va ? util_dynarray_grow(&dev->code.uploads, struct upload, 1) : NULL;
   if (upload) {
      *upload = (struct upload){va, size, staging};
      p_atomic_set(&dev->code.has_uploads, true);
   }
   simple_mtx_unlock(&dev->code.lock);

   if (!upload) {
      mygpu_mem_reference(&staging, NULL);
      return 0;
   }
   return va;
}

bool
mygpu_code_flush(struct mygpu_device *dev)
{
   struct mygpu_code_buffer *code = &dev->code;
   if (!p_atomic_read(&code->has_uploads))
      return false;

   simple_mtx_lock(&code->lock);
   util_dynarray_foreach(&code->uploads, struct upload, upload) {
      mygpu_queue_copy(dev, upload->va, upload->staging->va, upload->size);
      upload->staging->last_use = mygpu_queue_open_point(dev);
      mygpu_mem_reference(&upload->staging, NULL);
   }
   util_dynarray_clear(&code->uploads);
   p_atomic_set(&code->has_uploads, false);
   simple_mtx_unlock(&code->lock);
   return true;
}

void
mygpu_code_finish(struct mygpu_device *dev)
{
   util_dynarray_foreach(&dev->code.uploads, struct upload, upload)
      mygpu_mem_reference(&upload->staging, NULL);
   util_dynarray_fini(&dev->code.uploads);

   util_dynarray_foreach(&dev->code.bos, struct mygpu_bo, bo)
      dev->backend->bo_destroy(dev, bo);
   util_dynarray_fini(&dev->code.bos);
}
