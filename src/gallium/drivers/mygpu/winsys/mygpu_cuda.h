/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The CUDA back end: a guest in the primary context of NVIDIA's driver. Loading
 * a module waits for all of the context's kernels, so we load only entry
 * kernels, at start, and they call into the code buffer.
 */

#pragma once

#include "mygpu_cuda_find.h"
#include "mygpu_winsys.h"

#define MYGPU_CUDA_ENTRIES    11
#define MYGPU_CUDA_RELAY_SIZE (UINT64_C(16) << 10)

/* Each is the most registers that some number of resident warps allows. */
extern const unsigned mygpu_cuda_entry_registers[MYGPU_CUDA_ENTRIES];

struct mygpu_cuda {
   struct mygpu_cuda_api api;
   CUcontext context;
   CUmodule modules[MYGPU_CUDA_ENTRIES];
   CUfunction entries[MYGPU_CUDA_ENTRIES];
   /* Kept, because the instruction cache may remember its address. */
   struct mygpu_bo check_code;
   /* For each channel, device memory that copies within the host go through. */
   struct mygpu_bo relays;
};

extern const struct mygpu_backend mygpu_cuda_backend;

/* What a visit to the context must put back. */
struct mygpu_cuda_visit {
   struct mygpu_cuda *cuda;
   int capture_mode;
   bool pushed;
};

struct mygpu_cuda_visit mygpu_cuda_enter(struct mygpu_device *dev);
void mygpu_cuda_leave(struct mygpu_cuda_visit *visit);

/* Makes the context current until the end of the block. */
#define MYGPU_CUDA_VISIT(dev)                                                  \
   __attribute__((cleanup(mygpu_cuda_leave),                                   \
                  unused)) struct mygpu_cuda_visit visit =                     \
      mygpu_cuda_enter(dev)

/* Returns whether the result is success, and otherwise loses the device. */
bool mygpu_cuda_check(struct mygpu_device *dev, CUresult result,
                      const char *what);

#define MYGPU_CUDA_CALL(dev, name, ...)                                        \
   mygpu_cuda_check(                                                           \
      dev, ((struct mygpu_cuda *)(dev)->backend_data)->api.name(__VA_ARGS__),  \
      #name)
