/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_blit.h"

#include "util/format/u_format.h"
#include "util/u_sampler.h"

#include "pass/mygpu_resolve.h"
#include "pass/mygpu_submit.h"
#include "shader/mygpu_blit_kernel.h"
#include "mygpu_ahead.h"

static bool
is_scaled(const struct pipe_blit_info *info)
{
   return abs(info->src.box.width) != info->dst.box.width ||
          abs(info->src.box.height) != info->dst.box.height ||
          abs(info->src.box.depth) != info->dst.box.depth;
}

static bool
is_filtered(const struct pipe_blit_info *info)
{
   return info->filter == PIPE_TEX_FILTER_LINEAR && is_scaled(info) &&
          !(info->mask & PIPE_MASK_S) &&
          !util_format_is_pure_integer(info->src.format);
}

static bool
kernel_can_blit(const struct pipe_blit_info *info)
{
   return !info->alpha_blend && !info->dst_sample &&
          !info->num_window_rectangles && !info->window_rectangle_include &&
          !util_format_is_compressed(info->dst.format) &&
          util_format_is_depth_or_stencil(info->src.format) ==
             util_format_is_depth_or_stencil(info->dst.format) &&
          !(info->src.resource->nr_samples > 1 && is_filtered(info));
}

/* Returns whether any of the destination is inside its level and scissor. */
static bool
clip_destination(const struct pipe_blit_info *info, struct pipe_box *box)
{
   const struct pipe_resource *dst = info->dst.resource;
   const struct pipe_box *full = &info->dst.box;
   const unsigned level = info->dst.level;

   int x0 = MAX2(full->x, 0);
   int y0 = MAX2(full->y, 0);
   int x1 = MIN2(full->x + full->width, (int)u_minify(dst->width0, level));
   int y1 = MIN2(full->y + full->height, (int)u_minify(dst->height0, level));
   const int z0 = MAX2(full->z, 0);
   const int z1 = MIN2(full->z + full->depth, (int)util_num_layers(dst, level));

   if (info->scissor_enable) {
      x0 = MAX2(x0, (int)info->scissor.minx);
      y0 = MAX2(y0, (int)info->scissor.miny);
      x1 = MIN2(x1, (int)info->scissor.maxx);
      y1 = MIN2(y1, (int)info->scissor.maxy);
   }

   u_box_3d(x0, y0, z0, x1 - x0, y1 - y0, z1 - z0, box);
   return x1 > x0 && y1 > y0 && z1 > z0;
}

/* This and describe_geometry give addresses from the start of the storage. */
static void
describe_source(const struct pipe_blit_info *info,
                struct mygpu_texture_key *key, struct mygpu_texture_desc *desc)
{
   static const struct pipe_sampler_state linear = {
      .wrap_s = PIPE_TEX_WRAP_CLAMP_TO_EDGE,
      .wrap_t = PIPE_TEX_WRAP_CLAMP_TO_EDGE,
      .wrap_r = PIPE_TEX_WRAP_CLAMP_TO_EDGE,
      .min_img_filter = PIPE_TEX_FILTER_LINEAR,
      .mag_img_filter = PIPE_TEX_FILTER_LINEAR,
      .unnormalized_coords = true,
   };
   struct pipe_sampler_view templ;
   struct mygpu_sampler_view view;

   u_sampler_view_default_template(&templ, info->src.resource,
                                   info->src.format);
   if (templ.target != PIPE_TEXTURE_3D)
      templ.target = PIPE_TEXTURE_2D_ARRAY;
   templ.u.tex.first_level = info->src.level;
   templ.u.tex.last_level = info->src.level;

   const struct pipe_sampler_state *sampler =
      is_filtered(info) ? &linear : NULL;

   mygpu_sampler_view_init(&view, info->src.resource,
                           &mygpu_resource(info->src.resource)->layout, &templ);
   *key = mygpu_texture_key(&view, sampler);
   mygpu_texture_describe(&view, sampler, *key, 0, desc);
}

/* The components that the blit asks for and that make sense in its formats. */
static unsigned
effective_mask(const struct pipe_blit_info *info)
{
   return info->mask & util_format_get_mask(info->src.format) &
          util_format_get_mask(info->dst.format);
}

static void
describe_conversion(const struct pipe_blit_info *info,
                    struct mygpu_blit_key *key)
{
   key->dst_format = info->dst.format;
   key->dst_log2_samples =
      util_logbase2(MAX2(info->dst.resource->nr_samples, 1));
   key->mask = effective_mask(info);
   key->average = key->src.log2_samples && !key->dst_log2_samples &&
                  !info->sample0_only &&
                  !util_format_is_pure_integer(info->src.format) &&
                  !util_format_is_depth_or_stencil(info->src.format);
   key->raw = info->src.format == info->dst.format &&
              (!key->average || mygpu_resolves_as_bytes(info->src.format)) &&
              !key->src.min_linear && !info->swizzle_enable;

   for (unsigned i = 0; i < 4; i++)
      key->swizzle[i] = info->swizzle_enable ? info->swizzle[i] : i;
}

static void
describe_geometry(const struct pipe_blit_info *info, const struct pipe_box *box,
                  struct mygpu_blit_params *params)
{
   const struct mygpu_resource *dst = mygpu_resource(info->dst.resource);
   const struct mygpu_level *level = &dst->layout.levels[info->dst.level];
   const struct pipe_box *from = &info->src.box, *to = &info->dst.box;
   const unsigned size = util_format_get_blocksize(info->dst.format);
   const unsigned samples = MAX2(dst->base.nr_samples, 1);

   params->dst = mygpu_box_offset(level, info->dst.format, samples, box);
   params->dst_stride = level->stride;
   params->dst_layer_stride = level->layer_stride;
   params->threads[0] =
      size == 3 ? DIV_ROUND_UP(box->width * 3, 4) : box->width * samples;
   params->threads[1] = box->height;

   params->centre[0] = (float)(box->x - to->x) + 0.5f;
   params->centre[1] = (float)(box->y - to->y) + 0.5f;
   params->centre[2] = (float)(box->z - to->z) + 0.5f;
   params->origin[0] = (float)from->x;
   params->origin[1] = (float)from->y;
   params->origin[2] = (float)from->z;
   params->step[0] = (float)from->width / (float)to->width;
   params->step[1] = (float)from->height / (float)to->height;
   params->step[2] = (float)from->depth / (float)to->depth;
}

bool
mygpu_blit(struct mygpu_batch *batch, const struct pipe_blit_info *info)
{
   struct mygpu_timeline *tl = batch->timeline;
   struct mygpu_resource *dst = mygpu_resource(info->dst.resource);
   struct mygpu_resource *src = mygpu_resource(info->src.resource);
   struct mygpu_blit_params params = {0};
   struct mygpu_blit_key key = {0};
   struct pipe_box box;

   if (!kernel_can_blit(info))
      return false;

   if (!effective_mask(info) || !clip_destination(info, &box))
      return true;

   /* Only readbacks have three-byte pixels, and they write whole rows. */
   assert(util_format_get_blocksize(info->dst.format) != 3 ||
          (unsigned)box.width == dst->base.width0);

   describe_source(info, &key.src, &params.src);
   if (key.src.format == PIPE_FORMAT_NONE)
      return false;

   describe_conversion(info, &key);
   if (key.raw && key.average && key.mask == PIPE_MASK_RGBA &&
       mygpu_fold_resolve(batch, info, &box)) {
      mygpu_submit_batch(batch, "a resolve");
      return true;
   }

   describe_geometry(info, &box, &params);

   const struct mygpu_loaded *kernel =
      mygpu_built_kernel(&tl->shared->programs, "blit", mygpu_build_blit_kernel,
                         &key, sizeof(key));
   if (!kernel) {
      mygpu_out_of_memory(&tl->failure, "a blit");
      return true;
   }

   const bool partial = key.mask != util_format_get_mask(info->dst.format);
   struct mygpu_use uses[2];

   uses[0] = mygpu_hold_box(batch, src, MYGPU_READ, info->src.level, NULL);
   uses[1] =
      mygpu_hold_box(batch, dst, MYGPU_WRITE | (partial ? MYGPU_READ : 0),
                     info->dst.level, &box);
   params.src.address += uses[0].storage->va;
   params.dst += uses[1].storage->va;

   const struct mygpu_launch launch = mygpu_launch_of(
      kernel, DIV_ROUND_UP(params.threads[0], MYGPU_BLIT_BLOCK_WIDTH),
      DIV_ROUND_UP(params.threads[1], MYGPU_BLIT_BLOCK_HEIGHT), box.depth,
      &params, sizeof(params));
   mygpu_submit_launch(tl, &launch, uses, ARRAY_SIZE(uses));
   mygpu_use_release(&uses[0]);
   mygpu_use_release(&uses[1]);
   return true;
}
