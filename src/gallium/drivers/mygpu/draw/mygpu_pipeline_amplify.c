/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_pipeline_amplify.h"

static struct nir_ext_patch_layout
outputs_of(const struct mygpu_bound *bound, mesa_shader_stage type,
           unsigned vertices)
{
   return (struct nir_ext_patch_layout){bound->stages[type].shader->slots, 0,
                                        vertices};
}

static void
add_stage(struct mygpu_pipeline *pipeline, mesa_shader_stage type,
          struct nir_ext_patch_layout inputs)
{
   pipeline->stages |= BITFIELD_BIT(type);
   pipeline->inputs[type] = inputs;
}

static struct mygpu_tess_mode
tess_mode(const shader_info *info)
{
   const enum tess_primitive_mode domain = info->tess._primitive_mode;

   return (struct mygpu_tess_mode){
      .domain = domain == TESS_PRIMITIVE_ISOLINES ? MYGPU_TESS_ISOLINES
                : domain == TESS_PRIMITIVE_QUADS  ? MYGPU_TESS_QUADS
                                                  : MYGPU_TESS_TRIANGLES,
      .spacing = info->tess.spacing,
      .clockwise = !info->tess.ccw,
      .points = info->tess.point_mode,
   };
}

static void
derive_tess(struct mygpu_pipeline *pipeline, const struct mygpu_bound *bound)
{
   const struct mygpu_stage *control = &bound->stages[MESA_SHADER_TESS_CTRL];
   const struct nir_ext_patch_layout inputs =
      outputs_of(bound, MESA_SHADER_VERTEX, bound->patch_vertices);
   const struct nir_ext_patch_layout patch =
      control->shader ? control->shader->patch : inputs;

   struct mygpu_tess_state *tess = &pipeline->tess;

   if (control->shader)
      add_stage(pipeline, MESA_SHADER_TESS_CTRL, inputs);
   add_stage(pipeline, MESA_SHADER_TESS_EVAL, patch);

   tess->defaults = bound->tess_levels;
   tess->mode =
      tess_mode(&bound->stages[MESA_SHADER_TESS_EVAL].shader->nir->info);

   /* Without a control shader, the vertex shader writes the patch itself. */
   tess->inputs_offset =
      control->shader ? nir_ext_patch_size(patch) : sizeof(struct mygpu_patch);
   tess->input_size = mygpu_vertex_size(inputs.vertex_slots);
   tess->input_vertices = inputs.vertices;
   tess->output_vertices = patch.vertices;
   tess->patch_size = tess->inputs_offset + inputs.vertices * tess->input_size;
   tess->cost = (struct mygpu_cost){
      .bytes = tess->patch_size + sizeof(struct mygpu_run),
      .slots = util_next_power_of_two(MAX2(inputs.vertices, patch.vertices)),
   };
}

static void
derive_gs(struct mygpu_pipeline *pipeline, const struct mygpu_bound *bound)
{
   const struct mygpu_stage *stage = &bound->stages[MESA_SHADER_GEOMETRY];
   const shader_info *info = &stage->shader->nir->info;
   const int corners = mygpu_prim_corners(info->gs.output_primitive);

   struct mygpu_gs_state *gs = &pipeline->gs;

   add_stage(pipeline, MESA_SHADER_GEOMETRY,
             outputs_of(bound, mygpu_input_stage(bound), 0));

   gs->invocations = MAX2(info->gs.invocations, 1);
   gs->prims = MAX2(info->gs.vertices_out - (corners - 1), 1);
   gs->output_mode = info->gs.output_primitive;
   gs->streams = util_last_bit(info->gs.active_stream_mask | 1);
   gs->vertices_offset = mygpu_gs_vertices_offset(info);
   gs->output_size =
      gs->vertices_offset +
      MAX2(info->gs.vertices_out, 1) * mygpu_vertex_size(stage->shader->slots);
}

void
mygpu_derive_amplification(struct mygpu_pipeline *pipeline,
                           const struct mygpu_bound *bound)
{
   if (bound->stages[MESA_SHADER_TESS_EVAL].shader)
      derive_tess(pipeline, bound);
   if (bound->stages[MESA_SHADER_GEOMETRY].shader)
      derive_gs(pipeline, bound);
}
