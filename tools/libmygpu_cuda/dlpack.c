/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "dlpack.h"

#include <stdlib.h>

#include "util/macros.h"

#include "frames.h"

#define MAX_RANK 4

struct export
{
   union {
      struct dl_managed_tensor plain;
      struct dl_managed_tensor_versioned versioned;
   };
   struct mygpu_frames *frames;
   void *stream;
   int64_t shape[MAX_RANK], strides[MAX_RANK];
};

static void
delete_export(struct export *export)
{
   frames_take_back(export->frames, export->stream);
   free(export);
}

static void
delete_plain(struct dl_managed_tensor *self)
{
   delete_export(self->manager);
}

static void
delete_versioned(struct dl_managed_tensor_versioned *self)
{
   delete_export(self->manager);
}

static struct dl_tensor
describe(struct export *export)
{
   const struct mygpu_frames *frames = export->frames;
   const struct mygpu_frames_info *info = &frames->info;
   const bool is_color = info->kind <= MYGPU_FRAMES_RGBA;
   const int64_t shape[MAX_RANK] = {info->count, info->height, info->width,
                                    is_color ? frames_pixel_size(info->kind)
                                             : 1};
   const int first = info->count ? 0 : 1;

   int64_t stride = 1;
   for (int i = MAX_RANK - 1; i >= 0; i--) {
      export->shape[i] = shape[i];
      export->strides[i] = stride;
      stride *= shape[i];
   }

   return (struct dl_tensor){
      .data = frames->host ?: (void *)(uintptr_t)frames->tensor->pointer,
      .device_type = frames->host ? DL_CPU : DL_CUDA,
      .device_id = frames->host ? 0 : frames->tensor->cuda_ordinal,
      .ndim = MAX_RANK - first,
      .type_code = is_color                           ? DL_UINT
                   : info->kind == MYGPU_FRAMES_DEPTH ? DL_FLOAT
                                                      : DL_INT,
      .type_bits = is_color ? 8 : 32,
      .type_lanes = 1,
      .shape = &export->shape[first],
      .strides = &export->strides[first],
   };
}

PUBLIC enum mygpu_cuda_status
mygpu_frames_export(struct mygpu_frames *frames, unsigned flags, void *stream,
                    void **tensor)
{
   struct export *export = calloc(1, sizeof(*export));
   const enum mygpu_cuda_status status =
      export ? frames_send(frames, flags, stream, &export->frames)
             : MYGPU_CUDA_OUT_OF_MEMORY;

   *tensor = status ? NULL : export;
   if (status) {
      free(export);
      return status;
   }

   export->stream = stream;
   if (flags & MYGPU_FRAMES_VERSIONED) {
      export->versioned = (struct dl_managed_tensor_versioned){
         .major = 1,
         .manager = export,
         .deleter = delete_versioned,
         .flags = export->frames == frames ? 0 : DL_FLAG_IS_COPIED,
         .tensor = describe(export),
      };
   } else {
      export->plain =
         (struct dl_managed_tensor){describe(export), export, delete_plain};
   }
   return MYGPU_CUDA_SUCCESS;
}
