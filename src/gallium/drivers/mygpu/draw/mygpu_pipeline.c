/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_pipeline.h"

#include "mygpu_pipeline_amplify.h"
#include "mygpu_pipeline_fragment.h"
#include "mygpu_pipeline_setup.h"

#define COLORS                                                                 \
   (VARYING_BIT_COL0 | VARYING_BIT_COL1 | VARYING_BIT_BFC0 | VARYING_BIT_BFC1)

static void
derive_effects(struct mygpu_pipeline *pipeline, const struct mygpu_bound *bound)
{
   const struct mygpu_shader *vs = bound->stages[MESA_SHADER_VERTEX].shader;

   pipeline->has_vertex_textures = vs->texture_count || vs->has_texture_handles;

   u_foreach_bit(i, pipeline->stages) {
      const struct mygpu_shader *shader = bound->stages[i].shader;

      pipeline->has_side_effects |= shader->nir->info.writes_memory;
      pipeline->uses_storage |= shader->image_count ||
                                shader->has_image_handles ||
                                shader->nir->info.num_ssbos;
   }

   for (unsigned i = 0; i < MYGPU_COUNTERS; i++)
      pipeline->has_side_effects |= mygpu_is_counting(bound, i);
}

static void
derive_geometry(struct mygpu_pipeline *pipeline,
                const struct mygpu_bound *bound)
{
   const struct mygpu_setup_state *setup = &pipeline->setup;
   const shader_info *vs = &bound->stages[MESA_SHADER_VERTEX].shader->nir->info;

   pipeline->geometry = MYGPU_GEOMETRY_PLAIN;
   if (mygpu_last_stage(bound) != MESA_SHADER_VERTEX)
      pipeline->geometry |= MYGPU_GEOMETRY_AMPLIFIED;
   if (setup->corners < 3 || setup->edges > 1 || !pipeline->rasterizes ||
       bound->stages[MESA_SHADER_GEOMETRY].shader)
      pipeline->geometry |= MYGPU_GEOMETRY_GENERAL;

   /* Culling runs the shader more often, and beside other vertices. */
   pipeline->can_cull = pipeline->geometry == MYGPU_GEOMETRY_PLAIN &&
                        !setup->viewport_offset && !vs->writes_memory &&
                        !vs->uses_wide_subgroup_intrinsics;
}

void
mygpu_pipeline_init(struct mygpu_pipeline *pipeline,
                    const struct mygpu_bound *bound)
{
   assert(bound->stages[MESA_SHADER_VERTEX].shader);
   assert(bound->rasterizer && bound->blend && bound->depth_stencil);

   memset(pipeline, 0, offsetof(struct mygpu_pipeline, setup.viewports));
   pipeline->stages = BITFIELD_BIT(MESA_SHADER_VERTEX);
   if (bound->rasterizer->clamp_vertex_color &&
       (mygpu_last_shader(bound)->slots & COLORS))
      pipeline->clamps_color = BITFIELD_BIT(mygpu_last_stage(bound));

   /* Each may use what those before it have derived. */
   mygpu_derive_amplification(pipeline, bound);
   mygpu_derive_fragment(pipeline, bound);
   mygpu_derive_setup(pipeline, bound);
   derive_effects(pipeline, bound);
   derive_geometry(pipeline, bound);
}
