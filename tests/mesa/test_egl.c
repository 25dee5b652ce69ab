/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What our patches add to EGL's displays and devices. */

#include <fcntl.h>
#include <gbm.h>
#include <stdlib.h>
#include <string.h>

#include "client.h"

#define UUID_SIZE 16

static EGLDeviceEXT devices[MAX_DEVICES];

static bool
under_cuda(void)
{
   const char *device = getenv("MYGPU_DEVICE");

   return device && strcmp(device, "cuda") == 0;
}

static EGLAttrib
attribute_of_display(EGLint name)
{
   EGLAttrib value;

   CHECK(EGL_CALL(PFNEGLQUERYDISPLAYATTRIBKHRPROC, eglQueryDisplayAttribKHR,
                  display, name, &value));
   return value;
}

static EGLint
read_uuid(EGLint name, EGLint room, char *uuid)
{
   EGLint size = -1;

   CHECK(EGL_CALL(PFNEGLQUERYDEVICEBINARYEXTPROC, eglQueryDeviceBinaryEXT,
                  devices[0], name, room, uuid, &size));
   return size;
}

static void
test_uuids_are_cut_to_fit(void)
{
   list_devices(devices);

   for (EGLint name = EGL_DEVICE_UUID_EXT; name <= EGL_DRIVER_UUID_EXT;
        name++) {
      char whole[2 * UUID_SIZE], part[] = "......";

      CHECK(read_uuid(name, 0, NULL) == UUID_SIZE);
      CHECK(read_uuid(name, sizeof(whole), whole) == UUID_SIZE);
      CHECK(read_uuid(name, 5, part) == 5);
      CHECK(memcmp(part, whole, 5) == 0 && part[5] == '.');
   }
}

static void
check_display_is_on(EGLDeviceEXT device)
{
   CHECK(attribute_of_display(EGL_DEVICE_EXT) == (EGLAttrib)device);

   const char *name =
      EGL_CALL(PFNEGLQUERYDEVICESTRINGEXTPROC, eglQueryDeviceStringEXT, device,
               EGL_RENDERER_EXT);
   open_context();
   CHECK(strcmp((const char *)glGetString(GL_RENDERER), name) == 0);
   close_context();
}

static void
test_displays_name_a_listed_device(void)
{
   /* The default GPU is the first that CUDA sees, whatever its number. */
   setenv("MYGPU_CUDA_DOUBLE_GPUS", "90,90", 1);
   setenv("CUDA_VISIBLE_DEVICES", "1,0", 1);

   initialize(EGL_PLATFORM_SURFACELESS_MESA, NULL);
   initialize(EGL_PLATFORM_SURFACELESS_MESA, NULL);
   const int count = list_devices(devices);
   check_display_is_on(devices[0]);

   for (int i = 0; i < count; i++) {
      const EGLAttrib chosen[] = {EGL_DEVICE_EXT, (EGLAttrib)devices[i],
                                  EGL_NONE};

      display =
         eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, chosen);
      CHECK(eglInitialize(display, NULL, NULL));
      check_display_is_on(devices[i]);
   }

   if (!under_cuda()) {
      const int node = open("/dev/dri/renderD128", O_RDWR | O_CLOEXEC);

      initialize(EGL_PLATFORM_GBM_KHR, gbm_create_device(node));
      check_display_is_on(devices[0]);
   }
}

static void
test_default_display_without_x(void)
{
   unsetenv("EGL_PLATFORM");
   unsetenv("DISPLAY");
   CHECK(!eglInitialize(eglGetPlatformDisplay(EGL_PLATFORM_X11_KHR, NULL, NULL),
                        NULL, NULL));

   display = eglGetDisplay(EGL_DEFAULT_DISPLAY);
   for (int i = 0; i < 2; i++) {
      CHECK(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API));
      CHECK(eglGetDisplay(EGL_DEFAULT_DISPLAY) == display);
      draw_to_pbuffer();
      setenv("DISPLAY", "no display", 1);
   }
}

static bool
is_initialized(void)
{
   return eglQueryString(display, EGL_VENDOR);
}

static void
check_references(EGLenum platform, void *native)
{
   EGLAttrib tracked[] = {EGL_TRACK_REFERENCES_KHR, EGL_TRUE, EGL_NONE};

   initialize(platform, native);
   initialize(platform, native);
   CHECK(!attribute_of_display(EGL_TRACK_REFERENCES_KHR));
   CHECK(eglTerminate(display) && !is_initialized());

   display = eglGetPlatformDisplay(platform, native, tracked);
   for (int round = 0; round < 2; round++) {
      CHECK(eglInitialize(display, NULL, NULL));
      CHECK(eglInitialize(display, NULL, NULL));
      CHECK(attribute_of_display(EGL_TRACK_REFERENCES_KHR));

      EGLContext context = open_context();
      CHECK(eglMakeCurrent(display, NULL, NULL, NULL) && eglTerminate(display));
      CHECK(eglMakeCurrent(display, NULL, NULL, context));
      draw();
      close_context();

      /* The last of these is one too many, and must not count. */
      for (int i = 0; i < 2; i++)
         CHECK(eglTerminate(display) && !is_initialized());
   }

   tracked[1] = 2;
   CHECK(!eglGetPlatformDisplay(platform, native, tracked));
}

static void
test_display_references(void)
{
   CHECK(strstr(eglQueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS),
                "EGL_KHR_display_reference"));
   list_devices(devices);
   check_references(EGL_PLATFORM_DEVICE_EXT, devices[0]);
   check_references(EGL_PLATFORM_SURFACELESS_MESA, NULL);
   CHECK(eglGetError() == EGL_BAD_ATTRIBUTE);
}

static void
test_current_context_outlives_its_display(void)
{
   for (int i = 0; i < 2; i++) {
      initialize_first_device();
      open_context();
      CHECK(eglTerminate(display));
      draw();
   }
}

/* A fixed name would be the same in every build. */
static void
test_driver_uuid_is_a_hash(void)
{
   char uuid[UUID_SIZE];
   int zeros = 0;

   list_devices(devices);
   read_uuid(EGL_DRIVER_UUID_EXT, sizeof(uuid), uuid);
   for (int i = 0; i < UUID_SIZE; i++)
      zeros += !uuid[i];
   CHECK(zeros < UUID_SIZE / 2 && !memmem(uuid, sizeof(uuid), "mygpu", 5));
}

static const struct test_case cases[] = {
   {"UUIDs are cut to fit", test_uuids_are_cut_to_fit},
   {"the driver's UUID is a hash", test_driver_uuid_is_a_hash},
   {"displays name a listed device", test_displays_name_a_listed_device},
   {"the default display without X", test_default_display_without_x},
   {"displays that count references", test_display_references},
   {"a current context outlives its display",
    test_current_context_outlives_its_display},
};

int
main(void)
{
   return RUN_CASES(cases);
}
