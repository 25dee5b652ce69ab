/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Records bound state in the batch, and picks the shader variants for it. */

#pragma once

#include "mygpu_draw.h"
#include "mygpu_pass.h"
#include "mygpu_shader.h"

/* Picks a stage's variant, given the part of the key that is not textures, and
 * records its bindings. Returns false if memory runs out.
 */
bool mygpu_emit_stage(struct mygpu_context *ctx, mesa_shader_stage type,
                      struct mygpu_key *key, struct mygpu_bindings *bindings);

/* The same when only the bindings can have changed. */
bool mygpu_emit_bindings(struct mygpu_context *ctx, mesa_shader_stage type,
                         struct mygpu_bindings *bindings);

/* Returns the address of a place in a buffer that the pass reads. */
uint64_t mygpu_read_buffer(struct mygpu_context *ctx,
                           struct pipe_resource *buffer, uint64_t offset);

/* Returns the address of a mygpu_counting, or 0 if nothing needs one. */
uint64_t mygpu_upload_counting(struct mygpu_context *ctx, bool feedback);

/* Each looks at the dirty flags, and returns false if memory runs out. */
bool mygpu_emit_vertex(struct mygpu_context *ctx,
                       const struct mygpu_vertex_state *vertices);
bool mygpu_emit_amplify(struct mygpu_context *ctx);
bool mygpu_emit_fragment(struct mygpu_context *ctx);
void mygpu_emit_setup(struct mygpu_context *ctx);
void mygpu_emit_counting(struct mygpu_context *ctx);

/* The stage whose vertices are assembled into primitives. */
static inline mesa_shader_stage
mygpu_input_stage(const struct mygpu_context *ctx)
{
   return ctx->stages[MESA_SHADER_TESS_EVAL].shader ? MESA_SHADER_TESS_EVAL
                                                    : MESA_SHADER_VERTEX;
}

/* The stage whose vertices are captured and rasterised. */
static inline mesa_shader_stage
mygpu_last_stage(const struct mygpu_context *ctx)
{
   return ctx->stages[MESA_SHADER_GEOMETRY].shader ? MESA_SHADER_GEOMETRY
                                                   : mygpu_input_stage(ctx);
}

static inline const struct mygpu_shader *
mygpu_last_shader(const struct mygpu_context *ctx)
{
   return ctx->stages[mygpu_last_stage(ctx)].shader;
}

/* Whether any stage before rasterisation has another shader or variant. */
static inline bool
mygpu_geometry_changed(const struct mygpu_context *ctx)
{
   uint32_t dirty = 0;

   for (unsigned i = 0; i < MESA_SHADER_FRAGMENT; i++)
      dirty |= ctx->stages[i].dirty;
   return dirty & MYGPU_STAGE_DIRTY_SHADER;
}

/* Whether the draw makes this kind of primitive, once polygon modes apply. */
static inline bool
mygpu_draws(const struct mygpu_context *ctx, unsigned polygon_mode)
{
   const struct pipe_rasterizer_state *rast = ctx->rasterizer;

   switch (ctx->corners) {
   case 1:
      return polygon_mode == PIPE_POLYGON_MODE_POINT;
   case 2:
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
