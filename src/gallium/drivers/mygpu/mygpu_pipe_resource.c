/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_pipe_resource.h"

#include "frontend/sw_winsys.h"
#include "util/u_transfer.h"

#include "layout/mygpu_format.h"
#include "transfer/mygpu_buffer.h"
#include "transfer/mygpu_texture_map.h"
#include "mygpu_context.h"
#include "mygpu_screen.h"

static bool
is_format_supported(struct pipe_screen *pscreen, enum pipe_format format,
                    enum pipe_texture_target target, unsigned samples,
                    unsigned storage_samples, unsigned bind)
{
   struct sw_winsys *ws = mygpu_screen(pscreen)->sw_winsys;

   return MAX2(samples, 1) == MAX2(storage_samples, 1) &&
          mygpu_format_is_supported(format, target, MAX2(samples, 1), bind) &&
          (!ws || !(bind & MYGPU_DISPLAY_BINDS) ||
           ws->is_displaytarget_format_supported(ws, bind, format));
}

static bool
can_create_resource(struct pipe_screen *pscreen,
                    const struct pipe_resource *templ)
{
   struct mygpu_layout layout;

   return mygpu_layout_init(&layout, templ) &&
          layout.size <=
             mygpu_device_info(mygpu_screen(pscreen)->shared.dev)->memory_size;
}

static struct pipe_resource *
resource_create(struct pipe_screen *pscreen, const struct pipe_resource *templ)
{
   return (struct pipe_resource *)mygpu_resource_create(
      &mygpu_screen(pscreen)->shared, pscreen, templ);
}

static void
resource_destroy(struct pipe_screen *pscreen, struct pipe_resource *resource)
{
   struct sw_winsys *ws = mygpu_screen(pscreen)->sw_winsys;
   struct mygpu_resource *rsc = mygpu_resource(resource);

   if (rsc->display_target)
      ws->displaytarget_destroy(ws, rsc->display_target);

   mygpu_resource_destroy(rsc);
}

void
mygpu_init_screen_resource_functions(struct pipe_screen *pscreen)
{
   pscreen->is_format_supported = is_format_supported;
   pscreen->can_create_resource = can_create_resource;
   pscreen->resource_create = resource_create;
   pscreen->resource_destroy = resource_destroy;
}

static struct pipe_sampler_view *
create_sampler_view(struct pipe_context *pipe, struct pipe_resource *resource,
                    const struct pipe_sampler_view *templ)
{
   struct mygpu_sampler_view *view = MALLOC_STRUCT(mygpu_sampler_view);
   if (!view)
      return NULL;

   mygpu_sampler_view_init(view, resource, &mygpu_resource(resource)->layout,
                           templ);
   pipe_reference_init(&view->base.reference, 1);
   pipe_reference(NULL, &resource->reference);
   view->base.context = pipe;
   return &view->base;
}

static void
destroy_sampler_view(struct pipe_context *pipe, struct pipe_sampler_view *view)
{
   pipe_resource_reference(&view->texture, NULL);
   FREE(view);
}

static void
destroy_transfer(struct pipe_context *pipe, struct pipe_transfer *transfer)
{
   pipe_resource_reference(&transfer->resource, NULL);
   slab_free(&mygpu_context(pipe)->transfer_pool, transfer);
}

static void *
map(struct pipe_context *pipe, struct pipe_resource *resource, unsigned level,
    unsigned usage, const struct pipe_box *box, struct pipe_transfer **out)
{
   struct mygpu_transfer *transfer =
      slab_zalloc(&mygpu_context(pipe)->transfer_pool);
   void *bytes = NULL;

   if (transfer) {
      pipe_resource_reference(&transfer->base.resource, resource);
      transfer->base.level = level;
      transfer->base.usage = usage;
      transfer->base.box = *box;

      bytes = resource->target == PIPE_BUFFER
                 ? mygpu_buffer_map(mygpu_batch_of(pipe), transfer)
                 : mygpu_texture_map(mygpu_batch_of(pipe), transfer);
      if (!bytes)
         destroy_transfer(pipe, &transfer->base);
   }

   if (!bytes && !(usage & PIPE_MAP_DONTBLOCK))
      mygpu_out_of_memory(mygpu_failure_of(pipe), "a transfer");

   *out = bytes ? &transfer->base : NULL;
   return bytes;
}

static void
transfer_flush_region(struct pipe_context *pipe, struct pipe_transfer *transfer,
                      const struct pipe_box *box)
{
   if (transfer->usage & PIPE_MAP_FLUSH_EXPLICIT)
      mygpu_buffer_flush_map(mygpu_batch_of(pipe),
                             (struct mygpu_transfer *)transfer, box);
}

static void
unmap(struct pipe_context *pipe, struct pipe_transfer *transfer)
{
   if (transfer->resource->target == PIPE_BUFFER)
      mygpu_buffer_unmap(mygpu_batch_of(pipe),
                         (struct mygpu_transfer *)transfer);
   else
      mygpu_texture_unmap(mygpu_batch_of(pipe),
                          (struct mygpu_transfer *)transfer);

   destroy_transfer(pipe, transfer);
}

static void
buffer_subdata(struct pipe_context *pipe, struct pipe_resource *resource,
               unsigned usage, unsigned offset, unsigned size, const void *data)
{
   if (!mygpu_buffer_write(mygpu_batch_of(pipe), mygpu_resource(resource),
                           (struct mygpu_span){offset, offset + size}, data,
                           usage & PIPE_MAP_UNSYNCHRONIZED))
      mygpu_out_of_memory(mygpu_failure_of(pipe), "an upload");
}

static void
invalidate_resource(struct pipe_context *pipe, struct pipe_resource *resource)
{
   if (resource->target == PIPE_BUFFER)
      mygpu_buffer_invalidate(mygpu_batch_of(pipe), mygpu_resource(resource));
}

void
mygpu_init_resource_functions(struct pipe_context *pipe)
{
   pipe->resource_release = u_default_resource_release;
   pipe->create_sampler_view = create_sampler_view;
   pipe->sampler_view_destroy = destroy_sampler_view;
   pipe->sampler_view_release = u_default_sampler_view_release;

   pipe->buffer_map = pipe->texture_map = map;
   pipe->buffer_unmap = pipe->texture_unmap = unmap;
   pipe->buffer_subdata = buffer_subdata;
   pipe->texture_subdata = u_default_texture_subdata;
   pipe->transfer_flush_region = transfer_flush_region;
   pipe->invalidate_resource = invalidate_resource;
}
