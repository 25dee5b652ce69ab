/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_display.h"

#include "drm-uapi/drm_fourcc.h"
#include "util/format/u_format.h"
#include "frontend/sw_winsys.h"

#include "queue/mygpu_resource.h"
#include "mygpu_screen.h"

#define DISPLAY_ALIGNMENT 64

static void
copy_to_display_target(struct pipe_context *pctx, struct sw_winsys *ws,
                       struct mygpu_resource *rsc, unsigned level,
                       unsigned layer)
{
   const unsigned width = u_minify(rsc->base.width0, level);
   const unsigned height = u_minify(rsc->base.height0, level);
   struct pipe_transfer *transfer;

   const void *src =
      pipe_texture_map(pctx, &rsc->base, level, layer, PIPE_MAP_READ, 0, 0,
                       width, height, &transfer);
   if (!src)
      return;

   void *dst = ws->displaytarget_map(ws, rsc->display_target, PIPE_MAP_WRITE);
   if (dst) {
      util_copy_rect(dst, rsc->base.format, rsc->display_stride, 0, 0, width,
                     height, src, (int)transfer->stride, 0, 0);
      ws->displaytarget_unmap(ws, rsc->display_target);
   }

   pipe_texture_unmap(pctx, transfer);
}

static void
flush_frontbuffer(struct pipe_screen *pscreen, struct pipe_context *pctx,
                  struct pipe_resource *resource, unsigned level,
                  unsigned layer, void *drawable, unsigned box_count,
                  struct pipe_box *boxes)
{
   struct sw_winsys *ws = mygpu_screen(pscreen)->sw_winsys;
   struct mygpu_resource *rsc = mygpu_resource(resource);

   if (!ws || !pctx || !(resource->bind & PIPE_BIND_DISPLAY_TARGET))
      return;

   /* Most surfaces are never shown, so this waits until one is. */
   if (!rsc->display_target) {
      rsc->display_target = ws->displaytarget_create(
         ws, resource->bind, resource->format, resource->width0,
         resource->height0, DISPLAY_ALIGNMENT, NULL, &rsc->display_stride);
      if (!rsc->display_target)
         return;
   }

   copy_to_display_target(pctx, ws, rsc, level, layer);
   ws->displaytarget_display(ws, rsc->display_target, drawable, box_count,
                             boxes);
}

static bool
resource_get_param(struct pipe_screen *pscreen, struct pipe_context *pctx,
                   struct pipe_resource *resource, unsigned plane,
                   unsigned layer, unsigned level,
                   enum pipe_resource_param param, unsigned handle_usage,
                   uint64_t *value)
{
   const struct mygpu_resource *rsc = mygpu_resource(resource);

   switch (param) {
   case PIPE_RESOURCE_PARAM_NPLANES:
      *value = 1;
      return true;
   case PIPE_RESOURCE_PARAM_STRIDE:
      *value = rsc->layout.levels[level].stride;
      return true;
   case PIPE_RESOURCE_PARAM_LAYER_STRIDE:
      *value = rsc->layout.levels[level].layer_stride;
      return true;
   case PIPE_RESOURCE_PARAM_OFFSET:
      *value = mygpu_layer_offset(&rsc->layout, level, layer);
      return true;
   case PIPE_RESOURCE_PARAM_MODIFIER:
      *value = DRM_FORMAT_MOD_LINEAR;
      return true;
   default:
      return false;
   }
}

/* Memory is pooled, so no resource has a kernel object of its own to share. */
static bool
resource_get_handle(struct pipe_screen *pscreen, struct pipe_context *pctx,
                    struct pipe_resource *resource,
                    struct winsys_handle *handle, unsigned usage)
{
   return false;
}

static struct pipe_resource *
resource_from_handle(struct pipe_screen *pscreen,
                     const struct pipe_resource *templ,
                     struct winsys_handle *handle, unsigned usage)
{
   return NULL;
}

void
mygpu_init_display_functions(struct pipe_screen *pscreen)
{
   pscreen->flush_frontbuffer = flush_frontbuffer;
   pscreen->resource_get_param = resource_get_param;
   pscreen->resource_get_handle = resource_get_handle;
   pscreen->resource_from_handle = resource_from_handle;
}
