/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_cuda.h"

#include <stdlib.h>
#include <string.h>

#include "mygpu_cubin.h"
#include "mygpu_cuda_stream.h"

const unsigned mygpu_cuda_entry_registers[MYGPU_CUDA_ENTRIES] = {
   32, 40, 48, 56, 64, 72, 80, 96, 128, 168, 255};

/* In relaxed mode our calls do not break the application's graph capture. */
struct mygpu_cuda_visit
mygpu_cuda_enter(struct mygpu_device *dev)
{
   struct mygpu_cuda *cuda = dev->backend_data;
   struct mygpu_cuda_visit visit = {cuda, CU_STREAM_CAPTURE_MODE_RELAXED};

   assert(cuda->context);
   visit.pushed = !cuda->api.cuCtxPushCurrent_v2(cuda->context);
   cuda->api.cuThreadExchangeStreamCaptureMode(&visit.capture_mode);
   return visit;
}

void
mygpu_cuda_leave(struct mygpu_cuda_visit *visit)
{
   CUcontext context;

   visit->cuda->api.cuThreadExchangeStreamCaptureMode(&visit->capture_mode);
   if (visit->pushed)
      visit->cuda->api.cuCtxPopCurrent_v2(&context);
}

bool
mygpu_cuda_check(struct mygpu_device *dev, CUresult result, const char *what)
{
   struct mygpu_cuda *cuda = dev->backend_data;

   if (result == CUDA_SUCCESS)
      return true;

   /* A lost device counts as idle, so earlier work must really be over. */
   mygpu_cuda_drain(dev);
   mygpu_device_lose(dev, what, mygpu_cuda_error(&cuda->api, result));
   return false;
}

static void
bo_destroy(struct mygpu_device *dev, const struct mygpu_bo *bo)
{
   struct mygpu_cuda *cuda = dev->backend_data;
   MYGPU_CUDA_VISIT(dev);

   if (bo->map)
      cuda->api.cuMemFreeHost(bo->map);
   else
      cuda->api.cuMemFree_v2(bo->va);
}

static bool
bo_create(struct mygpu_device *dev, enum mygpu_heap heap, uint64_t size,
          struct mygpu_bo *bo)
{
   struct mygpu_cuda *cuda = dev->backend_data;
   MYGPU_CUDA_VISIT(dev);

   *bo = (struct mygpu_bo){.size = size};
   if (heap == MYGPU_HEAP_DEVICE)
      return !cuda->api.cuMemAlloc_v2(&bo->va, size);

   if (cuda->api.cuMemHostAlloc(
          &bo->map, size, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP))
      return false;

   if (cuda->api.cuMemHostGetDevicePointer_v2(&bo->va, bo->map, 0)) {
      bo_destroy(dev, bo);
      return false;
   }
   return true;
}

static bool
load_entry(struct mygpu_device *dev, unsigned i)
{
   struct mygpu_cuda *cuda = dev->backend_data;
   alignas(8) uint8_t image[MYGPU_CUDA_IMAGE_SIZE];

   mygpu_cuda_write_entry_module(image, mygpu_cuda_entry_registers[i]);
   return MYGPU_CUDA_CALL(dev, cuModuleLoadData, &cuda->modules[i], image) &&
          MYGPU_CUDA_CALL(dev, cuModuleGetFunction, &cuda->entries[i],
                          cuda->modules[i], MYGPU_CUDA_ENTRY_NAME) &&
          MYGPU_CUDA_CALL(dev, cuFuncSetAttribute, cuda->entries[i],
                          CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                          MYGPU_MAX_SHARED_SIZE);
}

static bool
create_objects(struct mygpu_device *dev)
{
   struct mygpu_cuda *cuda = dev->backend_data;
   MYGPU_CUDA_VISIT(dev);

   bool ok = true;
   for (unsigned i = 0; ok && i < MYGPU_CUDA_ENTRIES; i++)
      ok = load_entry(dev, i);
   return ok && MYGPU_CUDA_CALL(dev, cuMemAlloc_v2, &cuda->relays.va,
                                MYGPU_MAX_CHANNELS * MYGPU_CUDA_RELAY_SIZE);
}

static bool
run_from_allocation(struct mygpu_device *dev, const struct mygpu_bo *host)
{
   struct mygpu_cuda *cuda = dev->backend_data;
   const uint32_t magic = 0x6d796770;
   const uint64_t result_va = host->va + MYGPU_CUDA_IMAGE_SIZE;
   volatile uint32_t *result =
      (uint32_t *)((uint8_t *)host->map + MYGPU_CUDA_IMAGE_SIZE);

   const struct mygpu_launch store = {
      .code = cuda->check_code.va + MYGPU_CODE_GAP,
      .grid = {1, 1, 1},
      .block = {1, 1, 1},
      .params = &result_va,
      .params_size = sizeof(result_va),
   };

   *result = 0;
   const size_t size = mygpu_cuda_write_store_code(host->map, magic);

   CUstream stream;
   MYGPU_CUDA_VISIT(dev);
   if (!MYGPU_CUDA_CALL(dev, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING))
      return false;

   const bool queued =
      MYGPU_CUDA_CALL(dev, cuMemcpyAsync, store.code, host->va, size, stream) &&
      mygpu_cuda_launch(dev, stream, &store);
   const bool ran = MYGPU_CUDA_CALL(dev, cuStreamSynchronize, stream) && queued;

   cuda->api.cuStreamDestroy_v2(stream);
   return ran && *result == magic;
}

/* Running code from a plain allocation works, but NVIDIA does not promise it.
 */
static bool
check_code_runs(struct mygpu_device *dev)
{
   struct mygpu_cuda *cuda = dev->backend_data;
   const uint64_t size = MYGPU_CUDA_IMAGE_SIZE + 2 * MYGPU_CODE_GAP;

   struct mygpu_bo host;
   if (!bo_create(dev, MYGPU_HEAP_DEVICE, size, &cuda->check_code) ||
       !bo_create(dev, MYGPU_HEAP_HOST, size, &host)) {
      mesa_loge("mygpu: cannot start CUDA: out of memory");
      return false;
   }

   bool runs = run_from_allocation(dev, &host);
   if (!runs) {
      mesa_loge("mygpu: this NVIDIA driver does not run code from ordinary "
                "device memory, which mygpu needs");
   }
   bo_destroy(dev, &host);
   return runs;
}

/* The context stays retained: the application may be using it. */
static void
destroy_objects(struct mygpu_device *dev)
{
   struct mygpu_cuda *cuda = dev->backend_data;
   MYGPU_CUDA_VISIT(dev);

   if (cuda->relays.va)
      bo_destroy(dev, &cuda->relays);
   if (cuda->check_code.va)
      bo_destroy(dev, &cuda->check_code);
   for (unsigned i = 0; i < MYGPU_CUDA_ENTRIES && cuda->modules[i]; i++)
      cuda->api.cuModuleUnload(cuda->modules[i]);
}

static void
stop(struct mygpu_device *dev)
{
   struct mygpu_cuda *cuda = dev->backend_data;

   if (cuda->context)
      destroy_objects(dev);
   free(cuda);
}

static bool
retain_context(struct mygpu_device *dev)
{
   struct mygpu_cuda *cuda = dev->backend_data;
   struct mygpu_targets targets = {0};

   if (mygpu_cuda_load(&cuda->api, &targets))
      mygpu_cuda_list(&cuda->api, &targets);
   if (!targets.count) {
      mesa_loge("mygpu: %s", targets.error);
      return false;
   }

   /* CUDA has the last word: a forked child may have chosen another GPU. */
   struct mygpu_device_info *info = &dev->target.info;
   const struct mygpu_target *gpu = mygpu_targets_pick(&targets, info->uuid);
   if (!gpu)
      return false;
   if (memcmp(info->uuid, gpu->info.uuid, sizeof(info->uuid)) != 0 ||
       info->sm_count != gpu->info.sm_count)
      *info = gpu->info;
   dev->target.ordinal = gpu->ordinal;

   CUdevice device;
   return MYGPU_CUDA_CALL(dev, cuDeviceGet, &device, gpu->ordinal) &&
          MYGPU_CUDA_CALL(dev, cuDevicePrimaryCtxRetain, &cuda->context,
                          device);
}

static bool
start(struct mygpu_device *dev)
{
   dev->backend_data = calloc(1, sizeof(struct mygpu_cuda));
   if (!dev->backend_data)
      return false;

   if (retain_context(dev) && create_objects(dev) && check_code_runs(dev))
      return true;

   stop(dev);
   return false;
}

static uint64_t
free_memory(struct mygpu_device *dev)
{
   struct mygpu_cuda *cuda = dev->backend_data;
   size_t available, total;
   MYGPU_CUDA_VISIT(dev);

   return cuda->api.cuMemGetInfo_v2(&available, &total) ? 0 : available;
}

const struct mygpu_backend mygpu_cuda_backend = {
   .start = start,
   .stop = stop,
   .bo_create = bo_create,
   .bo_destroy = bo_destroy,
   .bo_destroy_waits = true,
   .free_memory = free_memory,
   .channel_create = mygpu_cuda_channel_create,
   .channel_destroy = mygpu_cuda_channel_destroy,
   .submit = mygpu_cuda_submit,
   .wait = mygpu_cuda_wait,
};
