/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The state that Gallium has bound, and what has changed since the last draw.
 */

#pragma once

#include "pass/mygpu_batch.h"
#include "shader/mygpu_shader.h"

enum mygpu_dirty {
   MYGPU_DIRTY_FRAMEBUFFER = BITFIELD_BIT(0),
   MYGPU_DIRTY_RASTERIZER = BITFIELD_BIT(1),
   /* The viewport or the scissor. */
   MYGPU_DIRTY_VIEWPORT = BITFIELD_BIT(2),
   MYGPU_DIRTY_BLEND = BITFIELD_BIT(3),
   MYGPU_DIRTY_DEPTH_STENCIL = BITFIELD_BIT(4),
   /* Fragment state that no shader variant depends on. */
   MYGPU_DIRTY_FRAGMENT_VALUES = BITFIELD_BIT(5),
   /* Vertex elements or buffers. */
   MYGPU_DIRTY_ATTRIBS = BITFIELD_BIT(6),
   /* Points, lines or triangles. */
   MYGPU_DIRTY_PRIM = BITFIELD_BIT(7),
   MYGPU_DIRTY_QUERIES = BITFIELD_BIT(8),
   MYGPU_DIRTY_FEEDBACK = BITFIELD_BIT(9),
   MYGPU_DIRTY_PATCHES = BITFIELD_BIT(10),
   MYGPU_DIRTY_MIN_SAMPLES = BITFIELD_BIT(11),
   /* A state object is gone, so its address may come to mean another. */
   MYGPU_DIRTY_OBJECTS = BITFIELD_BIT(12),

   /* Set by deriving, for recording. */
   MYGPU_DIRTY_PIPELINE = BITFIELD_BIT(13),
};

enum mygpu_stage_dirty {
   MYGPU_STAGE_DIRTY_SHADER = BITFIELD_BIT(0),
   MYGPU_STAGE_DIRTY_UNIFORMS = BITFIELD_BIT(1),
   MYGPU_STAGE_DIRTY_UBOS = BITFIELD_BIT(2),
   /* Textures or images. */
   MYGPU_STAGE_DIRTY_TEXTURES = BITFIELD_BIT(3),
   MYGPU_STAGE_DIRTY_SSBOS = BITFIELD_BIT(4),

   /* Set by deriving, for recording. */
   MYGPU_STAGE_DIRTY_VARIANT = BITFIELD_BIT(5),
   MYGPU_STAGE_DIRTY_ALL = BITFIELD_MASK(6),
};

/* One mask has the flags of the first kind, and then each stage's. */
#define MYGPU_STAGE_SHIFT(stage) (16 + 8 * (stage))
#define MYGPU_STAGE_DIRTY(stage, what)                                         \
   ((uint64_t)(what) << MYGPU_STAGE_SHIFT(stage))

/* For all the stages of a draw. A dispatch looks at all of its state. */
#define MYGPU_STAGES_DIRTY(what) (MYGPU_STAGE_DIRTY(0, what) * 0x0101010101)
static_assert(MESA_SHADER_FRAGMENT == 4, "five stages");

struct mygpu_stage {
   struct mygpu_shader *shader;

   /* The first is the default uniform block. */
   struct pipe_constant_buffer ubos[MYGPU_MAX_UBOS];
   /* A copy of that block, when it came as a user buffer. */
   struct util_dynarray uniforms;

   struct pipe_shader_buffer ssbos[MYGPU_MAX_SSBOS];

   struct pipe_sampler_view *views[MYGPU_MAX_TEXTURES];
   struct pipe_sampler_state *samplers[MYGPU_MAX_TEXTURES];
   struct pipe_image_view images[MYGPU_MAX_IMAGES];
};

struct mygpu_vertex_elements {
   unsigned count;
   struct pipe_vertex_element elements[MYGPU_MAX_ATTRIBS];
};

struct mygpu_bound {
   uint64_t dirty;

   /* Of the primitives that are rasterised. */
   unsigned corners;

   struct mygpu_stage stages[MESA_SHADER_COMPUTE + 1];
   /* The context's. They count as textures of every stage. */
   struct mygpu_residents *residents;
   struct pipe_framebuffer_state framebuffer;

   struct mygpu_shape shape;
   struct pipe_rasterizer_state *rasterizer;
   struct pipe_blend_state *blend;
   struct pipe_depth_stencil_alpha_state *depth_stencil;
   struct mygpu_vertex_elements *vertex_elements;
   struct pipe_vertex_buffer vertex_buffers[PIPE_MAX_ATTRIBS];
   uint32_t vertex_buffer_mask;
   struct pipe_shader_buffer counter_buffers[MYGPU_MAX_COUNTER_BUFFERS];
   struct mygpu_patch tess_levels;
   unsigned patch_vertices;
   struct pipe_viewport_state viewports[MYGPU_VIEWPORTS];
   struct pipe_scissor_state scissors[MYGPU_VIEWPORTS];
   struct pipe_blend_color blend_color;
   struct pipe_stencil_ref stencil_ref;
   struct pipe_poly_stipple stipple;
   unsigned sample_mask, min_samples;

   struct pipe_stream_output_target *feedback[PIPE_MAX_SO_BUFFERS];
   unsigned feedback_count;

   struct {
      struct mygpu_query *running[MYGPU_COUNTERS];
      bool paused;
   } queries;

   struct {
      struct mygpu_query *query;
      bool inverted;
      enum pipe_render_cond_flag mode;
   } condition;
};

/* Drops its references. */
void mygpu_bound_finish(struct mygpu_bound *bound);

/* The view in a slot, if the stage's shader uses it. */
static inline const struct mygpu_sampler_view *
mygpu_used_view(const struct mygpu_stage *stage, unsigned i)
{
   return BITSET_TEST(stage->shader->nir->info.textures_used, i)
             ? (const struct mygpu_sampler_view *)stage->views[i]
             : NULL;
}

/* How much of a range is inside its buffer. */
static inline unsigned
mygpu_bytes_held(const struct pipe_resource *buffer, unsigned offset,
                 unsigned size)
{
   return buffer && offset < buffer->width0
             ? MIN3(size, buffer->width0 - offset, INT32_MAX)
             : 0;
}

static inline bool
mygpu_is_counting(const struct mygpu_bound *bound, enum mygpu_counter counter)
{
   return bound->queries.running[counter] && !bound->queries.paused;
}

/* The stage whose vertices are assembled into primitives. */
static inline mesa_shader_stage
mygpu_input_stage(const struct mygpu_bound *bound)
{
   return bound->stages[MESA_SHADER_TESS_EVAL].shader ? MESA_SHADER_TESS_EVAL
                                                      : MESA_SHADER_VERTEX;
}

/* The stage whose vertices are captured and rasterised. */
static inline mesa_shader_stage
mygpu_last_stage(const struct mygpu_bound *bound)
{
   return bound->stages[MESA_SHADER_GEOMETRY].shader ? MESA_SHADER_GEOMETRY
                                                     : mygpu_input_stage(bound);
}

static inline const struct mygpu_shader *
mygpu_last_shader(const struct mygpu_bound *bound)
{
   return bound->stages[mygpu_last_stage(bound)].shader;
}

/* Whether the draw makes this kind of primitive, once polygon modes apply. */
static inline bool
mygpu_draws(const struct mygpu_bound *bound, unsigned polygon_mode)
{
   const struct pipe_rasterizer_state *rast = bound->rasterizer;

   switch (bound->corners) {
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
mygpu_is_multisampled(const struct mygpu_bound *bound)
{
   return bound->rasterizer->multisample && bound->shape.samples > 1;
}

/* Multisampling and sprites take the place of smoothing. */
static inline bool
mygpu_smooths_points(const struct mygpu_bound *bound)
{
   return bound->rasterizer->point_smooth && !mygpu_is_multisampled(bound) &&
          !bound->rasterizer->point_quad_rasterization &&
          mygpu_draws(bound, PIPE_POLYGON_MODE_POINT);
}

static inline bool
mygpu_smooths_lines(const struct mygpu_bound *bound)
{
   return bound->rasterizer->line_smooth && !mygpu_is_multisampled(bound) &&
          mygpu_draws(bound, PIPE_POLYGON_MODE_LINE);
}
