/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_texture_map.h"

#include "util/format/u_format.h"

#include "mygpu_ahead.h"
#include "mygpu_blit.h"
#include "mygpu_copy.h"

/* Multisampled pixels are resolved on the way out, and replicated back. */
static void
copy_staging_texture(struct mygpu_batch *batch,
                     const struct mygpu_transfer *transfer, bool to_staging)
{
   const struct pipe_transfer *base = &transfer->base;
   const enum pipe_format format = base->resource->format;
   struct pipe_blit_info info = {
      .dst = {base->resource, base->level, base->box, format},
      .src = {.resource = transfer->staging_texture, .format = format},
      .mask = util_format_get_mask(format),
   };

   u_box_3d(0, 0, 0, base->box.width, base->box.height, base->box.depth,
            &info.src.box);
   if (to_staging)
      SWAP(info.dst, info.src);

   if (base->resource->nr_samples > 1) {
      mygpu_blit(batch, &info);
   } else {
      mygpu_copy_region(batch, info.dst.resource, info.dst.level,
                        info.dst.box.x, info.dst.box.y, info.dst.box.z,
                        info.src.resource, info.src.level, &info.src.box);
   }
}

static void *
map_staging(struct mygpu_batch *batch, struct mygpu_transfer *transfer)
{
   const struct pipe_box *box = &transfer->base.box;
   const struct pipe_resource templ = {
      .target = PIPE_TEXTURE_2D_ARRAY,
      .format = transfer->base.resource->format,
      .usage = PIPE_USAGE_STAGING,
      .width0 = box->width,
      .height0 = box->height,
      .depth0 = 1,
      .array_size = box->depth,
   };

   struct mygpu_resource *staging = mygpu_resource_create(
      mygpu_batch_shared(batch), transfer->base.resource->screen, &templ);

   if (!staging)
      return NULL;

   transfer->staging_texture = &staging->base;
   transfer->base.stride = staging->layout.levels[0].stride;
   transfer->base.layer_stride = staging->layout.levels[0].layer_stride;

   if (transfer->base.usage & PIPE_MAP_READ)
      copy_staging_texture(batch, transfer, true);
   else if (transfer->base.usage &
            (PIPE_MAP_DISCARD_RANGE | PIPE_MAP_DISCARD_WHOLE_RESOURCE))
      mygpu_storage_define(staging->storage, 0);

   mygpu_wait_until_idle(batch, staging->storage, MYGPU_READ, MYGPU_WHOLE);
   mygpu_storage_zero_on_host(staging->storage, 0);
   return staging->storage->map;
}

static void *
map_in_place(struct mygpu_batch *batch, struct pipe_transfer *transfer)
{
   struct mygpu_resource *rsc = mygpu_resource(transfer->resource);
   const struct mygpu_level *level = &rsc->layout.levels[transfer->level];
   const unsigned usage = transfer->usage;
   const enum mygpu_access access =
      usage & PIPE_MAP_WRITE ? MYGPU_WRITE : MYGPU_READ;

   if (!(usage & PIPE_MAP_UNSYNCHRONIZED)) {
      if ((usage & PIPE_MAP_DONTBLOCK) &&
          mygpu_is_busy(batch, rsc->storage, access, MYGPU_WHOLE))
         return NULL;

      mygpu_wait_until_idle(batch, rsc->storage, access, MYGPU_WHOLE);
   }

   if (!(usage & PIPE_MAP_READ))
      mygpu_resource_overwrite(rsc, rsc->storage, transfer->level,
                               &transfer->box);
   mygpu_storage_zero_on_host(rsc->storage, transfer->level);

   transfer->stride = level->stride;
   transfer->layer_stride = level->layer_stride;
   return rsc->storage->map +
          mygpu_box_offset(level, rsc->base.format, 1, &transfer->box);
}

void *
mygpu_texture_map(struct mygpu_batch *batch, struct mygpu_transfer *transfer)
{
   assert(transfer->base.resource->target != PIPE_BUFFER);
   return mygpu_resource(transfer->base.resource)->storage->map
             ? map_in_place(batch, &transfer->base)
             : map_staging(batch, transfer);
}

void
mygpu_texture_unmap(struct mygpu_batch *batch, struct mygpu_transfer *transfer)
{
   if (transfer->staging_texture && (transfer->base.usage & PIPE_MAP_WRITE))
      copy_staging_texture(batch, transfer, false);

   pipe_resource_reference(&transfer->staging_texture, NULL);
}
