/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The kernel's objects: an address space and its buffers. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "drm-uapi/nouveau_drm.h"
#include "util/u_math.h"

#include "mygpu_drm.h"
#include "mygpu_drm_channel.h"
#include "mygpu_drm_file.h"

/* Our buffers lie above the shared and local windows and below the kernel's
 * own. A QMD's address must fit 40 bits.
 */
#define VA_START  (UINT64_C(1) << 33)
#define VA_KERNEL (UINT64_C(1) << 39)
#define VA_END    (UINT64_C(1) << 40)

#define SMALL_PAGE (UINT64_C(4) << 10)
#define LARGE_PAGE (UINT64_C(2) << 20)

#define STACKS_ALIGN (UINT64_C(128) << 10)

static int
bind(const struct mygpu_drm *drm, const struct mygpu_bo *bo, uint32_t action)
{
   struct drm_nouveau_vm_bind_op op = {
      .op = action,
      .handle = action == DRM_NOUVEAU_VM_BIND_OP_MAP ? bo->handle : 0,
      .addr = bo->va,
      .range = bo->size,
   };
   struct drm_nouveau_vm_bind args = {.op_count = 1, .op_ptr = (uintptr_t)&op};
   return mygpu_drm_ioctl(drm->fd, DRM_IOCTL_NOUVEAU_VM_BIND, &args);
}

/* An unmapped page follows each buffer, so that an overrun faults. */
static uint64_t
va_span(const struct mygpu_bo *bo)
{
   return bo->size + SMALL_PAGE;
}

static void
free_va(struct mygpu_drm *drm, const struct mygpu_bo *bo)
{
   simple_mtx_lock(&drm->va_lock);
   util_vma_heap_free(&drm->va, bo->va, va_span(bo));
   simple_mtx_unlock(&drm->va_lock);
}

static bool
give_address(struct mygpu_drm *drm, struct mygpu_bo *bo, uint64_t alignment)
{
   simple_mtx_lock(&drm->va_lock);
   bo->va = util_vma_heap_alloc(&drm->va, va_span(bo), alignment);
   simple_mtx_unlock(&drm->va_lock);

   if (bo->va && bind(drm, bo, DRM_NOUVEAU_VM_BIND_OP_MAP)) {
      free_va(drm, bo);
      bo->va = 0;
   }
   return bo->va != 0;
}

static bool
map_on_host(const struct mygpu_drm *drm, struct mygpu_bo *bo, uint64_t offset)
{
   void *map = mmap(NULL, bo->size, PROT_READ | PROT_WRITE, MAP_SHARED, drm->fd,
                    (off_t)offset);
   bo->map = map == MAP_FAILED ? NULL : map;
   return bo->map != NULL;
}

static void
bo_destroy(struct mygpu_device *dev, const struct mygpu_bo *bo)
{
   struct mygpu_drm *drm = dev->backend_data;

   if (bo->map)
      munmap(bo->map, bo->size);
   if (bo->va && !bind(drm, bo, DRM_NOUVEAU_VM_BIND_OP_UNMAP))
      free_va(drm, bo);
   mygpu_drm_ioctl(drm->fd, DRM_IOCTL_GEM_CLOSE,
                   &(struct drm_gem_close){.handle = bo->handle});
}

static bool
bo_create(struct mygpu_device *dev, enum mygpu_heap heap, uint64_t size,
          struct mygpu_bo *bo)
{
   struct mygpu_drm *drm = dev->backend_data;
   const bool host = heap == MYGPU_HEAP_HOST;
   const uint64_t page = !host && size >= LARGE_PAGE ? LARGE_PAGE : SMALL_PAGE;
   const uint32_t domain =
      host ? NOUVEAU_GEM_DOMAIN_GART | NOUVEAU_GEM_DOMAIN_MAPPABLE
           : NOUVEAU_GEM_DOMAIN_VRAM;

   struct drm_nouveau_gem_new gem = {
      .info.domain = domain | NOUVEAU_GEM_DOMAIN_NO_SHARE,
      .info.size = align64(size, page),
      .align = page,
   };
   if (mygpu_drm_ioctl(drm->fd, DRM_IOCTL_NOUVEAU_GEM_NEW, &gem))
      return false;

   *bo = (struct mygpu_bo){.handle = gem.info.handle, .size = gem.info.size};
   if (!give_address(drm, bo, page) ||
       (host && !map_on_host(drm, bo, gem.info.map_handle))) {
      bo_destroy(dev, bo);
      return false;
   }
   return true;
}

static int
create_address_space(const struct mygpu_drm *drm)
{
   struct drm_nouveau_vm_init vm = {VA_KERNEL, VA_END - VA_KERNEL};

   return mygpu_drm_ioctl(drm->fd, DRM_IOCTL_NOUVEAU_VM_INIT, &vm);
}

static int
create_stacks(struct mygpu_device *dev)
{
   struct mygpu_drm *drm = dev->backend_data;
   const uint64_t tpc_count = dev->target.info.sm_count / MYGPU_SMS_PER_TPC;
   const uint64_t size =
      align64(tpc_count * MYGPU_STACK_SIZE_PER_TPC, STACKS_ALIGN);

   return bo_create(dev, MYGPU_HEAP_DEVICE, size, &drm->stacks) ? 0 : -ENOMEM;
}

static void
stop(struct mygpu_device *dev)
{
   struct mygpu_drm *drm = dev->backend_data;

   /* Closing the file frees all that it holds. */
   if (drm->fd >= 0)
      mygpu_drm_close(drm->fd);
   util_vma_heap_finish(&drm->va);
   free(drm);
}

static bool
start(struct mygpu_device *dev)
{
   struct mygpu_drm *drm = calloc(1, sizeof(*drm));
   if (!drm)
      return false;

   dev->backend_data = drm;
   simple_mtx_init(&drm->va_lock, mtx_plain);
   util_vma_heap_init(&drm->va, VA_START, VA_KERNEL - VA_START);
   drm->va.alloc_high = false;

   drm->fd = mygpu_drm_open(dev->target.path);
   int ret = drm->fd < 0 ? -errno : create_address_space(drm);
   if (!ret)
      ret = create_stacks(dev);
   if (ret) {
      mesa_loge("mygpu: cannot start %s: %s", dev->target.path, strerror(-ret));
      stop(dev);
   }
   return ret == 0;
}

static uint64_t
free_memory(struct mygpu_device *dev)
{
   const struct mygpu_drm *drm = dev->backend_data;
   const uint64_t total = dev->target.info.memory_size;
   struct drm_nouveau_getparam used = {.param = NOUVEAU_GETPARAM_VRAM_USED};

   if (mygpu_drm_ioctl(drm->fd, DRM_IOCTL_NOUVEAU_GETPARAM, &used))
      return 0;
   return total - MIN2(used.value, total);
}

const struct mygpu_backend mygpu_drm_backend = {
   .start = start,
   .stop = stop,
   .bo_create = bo_create,
   .bo_destroy = bo_destroy,
   .free_memory = free_memory,
   .channel_create = mygpu_drm_channel_create,
   .channel_destroy = mygpu_drm_channel_destroy,
   .submit = mygpu_drm_submit,
   .wait = mygpu_drm_wait,
};
