/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "app.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <png.h>

void
app_fail(const char *format, ...)
{
   va_list args;

   va_start(args, format);
   vfprintf(stderr, format, args);
   va_end(args);
   fputc('\n', stderr);
   exit(EXIT_FAILURE);
}

void *
app_open_display(void)
{
   PFNEGLQUERYDEVICESEXTPROC query_devices =
      (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
   EGLDeviceEXT devices[32];
   EGLint count = 0;

   if (query_devices)
      query_devices(APP_LENGTH(devices), devices, &count);

   for (EGLint i = 0; i < count; i++) {
      EGLDisplay display =
         eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, devices[i], NULL);

      if (eglInitialize(display, NULL, NULL))
         return display;
   }

   app_fail("none of the %d EGL devices works", count);
}

/* Only a context that asks is told when its device is lost. */
static EGLContext
create_context(EGLDisplay display, EGLConfig config)
{
   const EGLint notified[] = {EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY,
                              EGL_LOSE_CONTEXT_ON_RESET, EGL_NONE};
   EGLContext context = eglCreateContext(display, config, NULL, notified);

   return context ? context : eglCreateContext(display, config, NULL, NULL);
}

void
app_open_gl(int width, int height, int samples)
{
   /* clang-format off */
   const EGLint wanted[] = {
      EGL_SURFACE_TYPE, EGL_PBUFFER_BIT,
      EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT,
      EGL_RED_SIZE, 8,
      EGL_DEPTH_SIZE, 24,
      EGL_STENCIL_SIZE, 8,
      EGL_SAMPLES, samples,
      EGL_NONE,
   };
   /* clang-format on */
   const EGLint size[] = {EGL_WIDTH, width, EGL_HEIGHT, height, EGL_NONE};

   EGLDisplay display = app_open_display();
   EGLConfig configs[256], config = NULL;
   EGLint count = 0;

   /* Deeper colours come first. */
   eglChooseConfig(display, wanted, configs, APP_LENGTH(configs), &count);
   for (EGLint i = 0, red; i < count && !config; i++) {
      if (eglGetConfigAttrib(display, configs[i], EGL_RED_SIZE, &red) &&
          red == 8)
         config = configs[i];
   }
   if (!config)
      app_fail("no EGL config has depth, stencil and %d samples", samples);

   eglBindAPI(EGL_OPENGL_API);

   EGLContext context = create_context(display, config);
   EGLSurface surface =
      width ? eglCreatePbufferSurface(display, config, size) : EGL_NO_SURFACE;

   if (!context || (width && !surface) ||
       !eglMakeCurrent(display, surface, surface, context))
      app_fail("cannot make a GL context (EGL error 0x%x)", eglGetError());
}

int
app_gl_version(void)
{
   GLint major = 0, minor = 0;

   glGetIntegerv(GL_MAJOR_VERSION, &major);
   glGetIntegerv(GL_MINOR_VERSION, &minor);
   return 10 * major + minor;
}

void *
app_gl_function(const char *name)
{
   return (void *)eglGetProcAddress(name);
}

void
app_check_gl(void)
{
   const GLenum error = glGetError();

   if (glGetGraphicsResetStatus() != GL_NO_ERROR)
      app_fail("the GL context was lost");
   if (error != GL_NO_ERROR)
      app_fail("GL error 0x%x", error);
}

struct app_image
app_image_create(int width, int height)
{
   struct app_image image = {width, height, calloc((size_t)width * height, 3)};

   if (!image.pixels)
      app_fail("no memory for a %dx%d image", width, height);
   return image;
}

struct app_image
app_image_load(const char *path)
{
   png_image png = {.version = PNG_IMAGE_VERSION};

   if (!png_image_begin_read_from_file(&png, path))
      app_fail("%s: %s", path, png.message);

   struct app_image image = app_image_create(png.width, png.height);

   png.format = PNG_FORMAT_RGB;
   if (!png_image_finish_read(&png, NULL, image.pixels, -3 * image.width, NULL))
      app_fail("%s: %s", path, png.message);
   return image;
}

void
app_image_save(const struct app_image *image, const char *path)
{
   png_image png = {
      .version = PNG_IMAGE_VERSION,
      .width = image->width,
      .height = image->height,
      .format = PNG_FORMAT_RGB,
   };

   if (!png_image_write_to_file(&png, path, 0, image->pixels, -3 * image->width,
                                NULL))
      app_fail("%s: %s", path, png.message);
}
