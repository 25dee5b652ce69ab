/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A clear at the start of a pass is folded into the loading of its tiles. */

#include "util/format/u_format.h"
#include "util/u_blitter.h"

#include "mygpu_pass.h"

/* Repeats one sample's bits across the 16 bytes, over any earlier clear. */
static void
fold_clear(struct mygpu_context *ctx, unsigned attachment, const void *value,
           const void *mask, unsigned size)
{
   struct mygpu_pass_summary *pass = &ctx->batch.pass;
   struct mygpu_clear *clear = &pass->clears[attachment];
   uint8_t *keep = (uint8_t *)clear->keep, *bytes = (uint8_t *)clear->value;

   if (!(pass->cleared & BITFIELD_BIT(attachment)))
      memset(clear->keep, 0xff, sizeof(clear->keep));

   for (unsigned i = 0; i < sizeof(clear->keep); i++) {
      const uint8_t bits = ((const uint8_t *)mask)[i % size];

      keep[i] &= ~bits;
      bytes[i] =
         (bytes[i] & ~bits) | (((const uint8_t *)value)[i % size] & bits);
   }

   pass->cleared |= BITFIELD_BIT(attachment);
   mygpu_pass_use_attachments(ctx, 0, BITFIELD_BIT(attachment));
}

static void
fold_color(struct mygpu_context *ctx, unsigned i,
           const union pipe_color_union *color)
{
   const enum pipe_format format = ctx->framebuffer.cbufs[i].format;
   const uint32_t mask[4] = {~0u, ~0u, ~0u, ~0u};
   uint32_t value[4] = {0};

   util_format_pack_rgba(format, value, color, 1);
   fold_clear(ctx, i, value, mask, util_format_get_blocksize(format));
}

static void
fold_depth_stencil(struct mygpu_context *ctx, unsigned buffers, float depth,
                   uint8_t stencil)
{
   const struct pipe_surface *surface = &ctx->framebuffer.zsbuf;
   const enum mygpu_zs_format format = mygpu_zs_format(surface);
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

   fold_clear(ctx, MYGPU_ZS_ATTACHMENT, &value, &mask, mygpu_zs_size(format));
}

/* Tiles clear whole rows, and only before any draw has used them. */
static bool
can_fold(const struct mygpu_context *ctx, unsigned attachment)
{
   const struct pipe_framebuffer_state *fb = &ctx->framebuffer;
   const struct pipe_surface *surface = mygpu_attachment(fb, attachment);

   return !ctx->condition.query && !ctx->batch.pass.rasterizes &&
          pipe_surface_width(surface) == fb->width &&
          pipe_surface_height(surface) == fb->height;
}

/* For an attachment with layers that draws cannot reach. */
static void
clear_every_layer(struct mygpu_context *ctx, unsigned attachment,
                  unsigned buffers, const union pipe_color_union *color,
                  double depth, unsigned stencil)
{
   struct pipe_context *pipe = &ctx->base;
   struct pipe_surface surface =
      *mygpu_attachment(&ctx->framebuffer, attachment);
   const unsigned width = ctx->framebuffer.width,
                  height = ctx->framebuffer.height;

   if (attachment == MYGPU_ZS_ATTACHMENT)
      pipe->clear_depth_stencil(pipe, &surface, buffers, depth, stencil, 0, 0,
                                width, height, true);
   else
      pipe->clear_render_target(pipe, &surface, color, 0, 0, width, height,
                                true);
}

static void
mygpu_clear(struct pipe_context *pipe, unsigned buffers, uint32_t color_mask,
            uint8_t stencil_mask, const struct pipe_scissor_state *scissor,
            const union pipe_color_union *color, double depth, unsigned stencil)
{
   struct mygpu_context *ctx = mygpu_context(pipe);
   const struct pipe_framebuffer_state *fb = &ctx->framebuffer;
   const unsigned layers = mygpu_framebuffer_layers(ctx);
   unsigned drawn = 0;

   for (unsigned i = 0; i < MYGPU_ATTACHMENTS; i++) {
      const unsigned bits =
         buffers & (i == MYGPU_ZS_ATTACHMENT ? PIPE_CLEAR_DEPTHSTENCIL
                                             : PIPE_CLEAR_COLOR0 << i);

      if (!bits || !mygpu_attachment(fb, i)->texture)
         continue;

      if (mygpu_surface_layers(mygpu_attachment(fb, i)) > layers)
         clear_every_layer(ctx, i, bits, color, depth, stencil);
      else if (!can_fold(ctx, i))
         drawn |= bits;
      else if (i == MYGPU_ZS_ATTACHMENT)
         fold_depth_stencil(ctx, bits, depth, stencil);
      else
         fold_color(ctx, i, color);
   }

   if (drawn) {
      mygpu_blitter_save_for_clear(ctx, true);
      util_blitter_save_fragment_constant_buffer_slot(
         ctx->blitter, ctx->stages[MESA_SHADER_FRAGMENT].ubos);
      util_blitter_clear(ctx->blitter, fb->width, fb->height, layers, drawn,
                         color, depth, stencil,
                         mygpu_framebuffer_samples(ctx) > 1);
   }
}

void
mygpu_init_clear_functions(struct pipe_context *pipe)
{
   pipe->clear = mygpu_clear;
}
