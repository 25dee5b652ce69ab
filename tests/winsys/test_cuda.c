/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* How the CUDA back end chooses a GPU, and how it behaves as a guest. */

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "sim/cuda/double.h"
#include "winsys/mygpu_backend.h"
#include "winsys/mygpu_cubin.h"

#include "kernels.h"

static void
set_gpus(const char *gpus, const char *visible)
{
   setenv("MYGPU_CUDA_DOUBLE_GPUS", gpus, 1);
   if (visible)
      setenv("CUDA_VISIBLE_DEVICES", visible, 1);
}

/* NVML, before the start, and CUDA, after it, must agree. */
static void
check_choice(const char *gpus, const char *visible, const char *name)
{
   set_gpus(gpus, visible);
   struct mygpu_device *dev = open_device();
   const struct mygpu_device_info before = *mygpu_device_info(dev);
   const int ordinal = mygpu_device_cuda_ordinal(dev);
   CHECK(strstr(before.name, name));

   check_device_works(dev);
   const struct mygpu_device_info *after = mygpu_device_info(dev);
   CHECK(memcmp(before.uuid, after->uuid, sizeof(before.uuid)) == 0);
   CHECK(before.sm_count == after->sm_count);
   CHECK(ordinal == mygpu_device_cuda_ordinal(dev));
}

static void
test_visible_index(void)
{
   check_choice("90,90,90", "2,0", "GPU 2");
}

static void
test_visible_uuid(void)
{
   check_choice("90,90,90", "GPU-a1", "GPU 1");
}

static void
test_other_gpus_are_passed_over(void)
{
   check_choice("86,90", NULL, "GPU 1");
}

static void
test_fastest_first(void)
{
   check_choice("80,90", "0", "GPU 1");
}

static void
test_bus_order(void)
{
   setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1);
   check_choice("80,90,90", "1", "GPU 1");
}

static void
test_mps(void)
{
   setenv("CUDA_MPS_PIPE_DIRECTORY", "/nonexistent", 1);
   check_choice("90,90,90", "1", "GPU 2");
}

static void
test_mig(void)
{
   check_choice("90m", NULL, "GPU 0");
}

static void
test_missing_gpu(void)
{
   set_gpus("90,90", NULL);
   struct mygpu_device *dev = open_device();

   setenv("CUDA_MPS_PIPE_DIRECTORY", "/nonexistent", 1);
   CHECK(!mygpu_mem_create(dev, MYGPU_HEAP_HOST, 256));
}

static void
test_wrong_gpu(void)
{
   set_gpus("80,90", "1");
   CHECK(!mygpu_device_open_default());
}

static void
test_no_visible_gpu(void)
{
   set_gpus("90", "-1,0");
   CHECK(!mygpu_device_open_default());
}

static void
open_without_initialising(void)
{
   int count;
   struct mygpu_device *dev = open_device();
   CHECK(cuDeviceGetCount(&count) == CUDA_ERROR_NOT_INITIALIZED);
   mygpu_device_close(dev);
}

static void
test_open_does_not_initialise(void)
{
   const char *machines[] = {"90", "80,90", "90m"};

   for (unsigned i = 0; i < ARRAY_SIZE(machines); i++) {
      set_gpus(machines[i], NULL);
      CHECK(passes_in_child(open_without_initialising));
   }
}

static void
test_late_choice(void)
{
   set_gpus("90,90", NULL);
   struct mygpu_device *dev = open_device();

   set_gpus("90,90", "1");
   check_device_works(dev);
   CHECK(strstr(mygpu_device_info(dev)->name, "GPU 1"));
}

static void
test_application_is_undisturbed(void)
{
   CUcontext own, current;
   void *graph;

   set_gpus("90,90", NULL);
   CHECK(!cuInit(0) && !cuDevicePrimaryCtxRetain(&own, 1));
   CHECK(!cuCtxPushCurrent_v2(own) && !cuStreamBeginCapture_v2(NULL, 0));

   struct mygpu_device *dev = open_device();
   check_device_works(dev);
   mygpu_device_close(dev);

   int mode = 0;
   CHECK(!cuThreadExchangeStreamCaptureMode(&mode) && mode == 0);
   CHECK(!cuStreamEndCapture(NULL, &graph));
   CHECK(!cuCtxPopCurrent_v2(&current) && current == own);
   CHECK(!cuCtxGetCurrent(&current) && !current);
}

static void
fail_to_start(void)
{
   CHECK(!mygpu_mem_create(open_device(), MYGPU_HEAP_HOST, 256));
}

static void
test_fork_after_application_init(void)
{
   CHECK(!cuInit(0));
   CHECK(passes_in_child(fail_to_start));
}

static void
test_double_is_strict(void)
{
   CUcontext context;
   CUdeviceptr va;
   void *graph;

   CHECK(cuMemAlloc_v2(&va, 256) == CUDA_ERROR_NOT_INITIALIZED);
   CHECK(!cuInit(0) && !cuDevicePrimaryCtxRetain(&context, 0));
   CHECK(cuMemAlloc_v2(&va, 256) == CUDA_ERROR_INVALID_CONTEXT);
   CHECK(!cuCtxPushCurrent_v2(context) && !cuMemAlloc_v2(&va, 256));
   CHECK(cuMemcpyAsync(va, va + 128, 4, NULL) == CUDA_ERROR_INVALID_HANDLE);
   CHECK(cuMemFree_v2(va + 1) == CUDA_ERROR_INVALID_VALUE);

   CHECK(!cuStreamBeginCapture_v2(NULL, 0));
   CHECK(cuMemAlloc_v2(&va, 256) == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
   CHECK(cuStreamEndCapture(NULL, &graph) != CUDA_SUCCESS);
}

static CUstream
start_as_application(void)
{
   CUcontext context;
   CUstream stream;

   CHECK(!cuInit(0) && !cuDevicePrimaryCtxRetain(&context, 0));
   CHECK(!cuCtxPushCurrent_v2(context));
   CHECK(!cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
   return stream;
}

static void
test_double_refuses_host_copies(void)
{
   CUstream stream = start_as_application();
   void *map;

   CHECK(!cuMemHostAlloc(&map, 256, 0));
   CHECK(cuMemcpyAsync((uintptr_t)map, (uintptr_t)map + 128, 4, stream));
}

static void
test_host_copy_does_not_wait(void)
{
   struct mygpu_device *dev = open_device();
   struct mygpu_mem *from = create_ramp(dev, 256), *to = create_ramp(dev, 256);
   const struct mygpu_launch add = upload_add(dev, 0, (struct detour){0});

   struct mygpu_queue *queue = create_queue(dev);
   queue_add(queue, add, from, 5);
   mygpu_queue_copy(queue, to->va, from->va, 256);
   const mygpu_point point = mygpu_queue_submit(queue);

   check_ramp(from, 0);
   finish(dev, point);
   check_ramp(to, 5);
}

/* Runs a kernel that uses its last word of shared memory, from an entry module
 * that declares this much of the reserved part.
 */
static CUresult
launch_with_reserved_shared(unsigned declared)
{
   struct mygpu_device *dev = open_device();
   struct mygpu_mem *mem = create_ramp(dev, 256);
   struct mygpu_launch add =
      upload_add(dev, 0, (struct detour){.shared_offset = 4});
   finish(dev, submit_add(create_queue(dev), add, mem, 1));

   alignas(8) uint8_t image[MYGPU_CUDA_IMAGE_SIZE],
      block[MYGPU_LAUNCH_BLOCK_SIZE] = {0};
   mygpu_cuda_write_entry_module(image, 32);

   const Elf64_Ehdr *header = (Elf64_Ehdr *)image;
   Elf64_Shdr *sections = (Elf64_Shdr *)(image + header->e_shoff);
   for (unsigned i = 0; i < header->e_shnum; i++) {
      if (sections[i].sh_type == SHT_NOBITS && sections[i].sh_size)
         sections[i].sh_size = declared;
   }

   CUstream stream = start_as_application();
   CUmodule module;
   CUfunction entry;
   add.params = &mem->va;
   add.params_size = sizeof(mem->va);
   mygpu_launch_pack(&add, block);

   CHECK(!cuModuleLoadData(&module, image));
   CHECK(!cuModuleGetFunction(&entry, module, MYGPU_CUDA_ENTRY_NAME));
   CHECK(!cuLaunchKernel(entry, 1, 1, 1, 1, 1, 1, add.shared_size, stream,
                         (void *[]){block}, NULL));
   return cuStreamSynchronize(stream);
}

static void
test_reserved_shared_must_be_declared(void)
{
   CHECK(launch_with_reserved_shared(MYGPU_SHARED_BASE) == CUDA_SUCCESS);
   CHECK(launch_with_reserved_shared(0) == CUDA_ERROR_ILLEGAL_ADDRESS);
}

static const struct test_case cases[] = {
   {"first visible GPU, by index", test_visible_index},
   {"first visible GPU, by UUID", test_visible_uuid},
   {"other GPUs are passed over", test_other_gpus_are_passed_over},
   {"numbers count from the fastest GPU", test_fastest_first},
   {"numbers by bus, if asked", test_bus_order},
   {"numbers under MPS", test_mps},
   {"a MIG slice", test_mig},
   {"a missing GPU is not replaced", test_missing_gpu, "no longer there"},
   {"wrong GPU", test_wrong_gpu, "is sm_80, not an sm_90 GPU"},
   {"no visible GPU", test_no_visible_gpu, "no visible GPU"},
   {"opening does not call cuInit", test_open_does_not_initialise},
   {"a GPU chosen after opening", test_late_choice,
    "so using simulated CUDA GPU 1"},
   {"the application is undisturbed", test_application_is_undisturbed},
   {"fork after the application's cuInit", test_fork_after_application_init,
    "forked child"},
   {"the double is strict", test_double_is_strict},
   {"the double refuses host copies", test_double_refuses_host_copies,
    "within host memory"},
   {"a host copy does not wait", test_host_copy_does_not_wait},
   {"reserved shared memory must be declared",
    test_reserved_shared_must_be_declared, "shared address"},
};

int
main(void)
{
   unsetenv("CUDA_VISIBLE_DEVICES");
   return RUN_CASES(cases);
}
