/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Finds a GPU under NVIDIA's driver. A process that has called cuInit cannot
 * use CUDA in its children, so NVML answers until the GPU is really needed.
 */

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/hex.h"
#include "util/os_misc.h"

#include "mygpu_cuda.h"

#define CORES_PER_SM 128
#define MAX_GPUS     64

#define NO_GPU "CUDA has no visible GPU"

struct nvml {
   MYGPU_NVML_FUNCTIONS(MYGPU_FUNCTION_POINTER)
};

struct gpu {
   struct mygpu_device_info info;
   char uuid[NVML_UUID_SIZE];
   int major;
   int minor;
};

#define LOAD(name, ...)                                                        \
   api->name = dlsym(library, #name);                                          \
   missing = api->name ? missing : #name;

bool
mygpu_cuda_load(struct mygpu_cuda_api *api, struct mygpu_target *target)
{
   void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
   if (!library) {
      return mygpu_target_fail(target, "NVIDIA's driver is missing: %s",
                               dlerror());
   }

   const char *missing = NULL;
   MYGPU_CUDA_FUNCTIONS(LOAD)
   if (missing) {
      return mygpu_target_fail(target, "NVIDIA's driver is too old: no %s",
                               missing);
   }
   return true;
}

static bool
load_nvml(struct nvml *api)
{
   void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
   if (!library)
      return false;

   const char *missing = NULL;
   MYGPU_NVML_FUNCTIONS(LOAD)
   return !missing;
}

const char *
mygpu_cuda_error(const struct mygpu_cuda_api *api, CUresult result)
{
   const char *name = NULL;
   return api->cuGetErrorName(result, &name) ? "unknown CUDA error" : name;
}

/* Takes the GPU if it is sm_90. Otherwise the first such is the error. */
static bool
consider(const struct gpu *gpu, struct mygpu_target *target)
{
   if (gpu->major == 9 && gpu->minor == 0) {
      target->info = gpu->info;
      return true;
   }

   if (!target->wrong_gpu) {
      mygpu_target_fail(target, "%s is sm_%d%d, not an sm_90 GPU",
                        gpu->info.name, gpu->major, gpu->minor);
   }
   target->wrong_gpu = true;
   return false;
}

static bool
describe_with_cuda(const struct mygpu_cuda_api *api, CUdevice device,
                   struct gpu *gpu)
{
   int sm_count = 0;
   size_t memory_size = 0;

   bool failed =
      api->cuDeviceGetName(gpu->info.name, sizeof(gpu->info.name), device) ||
      api->cuDeviceGetUuid_v2(gpu->info.uuid, device) ||
      api->cuDeviceTotalMem_v2(&memory_size, device) ||
      api->cuDeviceGetAttribute(
         &sm_count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device) ||
      api->cuDeviceGetAttribute(
         &gpu->major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) ||
      api->cuDeviceGetAttribute(
         &gpu->minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);

   gpu->info.sm_count = sm_count;
   gpu->info.memory_size = memory_size;
   return !failed;
}

bool
mygpu_cuda_pick(const struct mygpu_cuda_api *api, struct mygpu_target *target,
                CUdevice *device)
{
   int count = 0;
   CUresult result = api->cuInit(0);
   if (!result)
      result = api->cuDeviceGetCount(&count);

   if (result == CUDA_ERROR_NOT_INITIALIZED) {
      return mygpu_target_fail(target, "CUDA cannot start in the forked child "
                                       "of a process that has used it");
   }
   if (result && result != CUDA_ERROR_NO_DEVICE) {
      return mygpu_target_fail(target, "CUDA cannot start: %s",
                               mygpu_cuda_error(api, result));
   }

   mygpu_target_fail(target, NO_GPU);
   for (int i = 0; i < count; i++) {
      struct gpu gpu = {0};
      if (!api->cuDeviceGet(device, i) &&
          describe_with_cuda(api, *device, &gpu) && consider(&gpu, target))
         return true;
   }
   return false;
}

/* From "GPU-01234567-89ab-cdef-0123-456789abcdef". */
static void
parse_uuid(const char *text, uint8_t uuid[16])
{
   char digits[33] = {0};
   unsigned count = 0;

   for (const char *c = strchr(text, '-'); c && *c && count < 32; c++) {
      if (*c != '-')
         digits[count++] = *c;
   }
   if (count == 32)
      mesa_hex_to_bytes(uuid, digits, 16);
}

static bool
describe_with_nvml(const struct nvml *api, unsigned index, struct gpu *gpu)
{
   nvmlDevice_t device;
   struct nvml_memory memory;
   unsigned cores;

   if (api->nvmlDeviceGetHandleByIndex_v2(index, &device) ||
       api->nvmlDeviceGetName(device, gpu->info.name, sizeof(gpu->info.name)) ||
       api->nvmlDeviceGetUUID(device, gpu->uuid, sizeof(gpu->uuid)) ||
       api->nvmlDeviceGetCudaComputeCapability(device, &gpu->major,
                                               &gpu->minor) ||
       api->nvmlDeviceGetMemoryInfo(device, &memory) ||
       api->nvmlDeviceGetNumGpuCores(device, &cores))
      return false;

   parse_uuid(gpu->uuid, gpu->info.uuid);
   gpu->info.memory_size = memory.total;
   gpu->info.sm_count = cores / CORES_PER_SM;
   return true;
}

static bool
list_with_nvml(struct gpu *gpus, unsigned *count)
{
   struct nvml api;
   if (!load_nvml(&api) || api.nvmlInit_v2())
      return false;

   bool listed = !api.nvmlDeviceGetCount_v2(count) && *count <= MAX_GPUS;
   for (unsigned i = 0; listed && i < *count; i++)
      listed = describe_with_nvml(&api, i, &gpus[i]);

   api.nvmlShutdown();
   return listed;
}

/* An entry of CUDA_VISIBLE_DEVICES is an index or the start of a UUID. */
static const struct gpu *
look_up(const char *entry, size_t length, const struct gpu *gpus,
        unsigned count)
{
   char *end;
   long index = strtol(entry, &end, 10);
   if (end != entry)
      return index >= 0 && index < count ? &gpus[index] : NULL;

   for (unsigned i = 0; length && i < count; i++) {
      if (strncmp(gpus[i].uuid, entry, length) == 0)
         return &gpus[i];
   }
   return NULL;
}

static bool
pick_visible(const char *visible, const struct gpu *gpus, unsigned count,
             struct mygpu_target *target)
{
   mygpu_target_fail(target, NO_GPU);

   for (unsigned i = 0; !visible && i < count; i++) {
      if (consider(&gpus[i], target))
         return true;
   }

   /* As in CUDA, the first entry that names no GPU ends the list. */
   while (visible) {
      const size_t length = strcspn(visible, ",");
      const struct gpu *gpu = look_up(visible, length, gpus, count);
      if (!gpu)
         break;
      if (consider(gpu, target))
         return true;
      visible = visible[length] ? visible + length + 1 : NULL;
   }
   return false;
}

bool
mygpu_cuda_find(struct mygpu_target *target)
{
   struct mygpu_cuda_api api;
   if (!mygpu_cuda_load(&api, target))
      return false;

   const char *visible = os_get_option("CUDA_VISIBLE_DEVICES");
   const bool is_slice = visible && strstr(visible, "MIG-");
   struct gpu gpus[MAX_GPUS] = {0};
   unsigned count;
   if (!is_slice && list_with_nvml(gpus, &count))
      return pick_visible(visible, gpus, count, target);

   CUdevice device;
   return mygpu_cuda_pick(&api, target, &device);
}
