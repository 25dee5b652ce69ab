/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* EGL's list of devices, on several GPUs of the libcuda double. */

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client.h"

static EGLDeviceEXT devices[MAX_DEVICES];

static const char *
string_of(EGLDeviceEXT device, EGLint name)
{
   const char *text = EGL_CALL(PFNEGLQUERYDEVICESTRINGEXTPROC,
                               eglQueryDeviceStringEXT, device, name);
   CHECK(text);
   return text;
}

static void
check_device(EGLDeviceEXT device, int gpu, int ordinal)
{
   char name[64];
   snprintf(name, sizeof(name), "mygpu (simulated CUDA GPU %d)", gpu);
   CHECK(strcmp(string_of(device, EGL_RENDERER_EXT), name) == 0);
   CHECK(strstr(string_of(device, EGL_EXTENSIONS), "EGL_NV_device_cuda"));

   EGLAttrib value;
   CHECK(EGL_CALL(PFNEGLQUERYDEVICEATTRIBEXTPROC, eglQueryDeviceAttribEXT,
                  device, EGL_CUDA_DEVICE_NV, &value));
   CHECK(value == ordinal);

   unsigned char uuid[16];
   EGLint size;
   CHECK(EGL_CALL(PFNEGLQUERYDEVICEBINARYEXTPROC, eglQueryDeviceBinaryEXT,
                  device, EGL_DEVICE_UUID_EXT, sizeof(uuid), uuid, &size));
   CHECK(size == sizeof(uuid) && uuid[0] == 0xa0 + gpu);

   initialize(EGL_PLATFORM_DEVICE_EXT, device);
   open_context();
   draw();
   CHECK(strcmp((const char *)glGetString(GL_RENDERER), name) == 0);
   close_context();
}

/* The last two have a digit for each device. */
static void
check_list(const char *gpus, const char *visible, const char *expected_gpus,
           const char *ordinals)
{
   setenv("MYGPU_CUDA_DOUBLE_GPUS", gpus, 1);
   if (visible)
      setenv("CUDA_VISIBLE_DEVICES", visible, 1);

   CHECK(list_devices(devices) == strlen(ordinals));
   for (unsigned i = 0; ordinals[i]; i++)
      check_device(devices[i], expected_gpus[i] - '0', ordinals[i] - '0');
}

static void
test_all(void)
{
   check_list("90,90,90", NULL, "012", "012");
}

static void
test_one_visible(void)
{
   check_list("90,90,90", "2", "222", "000");
}

static void
test_two_visible(void)
{
   check_list("90,90,90,90", "3,2", "3223", "0110");
}

static void
test_ranks_and_numbers_each_get_their_own(void)
{
   check_list("90,90,90,90", "1,2,3", "1231", "0120");
}

static void
test_reversed(void)
{
   check_list("90,90", "1,0", "10", "01");
}

static void
test_number_keeps_its_gpu_if_that_is_left(void)
{
   check_list("90,90,90,90,90", "4,3,0", "43030", "01212");
}

static void
test_by_uuid(void)
{
   check_list("90,90,90", "GPU-a2,GPU-a0", "20", "01");
}

static void
test_mixed(void)
{
   check_list("80,90,100", NULL, "1", "1");
}

static void
test_listing_does_not_initialise(void)
{
   initialize_first_device();

   int count;
   int (*get_count)(int *) =
      dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuDeviceGetCount");
   CHECK(get_count && get_count(&count) != 0);
}

static void
test_none(void)
{
   setenv("CUDA_VISIBLE_DEVICES", "", 1);
   CHECK(list_devices(devices) == 1);
   CHECK(!eglInitialize(
      eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, devices[0], NULL), NULL,
      NULL));
}

static const struct test_case cases[] = {
   {"one device for each GPU", test_all},
   {"a visible GPU's number is an index", test_one_visible},
   {"two visible GPUs", test_two_visible},
   {"neither ranks nor numbers share a GPU",
    test_ranks_and_numbers_each_get_their_own},
   {"the first indices follow CUDA's order", test_reversed},
   {"a number keeps its GPU if that is left",
    test_number_keeps_its_gpu_if_that_is_left},
   {"GPUs named by UUID", test_by_uuid},
   {"other GPUs are left out", test_mixed},
   {"listing does not call cuInit", test_listing_does_not_initialise},
   {"no visible GPU", test_none, "no visible GPU"},
};

int
main(void)
{
   return RUN_CASES(cases);
}
