/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Allocations. As under CUDA, the host and the GPU share one address space: a
 * device address is reserved on the host, where touching it is a SIGSEGV.
 */

#include <stdlib.h>
#include <sys/mman.h>

#include "double.h"

struct allocation {
   struct list_head link;
   void *memory;
   /* For device memory. */
   void *reservation;
   CUdeviceptr va;
   size_t size;
};

static void
destroy(struct allocation *allocation)
{
   if (allocation->memory)
      sim_host_free(allocation->memory, allocation->size);
   if (allocation->reservation)
      munmap(allocation->reservation, allocation->size + SIM_PAGE_SIZE);
   free(allocation);
}

static void *
reserve(size_t size)
{
   void *address = mmap(NULL, size + SIM_PAGE_SIZE, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
   return address == MAP_FAILED ? NULL : address;
}

static CUresult
allocate(CUcontext context, size_t size, bool is_host, CUdeviceptr *va,
         void **memory)
{
   if (size == 0)
      return CUDA_ERROR_INVALID_VALUE;
   if (size > SIM_MEMORY_SIZE - context->memory_used)
      return CUDA_ERROR_OUT_OF_MEMORY;

   struct allocation *allocation = calloc(1, sizeof(*allocation));
   if (!allocation)
      return CUDA_ERROR_OUT_OF_MEMORY;

   allocation->size = size;
   allocation->memory = sim_host_alloc(size);
   allocation->reservation = is_host ? NULL : reserve(size);
   allocation->va =
      (uintptr_t)(is_host ? allocation->memory : allocation->reservation);
   if (!allocation->memory || !allocation->va ||
       !sim_map(context->dev, allocation->va, allocation->memory, size)) {
      destroy(allocation);
      return CUDA_ERROR_OUT_OF_MEMORY;
   }

   if (is_host)
      sim_mark_remote(context->dev, allocation->va);

   list_add(&allocation->link, &context->allocations);
   context->memory_used += size;
   *va = allocation->va;
   *memory = allocation->memory;
   return CUDA_SUCCESS;
}

CUresult
double_alloc(CUcontext context, size_t size, CUdeviceptr *va, void **memory)
{
   return allocate(context, size, false, va, memory);
}

static struct allocation *
find(CUcontext context, CUdeviceptr va, bool is_host)
{
   list_for_each_entry(struct allocation, it, &context->allocations, link) {
      if (it->va == va && is_host == !it->reservation)
         return it;
   }
   return NULL;
}

bool
double_is_host_memory(CUcontext context, CUdeviceptr va)
{
   /* Only there is an address the same for both. */
   return (uintptr_t)sim_translate(context->dev, va, 1) == va;
}

CUresult
cuPointerGetAttribute(void *value, int attribute, CUdeviceptr va)
{
   DOUBLE_ENTER(context, DOUBLE_SAFE);
   if (attribute != CU_POINTER_ATTRIBUTE_MEMORY_TYPE ||
       !sim_translate(context->dev, va, 1))
      return CUDA_ERROR_INVALID_VALUE;

   *(unsigned *)value = double_is_host_memory(context, va)
                           ? CU_MEMORYTYPE_HOST
                           : CU_MEMORYTYPE_DEVICE;
   return CUDA_SUCCESS;
}

/* CUDA may wait for all work, and may not. So this waits for a kernel that is
 * running, while queued work that still needs the memory faults.
 */
CUresult
double_free(CUcontext context, CUdeviceptr va, bool is_host)
{
   sim_scheduler_settle(&context->scheduler);

   struct allocation *allocation = find(context, va, is_host);
   if (!allocation)
      return CUDA_ERROR_INVALID_VALUE;

   sim_unmap(context->dev, va, allocation->size);
   context->memory_used -= allocation->size;
   list_del(&allocation->link);
   destroy(allocation);
   return CUDA_SUCCESS;
}

CUresult
cuMemGetInfo_v2(size_t *available, size_t *total)
{
   DOUBLE_ENTER(context, DOUBLE_SAFE);
   *available = SIM_MEMORY_SIZE - context->memory_used;
   *total = SIM_MEMORY_SIZE;
   return CUDA_SUCCESS;
}

CUresult
cuMemAlloc_v2(CUdeviceptr *va, size_t size)
{
   DOUBLE_ENTER(context, DOUBLE_UNSAFE);
   void *memory;
   return double_alloc(context, size, va, &memory);
}

CUresult
cuMemFree_v2(CUdeviceptr va)
{
   DOUBLE_ENTER(context, DOUBLE_CLEANUP);
   return double_free(context, va, false);
}

CUresult
cuMemHostAlloc(void **map, size_t size, unsigned flags)
{
   DOUBLE_ENTER(context, DOUBLE_UNSAFE);
   if (flags & ~(CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP))
      return CUDA_ERROR_INVALID_VALUE;

   CUdeviceptr va;
   return allocate(context, size, true, &va, map);
}

CUresult
cuMemHostGetDevicePointer_v2(CUdeviceptr *va, void *map, unsigned flags)
{
   DOUBLE_ENTER(context, DOUBLE_SAFE);
   *va = (uintptr_t)map;
   return !flags && find(context, *va, true) ? CUDA_SUCCESS
                                             : CUDA_ERROR_INVALID_VALUE;
}

CUresult
cuMemFreeHost(void *map)
{
   DOUBLE_ENTER(context, DOUBLE_CLEANUP);
   return double_free(context, (uintptr_t)map, true);
}
