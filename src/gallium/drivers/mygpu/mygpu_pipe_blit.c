/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_pipe_blit.h"

#include "util/format/u_format.h"
#include "util/log.h"
#include "util/u_blitter.h"
#include "util/u_pack_color.h"

#include "pass/mygpu_clear.h"
#include "pass/mygpu_framebuffer.h"
#include "pass/mygpu_submit.h"
#include "shader/mygpu_format_convert.h"
#include "transfer/mygpu_ahead.h"
#include "transfer/mygpu_blit.h"
#include "transfer/mygpu_copy.h"
#include "mygpu_context.h"

/* Saves the state that u_blitter restores after a clear. */
static void
save_for_clear(struct pipe_context *pipe, bool conditional)
{
   struct blitter_context *blitter = mygpu_context(pipe)->blitter;
   struct mygpu_bound *bound = mygpu_bound_of(pipe);
   struct mygpu_stage *fragment = &bound->stages[MESA_SHADER_FRAGMENT];

   util_blitter_save_vertex_buffers(blitter, bound->vertex_buffers,
                                    util_last_bit(bound->vertex_buffer_mask));
   util_blitter_save_vertex_elements(blitter, bound->vertex_elements);
   util_blitter_save_vertex_shader(blitter,
                                   bound->stages[MESA_SHADER_VERTEX].shader);
   util_blitter_save_tessctrl_shader(
      blitter, bound->stages[MESA_SHADER_TESS_CTRL].shader);
   util_blitter_save_tesseval_shader(
      blitter, bound->stages[MESA_SHADER_TESS_EVAL].shader);
   util_blitter_save_geometry_shader(
      blitter, bound->stages[MESA_SHADER_GEOMETRY].shader);
   util_blitter_save_so_targets(blitter, bound->feedback_count, bound->feedback,
                                MESA_PRIM_UNKNOWN);
   util_blitter_save_rasterizer(blitter, bound->rasterizer);
   util_blitter_save_viewport(blitter, bound->viewports);
   util_blitter_save_scissor(blitter, bound->scissors);
   util_blitter_save_fragment_shader(blitter, fragment->shader);
   util_blitter_save_blend(blitter, bound->blend);
   util_blitter_save_depth_stencil_alpha(blitter, bound->depth_stencil);
   util_blitter_save_stencil_ref(blitter, &bound->stencil_ref);
   util_blitter_save_sample_mask(blitter, bound->sample_mask,
                                 bound->min_samples);

   if (!conditional) {
      util_blitter_save_render_condition(
         blitter, (struct pipe_query *)bound->condition.query,
         bound->condition.inverted, bound->condition.mode);
   }
}

/* The same for operations that also change the framebuffer and the textures. */
static void
save_all(struct pipe_context *pipe, bool conditional)
{
   struct blitter_context *blitter = mygpu_context(pipe)->blitter;
   struct mygpu_bound *bound = mygpu_bound_of(pipe);
   struct mygpu_stage *fragment = &bound->stages[MESA_SHADER_FRAGMENT];

   save_for_clear(pipe, conditional);
   util_blitter_save_framebuffer(blitter, &bound->framebuffer);
   util_blitter_save_fragment_sampler_states(blitter, MYGPU_MAX_TEXTURES,
                                             (void **)fragment->samplers);
   util_blitter_save_fragment_sampler_views(blitter, MYGPU_MAX_TEXTURES,
                                            fragment->views);
}

/* u_blitter passes a clear's colour in them. */
static void
save_uniforms(struct pipe_context *pipe)
{
   util_blitter_save_fragment_constant_buffer_slot(
      mygpu_context(pipe)->blitter,
      mygpu_bound_of(pipe)->stages[MESA_SHADER_FRAGMENT].ubos);
}

static void
blit(struct pipe_context *pipe, const struct pipe_blit_info *info)
{
   struct blitter_context *blitter = mygpu_context(pipe)->blitter;
   const bool conditional =
      info->render_condition_enable && mygpu_bound_of(pipe)->condition.query;

   if (!conditional && mygpu_blit(mygpu_batch_of(pipe), info))
      return;

   if (!util_blitter_is_blit_supported(blitter, info)) {
      mesa_loge("mygpu: cannot blit %s to %s",
                util_format_short_name(info->src.format),
                util_format_short_name(info->dst.format));
      return;
   }

   save_all(pipe, conditional);
   util_blitter_blit(blitter, info, NULL);
}

/* What was drawn only has to be submitted. */
static void
flush_resource(struct pipe_context *pipe, struct pipe_resource *resource)
{
   struct mygpu_batch *batch = mygpu_batch_of(pipe);

   if (mygpu_batch_conflicts(batch,
                             mygpu_resource_peek(mygpu_resource(resource)),
                             MYGPU_READ, MYGPU_WHOLE))
      mygpu_submit_batch(batch, "resource shared");
   mygpu_timeline_settle(batch->timeline);
   mygpu_check_results(&batch->timeline->failure);
}

static void
resource_copy_region(struct pipe_context *pipe, struct pipe_resource *dst,
                     unsigned dst_level, unsigned x, unsigned y, unsigned z,
                     struct pipe_resource *src, unsigned src_level,
                     const struct pipe_box *src_box)
{
   mygpu_copy_region(mygpu_batch_of(pipe), dst, dst_level, x, y, z, src,
                     src_level, src_box);
}

static void
clear_buffer(struct pipe_context *pipe, struct pipe_resource *buffer,
             unsigned offset, unsigned size, const void *value, int value_size)
{
   struct pipe_box box;

   u_box_1d(offset, size, &box);
   mygpu_fill(mygpu_batch_of(pipe), buffer, 0, &box, value, NULL, value_size);
}

static void
clear_texture(struct pipe_context *pipe, struct pipe_resource *texture,
              unsigned level, const struct pipe_box *box, const void *texel)
{
   mygpu_fill(mygpu_batch_of(pipe), texture, level, box, texel, NULL,
              util_format_get_blocksize(texture->format));
}

static struct pipe_box
surface_box(const struct pipe_surface *surface, unsigned x, unsigned y,
            unsigned width, unsigned height)
{
   struct pipe_box box;

   u_box_3d(x, y, surface->first_layer, width, height,
            surface->last_layer - surface->first_layer + 1, &box);
   return box;
}

static void
clear_render_target(struct pipe_context *pipe, struct pipe_surface *dst,
                    const union pipe_color_union *color, unsigned x, unsigned y,
                    unsigned width, unsigned height, bool conditional)
{
   const struct pipe_box box = surface_box(dst, x, y, width, height);
   union util_color texel;

   if (conditional && mygpu_bound_of(pipe)->condition.query) {
      save_all(pipe, true);
      save_uniforms(pipe);
      util_blitter_clear_render_target(mygpu_context(pipe)->blitter, dst, color,
                                       x, y, width, height);
      return;
   }

   util_pack_color_union(dst->format, &texel, color);
   clear_texture(pipe, dst->texture, dst->level, &box, &texel);
}

static void
clear_depth_stencil(struct pipe_context *pipe, struct pipe_surface *dst,
                    unsigned flags, double depth, unsigned stencil, unsigned x,
                    unsigned y, unsigned width, unsigned height,
                    bool conditional)
{
   const struct pipe_box box = surface_box(dst, x, y, width, height);
   const unsigned mask = ((flags & PIPE_CLEAR_DEPTH) ? PIPE_MASK_Z : 0) |
                         ((flags & PIPE_CLEAR_STENCIL) ? PIPE_MASK_S : 0);

   if (conditional && mygpu_bound_of(pipe)->condition.query) {
      save_all(pipe, true);
      util_blitter_clear_depth_stencil(mygpu_context(pipe)->blitter, dst, flags,
                                       depth, stencil, x, y, width, height);
      return;
   }

   if (!(mask & util_format_get_mask(dst->format)))
      return;

   uint32_t bits[4];
   const bool partial = mygpu_format_write_mask(dst->format, mask, bits);
   const uint32_t keep[2] = {~bits[0], ~bits[1]};
   const uint64_t texel = util_pack64_z_stencil(dst->format, depth, stencil);

   mygpu_fill(mygpu_batch_of(pipe), dst->texture, dst->level, &box, &texel,
              partial ? keep : NULL, util_format_get_blocksize(dst->format));
}

/* For an attachment with layers that draws cannot reach. */
static void
clear_every_layer(struct pipe_context *pipe, unsigned attachment,
                  unsigned buffers, const union pipe_color_union *color,
                  double depth, unsigned stencil)
{
   const struct pipe_framebuffer_state *fb = &mygpu_bound_of(pipe)->framebuffer;
   struct pipe_surface surface = *mygpu_attachment(fb, attachment);

   if (attachment == MYGPU_ZS_ATTACHMENT)
      clear_depth_stencil(pipe, &surface, buffers, depth, stencil, 0, 0,
                          fb->width, fb->height, true);
   else
      clear_render_target(pipe, &surface, color, 0, 0, fb->width, fb->height,
                          true);
}

static void
clear(struct pipe_context *pipe, unsigned buffers, uint32_t color_mask,
      uint8_t stencil_mask, const struct pipe_scissor_state *scissor,
      const union pipe_color_union *color, double depth, unsigned stencil)
{
   struct mygpu_context *ctx = mygpu_context(pipe);
   const struct mygpu_bound *bound = mygpu_bound_of(pipe);
   const struct mygpu_shape shape = bound->shape;
   unsigned drawn = 0;

   for (unsigned i = 0; i < MYGPU_ATTACHMENTS; i++) {
      const struct pipe_surface *surface =
         mygpu_attachment(&bound->framebuffer, i);
      const unsigned bits =
         buffers & (i == MYGPU_ZS_ATTACHMENT ? PIPE_CLEAR_DEPTHSTENCIL
                                             : PIPE_CLEAR_COLOR0 << i);

      if (!bits || !surface->texture)
         continue;

      if (mygpu_surface_layers(surface) > shape.layers)
         clear_every_layer(pipe, i, bits, color, depth, stencil);
      else if (bound->condition.query ||
               !mygpu_draw_to_framebuffer(&ctx->drawer, true) ||
               !mygpu_fold_clear(mygpu_batch_of(pipe), i, bits, color, depth,
                                 stencil))
         drawn |= bits;
   }

   if (drawn) {
      save_for_clear(pipe, true);
      save_uniforms(pipe);
      util_blitter_clear(ctx->blitter, shape.width, shape.height, shape.layers,
                         drawn, color, depth, stencil, shape.samples > 1);
   }
}

void
mygpu_init_blit_functions(struct pipe_context *pipe)
{
   pipe->blit = blit;
   pipe->flush_resource = flush_resource;
   pipe->resource_copy_region = resource_copy_region;
   pipe->clear = clear;
   pipe->clear_buffer = clear_buffer;
   pipe->clear_texture = clear_texture;
   pipe->clear_render_target = clear_render_target;
   pipe->clear_depth_stencil = clear_depth_stencil;
}
