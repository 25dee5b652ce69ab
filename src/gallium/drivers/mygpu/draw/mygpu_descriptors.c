/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_descriptors.h"

/* Tiles save writing texels and slow each lookup, which pays only if there are
 * far more texels than pixels. Otherwise a plain read has the texture expanded.
 */
static uint64_t
read_texture(struct mygpu_batch *batch, struct mygpu_resource *rsc,
             struct mygpu_texture_key key)
{
   const struct mygpu_shape *shape = &batch->pass->shape;
   const unsigned texels_per_pixel = 4;

   if (key.tiling && (uint64_t)shape->width * shape->height * shape->layers *
                           texels_per_pixel <=
                        (uint64_t)rsc->base.width0 * rsc->base.height0)
      return mygpu_batch_use(batch, rsc, MYGPU_TILED_READ, MYGPU_ALL_LEVELS);

   return mygpu_batch_read(batch, rsc, MYGPU_WHOLE);
}

void
mygpu_record_texture(struct mygpu_batch *batch,
                     const struct mygpu_sampler_view *view,
                     const struct pipe_sampler_state *sampler,
                     struct mygpu_texture_key key,
                     struct mygpu_texture_desc *desc)
{
   const uint64_t address =
      view ? read_texture(batch, mygpu_resource(view->base.texture), key) : 0;

   mygpu_texture_describe(view, sampler, key, address, desc);
}

struct mygpu_image_desc
mygpu_record_image(struct mygpu_batch *batch,
                   const struct pipe_image_view *view, enum mygpu_access access)
{
   struct mygpu_resource *rsc = mygpu_resource(view->resource);
   struct mygpu_span span = MYGPU_WHOLE;

   if (!rsc)
      return (struct mygpu_image_desc){0};

   if (rsc->base.target == PIPE_BUFFER) {
      span.start = MIN2(view->u.buf.offset, rsc->base.width0);
      span.end =
         span.start + MIN2(view->u.buf.size, rsc->base.width0 - span.start);
   }

   return mygpu_image_describe(view, &rsc->layout,
                               mygpu_batch_use_span(batch, rsc, access, span));
}
