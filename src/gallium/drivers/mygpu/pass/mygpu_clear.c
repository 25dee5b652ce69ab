/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_clear.h"

#include "util/format/u_format.h"

#include "mygpu_framebuffer.h"
#include "mygpu_waiting.h"

/* Repeats one sample's bits across the 16 bytes, over any earlier clear. */
static void
fold(struct mygpu_clear *clear, const void *value, const void *mask,
     unsigned size)
{
   uint8_t *keep = (uint8_t *)clear->keep, *bytes = (uint8_t *)clear->value;

   assert(util_is_power_of_two_nonzero(size) && size <= sizeof(clear->keep));
   for (unsigned i = 0; i < sizeof(clear->keep); i++) {
      const uint8_t bits = ((const uint8_t *)mask)[i & (size - 1)];

      keep[i] &= ~bits;
      bytes[i] =
         (bytes[i] & ~bits) | (((const uint8_t *)value)[i & (size - 1)] & bits);
   }
}

static void
fold_color(struct mygpu_clear *clear, enum pipe_format format,
           const union pipe_color_union *color)
{
   const uint32_t mask[4] = {~0u, ~0u, ~0u, ~0u};
   uint32_t value[4] = {0};

   util_format_pack_rgba(format, value, color, 1);
   fold(clear, value, mask, util_format_get_blocksize(format));
}

static void
fold_depth_stencil(struct mygpu_clear *clear,
                   const struct pipe_surface *surface, unsigned buffers,
                   float depth, uint8_t stencil)
{
   const enum mygpu_zs_format format = mygpu_zs_format(surface->format);
   const unsigned stencil_shift = format == MYGPU_ZS_Z24_S8 ? 24 : 32;
   const uint64_t depth_bits = BITFIELD64_MASK(stencil_shift);

   /* Rounded as the tile kernel does, so that equal depths compare equal. */
   const float z = SATURATE(depth);
   const double scale = mygpu_depth_scale(format);
   const uint64_t value = (scale ? (uint32_t)rint(z * scale) : fui(z)) |
                          (uint64_t)stencil << stencil_shift;

   uint64_t mask = buffers & PIPE_CLEAR_DEPTH ? depth_bits : 0;
   if (util_format_has_stencil(util_format_description(surface->format))
          ? buffers & PIPE_CLEAR_STENCIL
          : mask)
      mask |= ~depth_bits;

   fold(clear, &value, &mask, mygpu_zs_size(format));
}

bool
mygpu_fold_clear(struct mygpu_batch *batch, unsigned attachment,
                 unsigned buffers, const union pipe_color_union *color,
                 float depth, uint8_t stencil)
{
   struct mygpu_framebuffer *fb =
      mygpu_framebuffer_at(batch, batch->pass->current);
   const struct pipe_surface *surface =
      mygpu_attachment(&fb->state, attachment);
   const struct mygpu_resource *rsc = mygpu_resource(surface->texture);
   struct mygpu_clear *clear = &fb->clears[attachment];
   const uint32_t bit = BITFIELD_BIT(attachment);

   assert(mygpu_surface_layers(surface) == batch->pass->shape.layers);

   /* Tiles clear whole rows, and only before any draw has used them. */
   if (fb->drawn || pipe_surface_width(surface) != fb->state.width ||
       pipe_surface_height(surface) != fb->state.height ||
       mygpu_attachments_are_read(batch, bit))
      return false;

   if (!(fb->cleared & bit))
      memset(clear->keep, 0xff, sizeof(clear->keep));

   if (attachment == MYGPU_ZS_ATTACHMENT)
      fold_depth_stencil(clear, surface, buffers, depth, stencil);
   else
      fold_color(clear, surface->format, color);

   /* A pass that waits may have to find zeros there. */
   if (!clear->keep[0] && !clear->keep[1] &&
       !mygpu_waiting_passes_use(batch, rsc->storage)) {
      struct pipe_box box;

      u_box_3d(0, 0, surface->first_layer, fb->state.width, fb->state.height,
               mygpu_surface_layers(surface), &box);
      mygpu_resource_overwrite(rsc, rsc->storage, surface->level, &box);
   }

   fb->cleared |= bit;
   batch->pass->cleared |= bit;
   mygpu_use_attachments(batch, 0, bit);
   return true;
}
