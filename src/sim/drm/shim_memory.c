/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Buffers and the address space. Only a mappable buffer lies in the node's
 * file, so the host cannot reach the others.
 */

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "drm-uapi/nouveau_drm.h"
#include "util/u_atomic.h"

#include "shim.h"

/* Where no buffer can ever be: mapping it gives only SIGBUS. */
#define UNMAPPABLE_OFFSET (UINT64_C(1) << 62)

struct bo {
   unsigned references;
   void *memory;
   uint64_t size;
   uint64_t offset;
   bool is_host;
};

struct binding {
   struct list_head link;
   struct bo *bo;
   uint64_t va;
   uint64_t size;
};

/* Of all files in this process. */
static uint64_t memory_used;

uint64_t
shim_memory_used(void)
{
   return p_atomic_read(&memory_used);
}

int
shim_vm_init(struct shim_file *file, void *arg)
{
   const struct drm_nouveau_vm_init *args = arg;
   const uint64_t limit = BITFIELD64_BIT(SIM_VA_BITS);

   if (file->dev || file->bos.size)
      return -ENOSYS;
   if (args->kernel_managed_addr > limit ||
       args->kernel_managed_size > limit - args->kernel_managed_addr)
      return -EINVAL;

   const struct sim_options options = sim_options_from_env();
   file->dev = sim_device_create(&options);
   if (!file->dev)
      return -ENOMEM;

   sim_scheduler_init(&file->scheduler, file->dev, &file->lock, &options);
   file->kernel_va = args->kernel_managed_addr;
   file->kernel_va_size = args->kernel_managed_size;
   return 0;
}

static void *
alloc_mappable(struct shim_file *file, struct bo *bo)
{
   if (ftruncate(file->fd, (off_t)(file->fd_size + bo->size)))
      return NULL;

   bo->offset = file->fd_size;
   file->fd_size += bo->size;

   void *memory = mmap(NULL, bo->size, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_POPULATE, file->fd, (off_t)bo->offset);
   if (memory == MAP_FAILED)
      return NULL;

   sim_poison(memory, bo->size);
   return memory;
}

static void
unreference(struct shim_file *file, struct bo *bo)
{
   if (--bo->references)
      return;

   if (bo->memory)
      sim_host_free(bo->memory, bo->size);
   if (bo->offset != UNMAPPABLE_OFFSET) {
      fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                (off_t)bo->offset, (off_t)bo->size);
   }
   p_atomic_add(&memory_used, -bo->size);
   free(bo);
}

int
shim_gem_new(struct shim_file *file, void *arg)
{
   struct drm_nouveau_gem_info *info =
      &((struct drm_nouveau_gem_new *)arg)->info;
   const uint32_t places = NOUVEAU_GEM_DOMAIN_VRAM | NOUVEAU_GEM_DOMAIN_GART;

   if (!info->size || !(info->domain & places) || info->tile_flags ||
       info->tile_mode ||
       ((info->domain & NOUVEAU_GEM_DOMAIN_NO_SHARE) && !file->dev))
      return -EINVAL;

   struct bo *bo =
      info->size <= SIM_MEMORY_SIZE ? calloc(1, sizeof(*bo)) : NULL;
   if (!bo)
      return -ENOMEM;

   bo->references = 1;
   bo->size = ALIGN_POT(info->size, SIM_PAGE_SIZE);
   bo->offset = UNMAPPABLE_OFFSET;
   if (p_atomic_add_return(&memory_used, bo->size) <= SIM_MEMORY_SIZE) {
      bo->is_host = info->domain & NOUVEAU_GEM_DOMAIN_GART;
      bo->memory = info->domain & NOUVEAU_GEM_DOMAIN_MAPPABLE
                      ? alloc_mappable(file, bo)
                      : sim_host_alloc(bo->size);
   }

   info->handle = bo->memory ? shim_handle_add(&file->bos, bo) : 0;
   if (!info->handle) {
      unreference(file, bo);
      return -ENOMEM;
   }

   info->size = bo->size;
   info->map_handle = bo->offset;
   return 0;
}

int
shim_gem_close(struct shim_file *file, void *arg)
{
   const struct drm_gem_close *args = arg;
   struct bo *bo = shim_handle_take(&file->bos, args->handle);
   if (!bo)
      return -EINVAL;

   unreference(file, bo);
   return 0;
}

static int
bind(struct shim_file *file, const struct drm_nouveau_vm_bind_op *op)
{
   struct bo *bo = shim_handle_get(&file->bos, op->handle);
   if (!bo)
      return -ENOENT;
   if (op->bo_offset % SIM_PAGE_SIZE || op->bo_offset > bo->size ||
       op->range > bo->size - op->bo_offset)
      return -EINVAL;

   struct binding *binding = malloc(sizeof(*binding));
   if (!binding)
      return -ENOMEM;

   if (!sim_map(file->dev, op->addr, (uint8_t *)bo->memory + op->bo_offset,
                op->range)) {
      free(binding);
      return -EINVAL;
   }

   if (bo->is_host)
      sim_mark_remote(file->dev, op->addr);

   *binding = (struct binding){.bo = bo, .va = op->addr, .size = op->range};
   list_add(&binding->link, &file->bindings);
   bo->references++;
   return 0;
}

static void
remove_binding(struct shim_file *file, struct binding *binding)
{
   sim_unmap(file->dev, binding->va, binding->size);
   unreference(file, binding->bo);
   list_del(&binding->link);
   free(binding);
}

static int
unbind(struct shim_file *file, const struct drm_nouveau_vm_bind_op *op)
{
   list_for_each_entry(struct binding, binding, &file->bindings, link) {
      if (binding->va == op->addr && binding->size == op->range) {
         remove_binding(file, binding);
         return 0;
      }
   }
   return -EINVAL;
}

static int
apply(struct shim_file *file, const struct drm_nouveau_vm_bind_op *op)
{
   const uint64_t limit = BITFIELD64_BIT(SIM_VA_BITS);

   if (op->flags || op->pad || !op->range ||
       (op->addr | op->range) % SIM_PAGE_SIZE || op->addr > limit ||
       op->range > limit - op->addr)
      return -EINVAL;
   if (op->addr < file->kernel_va + file->kernel_va_size &&
       op->addr + op->range > file->kernel_va)
      return -EINVAL;

   switch (op->op) {
   case DRM_NOUVEAU_VM_BIND_OP_MAP:
      return bind(file, op);
   case DRM_NOUVEAU_VM_BIND_OP_UNMAP:
      return unbind(file, op);
   default:
      return -EINVAL;
   }
}

int
shim_vm_bind(struct shim_file *file, void *arg)
{
   const struct drm_nouveau_vm_bind *args = arg;
   const struct drm_nouveau_vm_bind_op *ops = (void *)(uintptr_t)args->op_ptr;

   if (!file->dev)
      return -ENOSYS;
   if (args->flags || args->wait_count || args->sig_count)
      return -EINVAL;

   int result = 0;
   for (unsigned i = 0; i < args->op_count && !result; i++)
      result = apply(file, &ops[i]);
   return result;
}

void
shim_memory_finish(struct shim_file *file)
{
   list_for_each_entry_safe(struct binding, binding, &file->bindings, link)
      remove_binding(file, binding);

   util_dynarray_foreach(&file->bos, struct bo *, bo) {
      if (*bo)
         unreference(file, *bo);
   }
   util_dynarray_fini(&file->bos);

   if (file->dev)
      sim_device_destroy(file->dev);
}
