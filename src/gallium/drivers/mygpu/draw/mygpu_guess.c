/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The guess is that a new program draws triangles with the state of the last
 * draw, from 32-bit attributes and the default textures.
 */

#include "mygpu_guess.h"

#include "util/u_memory.h"
#include "nir_builder.h"

#include "shader/mygpu_default_key.h"
#include "mygpu_variants.h"

/* Each attribute is taken to end with the last component that is read. */
static bool
widen_attrib(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
   struct mygpu_vertex_key *key = data;

   if (intr->intrinsic != nir_intrinsic_load_input)
      return false;

   const unsigned i = nir_intrinsic_base(intr) + nir_src_as_uint(intr->src[0]);
   if (i >= MYGPU_MAX_ATTRIBS)
      return false;

   const nir_alu_type type =
      nir_alu_type_get_base_type(nir_intrinsic_dest_type(intr));
   const unsigned so_far =
      key->attribs[i].format
         ? util_format_get_nr_components(key->attribs[i].format)
         : 0;
   const unsigned end = nir_intrinsic_component(intr) +
                        util_last_bit(nir_def_components_read(&intr->def));

   key->attribs[i].alignment = 4;
   key->attribs[i].format = util_format_get_array(
      type == nir_type_int    ? UTIL_FORMAT_TYPE_SIGNED
      : type == nir_type_uint ? UTIL_FORMAT_TYPE_UNSIGNED
                              : UTIL_FORMAT_TYPE_FLOAT,
      32, CLAMP(MAX2(so_far, end), 1, 4), false, type != nir_type_float);
   return false;
}

/* Fills in what a context lacks before its first draw. */
static void
assume_state(struct mygpu_bound *bound)
{
   static const struct pipe_rasterizer_state rasterizer = {.multisample = true};
   static const struct pipe_blend_state blend = {
      .rt[0].colormask = PIPE_MASK_RGBA,
   };
   static const struct pipe_depth_stencil_alpha_state depth_stencil = {
      .depth_enabled = true,
      .depth_writemask = true,
      .depth_func = PIPE_FUNC_LESS,
   };

   if (!bound->rasterizer || !bound->blend || !bound->depth_stencil) {
      bound->rasterizer = (void *)&rasterizer;
      bound->blend = (void *)&blend;
      bound->depth_stencil = (void *)&depth_stencil;
   }

   if (!bound->shape.formats[0]) {
      bound->shape.formats[0] = PIPE_FORMAT_R8G8B8A8_UNORM;
      bound->shape.formats[MYGPU_ZS_ATTACHMENT] = PIPE_FORMAT_Z24_UNORM_S8_UINT;
   }

   bound->corners = 3;
}

/* Returns false if memory runs out. */
static bool
guess_pipeline(const struct mygpu_bound *bound,
               struct mygpu_shader *const *shaders,
               struct mygpu_pipeline *pipeline)
{
   /* This copy holds no references, and is too large for a small stack. */
   struct mygpu_bound *likely = mem_dup(bound, sizeof(*bound));

   if (!likely)
      return false;

   for (unsigned i = 0; i < ARRAY_SIZE(likely->stages); i++)
      likely->stages[i].shader = shaders[i];
   assume_state(likely);
   mygpu_pipeline_init(pipeline, likely);
   FREE(likely);
   return true;
}

void
mygpu_guess_variants(const struct mygpu_bound *bound,
                     struct mygpu_shader *const *shaders)
{
   struct mygpu_shader *vs = shaders[MESA_SHADER_VERTEX];
   struct mygpu_pipeline pipeline = {0};
   struct mygpu_vertex_key attribs = {0};

   if (vs && guess_pipeline(bound, shaders, &pipeline))
      nir_shader_intrinsics_pass(vs->nir, widen_attrib, nir_metadata_all,
                                 &attribs);

   for (unsigned i = 0; i < ARRAY_SIZE(bound->stages); i++) {
      struct mygpu_key key;

      if (!shaders[i])
         continue;

      mygpu_default_key(shaders[i]->nir, &key);
      if (mygpu_runs_stage(&pipeline, i))
         mygpu_state_key(&pipeline, &attribs, i, &key);
      mygpu_guess_variant(shaders[i], &key);
   }
}
