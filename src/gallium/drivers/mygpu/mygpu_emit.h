/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Records bound state in the batch, and picks the shader variants for it. */

#pragma once

#include "mygpu_pass.h"
#include "mygpu_shader.h"

/* Picks a stage's variant, given the part of the key that is not textures, and
 * records its bindings. Returns false if memory runs out.
 */
bool mygpu_emit_stage(struct mygpu_context *ctx, mesa_shader_stage type,
                      struct mygpu_key *key, struct mygpu_bindings *bindings);

/* The same when the variant cannot have changed. */
void mygpu_emit_buffers(struct mygpu_context *ctx, mesa_shader_stage type,
                        struct mygpu_bindings *bindings);

/* Notes that a kernel of the pass will call a variant. */
void mygpu_note_callee(struct mygpu_context *ctx,
                       enum mygpu_pipeline_stage stage,
                       const struct mygpu_variant *variant);

/* Each looks at the dirty flags, and returns false if memory runs out. */
bool mygpu_emit_vertex(struct mygpu_context *ctx);
bool mygpu_emit_fragment(struct mygpu_context *ctx);
void mygpu_emit_setup(struct mygpu_context *ctx);
void mygpu_emit_counting(struct mygpu_context *ctx);

/* Whether a stage must look for its variant again. */
static inline bool
mygpu_stage_needs_variant(const struct mygpu_stage *stage)
{
   return stage->dirty &
          (MYGPU_STAGE_DIRTY_SHADER | MYGPU_STAGE_DIRTY_TEXTURES);
}

/* Whether the draw makes this kind of primitive, once polygon modes apply. */
static inline bool
mygpu_draws(const struct mygpu_context *ctx, unsigned polygon_mode)
{
   const struct pipe_rasterizer_state *rast = ctx->rasterizer;

   switch (ctx->reduced_prim) {
   case MESA_PRIM_POINTS:
      return polygon_mode == PIPE_POLYGON_MODE_POINT;
   case MESA_PRIM_LINES:
      return polygon_mode == PIPE_POLYGON_MODE_LINE;
   default:
      return rast->fill_front == polygon_mode ||
             rast->fill_back == polygon_mode;
   }
}

static inline bool
mygpu_is_multisampled(const struct mygpu_context *ctx)
{
   return ctx->rasterizer->multisample && mygpu_framebuffer_samples(ctx) > 1;
}

/* Multisampling and sprites take the place of smoothing. */
static inline bool
mygpu_smooths_points(const struct mygpu_context *ctx)
{
   return ctx->rasterizer->point_smooth && !mygpu_is_multisampled(ctx) &&
          !ctx->rasterizer->point_quad_rasterization &&
          mygpu_draws(ctx, PIPE_POLYGON_MODE_POINT);
}

static inline bool
mygpu_smooths_lines(const struct mygpu_context *ctx)
{
   return ctx->rasterizer->line_smooth && !mygpu_is_multisampled(ctx) &&
          mygpu_draws(ctx, PIPE_POLYGON_MODE_LINE);
}
