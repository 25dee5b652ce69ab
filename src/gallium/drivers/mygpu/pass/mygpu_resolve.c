/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_resolve.h"

#include "util/format/u_format.h"

#include "mygpu_framebuffer.h"

bool
mygpu_resolves_as_bytes(enum pipe_format format)
{
   const struct util_format_description *desc = util_format_description(format);

   return desc->block.bits == 32 && desc->nr_channels == 4 &&
          util_format_is_unorm8(desc) && util_format_has_alpha(format) &&
          !util_format_is_srgb(format);
}

static bool
is_whole_target(const struct mygpu_shape *shape, const struct pipe_box *box)
{
   return !box->x && !box->y && box->depth == 1 &&
          (unsigned)box->width == shape->width &&
          (unsigned)box->height == shape->height;
}

/* Returns MYGPU_COLOR_ATTACHMENTS if the pass writes no such attachment. */
static unsigned
find_source(const struct mygpu_batch *batch, const struct pipe_blit_info *info)
{
   const struct pipe_framebuffer_state *state =
      &mygpu_framebuffer_at(batch, 0)->state;

   u_foreach_bit(i, batch->pass->written &
                       BITFIELD_MASK(MYGPU_COLOR_ATTACHMENTS)) {
      if (state->cbufs[i].texture == info->src.resource &&
          state->cbufs[i].first_layer == info->src.box.z)
         return i;
   }

   return MYGPU_COLOR_ATTACHMENTS;
}

bool
mygpu_fold_resolve(struct mygpu_batch *batch, const struct pipe_blit_info *info,
                   const struct pipe_box *box)
{
   const struct mygpu_shape *shape = &batch->pass->shape;
   struct mygpu_resource *dst = mygpu_resource(info->dst.resource);

   assert(mygpu_resolves_as_bytes(info->dst.format));
   assert(info->src.resource->nr_samples > 1 && dst->base.nr_samples <= 1);

   if (mygpu_framebuffer_count(batch) != 1 || shape->layers > 1 ||
       shape->samples != info->src.resource->nr_samples ||
       !is_whole_target(shape, &info->src.box) ||
       !is_whole_target(shape, &info->dst.box) ||
       !is_whole_target(shape, box) ||
       mygpu_batch_conflicts(batch, dst->storage, MYGPU_WRITE, MYGPU_WHOLE) ||
       (mygpu_batch_shared(batch)->debug & MYGPU_DEBUG_NO_RESOLVE))
      return false;

   const unsigned attachment = find_source(batch, info);
   const unsigned level = info->dst.level;

   /* Shaders may write the source as an image, from any tile. */
   if (attachment == MYGPU_COLOR_ATTACHMENTS || batch->pass->uses_storage)
      return false;

   mygpu_resource_overwrite(dst, dst->storage, level, box);
   batch->pass->resolve = (struct mygpu_resolve){
      .address = mygpu_batch_use(batch, dst, MYGPU_WRITE, BITFIELD_BIT(level)) +
                 mygpu_layer_offset(&dst->layout, level, box->z),
      .stride = dst->layout.levels[level].stride,
      .attachment = attachment,
   };
   return true;
}
