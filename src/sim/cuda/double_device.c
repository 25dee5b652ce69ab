/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The double's GPUs, as CUDA and NVML list them, and their contexts. */

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "c11/threads.h"
#include "util/u_atomic.h"

#include "double.h"

#define MAX_CONTEXT_DEPTH 16
#define CORES_PER_SM      128

#define SLICE_SM_COUNT 16

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t init_pid;
static struct CUctx_st contexts[DOUBLE_MAX_GPUS];
static int visible_count;

static bool is_capturing;
static CUstream capturing_stream;
static bool capture_is_broken;

static thread_local CUcontext stack[MAX_CONTEXT_DEPTH];
static thread_local unsigned depth;
static thread_local int capture_mode;

unsigned
double_list_gpus(struct double_gpu gpus[DOUBLE_MAX_GPUS])
{
   const char *list = getenv("MYGPU_CUDA_DOUBLE_GPUS");
   unsigned count = 0;

   for (list = list ? list : "90"; count < DOUBLE_MAX_GPUS; count++) {
      char *end;
      const int capability = (int)strtol(list, &end, 10);
      if (end == list)
         break;

      gpus[count] = (struct double_gpu){count, capability, *end == 'm'};
      end += *end == 'm';
      list = end + (*end == ',');
   }
   return count;
}

void
double_gpu_name(const struct double_gpu *gpu, char *name, size_t size)
{
   snprintf(name, size, "simulated CUDA GPU %u", gpu->index);
}

void
double_gpu_uuid(const struct double_gpu *gpu,
                char text[NVML_DEVICE_UUID_V2_BUFFER_SIZE])
{
   snprintf(text, NVML_DEVICE_UUID_V2_BUFFER_SIZE,
            "GPU-%02x000000-0000-0000-0000-000000000000", 0xa0 + gpu->index);
}

static bool
entry_names_gpu(const char *entry, const struct double_gpu *gpu,
                unsigned number)
{
   char text[NVML_DEVICE_UUID_V2_BUFFER_SIZE];
   const size_t length = strcspn(entry, ",");

   if (entry[0] == 'G')
      double_gpu_uuid(gpu, text);
   else
      snprintf(text, sizeof(text), "%u", number);
   return length && strncmp(text, entry, length) == 0;
}

/* In the order in which CUDA numbers them, which is not NVML's. */
static unsigned
list_numbered_gpus(struct double_gpu gpus[DOUBLE_MAX_GPUS])
{
   const char *order = getenv("CUDA_DEVICE_ORDER");
   unsigned count = double_list_gpus(gpus);

   if (count && getenv("CUDA_MPS_PIPE_DIRECTORY"))
      memmove(gpus, gpus + 1, --count * sizeof(*gpus));
   if (order && strcmp(order, "PCI_BUS_ID") == 0)
      return count;

   for (unsigned i = 1; i < count; i++) {
      for (unsigned j = i; j && gpus[j].capability > gpus[j - 1].capability;
           j--)
         SWAP(gpus[j], gpus[j - 1]);
   }
   return count;
}

static void
list_visible_gpus(void)
{
   struct double_gpu gpus[DOUBLE_MAX_GPUS];
   const unsigned count = list_numbered_gpus(gpus);
   const char *entry = getenv("CUDA_VISIBLE_DEVICES");

   for (unsigned n = 0; n < count; n++) {
      unsigned i = entry ? 0 : n;
      while (entry && i < count && !entry_names_gpu(entry, &gpus[i], i))
         i++;
      if (i == count)
         break;

      contexts[visible_count++].gpu = gpus[i];
      if (entry) {
         entry += strcspn(entry, ",");
         entry += *entry == ',';
      }
   }
}

/* As with the real one, a child cannot use what its parent initialised. */
static CUresult
check_init(void)
{
   if (p_atomic_read(&init_pid) != getpid())
      return CUDA_ERROR_NOT_INITIALIZED;
   return visible_count ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult
cuInit(unsigned flags)
{
   if (flags)
      return CUDA_ERROR_INVALID_VALUE;

   if (!p_atomic_read(&init_pid)) {
      pthread_mutex_lock(&lock);
      if (!init_pid) {
         list_visible_gpus();
         p_atomic_set(&init_pid, getpid());
      }
      pthread_mutex_unlock(&lock);
   }
   return check_init();
}

CUresult
cuGetErrorName(CUresult error, const char **name)
{
#define NAME(code)                                                             \
   {                                                                           \
      code, #code                                                              \
   }
   static const struct {
      CUresult code;
      const char *name;
   } names[] = {
      NAME(CUDA_SUCCESS),
      NAME(CUDA_ERROR_INVALID_VALUE),
      NAME(CUDA_ERROR_OUT_OF_MEMORY),
      NAME(CUDA_ERROR_NOT_INITIALIZED),
      NAME(CUDA_ERROR_NO_DEVICE),
      NAME(CUDA_ERROR_INVALID_DEVICE),
      NAME(CUDA_ERROR_INVALID_IMAGE),
      NAME(CUDA_ERROR_INVALID_CONTEXT),
      NAME(CUDA_ERROR_NO_BINARY_FOR_GPU),
      NAME(CUDA_ERROR_INVALID_HANDLE),
      NAME(CUDA_ERROR_NOT_FOUND),
      NAME(CUDA_ERROR_NOT_READY),
      NAME(CUDA_ERROR_ILLEGAL_ADDRESS),
      NAME(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES),
      NAME(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED),
   };

   *name = NULL;
   for (unsigned i = 0; i < ARRAY_SIZE(names); i++) {
      if (names[i].code == error)
         *name = names[i].name;
   }
   return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult
check_device(CUdevice device)
{
   const CUresult result = check_init();
   if (!result && (device < 0 || device >= visible_count))
      return CUDA_ERROR_INVALID_DEVICE;
   return result;
}

CUresult
cuDeviceGetCount(int *count)
{
   *count = visible_count;
   return check_init();
}

CUresult
cuDeviceGet(CUdevice *device, int ordinal)
{
   *device = ordinal;
   return check_device(ordinal);
}

CUresult
cuDeviceGetAttribute(int *value, int attribute, CUdevice device)
{
   const CUresult result = check_device(device);
   if (result)
      return result;

   switch (attribute) {
   case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      *value = contexts[device].gpu.is_sliced ? SLICE_SM_COUNT : SIM_SM_COUNT;
      return CUDA_SUCCESS;
   case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      *value = contexts[device].gpu.capability / 10;
      return CUDA_SUCCESS;
   case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      *value = contexts[device].gpu.capability % 10;
      return CUDA_SUCCESS;
   default:
      return CUDA_ERROR_INVALID_VALUE;
   }
}

CUresult
cuDeviceGetName(char *name, int size, CUdevice device)
{
   const CUresult result = check_device(device);
   if (!result)
      double_gpu_name(&contexts[device].gpu, name, size);
   return result;
}

CUresult
cuDeviceGetUuid_v2(uint8_t (*uuid)[16], CUdevice device)
{
   const CUresult result = check_device(device);
   if (!result) {
      memset(uuid, 0, 16);
      (*uuid)[0] = 0xa0 + contexts[device].gpu.index;
      (*uuid)[1] = contexts[device].gpu.is_sliced;
   }
   return result;
}

CUresult
cuDeviceTotalMem_v2(size_t *size, CUdevice device)
{
   *size = SIM_MEMORY_SIZE;
   return check_device(device);
}

CUresult
cuDevicePrimaryCtxRetain(CUcontext *out, CUdevice device)
{
   const CUresult result = check_device(device);
   if (result)
      return result;

   CUcontext context = &contexts[device];
   pthread_mutex_lock(&lock);
   if (!context->dev && double_fault_init(&context->planted)) {
      const struct sim_options options = sim_options_from_env();
      context->dev = sim_device_create(&options);
      pthread_mutex_init(&context->lock, NULL);
      sim_scheduler_init(&context->scheduler, context->dev, &context->lock,
                         &options);
      list_inithead(&context->allocations);
   }
   pthread_mutex_unlock(&lock);

   *out = context;
   return context->dev ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult
cuCtxPushCurrent_v2(CUcontext context)
{
   if (!context || depth == MAX_CONTEXT_DEPTH)
      return CUDA_ERROR_INVALID_CONTEXT;

   const CUresult result = check_init();
   if (!result)
      stack[depth++] = context;
   return result;
}

CUresult
cuCtxPopCurrent_v2(CUcontext *context)
{
   if (depth == 0)
      return CUDA_ERROR_INVALID_CONTEXT;

   *context = stack[--depth];
   return CUDA_SUCCESS;
}

CUresult
cuCtxGetCurrent(CUcontext *context)
{
   *context = depth ? stack[depth - 1] : NULL;
   return check_init();
}

CUresult
cuThreadExchangeStreamCaptureMode(int *mode)
{
   SWAP(*mode, capture_mode);
   return CUDA_SUCCESS;
}

/* A capture records nothing here. It only shows whether it was broken. */
CUresult
cuStreamBeginCapture_v2(CUstream stream, int mode)
{
   capture_is_broken = false;
   capturing_stream = stream;
   p_atomic_set(&is_capturing, mode != CU_STREAM_CAPTURE_MODE_RELAXED);
   return check_init();
}

CUresult
cuStreamEndCapture(CUstream stream, void **graph)
{
   *graph = NULL;
   p_atomic_set(&is_capturing, false);
   return capture_is_broken ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED
                            : CUDA_SUCCESS;
}

bool
double_is_capturing(CUstream stream)
{
   return p_atomic_read(&is_capturing) && stream == capturing_stream;
}

struct double_entry
double_enter(enum double_call call)
{
   CUcontext context;
   const CUresult result = cuCtxGetCurrent(&context);
   if (result || !context) {
      return (struct double_entry){
         .error = result ? result : CUDA_ERROR_INVALID_CONTEXT};
   }

   if (call != DOUBLE_SAFE && p_atomic_read(&is_capturing) &&
       capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED) {
      capture_is_broken = true;
      return (struct double_entry){.error =
                                      CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED};
   }

   if (call != DOUBLE_CLEANUP && sim_host_fails_now())
      return (struct double_entry){.error = CUDA_ERROR_OUT_OF_MEMORY};

   pthread_mutex_lock(&context->lock);
   return (struct double_entry){
      context, call == DOUBLE_CLEANUP ? 0 : p_atomic_read(&context->error)};
}

void
double_leave(struct double_entry *entry)
{
   if (entry->context)
      pthread_mutex_unlock(&entry->context->lock);
}

struct nvmlDevice_st {
   struct double_gpu gpu;
};

static unsigned nvml_users;
static unsigned nvml_count;
static struct nvmlDevice_st nvml_devices[DOUBLE_MAX_GPUS];

int
nvmlInit_v2(void)
{
   pthread_mutex_lock(&lock);
   if (p_atomic_inc_return(&nvml_users) == 1) {
      struct double_gpu gpus[DOUBLE_MAX_GPUS];
      nvml_count = double_list_gpus(gpus);
      for (unsigned i = 0; i < nvml_count; i++)
         nvml_devices[i].gpu = gpus[i];
   }
   pthread_mutex_unlock(&lock);
   return 0;
}

static int
check_nvml(void)
{
   return p_atomic_read(&nvml_users) ? 0 : NVML_ERROR_UNINITIALIZED;
}

int
nvmlShutdown(void)
{
   const int result = check_nvml();
   if (!result)
      p_atomic_dec(&nvml_users);
   return result;
}

int
nvmlDeviceGetCount_v2(unsigned *count)
{
   *count = nvml_count;
   return check_nvml();
}

int
nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device)
{
   if (index >= nvml_count)
      return NVML_ERROR_INVALID_ARGUMENT;

   *device = &nvml_devices[index];
   return check_nvml();
}

int
nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned size)
{
   double_gpu_name(&device->gpu, name, size);
   return check_nvml();
}

int
nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned size)
{
   if (size < NVML_DEVICE_UUID_V2_BUFFER_SIZE)
      return NVML_ERROR_INVALID_ARGUMENT;

   double_gpu_uuid(&device->gpu, uuid);
   return check_nvml();
}

int
nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int *major, int *minor)
{
   *major = device->gpu.capability / 10;
   *minor = device->gpu.capability % 10;
   return check_nvml();
}

int
nvmlDeviceGetMemoryInfo(nvmlDevice_t device, struct nvml_memory *memory)
{
   *memory = (struct nvml_memory){SIM_MEMORY_SIZE, SIM_MEMORY_SIZE, 0};
   return device->gpu.is_sliced ? NVML_ERROR_NO_PERMISSION : check_nvml();
}

int
nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned *current, unsigned *pending)
{
   *current = *pending = device->gpu.is_sliced ? NVML_DEVICE_MIG_ENABLE : 0;
   return check_nvml();
}

int
nvmlDeviceGetNumGpuCores(nvmlDevice_t device, unsigned *cores)
{
   *cores = SIM_SM_COUNT * CORES_PER_SM;
   return check_nvml();
}
