/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* mygpu-run --check. */

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>

#include "run.h"

#define FRAME_SIZE 16

static const char *
fix_for(enum mygpu_target_kind kind, enum mygpu_problem problem)
{
   if (problem == MYGPU_WRONG_GPU)
      return "mygpu needs an H100 or an H200";
   if (problem == MYGPU_NO_PERMISSION)
      return "join the group that owns the node, usually 'render'";
   if (kind == MYGPU_TARGET_DRM)
      return NULL;

   if (problem == MYGPU_NO_DRIVER)
      return "install NVIDIA's driver, or start the container with --gpus";
   if (problem == MYGPU_BROKEN_DRIVER)
      return "check that nvidia-smi works, and that LD_LIBRARY_PATH holds no "
             "CUDA stubs folder";
   return getenv("CUDA_VISIBLE_DEVICES")
             ? "CUDA_VISIBLE_DEVICES hides every GPU: unset it or correct it"
             : "give this container or job a GPU";
}

static void
report_kind(enum mygpu_target_kind kind)
{
   const char *name = mygpu_target_kind_name(kind);
   struct mygpu_targets targets;

   if (!mygpu_targets_find(kind, &targets)) {
      const char *fix = fix_for(kind, targets.problem);

      printf("%s: %s\n", name, targets.error);
      if (fix)
         printf("   fix: %s\n", fix);
   }

   for (unsigned i = 0; i < targets.count; i++) {
      const struct mygpu_device_info *info = &targets.gpus[i].info;
      printf("%s: %s, %u SMs, %u GiB%s\n", name, info->name, info->sm_count,
             (unsigned)(info->memory_size >> 30), i ? "" : " (the default)");
   }
}

void
report_devices(void)
{
   report_kind(MYGPU_TARGET_CUDA);
   report_kind(MYGPU_TARGET_DRM);
}

static bool
frame_fails(const char *what, const char *fix)
{
   printf("test frame: %s\n   fix: %s\n", what, fix);
   return false;
}

/* Loaded by hand, so that mygpu-run itself starts without a GL library. */
static PFNEGLGETPROCADDRESSPROC get_proc_address;

#define CALL(name, ...)                                                        \
   ((__typeof__(&(name)))get_proc_address(#name))(__VA_ARGS__)

static EGLDisplay
open_display(void)
{
   PFNEGLQUERYDEVICESEXTPROC query_devices =
      (PFNEGLQUERYDEVICESEXTPROC)get_proc_address("eglQueryDevicesEXT");
   EGLDeviceEXT device;
   EGLint count;

   if (!query_devices || !query_devices(1, &device, &count) || count < 1)
      return EGL_NO_DISPLAY;
   return CALL(eglGetPlatformDisplay, EGL_PLATFORM_DEVICE_EXT, device, NULL);
}

static bool
make_context(EGLDisplay display)
{
   const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT,
                            EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_NONE};
   const EGLint size[] = {EGL_WIDTH, FRAME_SIZE, EGL_HEIGHT, FRAME_SIZE,
                          EGL_NONE};
   EGLConfig config;
   EGLint count;

   if (!CALL(eglInitialize, display, NULL, NULL) ||
       !CALL(eglBindAPI, EGL_OPENGL_API) ||
       !CALL(eglChooseConfig, display, wanted, &config, 1, &count) || !count)
      return false;

   EGLContext context = CALL(eglCreateContext, display, config, NULL, NULL);
   EGLSurface surface = CALL(eglCreatePbufferSurface, display, config, size);
   return context && surface &&
          CALL(eglMakeCurrent, display, surface, surface, context);
}

/* The upper half is green, on red. */
static bool
frame_is_right(void)
{
   uint32_t pixels[FRAME_SIZE * FRAME_SIZE] = {0};

   CALL(glClearColor, 1, 0, 0, 1);
   CALL(glClear, GL_COLOR_BUFFER_BIT);
   CALL(glColor3f, 0, 1, 0);
   CALL(glRectf, -1, 0, 1, 1);
   CALL(glReadPixels, 0, 0, FRAME_SIZE, FRAME_SIZE, GL_RGBA, GL_UNSIGNED_BYTE,
        pixels);

   for (unsigned i = 0; i < ARRAY_SIZE(pixels); i++) {
      if (pixels[i] != (i < ARRAY_SIZE(pixels) / 2 ? 0xff0000ff : 0xff00ff00))
         return false;
   }
   return true;
}

bool
draw_test_frame(void)
{
   void *egl = dlopen("libEGL.so.1", RTLD_NOW);
   if (!egl)
      return frame_fails(dlerror(), "install glvnd's libEGL (Debian: libegl1)");

   if (!dlopen("libEGL_mygpu.so.0", RTLD_NOW))
      return frame_fails(dlerror(), "install the library that is named");

   get_proc_address = dlsym(egl, "eglGetProcAddress");
   EGLDisplay display = open_display();
   if (!display || !make_context(display)) {
      return frame_fails("no GL context could be made",
                         "see the message above; a GPU needs about 600 MiB "
                         "free, and must not be in exclusive use");
   }

   const char *renderer = (const char *)CALL(glGetString, GL_RENDERER);
   if (!renderer || !strstr(renderer, "mygpu")) {
      return frame_fails("another driver answered",
                         "take other libEGL builds out of LD_LIBRARY_PATH and "
                         "LD_PRELOAD");
   }

   if (!frame_is_right())
      return frame_fails("the picture is wrong", "report this, with the above");

   printf("test frame: right, on %s, OpenGL %s\n", renderer,
          CALL(glGetString, GL_VERSION));
   return true;
}
