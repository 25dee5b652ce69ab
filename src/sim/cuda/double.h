/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A test double of libcuda and NVML on the simulator's engine. It has only
 * what the driver calls, and refuses what the real ones would, or would let
 * disturb the application.
 *
 * MYGPU_CUDA_DOUBLE_GPUS lists its GPUs by compute capability, as in "80,90".
 * The default is "90", and "" means none. "90m" is a MIG slice in a container.
 * With CUDA_MPS_PIPE_DIRECTORY set, the daemon has every GPU but the first.
 */

#pragma once

#include <pthread.h>

#include "sim/host/sim_host.h"
#include "util/u_atomic.h"
#include "winsys/mygpu_cuda_api.h"

#include "double_fault.h"

#define DOUBLE_DECLARE(name, ...) PUBLIC int name(__VA_ARGS__);
MYGPU_CUDA_FUNCTIONS(DOUBLE_DECLARE)
MYGPU_NVML_FUNCTIONS(DOUBLE_DECLARE)

/* For tests that play the application. */
PUBLIC CUresult cuCtxGetCurrent(CUcontext *context);
PUBLIC CUresult cuStreamBeginCapture_v2(CUstream stream, int mode);
PUBLIC CUresult cuStreamEndCapture(CUstream stream, void **graph);

bool double_is_capturing(CUstream stream);

#define DOUBLE_MAX_GPUS 8

struct double_gpu {
   /* Among all GPUs, visible or not. */
   unsigned index;
   int capability;
   bool is_sliced;
};

unsigned double_list_gpus(struct double_gpu gpus[DOUBLE_MAX_GPUS]);
void double_gpu_name(const struct double_gpu *gpu, char *name, size_t size);
void double_gpu_uuid(const struct double_gpu *gpu,
                     char text[NVML_DEVICE_UUID_V2_BUFFER_SIZE]);

struct CUctx_st {
   pthread_mutex_t lock;
   struct double_gpu gpu;
   struct sim_device *dev;
   struct sim_scheduler scheduler;
   /* After a fault, what every call returns. Atomic. */
   CUresult error;
   struct double_fault planted;

   /* The legacy default stream's, once the application has named it. */
   struct sim_queue *default_queue;
   unsigned stream_count;

   struct list_head allocations;
   uint64_t memory_used;
};

enum double_call {
   DOUBLE_SAFE,
   /* Breaks a graph capture elsewhere, unless this thread is relaxed. */
   DOUBLE_UNSAFE,
   /* The same, and works after a fault. */
   DOUBLE_CLEANUP,
};

struct double_entry {
   CUcontext context;
   CUresult error;
};

struct double_entry double_enter(enum double_call call);
void double_leave(struct double_entry *entry);

/* Declares the current context, locked until the end of the block. */
#define DOUBLE_ENTER(name, call)                                               \
   __attribute__((cleanup(double_leave))) struct double_entry entry =          \
      double_enter(call);                                                      \
   if (entry.error)                                                            \
      return entry.error;                                                      \
   UNUSED CUcontext name = entry.context

/* Device memory, which the host cannot touch. */
CUresult double_alloc(CUcontext context, size_t size, CUdeviceptr *va,
                      void **memory);
bool double_is_host_memory(CUcontext context, CUdeviceptr va);
CUresult double_free(CUcontext context, CUdeviceptr va, bool is_host);

#define DOUBLE_PARAMS_OFFSET        0x210
#define DOUBLE_MAX_PARAMS           4096
#define DOUBLE_RESERVED_SHARED_SIZE 1024

struct CUfunc_st {
   CUcontext context;
   char name[64];
   CUdeviceptr code;
   uint32_t registers;
   uint32_t stack_size;
   uint32_t params_size;
   /* With the reserved part, which is not there unless the cubin declares it.
    */
   uint32_t static_shared_size;
   uint32_t max_shared_size;
};
