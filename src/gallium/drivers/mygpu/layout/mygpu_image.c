/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_image.h"

#include "util/format/u_format.h"
#include "util/u_inlines.h"

struct mygpu_image_key
mygpu_image_key(const struct pipe_image_view *view)
{
   if (!view->resource || view->format == PIPE_FORMAT_NONE)
      return (struct mygpu_image_key){0};

   return (struct mygpu_image_key){
      .format = view->format,
      .log2_samples = util_logbase2(MAX2(view->resource->nr_samples, 1)),
   };
}

static struct mygpu_image_desc
describe_buffer(const struct pipe_image_view *view, uint64_t address)
{
   const unsigned total = view->resource->width0;
   const unsigned offset = MIN2(view->u.buf.offset, total);
   const unsigned size = MIN2(view->u.buf.size, total - offset);

   return (struct mygpu_image_desc){
      .address = address + offset,
      .size = {size / util_format_get_blocksize(view->format), 1, 1},
   };
}

static struct mygpu_image_desc
describe_texture(const struct pipe_image_view *view,
                 const struct mygpu_layout *layout, uint64_t address)
{
   const struct pipe_resource *texture = view->resource;
   const unsigned level = view->u.tex.level;
   const unsigned first = view->u.tex.first_layer;
   const unsigned end =
      MIN2(view->u.tex.last_layer + 1u, util_num_layers(texture, level));

   if (level > texture->last_level || first >= end ||
       util_format_is_compressed(texture->format) ||
       util_format_get_blocksize(view->format) !=
          util_format_get_blocksize(texture->format))
      return (struct mygpu_image_desc){0};

   return (struct mygpu_image_desc){
      .address = address + mygpu_layer_offset(layout, level, first),
      .stride = layout->levels[level].stride,
      .layer_stride = layout->levels[level].layer_stride,
      .size = {u_minify(texture->width0, level),
               u_minify(texture->height0, level), end - first},
   };
}

struct mygpu_image_desc
mygpu_image_describe(const struct pipe_image_view *view,
                     const struct mygpu_layout *layout, uint64_t address)
{
   assert(view->resource);

   if (view->format == PIPE_FORMAT_NONE)
      return (struct mygpu_image_desc){0};

   struct mygpu_image_desc desc = view->resource->target == PIPE_BUFFER
                                     ? describe_buffer(view, address)
                                     : describe_texture(view, layout, address);

   desc.format = view->format;
   desc.texel_size = util_format_get_blocksize(view->format);
   desc.log2_samples = mygpu_image_key(view).log2_samples;
   return desc;
}
