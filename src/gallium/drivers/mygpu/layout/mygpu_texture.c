/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The keys and descriptors that sampler views and states make. */

#include "mygpu_texture.h"

#include "util/format/u_format.h"

#include "mygpu_format.h"
#include "mygpu_texel.h"

/* Folds in the format's constants, so that the shader does not filter them. */
static unsigned
key_swizzle(const struct pipe_sampler_view *view)
{
   const struct util_format_description *desc =
      util_format_description(view->format);
   const unsigned swizzle[4] = {view->swizzle_r, view->swizzle_g,
                                view->swizzle_b, view->swizzle_a};
   unsigned packed = 0;

   for (unsigned i = 0; i < 4; i++) {
      unsigned source = swizzle[i];

      if (desc->colorspace == UTIL_FORMAT_COLORSPACE_ZS) {
         if (source == PIPE_SWIZZLE_W)
            source = PIPE_SWIZZLE_1;
         else if (source < PIPE_SWIZZLE_W)
            source = util_format_has_depth(desc) ? 0 : 1;
      } else if (source <= PIPE_SWIZZLE_W &&
                 desc->swizzle[source] > PIPE_SWIZZLE_W) {
         source = desc->swizzle[source];
      }

      packed |= source << (3 * i);
   }

   return packed;
}

static bool
describe_buffer(struct mygpu_texture_desc *desc,
                const struct pipe_sampler_view *view)
{
   const unsigned total = view->texture->width0;
   const unsigned offset = MIN2(view->u.buf.offset, total);

   desc->address = offset;
   desc->size[0] = MIN2(view->u.buf.size, total - offset) /
                   util_format_get_blocksize(view->format);
   desc->size[1] = 1;
   desc->size[2] = 1;
   desc->levels[0] = (struct mygpu_texture_level){.size = {desc->size[0], 1}};
   return desc->size[0] > 0;
}

static bool
describe_texture(struct mygpu_texture_desc *desc,
                 const struct pipe_sampler_view *view,
                 const struct mygpu_level *levels)
{
   const struct pipe_resource *texture = view->texture;
   const bool is_3d = texture->target == PIPE_TEXTURE_3D;
   const unsigned first_level = view->u.tex.first_level;
   const unsigned last_level =
      MIN2(view->u.tex.last_level, texture->last_level);
   const unsigned first_layer = is_3d ? 0 : view->u.tex.first_layer;
   const unsigned last_layer =
      MIN2(view->u.tex.last_layer, texture->array_size - 1);

   if (first_level > last_level || first_layer > last_layer ||
       is_3d != (view->target == PIPE_TEXTURE_3D))
      return false;

   desc->size[0] = u_minify(texture->width0, first_level);
   desc->size[1] = u_minify(texture->height0, first_level);
   desc->size[2] = is_3d ? u_minify(texture->depth0, first_level)
                         : last_layer - first_layer + 1;
   if (view->target == PIPE_TEXTURE_CUBE ||
       view->target == PIPE_TEXTURE_CUBE_ARRAY)
      desc->size[2] /= 6;

   desc->last_level = last_level - first_level;
   for (unsigned l = first_level; l <= last_level; l++) {
      const unsigned height = u_minify(texture->height0, l);
      const unsigned layers =
         is_3d ? u_minify(texture->depth0, l) : last_layer - first_layer + 1;

      desc->levels[l - first_level] = (struct mygpu_texture_level){
         .offset = levels[l].offset + first_layer * levels[l].layer_stride,
         .pitch = height > 1 || layers > 1 ? levels[l].stride : 0,
         .size = {u_minify(texture->width0, l), height},
      };
   }
   desc->levels[desc->last_level + 1] = desc->levels[desc->last_level];

   return desc->size[2] > 0;
}

void
mygpu_sampler_view_init(struct mygpu_sampler_view *view,
                        struct pipe_resource *resource,
                        const struct mygpu_layout *layout,
                        const struct pipe_sampler_view *templ)
{
   *view = (struct mygpu_sampler_view){.base = *templ};
   view->base.texture = resource;

   const struct mygpu_decoding *decoding = mygpu_format_decoding(templ->format);
   if (decoding && decoding->is_signed >= layout->decoded_copies)
      return;

   const struct mygpu_level *levels =
      decoding ? layout->decoded[decoding->is_signed] : layout->levels;
   const bool has_texels =
      resource->target == PIPE_BUFFER
         ? describe_buffer(&view->desc, &view->base)
         : describe_texture(&view->desc, &view->base, levels);
   if (!has_texels)
      return;

   const float width = (float)view->desc.size[0];

   view->desc.log2_width = log2f(width);
   for (unsigned i = 0; i < ARRAY_SIZE(view->desc.aspect); i++)
      view->desc.aspect[i] = (float)view->desc.size[i + 1] / width;

   if (layout->tile_states && templ->target == resource->target &&
       mygpu_zs_format(templ->format) == mygpu_zs_format(resource->format))
      view->desc.tile_states_offset = layout->tile_states;

   view->filterable = !util_format_is_pure_integer(templ->format);
   view->key = (struct mygpu_texture_key){
      .format = decoding ? decoding->decoded : templ->format,
      .target = templ->target,
      .swizzle = key_swizzle(templ),
      .log2_samples = util_logbase2(MAX2(resource->nr_samples, 1)),
   };
   view->desc.texel = mygpu_texel_format(view->key.format);
}

static unsigned
key_wrap(const struct pipe_sampler_state *state,
         const struct mygpu_texture_key *key)
{
   if (key->seamless)
      return PIPE_TEX_WRAP_CLAMP_TO_EDGE << 3 | PIPE_TEX_WRAP_CLAMP_TO_EDGE;

   unsigned wrap = state->wrap_s;
   if (key->target != PIPE_TEXTURE_1D && key->target != PIPE_TEXTURE_1D_ARRAY)
      wrap |= state->wrap_t << 3;
   if (key->target == PIPE_TEXTURE_3D)
      wrap |= state->wrap_r << 6;
   return wrap;
}

/* The border is clamped to the format's range, and sits where its texels do. */
static void
fill_border(union pipe_color_union *border, enum pipe_format format,
            const union pipe_color_union *color)
{
   const struct util_format_description *desc = util_format_description(format);

   *border = *color;

   if (desc->colorspace == UTIL_FORMAT_COLORSPACE_ZS)
      border->ui[1] = MIN2(color->ui[0], UINT8_MAX);

   for (unsigned i = 0; i < 4; i++) {
      if (desc->swizzle[i] > PIPE_SWIZZLE_W)
         continue;

      const struct util_format_channel_description *chan =
         &desc->channel[desc->swizzle[i]];

      if (util_format_is_compressed(format) || chan->normalized) {
         const float least = util_format_is_snorm(format) ? -1.0f : 0.0f;
         border->f[i] = CLAMP(border->f[i], least, 1.0f);
      } else if (desc->layout == UTIL_FORMAT_LAYOUT_OTHER) {
         /* R11G11B10 and RGB9E5 have no sign. */
         border->f[i] = MAX2(border->f[i], 0.0f);
      } else if (chan->type == UTIL_FORMAT_TYPE_UNSIGNED) {
         border->ui[i] = MIN2(border->ui[i], u_uintN_max(chan->size));
      } else if (chan->type == UTIL_FORMAT_TYPE_SIGNED) {
         border->i[i] = (int)CLAMP(border->i[i], u_intN_min(chan->size),
                                   u_intN_max(chan->size));
      }
   }
}

static void
fill_sampler_key(struct mygpu_texture_key *key,
                 const struct mygpu_sampler_view *view,
                 const struct pipe_sampler_state *state)
{
   key->mipmap = view->desc.last_level > 0 &&
                 state->min_mip_filter != PIPE_TEX_MIPFILTER_NONE;

   if (view->filterable) {
      key->min_linear = state->min_img_filter == PIPE_TEX_FILTER_LINEAR;
      key->mag_linear = state->mag_img_filter == PIPE_TEX_FILTER_LINEAR;
      key->mip_linear =
         key->mipmap && state->min_mip_filter == PIPE_TEX_MIPFILTER_LINEAR;
   }

   key->anisotropic = key->min_linear && state->max_anisotropy > 1;

   if (state->compare_mode == PIPE_TEX_COMPARE_R_TO_TEXTURE) {
      key->compare = true;
      key->compare_func = state->compare_func;
   }

   key->unnormalized = state->unnormalized_coords;
   key->seamless =
      state->seamless_cube_map && (key->target == PIPE_TEXTURE_CUBE ||
                                   key->target == PIPE_TEXTURE_CUBE_ARRAY);
   key->wrap = key_wrap(state, key);
}

static bool
has_sampler(struct mygpu_texture_key key,
            const struct pipe_sampler_state *sampler)
{
   return sampler && key.format != PIPE_FORMAT_NONE &&
          key.target != PIPE_BUFFER && !key.log2_samples;
}

struct mygpu_texture_key
mygpu_texture_key(const struct mygpu_sampler_view *view,
                  const struct pipe_sampler_state *sampler)
{
   struct mygpu_texture_key key =
      view ? view->key : (struct mygpu_texture_key){0};

   if (view && has_sampler(key, sampler))
      fill_sampler_key(&key, view, sampler);
   return key;
}

/* Keeps a level of detail within the levels, so that shaders need not. It may
 * pass the last by less than a filter can see, which leaves it minifying even
 * where that is level 0.
 */
static float
limit_lod(float lod, const struct mygpu_sampler_view *view)
{
   return fminf(fmaxf(lod, 0.0f), (float)view->desc.last_level + 0x1p-10f);
}

static void
describe_lod(const struct mygpu_sampler_view *view,
             const struct pipe_sampler_state *sampler,
             struct mygpu_texture_key key, struct mygpu_texture_desc *desc)
{
   const float log2_width = key.unnormalized ? 0 : view->desc.log2_width;
   const float most = limit_lod(sampler->max_lod, view);
   const float least = fminf(limit_lod(sampler->min_lod, view), most);

   desc->log2_width = log2_width;
   desc->lod_bias = sampler->lod_bias;
   desc->min_lod = least;
   desc->max_lod = most;
   desc->mip_start = least + mygpu_mip_position(key.mip_linear);

   /* No filter can see a range that is too small to divide by. */
   if (most - least > 0x1p-20f) {
      const float inverse = 1 / (most - least);

      desc->lod_scale = inverse / 2;
      desc->lod_offset = (log2_width + sampler->lod_bias - least) * inverse;
      desc->mip_range = most - least;
   }
}

void
mygpu_texture_describe(const struct mygpu_sampler_view *view,
                       const struct pipe_sampler_state *sampler,
                       struct mygpu_texture_key key, uint64_t address,
                       struct mygpu_texture_desc *desc)
{
   if (key.general)
      key = mygpu_texture_key(view, sampler);

   if (key.format == PIPE_FORMAT_NONE) {
      memset(desc, 0, offsetof(struct mygpu_texture_desc, levels[2]));
      return;
   }

   memcpy(desc, &view->desc, offsetof(struct mygpu_texture_desc, levels));
   memcpy(desc->levels, view->desc.levels,
          (view->desc.last_level + 2) * sizeof(desc->levels[0]));
   desc->address = address + view->desc.address;
   memcpy(desc->key, &key, sizeof(key));

   if (!has_sampler(key, sampler))
      return;

   describe_lod(view, sampler, key, desc);
   desc->max_anisotropy = (float)sampler->max_anisotropy;

   /* Gallium numbers the wrap modes so that the odd ones use the border. */
   if (key.wrap & 0111) {
      union pipe_color_union border;
      fill_border(&border, key.format, &sampler->border_color);
      desc->border = border;
   }
}
