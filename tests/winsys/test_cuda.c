/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* How the CUDA back end chooses a GPU, and how it behaves as a guest. */

#include <stdlib.h>
#include <string.h>

#include "sim/cuda/double.h"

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
   CHECK(strstr(before.name, name));

   check_device_works(dev);
   const struct mygpu_device_info *after = mygpu_device_info(dev);
   CHECK(memcmp(before.uuid, after->uuid, sizeof(before.uuid)) == 0);
   CHECK(before.sm_count == after->sm_count);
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
test_wrong_gpu(void)
{
   set_gpus("80,90", "0");
   CHECK(!mygpu_device_open_default());
}

static void
test_no_visible_gpu(void)
{
   set_gpus("90", "-1,0");
   CHECK(!mygpu_device_open_default());
}

static void
test_open_does_not_initialise(void)
{
   int count;
   struct mygpu_device *dev = open_device();
   CHECK(cuDeviceGetCount(&count) == CUDA_ERROR_NOT_INITIALIZED);
   mygpu_device_close(dev);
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

static const struct test_case cases[] = {
   {"first visible GPU, by index", test_visible_index},
   {"first visible GPU, by UUID", test_visible_uuid},
   {"other GPUs are passed over", test_other_gpus_are_passed_over},
   {"wrong GPU", test_wrong_gpu, "is sm_80, not an sm_90 GPU"},
   {"no visible GPU", test_no_visible_gpu, "no visible GPU"},
   {"opening does not call cuInit", test_open_does_not_initialise},
   {"a GPU chosen after opening", test_late_choice},
   {"the application is undisturbed", test_application_is_undisturbed},
   {"fork after the application's cuInit", test_fork_after_application_init,
    "forked child"},
   {"the double is strict", test_double_is_strict},
};

int
main(void)
{
   unsetenv("CUDA_VISIBLE_DEVICES");
   return RUN_CASES(cases);
}
