/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Finds a GPU under NVIDIA's driver. A process that has called cuInit cannot
 * use CUDA in its children, so NVML answers until the GPU is really needed.
 * Where NVML cannot tell how CUDA will number the GPUs, a child asks CUDA.
 */

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/hash_table.h"
#include "util/hex.h"
#include "util/os_misc.h"

#include "mygpu_cuda_child.h"
#include "mygpu_cuda_find.h"
#include "mygpu_winsys.h"

#define CORES_PER_SM 128

#define MPS_DIRECTORY "/tmp/nvidia-mps"

#define NO_GPU "CUDA has no visible GPU"

struct nvml {
   MYGPU_NVML_FUNCTIONS(MYGPU_FUNCTION_POINTER)
};

struct gpu {
   struct mygpu_device_info info;
   char uuid[NVML_DEVICE_UUID_V2_BUFFER_SIZE];
   int major;
   int minor;
};

#define LOAD(name, ...)                                                        \
   api->name = dlsym(library, #name);                                          \
   missing = api->name ? missing : #name;

bool
mygpu_cuda_load(struct mygpu_cuda_api *api, struct mygpu_targets *targets)
{
   void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
   if (!library) {
      return mygpu_targets_fail(targets, MYGPU_NO_DRIVER,
                                "NVIDIA's driver is missing: %s", dlerror());
   }

   const char *missing = NULL;
   MYGPU_CUDA_FUNCTIONS(LOAD)
   if (missing) {
      return mygpu_targets_fail(targets, MYGPU_BROKEN_DRIVER,
                                "NVIDIA's driver is too old: no %s", missing);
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

/* The nth entry of CUDA_VISIBLE_DEVICES, or NULL. */
static const char *
visible_entry(unsigned n)
{
   const char *entry = os_get_option("CUDA_VISIBLE_DEVICES");

   for (; entry && n; n--) {
      entry = strchr(entry, ',');
      entry += entry != NULL;
   }
   return entry;
}

/* An entry is a number or the start of a UUID. Returns -1 for the second. */
static int
entry_number(const char *entry)
{
   char *end = NULL;
   const long number = entry ? strtol(entry, &end, 10) : -1;

   return end != entry && number >= 0 && number < MYGPU_MAX_GPUS ? (int)number
                                                                 : -1;
}

static void
add(struct mygpu_targets *targets, const struct gpu *gpu, unsigned ordinal)
{
   if (gpu->major != 9 || gpu->minor != 0) {
      mygpu_targets_fail(targets, MYGPU_WRONG_GPU,
                         "%s is sm_%d%d, not an sm_90 GPU", gpu->info.name,
                         gpu->major, gpu->minor);
      return;
   }

   targets->gpus[targets->count++] = (struct mygpu_target){
      .kind = MYGPU_TARGET_CUDA,
      .info = gpu->info,
      .ordinal = (int)ordinal,
      .number = entry_number(visible_entry(ordinal)),
   };
}

static bool
describe_with_cuda(const struct mygpu_cuda_api *api, CUdevice device,
                   struct gpu *gpu)
{
   int sm_count = 0;
   size_t memory_size = 0;

   bool failed =
      api->cuDeviceGetName(gpu->info.name, sizeof(gpu->info.name), device) ||
      api->cuDeviceGetUuid_v2(&gpu->info.uuid, device) ||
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

void
mygpu_cuda_list(const struct mygpu_cuda_api *api, struct mygpu_targets *targets)
{
   int count = 0;
   CUresult result = api->cuInit(0);
   if (!result)
      result = api->cuDeviceGetCount(&count);

   if (result == CUDA_ERROR_NOT_INITIALIZED) {
      mygpu_targets_fail(targets, MYGPU_BROKEN_DRIVER,
                         "CUDA cannot start in the forked child of a process "
                         "that has used it: start workers with 'spawn'");
   } else if (result && result != CUDA_ERROR_NO_DEVICE) {
      mygpu_targets_fail(targets, MYGPU_BROKEN_DRIVER, "CUDA cannot start: %s",
                         mygpu_cuda_error(api, result));
   }

   mygpu_targets_fail(targets, MYGPU_NO_GPU, NO_GPU);
   for (int i = 0; !result && i < MIN2(count, MYGPU_MAX_GPUS); i++) {
      struct gpu gpu = {0};
      CUdevice device;

      if (!api->cuDeviceGet(&device, i) &&
          describe_with_cuda(api, device, &gpu))
         add(targets, &gpu, i);
   }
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
   unsigned cores, mig, next_mig;

   if (api->nvmlDeviceGetHandleByIndex_v2(index, &device) ||
       api->nvmlDeviceGetName(device, gpu->info.name, sizeof(gpu->info.name)) ||
       api->nvmlDeviceGetUUID(device, gpu->uuid, sizeof(gpu->uuid)) ||
       api->nvmlDeviceGetCudaComputeCapability(device, &gpu->major,
                                               &gpu->minor) ||
       api->nvmlDeviceGetMemoryInfo(device, &memory) ||
       api->nvmlDeviceGetNumGpuCores(device, &cores))
      return false;

   /* CUDA then sees slices of the GPU, and not the GPU. */
   if (!api->nvmlDeviceGetMigMode(device, &mig, &next_mig) &&
       mig == NVML_DEVICE_MIG_ENABLE)
      return false;

   parse_uuid(gpu->uuid, gpu->info.uuid);
   gpu->info.memory_size = memory.total;
   gpu->info.sm_count = cores / CORES_PER_SM;
   return true;
}

/* All of the machine's GPUs. NVML is slow to start, so it is asked once. */
static struct {
   bool known;
   unsigned count;
   struct gpu gpus[MYGPU_MAX_GPUS];
} machine;

static void
ask_nvml(void)
{
   struct nvml api;
   if (!load_nvml(&api) || api.nvmlInit_v2())
      return;

   machine.known = !api.nvmlDeviceGetCount_v2(&machine.count) &&
                   machine.count <= MYGPU_MAX_GPUS;
   for (unsigned i = 0; machine.known && i < machine.count; i++)
      machine.known = describe_with_nvml(&api, i, &machine.gpus[i]);

   api.nvmlShutdown();
}

/* The GPU that CUDA will give this ordinal, or NULL. */
static const struct gpu *
look_up(unsigned ordinal)
{
   if (!visible_entry(0))
      return &machine.gpus[ordinal];

   const char *entry = visible_entry(ordinal);
   const size_t length = entry ? strcspn(entry, ",") : 0;
   const int number = entry_number(entry);

   for (unsigned i = 0; length && i < machine.count; i++) {
      if (number == i || strncmp(machine.gpus[i].uuid, entry, length) == 0)
         return &machine.gpus[i];
   }
   return NULL;
}

static bool
gpus_are_alike(void)
{
   for (unsigned i = 1; i < machine.count; i++) {
      const struct gpu *a = &machine.gpus[0], *b = &machine.gpus[i];

      if (a->major != b->major || a->minor != b->minor ||
          a->info.sm_count != b->info.sm_count ||
          a->info.memory_size != b->info.memory_size)
         return false;
   }
   return true;
}

/* NVML lists GPUs by bus. CUDA puts the fastest first unless it is told not to,
 * and under MPS it has only those that the daemon was given.
 */
static bool
nvml_predicts_cuda(void)
{
   const char *order = os_get_option("CUDA_DEVICE_ORDER");
   const char *visible = visible_entry(0);

   if (!machine.known || (visible && strstr(visible, "MIG-")) ||
       os_get_option("CUDA_MPS_PIPE_DIRECTORY") || !access(MPS_DIRECTORY, F_OK))
      return false;
   return gpus_are_alike() || (order && strcmp(order, "PCI_BUS_ID") == 0);
}

static uint32_t
hash_visibility(void)
{
   const char *visible = visible_entry(0);
   return visible ? _mesa_hash_string(visible) | 1 : 2;
}

/* 0 until the first search. */
static uint32_t first_visibility;

bool
mygpu_cuda_visibility_changed(void)
{
   const uint32_t first = p_atomic_read(&first_visibility);
   return first && first != hash_visibility();
}

void
mygpu_cuda_find(struct mygpu_targets *targets)
{
   static pthread_once_t once = PTHREAD_ONCE_INIT;
   struct mygpu_cuda_api api;

   if (!mygpu_cuda_load(&api, targets))
      return;

   p_atomic_cmpxchg(&first_visibility, 0, hash_visibility());
   pthread_once(&once, ask_nvml);
   if (!nvml_predicts_cuda()) {
      mygpu_cuda_list_in_child(&api, targets);
      return;
   }

   /* As in CUDA, the first entry that names no GPU ends the list. */
   mygpu_targets_fail(targets, MYGPU_NO_GPU, NO_GPU);
   for (unsigned i = 0; i < machine.count && look_up(i); i++)
      add(targets, look_up(i), i);
}
