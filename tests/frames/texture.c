/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The frames' textures, through the sampler that tests/texture has. */

#include "../texture/reference_sampler.h"
#include "reference.h"

/* Weights have 8 bits along each axis, and between levels. */
#define FILTER_ERROR (4.0 / 512)

/* The corners of a wider range of inputs may miss a texel between them. */
#define MAX_INPUT_RANGE 0.004

struct model {
   enum texture texture;
   uint32_t seed;
   uint8_t texels[TEXTURE_LEVELS][TEXTURE_BYTES];
   struct reference_texture resource;
   struct pipe_sampler_view view;
};

static void
build_model(struct model *m)
{
   static const enum pipe_texture_target targets[TEXTURES] = {
      PIPE_TEXTURE_1D,       PIPE_TEXTURE_2D,   PIPE_TEXTURE_3D,
      PIPE_TEXTURE_2D_ARRAY, PIPE_TEXTURE_CUBE, PIPE_TEXTURE_RECT};

   m->resource.bytes = (uint8_t *)m->texels;
   m->resource.base.width0 = m->resource.base.height0 =
      m->resource.base.depth0 = TEXTURE_SIZE;

   for (int level = 0; level < TEXTURE_LEVELS; level++) {
      const uint32_t stride = 4 * (TEXTURE_SIZE >> level);

      make_texels(m->texels[level], m->seed, level);
      m->resource.layout.levels[level] =
         (struct mygpu_level){level * TEXTURE_BYTES, stride,
                              stride * texture_rows(m->texture, level)};
   }

   m->view = (struct pipe_sampler_view){
      .format = PIPE_FORMAT_R8G8B8A8_UNORM,
      .target = targets[m->texture],
      .texture = &m->resource.base,
      .u.tex = {.last_layer = texture_layers(m->texture, 0) - 1,
                .last_level = texture_levels(m->texture) - 1},
   };
}

static const struct pipe_sampler_view *
step_view(const struct drawing *d)
{
   static struct model model = {.texture = TEXTURES};
   const enum texture texture = OPTION(d->step, TEXTURE) - 1;

   if (model.texture != texture || model.seed != d->texel_seed) {
      model.texture = texture;
      model.seed = d->texel_seed;
      build_model(&model);
   }

   return &model.view;
}

static struct pipe_sampler_state
step_sampler(const struct step *step)
{
   static const enum pipe_tex_wrap wraps[] = {
      PIPE_TEX_WRAP_CLAMP_TO_EDGE, PIPE_TEX_WRAP_CLAMP_TO_BORDER,
      PIPE_TEX_WRAP_REPEAT, PIPE_TEX_WRAP_MIRROR_REPEAT};
   static const enum pipe_tex_mipfilter mip_filters[] = {
      PIPE_TEX_MIPFILTER_NONE, PIPE_TEX_MIPFILTER_NEAREST,
      PIPE_TEX_MIPFILTER_LINEAR};
   const enum pipe_tex_wrap wrap = wraps[OPTION(step, WRAP)];

   return (struct pipe_sampler_state){
      .wrap_s = wrap,
      .wrap_t = wrap,
      .wrap_r = wrap,
      .min_img_filter = OPTION(step, MIN_FILTER) % 2,
      .min_mip_filter = mip_filters[OPTION(step, MIN_FILTER) / 2],
      .mag_img_filter = OPTION(step, MAG_FILTER),
      .seamless_cube_map = true,
      .min_lod = -1000,
      .max_lod = 1000,
   };
}

/* Follows the lookups in programs.c. */
static float
coordinate(enum texture texture, int axis, double input)
{
   const double place = 3 * input - 1;

   return (float)(texture == TEXTURE_CUBE                 ? place - 0.5
                  : texture == TEXTURE_ARRAY && axis == 2 ? 2 * place
                                                          : place);
}

/* Near a cube's centre, a small range of inputs is a wide one of directions. */
static bool
is_narrow(enum texture texture, const struct range inputs[4])
{
   double reach = texture == TEXTURE_CUBE ? 0 : 1, widest = 0;

   for (int i = 0; i < 3; i++) {
      if (texture == TEXTURE_CUBE)
         reach = fmax(reach, fabs(2 * inputs[i].low - 1));
      widest = fmax(widest, inputs[i].high - inputs[i].low);
   }

   return widest < MAX_INPUT_RANGE * fmin(reach, 1);
}

void
sample_texture(const struct drawing *d, const struct range inputs[4],
               struct range rgba[4])
{
   const enum texture texture = OPTION(d->step, TEXTURE) - 1;
   const struct pipe_sampler_state sampler = step_sampler(d->step);
   struct reference_lookup lookup = {step_view(d), &sampler,
                                     .lod = d->step->lod};
   bool known = is_narrow(texture, inputs);

   for (int corner = 0; corner < 8 && known; corner++) {
      double texel[4];

      for (int i = 0; i < 3; i++)
         lookup.coord[i] = coordinate(
            texture, i, corner >> i & 1 ? inputs[i].high : inputs[i].low);

      known = reference_sample(&lookup, texel);
      for (int c = 0; c < 4; c++) {
         const struct range value = around(texel[c], FILTER_ERROR);

         rgba[c] = corner ? either(rgba[c], value) : value;
      }
   }

   for (int c = 0; c < 4 && !known; c++)
      rgba[c] = around(0.5, 0.5 + FILTER_ERROR);
}
