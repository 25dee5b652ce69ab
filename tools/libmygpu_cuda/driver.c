/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A process may hold two copies of glvnd's libEGL, such as the system's and
 * conda's, of which only one knows the display. So this library brings none,
 * and goes to the driver's own libEGL. All copies know the current context.
 */

#include "driver.h"

#include <dlfcn.h>

#include <GL/mesa_glinterop.h>

#include "util/u_atomic.h"

/* It is never closed, so that its functions stay valid. */
static void *
find_loaded(void **cache, const char *name)
{
   if (!p_atomic_read(cache))
      p_atomic_set(cache, dlopen(name, RTLD_NOW | RTLD_NOLOAD));
   return p_atomic_read(cache);
}

static void *glvnd, *vendor;

#define FROM(library, name) ((__typeof__(&(name)))dlsym(library, #name))

enum mygpu_cuda_status
driver_find(struct driver *driver)
{
   if (!find_loaded(&glvnd, "libEGL.so.1"))
      return MYGPU_CUDA_NO_CONTEXT;

   *driver = (struct driver){
      FROM(glvnd, eglGetProcAddress),
      FROM(glvnd, eglGetCurrentDisplay)(),
      FROM(glvnd, eglGetCurrentContext)(),
   };
   if (!driver->context)
      return MYGPU_CUDA_NO_CONTEXT;

   /* It refuses another vendor's display. */
   if (!find_loaded(&vendor, "libEGL_mygpu.so.0") ||
       FROM(vendor, MesaGLInteropEGLFlushObjects)(
          driver->display, driver->context, 0, NULL, NULL))
      return MYGPU_CUDA_NOT_MYGPU;
   return MYGPU_CUDA_SUCCESS;
}

enum mygpu_cuda_status
driver_ask(const struct driver *driver, GLenum target, GLuint object,
           struct mygpu_interop_request *request)
{
   struct mesa_glinterop_export_out out = {.version = 1};
   struct mesa_glinterop_export_in in = {
      .version = 1,
      .target = target,
      .obj = object,
      .out_driver_data_size = sizeof(*request),
      .out_driver_data = request,
   };

   /* The driver of another version leaves this status. */
   request->magic = MYGPU_INTEROP_MAGIC;
   request->status = MYGPU_CUDA_NOT_MYGPU;

   if (FROM(vendor, MesaGLInteropEGLExportObject)(driver->display,
                                                  driver->context, &in, &out))
      return MYGPU_CUDA_INVALID_BUFFER;
   return request->status;
}

void
driver_flush(const struct driver *driver, GLenum target, GLuint object)
{
   struct mesa_glinterop_export_in in = {
      .version = 1, .target = target, .obj = object};

   CALL(driver, glFlush);
   FROM(vendor, MesaGLInteropEGLFlushObjects)
   (driver->display, driver->context, 1, &in, NULL);
}
