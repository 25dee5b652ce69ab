/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "client.h"

#include <stdint.h>
#include <string.h>

EGLDisplay display;

static uint32_t
read_pixel(int column, int row)
{
   uint32_t pixel = 0;
   glReadPixels(column, row, 1, 1, GL_BGRA, GL_UNSIGNED_BYTE, &pixel);
   return pixel & 0xffffff;
}

bool
try_to_draw(void)
{
   glClearColor(1, 0, 0, 1);
   glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
   glEnable(GL_DEPTH_TEST);
   glColor3f(0, 1, 0);
   glRectf(-1, 0, 1, 1);
   glColor3f(0, 0, 1);
   glRectf(-1, 0, 1, 1);

   return read_pixel(3, 3) == RED && read_pixel(3, SIZE - 3) == GREEN;
}

void
draw(void)
{
   const char *renderer = (const char *)glGetString(GL_RENDERER);
   CHECK(renderer && strstr(renderer, "mygpu (simulated"));
   CHECK(try_to_draw() && glGetError() == GL_NO_ERROR);
}

void
initialize(EGLenum platform, void *native)
{
   display = eglGetPlatformDisplay(platform, native, NULL);
   CHECK(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API));
}

int
list_devices(EGLDeviceEXT devices[MAX_DEVICES])
{
   EGLint count;

   CHECK(EGL_CALL(PFNEGLQUERYDEVICESEXTPROC, eglQueryDevicesEXT, MAX_DEVICES,
                  devices, &count));
   return count;
}

void
initialize_first_device(void)
{
   EGLDeviceEXT devices[MAX_DEVICES];

   CHECK(list_devices(devices) > 0);
   initialize(EGL_PLATFORM_DEVICE_EXT, devices[0]);
}

EGLConfig
choose_config(EGLint surface_type)
{
   /* clang-format off */
   const EGLint wanted[] = {
      EGL_SURFACE_TYPE, surface_type, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT,
      EGL_DEPTH_SIZE, 24, EGL_NONE,
   };
   /* clang-format on */
   EGLConfig configs[256];
   EGLint count, red;

   CHECK(eglChooseConfig(display, wanted, configs, 256, &count));
   for (EGLint i = 0; i < count; i++) {
      if (eglGetConfigAttrib(display, configs[i], EGL_RED_SIZE, &red) &&
          red == 8)
         return configs[i];
   }
   check_failed(__FILE__, __LINE__, "there is an 8-bit config");
}

void
make_current(EGLConfig config, EGLSurface surface)
{
   EGLContext context = eglCreateContext(display, config, NULL, NULL);
   CHECK(context && eglMakeCurrent(display, surface, surface, context));
}

void
draw_to_pbuffer(void)
{
   const EGLint size[] = {EGL_WIDTH, SIZE, EGL_HEIGHT, SIZE, EGL_NONE};
   EGLConfig config = choose_config(EGL_PBUFFER_BIT);
   EGLSurface surface = eglCreatePbufferSurface(display, config, size);

   CHECK(surface);
   make_current(config, surface);
   draw();
   CHECK(eglSwapBuffers(display, surface));
   CHECK(eglMakeCurrent(display, NULL, NULL, NULL) && eglTerminate(display));
}

static void
attach(GLenum attachment, GLenum format)
{
   GLuint buffer;
   glGenRenderbuffers(1, &buffer);
   glBindRenderbuffer(GL_RENDERBUFFER, buffer);
   glRenderbufferStorage(GL_RENDERBUFFER, format, SIZE, SIZE);
   glFramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER,
                             buffer);
}

void
bind_new_framebuffer(void)
{
   GLuint framebuffer;

   glGenFramebuffers(1, &framebuffer);
   glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
   attach(GL_COLOR_ATTACHMENT0, GL_RGBA8);
   attach(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT24);
   glViewport(0, 0, SIZE, SIZE);
}

EGLContext
open_context(void)
{
   CHECK(eglBindAPI(EGL_OPENGL_API));
   make_current(EGL_NO_CONFIG_KHR, EGL_NO_SURFACE);
   bind_new_framebuffer();
   return eglGetCurrentContext();
}

void
close_context(void)
{
   EGLContext context = eglGetCurrentContext();

   CHECK(eglMakeCurrent(display, NULL, NULL, NULL));
   CHECK(eglDestroyContext(display, context));
}

void
use_context_if_possible(void (*use)(void))
{
   const EGLint robust[] = {EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY,
                            EGL_LOSE_CONTEXT_ON_RESET, EGL_NONE};
   EGLDeviceEXT devices[MAX_DEVICES];

   CHECK(list_devices(devices) > 0);
   display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, devices[0], NULL);
   if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API))
      return;

   EGLContext context = eglCreateContext(display, NULL, NULL, robust);
   if (context && eglMakeCurrent(display, NULL, NULL, context)) {
      bind_new_framebuffer();
      use();
      close_context();
   }
   CHECK(eglTerminate(display));
}
