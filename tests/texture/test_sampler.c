/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Lowers texture instructions for random textures and sampler states, and
 * checks their results against the specification and their loads against the
 * texture's bounds.
 */

#include <math.h>

#include "util/format/u_format.h"
#include "util/u_resource.h"
#include "util/u_sampler.h"

#include "shader/mygpu_lookup.h"
#include "evaluate.h"
#include "random.h"
#include "reference_sampler.h"

#define CASES 12000

/* Weights have 8 bits, on three axes and between levels. */
#define TOLERANCE 0.015

struct setup {
   struct reference_texture texture;
   struct mygpu_sampler_view view;
   struct pipe_sampler_state sampler;
   struct reference_lookup lookup;
   bool is_general;
};

static alignas(16) struct mygpu_texture_desc descriptor;

#define PICK(array) (array)[random_below(ARRAY_SIZE(array))]

static void
random_texture(struct setup *setup)
{
   static const enum pipe_format formats[] = {
      PIPE_FORMAT_R8G8B8A8_UNORM, PIPE_FORMAT_B8G8R8A8_SRGB,
      PIPE_FORMAT_A4B4G4R4_UNORM, PIPE_FORMAT_R16G16B16A16_UNORM,
      PIPE_FORMAT_DXT5_RGBA,      PIPE_FORMAT_Z24_UNORM_S8_UINT,
   };
   struct pipe_resource *t = &setup->texture.base;

   t->target = PIPE_TEXTURE_1D + random_below(PIPE_MAX_TEXTURE_TYPES - 1);
   const unsigned dims = reference_dims(t->target);
   const bool is_cube =
      t->target == PIPE_TEXTURE_CUBE || t->target == PIPE_TEXTURE_CUBE_ARRAY;

   t->format = dims == 2 ? PICK(formats) : formats[random_below(4)];
   t->width0 = 1 + random_below(12);
   t->height0 = is_cube ? t->width0 : dims > 1 ? 1 + random_below(12) : 1;
   t->depth0 = dims > 2 ? 1 + random_below(6) : 1;
   t->array_size = (is_cube ? 6 : 1) *
                   (util_texture_is_array(t->target) ? 1 + random_below(3) : 1);
   if (t->target != PIPE_TEXTURE_RECT)
      t->last_level = util_logbase2(MAX3(t->width0, t->height0, t->depth0));

   if (!mygpu_layout_init(&setup->texture.layout, t))
      abort();

   setup->texture.bytes = aligned_alloc(16, setup->texture.layout.size);
   random_bytes(setup->texture.bytes, setup->texture.layout.size);
}

static void
random_view(struct setup *setup)
{
   struct pipe_resource *texture = &setup->texture.base;
   struct pipe_sampler_view templ;

   u_sampler_view_default_template(&templ, texture, texture->format);
   if (random_below(3) == 0) {
      templ.u.tex.first_level = random_below(texture->last_level + 1);
      if (texture->target == PIPE_TEXTURE_2D_ARRAY)
         templ.u.tex.first_layer = random_below(texture->array_size);
   }

   mygpu_sampler_view_init(&setup->view, texture, &setup->texture.layout,
                           &templ);
}

static void
random_sampler(struct setup *setup)
{
   struct pipe_sampler_state *state = &setup->sampler;

   *state = (struct pipe_sampler_state){
      .wrap_s = random_below(8),
      .wrap_t = random_below(8),
      .wrap_r = random_below(8),
      .min_img_filter = random_below(2),
      .mag_img_filter = random_below(2),
      .min_mip_filter = random_below(3),
      .compare_mode =
         util_format_is_depth_or_stencil(setup->texture.base.format),
      .compare_func = random_below(8),
      .unnormalized_coords = setup->texture.base.target == PIPE_TEXTURE_RECT,
      .seamless_cube_map = random_below(2),
      .lod_bias = (float)random_between(-1, 1),
      .min_lod = (float)random_between(-4, 1),
      .max_lod = (float)random_between(1, 5),
   };

   /* The commonest state has the most code of its own. */
   if (random_below(3) == 0) {
      state->wrap_s = state->wrap_t = PIPE_TEX_WRAP_REPEAT;
      state->min_img_filter = state->mag_img_filter = PIPE_TEX_FILTER_LINEAR;
   }

   for (unsigned i = 0; i < 4; i++)
      state->border_color.f[i] = (float)random_between(0, 1);
}

static enum glsl_sampler_dim
sampler_dim(enum pipe_texture_target target)
{
   if (target == PIPE_TEXTURE_CUBE || target == PIPE_TEXTURE_CUBE_ARRAY)
      return GLSL_SAMPLER_DIM_CUBE;
   if (target == PIPE_TEXTURE_RECT)
      return GLSL_SAMPLER_DIM_RECT;
   return GLSL_SAMPLER_DIM_1D + reference_dims(target) - 1;
}

static void
random_setup(struct setup *setup)
{
   *setup = (struct setup){0};
   random_texture(setup);
   random_view(setup);
   random_sampler(setup);

   /* General code is much longer to build. */
   setup->is_general = random_below(8) == 0;

   const enum glsl_sampler_dim dim = sampler_dim(setup->texture.base.target);
   const double range = dim == GLSL_SAMPLER_DIM_RECT ? 8 : 1.2;
   struct reference_lookup *lookup = &setup->lookup;

   lookup->view = &setup->view.base;
   lookup->state = &setup->sampler;
   lookup->lod = (float)random_between(-1, 3);
   lookup->reference = (float)random_between(0, 1);

   for (unsigned i = 0; i < 4; i++)
      lookup->coord[i] = (float)random_between(-range, 2 * range);
   for (unsigned i = 0; i < 3 && dim != GLSL_SAMPLER_DIM_CUBE; i++)
      lookup->offset[i] = random_below(3) ? 0 : random_below(16) - 8;
}

static nir_def *
immediate(nir_builder *b, const void *data, unsigned count)
{
   const int *words = data;
   nir_def *components[4];

   for (unsigned i = 0; i < count; i++)
      components[i] = nir_imm_int(b, words[i]);
   return nir_vec(b, components, count);
}

/* The lookup's members hold integers for a fetch. */
static void
run_lookup(struct setup *setup, nir_texop op, float rgba[4])
{
   const struct reference_lookup *lookup = &setup->lookup;
   const enum pipe_texture_target target = lookup->view->target;
   nir_builder builder = evaluate_begin(), *b = &builder;
   nir_tex_instr *tex = nir_tex_instr_create(b->shader, 2);

   tex->op = op;
   tex->dest_type = nir_type_float32;
   tex->sampler_dim = sampler_dim(target);
   tex->is_array = util_texture_is_array(target);
   tex->coord_components =
      glsl_get_sampler_dim_coordinate_components(tex->sampler_dim) +
      tex->is_array;
   tex->src[0] = nir_tex_src_for_ssa(
      nir_tex_src_coord, immediate(b, lookup->coord, tex->coord_components));
   tex->src[1] =
      nir_tex_src_for_ssa(nir_tex_src_lod, immediate(b, &lookup->lod, 1));
   nir_def *offset = immediate(b, lookup->offset, reference_dims(target));
   nir_def *reference = immediate(b, &lookup->reference, 1);

   nir_def_init(&tex->instr, &tex->def, 4, 32);
   nir_builder_instr_insert(b, &tex->instr);
   if (lookup->offset[0] || lookup->offset[1] || lookup->offset[2])
      nir_tex_instr_add_src(tex, nir_tex_src_offset, offset);
   if (lookup->state->compare_mode && op != nir_texop_txf)
      nir_tex_instr_add_src(tex, nir_tex_src_comparator, reference);

   const struct memory_range ranges[] = {
      {&descriptor, sizeof(descriptor)},
      {setup->texture.bytes, setup->texture.layout.size},
   };
   const struct mygpu_texture_key key =
      mygpu_texture_key(&setup->view, &setup->sampler);

   mygpu_texture_describe(&setup->view, &setup->sampler, key,
                          (uintptr_t)setup->texture.bytes, &descriptor);

   struct mygpu_lookup_options options = {key};
   if (setup->is_general)
      options.key = (struct mygpu_texture_key){.general = true};

   evaluate_set_result(
      b, mygpu_build_lookup(b, tex, options,
                            nir_imm_int64(b, (intptr_t)&descriptor)));
   evaluate_end(b->shader, ranges, ARRAY_SIZE(ranges), rgba);
}

static bool
check_filtering(struct setup *setup)
{
   const unsigned components = setup->sampler.compare_mode ? 1 : 4;
   double expected[4];
   float got[4];

   run_lookup(setup, nir_texop_txl, got);
   if (!reference_sample(&setup->lookup, expected))
      return true;

   for (unsigned i = 0; i < components; i++) {
      if (!(fabs(got[i] - expected[i]) <= TOLERANCE)) {
         printf("# component %u is %g, not %g\n", i, got[i], expected[i]);
         return false;
      }
   }

   return true;
}

/* Evaluation checks the loads. Texels and borders are all in [0, 1]. */
static bool
check_wild_coordinates(struct setup *setup)
{
   static const float values[] = {
      NAN,    INFINITY, -INFINITY, 1e30f, -1e30f,  3e9f,
      -1e-9f, 0,        1,         -1,    0.4999f, 0.5f,
   };
   struct reference_lookup *lookup = &setup->lookup;
   const bool is_cube =
      sampler_dim(lookup->view->target) == GLSL_SAMPLER_DIM_CUBE;
   float got[4];

   for (unsigned i = 0; i < 4; i++)
      lookup->coord[i] = PICK(values);
   lookup->lod = PICK(values);
   if (!is_cube && random_below(2))
      random_bytes(lookup->offset, sizeof(lookup->offset));

   const bool fetch = !is_cube && random_below(4) == 0;
   run_lookup(setup, fetch ? nir_texop_txf : nir_texop_txl, got);
   return got[0] >= -TOLERANCE && got[0] <= 1 + TOLERANCE;
}

/* A direction exactly between two faces gives what one just beside it does. */
static bool
check_cube_edges(struct setup *setup)
{
   struct reference_lookup *lookup = &setup->lookup;
   const int axis = random_below(3), other = (axis + 1) % 3;
   float got[4], beside[4];

   if (sampler_dim(lookup->view->target) != GLSL_SAMPLER_DIM_CUBE)
      return true;

   setup->sampler.seamless_cube_map = true;
   lookup->coord[axis] = random_below(2) ? 4 : -4;
   lookup->coord[other] = random_below(2) ? 4 : -4;
   run_lookup(setup, nir_texop_txl, got);

   for (int side = -1; side <= 1; side += 2) {
      const float on_edge = lookup->coord[axis];
      bool same = true;

      lookup->coord[axis] *= 1 + 1e-6f * (float)side;
      run_lookup(setup, nir_texop_txl, beside);
      lookup->coord[axis] = on_edge;

      for (unsigned i = 0; i < 4; i++)
         same &= fabsf(got[i] - beside[i]) <= TOLERANCE;
      if (same)
         return true;
   }

   return false;
}

static bool
check_random_setups(const char *name, bool (*check)(struct setup *))
{
   bool ok = true;

   for (unsigned i = 0; i < CASES; i++) {
      struct setup setup;

      random_setup(&setup);
      if (!check(&setup)) {
         printf("# case %u fails: target %u, %s, wraps %u %u\n", i,
                setup.texture.base.target,
                util_format_short_name(setup.texture.base.format),
                setup.sampler.wrap_s, setup.sampler.wrap_t);
         ok = false;
      }
      free(setup.texture.bytes);
   }

   printf("%s - %s\n", ok ? "ok" : "not ok", name);
   return ok;
}

int
main(void)
{
   glsl_type_singleton_init_or_ref();
   printf("1..3\n");

   bool ok = check_random_setups("filtering", check_filtering);
   ok &= check_random_setups("wild coordinates", check_wild_coordinates);
   ok &= check_random_setups("cube edges", check_cube_edges);

   glsl_type_singleton_decref();
   return !ok;
}
