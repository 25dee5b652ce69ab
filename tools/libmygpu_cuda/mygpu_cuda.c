/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The public half of CUDA interop. The driver's is mygpu_interop.c. */

#include <stddef.h>
#include <unistd.h>

#include <EGL/egl.h>
#include <GL/gl.h>
#include <GL/mesa_glinterop.h>

#include "mygpu_interop.h"

enum mygpu_cuda_status
mygpu_cuda_map_buffer(unsigned buffer, void *stream,
                      const struct mygpu_cuda_mapping **mapping)
{
   PFNMESAGLINTEROPEGLEXPORTOBJECTPROC export_object =
      (PFNMESAGLINTEROPEGLEXPORTOBJECTPROC)eglGetProcAddress(
         "eglGLInteropExportObjectMESA");
   EGLContext context = eglGetCurrentContext();

   *mapping = NULL;
   if (!context)
      return MYGPU_CUDA_NO_CONTEXT;
   if (!export_object)
      return MYGPU_CUDA_NOT_CUDA;

   struct mygpu_interop_request request = {MYGPU_INTEROP_MAGIC, stream,
                                           MYGPU_CUDA_NOT_CUDA};
   struct mesa_glinterop_export_in in = {
      .version = 1,
      .target = GL_ARRAY_BUFFER,
      .obj = buffer,
      .out_driver_data_size = sizeof(request),
      .out_driver_data = &request,
   };
   struct mesa_glinterop_export_out out = {.version = 1, .dmabuf_fd = -1};

   /* This is glFlush, without linking any one GL library. */
   eglGetProcAddress("glFlush")();

   if (export_object(eglGetCurrentDisplay(), context, &in, &out) ==
       MESA_GLINTEROP_INVALID_OBJECT)
      return MYGPU_CUDA_INVALID_BUFFER;

   /* Another of Mesa's drivers has exported it in its own way. */
   if (out.dmabuf_fd >= 0) {
      close(out.dmabuf_fd);
      return MYGPU_CUDA_NOT_CUDA;
   }

   if (request.status == MYGPU_CUDA_SUCCESS)
      *mapping = &request.loan->mapping;
   return request.status;
}

enum mygpu_cuda_status
mygpu_cuda_unmap_buffer(const struct mygpu_cuda_mapping *mapping, void *stream)
{
   struct mygpu_interop_loan *loan = (struct mygpu_interop_loan *)mapping;

   return loan ? loan->unmap(loan, stream) : MYGPU_CUDA_INVALID_BUFFER;
}

const char *
mygpu_cuda_status_string(enum mygpu_cuda_status status)
{
   switch (status) {
   case MYGPU_CUDA_SUCCESS:
      return "success";
   case MYGPU_CUDA_NO_CONTEXT:
      return "no EGL context is current on this thread";
   case MYGPU_CUDA_NOT_CUDA:
      return "the context is not on mygpu's CUDA device: use mygpu-run "
             "--device cuda";
   case MYGPU_CUDA_INVALID_BUFFER:
      return "there is no such buffer, or it has no storage";
   case MYGPU_CUDA_HOST_BUFFER:
      return "the buffer is in host memory: allocate it with glBufferStorage "
             "and no flags";
   case MYGPU_CUDA_INVALID_STREAM:
      return "CUDA refused the stream: it must be of this GPU's primary "
             "context, and not capturing";
   case MYGPU_CUDA_OUT_OF_MEMORY:
      return "out of memory";
   case MYGPU_CUDA_DEVICE_LOST:
      return "the device is lost";
   }
   return "unknown status";
}
