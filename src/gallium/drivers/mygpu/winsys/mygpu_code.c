/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The code buffer. It only grows, because an address that has been executed
 * may stay in the instruction cache. So that a program which remakes its
 * contexts does not fill it, code that is already there is used again.
 *
 * An upload is staged in host memory, and copied when any queue next submits a
 * launch. So it never waits, and may happen while work is being recorded.
 */

#include "mygpu_code.h"

#include <string.h>

#include "util/hash_table.h"
#include "util/mesa-blake3.h"
#include "util/ralloc.h"
#include "util/set.h"
#include "util/u_math.h"

#include "mygpu_winsys.h"

#define CODE_BO_SIZE (UINT64_C(2) << 20)

struct resident {
   blake3_hash hash;
   uint64_t va;
};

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

/* When memory is short, the pools' caches make way. */
static bool
create_bo(struct mygpu_device *dev, uint64_t size, struct mygpu_bo *bo)
{
   if (dev->backend->bo_create(dev, MYGPU_HEAP_DEVICE, size, bo))
      return true;

   mygpu_device_trim(dev);
   mygpu_reaper_wait(&dev->reaper);
   return dev->backend->bo_create(dev, MYGPU_HEAP_DEVICE, size, bo);
}

static bool
grow(struct mygpu_device *dev, uint64_t size)
{
   struct mygpu_code_buffer *code = &dev->code;
   struct mygpu_bo *bo = util_dynarray_grow(&code->bos, struct mygpu_bo, 1);
   if (!bo)
      return false;

   size = align64(size + MYGPU_CODE_GAP, CODE_BO_SIZE);
   if (!create_bo(dev, size, bo)) {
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
   assert(va % MYGPU_MEM_ALIGN == 0 && code->used <= last_bo(code)->size);
   return va;
}

static uint64_t
stage(struct mygpu_device *dev, const void *code, size_t size)
{
   if (!dev->code.queue)
      dev->code.queue = mygpu_queue_create(dev);

   struct mygpu_mem *staging =
      dev->code.queue ? mygpu_mem_create(dev, MYGPU_HEAP_HOST, size) : NULL;
   const uint64_t va = staging ? reserve(dev, size) : 0;
   struct upload *upload =
      va ? util_dynarray_grow(&dev->code.uploads, struct upload, 1) : NULL;

   if (!upload) {
      mygpu_mem_reference(&staging, NULL);
      return 0;
   }

   memcpy(staging->map, code, size);
   *upload = (struct upload){va, size, staging};
   p_atomic_set(&dev->code.has_uploads, true);
   return va;
}

static uint32_t
hash_resident(const void *resident)
{
   return _mesa_hash_data(resident, sizeof(blake3_hash));
}

static bool
residents_equal(const void *a, const void *b)
{
   return memcmp(a, b, sizeof(blake3_hash)) == 0;
}

static uint64_t
find_or_stage(struct mygpu_device *dev, struct resident wanted,
              const void *code, size_t size)
{
   if (!dev->code.residents)
      dev->code.residents =
         _mesa_set_create(NULL, hash_resident, residents_equal);

   struct set *residents = dev->code.residents;
   if (!residents)
      return 0;

   const struct set_entry *entry = _mesa_set_search(residents, &wanted);
   if (entry)
      return ((const struct resident *)entry->key)->va;

   wanted.va = stage(dev, code, size);

   const struct resident *resident =
      wanted.va ? ralloc_memdup(residents, &wanted, sizeof(wanted)) : NULL;
   if (resident)
      _mesa_set_add(residents, resident);
   return wanted.va;
}

uint64_t
mygpu_code_upload(struct mygpu_device *dev, const void *code, size_t size)
{
   struct resident wanted = {0};

   assert(code && size);
   if (!mygpu_device_start(dev))
      return 0;
   _mesa_blake3_compute(code, size, wanted.hash);

   simple_mtx_lock(&dev->code.lock);
   const uint64_t va = find_or_stage(dev, wanted, code, size);
   simple_mtx_unlock(&dev->code.lock);
   return va;
}

static void
submit_uploads(struct mygpu_code_buffer *code)
{
   simple_mtx_assert_locked(&code->lock);

   util_dynarray_foreach(&code->uploads, struct upload, upload)
      mygpu_queue_copy(code->queue, upload->va, upload->staging->va,
                       upload->size);

   const mygpu_point point = mygpu_queue_submit(code->queue);
   util_dynarray_foreach(&code->uploads, struct upload, upload) {
      mygpu_mem_note_use(upload->staging, point, false);
      mygpu_mem_reference(&upload->staging, NULL);
   }
   util_dynarray_clear(&code->uploads);

   /* In this order, for readers that do not lock. */
   p_atomic_set(&code->point, point);
   p_atomic_set(&code->has_uploads, false);
}

mygpu_point
mygpu_code_flush(struct mygpu_device *dev)
{
   struct mygpu_code_buffer *code = &dev->code;

   if (p_atomic_read(&code->has_uploads)) {
      simple_mtx_lock(&code->lock);
      submit_uploads(code);
      simple_mtx_unlock(&code->lock);
   }
   return p_atomic_read(&code->point);
}

void
mygpu_code_finish(struct mygpu_device *dev)
{
   if (dev->code.queue)
      mygpu_queue_destroy(dev->code.queue);

   util_dynarray_foreach(&dev->code.uploads, struct upload, upload)
      mygpu_mem_reference(&upload->staging, NULL);
   util_dynarray_fini(&dev->code.uploads);

   util_dynarray_foreach(&dev->code.bos, struct mygpu_bo, bo)
      dev->backend->bo_destroy(dev, bo);
   util_dynarray_fini(&dev->code.bos);
   ralloc_free(dev->code.residents);
}
