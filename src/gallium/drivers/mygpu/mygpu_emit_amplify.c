/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The state of the tessellation and geometry stages. */

#include "mygpu_emit.h"

static struct nir_ext_patch_layout
outputs_of(const struct mygpu_context *ctx, mesa_shader_stage type,
           unsigned vertices)
{
   return (struct nir_ext_patch_layout){ctx->stages[type].shader->slots, 0,
                                        vertices};
}

static bool
emit_consumer(struct mygpu_context *ctx, mesa_shader_stage type,
              struct nir_ext_patch_layout inputs,
              struct mygpu_bindings *bindings)
{
   struct mygpu_key key = {0};

   key.inputs = inputs;
   return mygpu_emit_stage(ctx, type, &key, bindings);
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

static bool
emit_tess(struct mygpu_context *ctx)
{
   const struct mygpu_stage *control = &ctx->stages[MESA_SHADER_TESS_CTRL];
   const struct nir_ext_patch_layout inputs =
      outputs_of(ctx, MESA_SHADER_VERTEX, ctx->patch_vertices);
   const struct nir_ext_patch_layout patch =
      control->shader ? control->shader->patch : inputs;
   struct mygpu_tess_state *tess = &ctx->emitted.tess;

   if ((control->shader &&
        !emit_consumer(ctx, MESA_SHADER_TESS_CTRL, inputs, &tess->control)) ||
       !emit_consumer(ctx, MESA_SHADER_TESS_EVAL, patch, &tess->evaluation))
      return false;

   tess->defaults = ctx->tess_levels;
   tess->vertex_shader = ctx->stages[MESA_SHADER_VERTEX].variant->program.code;
   tess->control_shader = control->shader ? control->variant->program.code : 0;
   tess->mode =
      tess_mode(&ctx->stages[MESA_SHADER_TESS_EVAL].shader->nir->info);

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

   ctx->emitted.state.tess =
      mygpu_batch_upload(&ctx->batch, tess, sizeof(*tess));
   return true;
}

static bool
emit_gs(struct mygpu_context *ctx)
{
   const struct mygpu_stage *stage = &ctx->stages[MESA_SHADER_GEOMETRY];
   const shader_info *info = &stage->shader->nir->info;
   const int corners = mygpu_prim_corners(info->gs.output_primitive);
   struct mygpu_gs_state *gs = &ctx->emitted.gs;

   if (!emit_consumer(ctx, MESA_SHADER_GEOMETRY,
                      outputs_of(ctx, mygpu_input_stage(ctx), 0),
                      &gs->bindings))
      return false;

   gs->shader = stage->variant->program.code;
   gs->invocations = MAX2(info->gs.invocations, 1);
   gs->prims = MAX2(info->gs.vertices_out - (corners - 1), 1);
   gs->output_mode = info->gs.output_primitive;
   gs->streams = util_last_bit(info->gs.active_stream_mask | 1);
   gs->vertices_offset = mygpu_gs_vertices_offset(info);
   gs->output_size =
      gs->vertices_offset +
      MAX2(info->gs.vertices_out, 1) * mygpu_vertex_size(stage->shader->slots);

   ctx->emitted.state.gs = mygpu_batch_upload(&ctx->batch, gs, sizeof(*gs));
   return true;
}

bool
mygpu_emit_amplify(struct mygpu_context *ctx)
{
   const struct mygpu_stage *stages = ctx->stages;

   if (!mygpu_geometry_changed(ctx) &&
       !(stages[MESA_SHADER_TESS_CTRL].dirty |
         stages[MESA_SHADER_TESS_EVAL].dirty |
         stages[MESA_SHADER_GEOMETRY].dirty) &&
       !(ctx->dirty & (MYGPU_DIRTY_PATCHES | MYGPU_DIRTY_RASTERIZER)))
      return true;

   ctx->emitted.state.tess = ctx->emitted.state.gs = 0;

   return (!stages[MESA_SHADER_TESS_EVAL].shader || emit_tess(ctx)) &&
          (!stages[MESA_SHADER_GEOMETRY].shader || emit_gs(ctx));
}
