/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_pipe_state.h"

#include "util/u_blitter.h"
#include "util/u_framebuffer.h"
#include "util/u_helpers.h"

#include "pass/mygpu_framebuffer.h"
#include "mygpu_context.h"

/* These state objects are plain copies of their templates. */
#define DEFINE_STATE_OBJECT(name, type, field, flag)                           \
   static void *create_##name(struct pipe_context *pipe, const type *state)    \
   {                                                                           \
      return mem_dup(state, sizeof(*state));                                   \
   }                                                                           \
                                                                               \
   static void bind_##name(struct pipe_context *pipe, void *state)             \
   {                                                                           \
      mygpu_bound_of(pipe)->field = state;                                     \
      mygpu_bound_of(pipe)->dirty |= (flag);                                   \
   }

DEFINE_STATE_OBJECT(blend, struct pipe_blend_state, blend, MYGPU_DIRTY_BLEND)
DEFINE_STATE_OBJECT(rasterizer, struct pipe_rasterizer_state, rasterizer,
                    MYGPU_DIRTY_RASTERIZER)
DEFINE_STATE_OBJECT(depth_stencil, struct pipe_depth_stencil_alpha_state,
                    depth_stencil, MYGPU_DIRTY_DEPTH_STENCIL)

static void
delete_state(struct pipe_context *pipe, void *state)
{
   mygpu_bound_of(pipe)->dirty |= MYGPU_DIRTY_OBJECTS;
   FREE(state);
}

static void *
create_sampler(struct pipe_context *pipe,
               const struct pipe_sampler_state *state)
{
   return mem_dup(state, sizeof(*state));
}

static void
delete_sampler(struct pipe_context *pipe, void *state)
{
   FREE(state);
}

static void *
create_vertex_elements(struct pipe_context *pipe, unsigned count,
                       const struct pipe_vertex_element *elements)
{
   struct mygpu_vertex_elements *state = CALLOC_STRUCT(mygpu_vertex_elements);

   if (state) {
      state->count = MIN2(count, MYGPU_MAX_ATTRIBS);
      typed_memcpy(state->elements, elements, state->count);
   }

   return state;
}

static void
bind_vertex_elements(struct pipe_context *pipe, void *state)
{
   mygpu_bound_of(pipe)->vertex_elements = state;
   mygpu_bound_of(pipe)->dirty |= MYGPU_DIRTY_ATTRIBS;
}

static void
set_vertex_buffers(struct pipe_context *pipe, unsigned count,
                   const struct pipe_vertex_buffer *buffers)
{
   struct mygpu_bound *bound = mygpu_bound_of(pipe);

   util_set_vertex_buffers_mask(bound->vertex_buffers,
                                &bound->vertex_buffer_mask, buffers, count);
   bound->dirty |= MYGPU_DIRTY_ATTRIBS;
}

static void
set_framebuffer_state(struct pipe_context *pipe,
                      const struct pipe_framebuffer_state *state)
{
   struct mygpu_bound *bound = mygpu_bound_of(pipe);

   if (util_framebuffer_state_equal(&bound->framebuffer, state))
      return;

   mygpu_context(pipe)->timeline.flushes++;
   util_copy_framebuffer_state(&bound->framebuffer, state);
   bound->shape = mygpu_shape_of(state);
   bound->dirty |= MYGPU_DIRTY_FRAMEBUFFER;
}

static void
set_viewport_states(struct pipe_context *pipe, unsigned first, unsigned count,
                    const struct pipe_viewport_state *viewports)
{
   typed_memcpy(mygpu_bound_of(pipe)->viewports + first, viewports, count);
   mygpu_bound_of(pipe)->dirty |= MYGPU_DIRTY_VIEWPORT;
}

static void
set_scissor_states(struct pipe_context *pipe, unsigned first, unsigned count,
                   const struct pipe_scissor_state *scissors)
{
   typed_memcpy(mygpu_bound_of(pipe)->scissors + first, scissors, count);
   mygpu_bound_of(pipe)->dirty |= MYGPU_DIRTY_VIEWPORT;
}

static void
set_blend_color(struct pipe_context *pipe, const struct pipe_blend_color *color)
{
   mygpu_bound_of(pipe)->blend_color = *color;
   mygpu_bound_of(pipe)->dirty |= MYGPU_DIRTY_FRAGMENT_VALUES;
}

static void
set_stencil_ref(struct pipe_context *pipe, const struct pipe_stencil_ref ref)
{
   mygpu_bound_of(pipe)->stencil_ref = ref;
   mygpu_bound_of(pipe)->dirty |= MYGPU_DIRTY_FRAGMENT_VALUES;
}

static void
set_sample_mask(struct pipe_context *pipe, unsigned mask)
{
   mygpu_bound_of(pipe)->sample_mask = mask;
   mygpu_bound_of(pipe)->dirty |= MYGPU_DIRTY_FRAGMENT_VALUES;
}

static void
set_polygon_stipple(struct pipe_context *pipe,
                    const struct pipe_poly_stipple *stipple)
{
   mygpu_bound_of(pipe)->stipple = *stipple;
   mygpu_bound_of(pipe)->dirty |= MYGPU_DIRTY_FRAGMENT_VALUES;
}

static void
set_min_samples(struct pipe_context *pipe, unsigned samples)
{
   mygpu_bound_of(pipe)->min_samples = samples;
   mygpu_bound_of(pipe)->dirty |= MYGPU_DIRTY_MIN_SAMPLES;
}

static void
set_tess_state(struct pipe_context *pipe, const float outer[4],
               const float inner[2])
{
   struct mygpu_bound *bound = mygpu_bound_of(pipe);

   typed_memcpy(bound->tess_levels.outer, outer, 4);
   typed_memcpy(bound->tess_levels.inner, inner, 2);
   bound->dirty |= MYGPU_DIRTY_PATCHES;
}

static void
set_patch_vertices(struct pipe_context *pipe, uint8_t count)
{
   mygpu_bound_of(pipe)->patch_vertices = count;
   mygpu_bound_of(pipe)->dirty |= MYGPU_DIRTY_PATCHES;
}

/* Mesa turns user clip planes into uniforms and clip distances. */
static void
set_clip_state(struct pipe_context *pipe, const struct pipe_clip_state *state)
{
}

static ATTRIBUTE_NOINLINE void
bind_constant_buffer(struct pipe_context *pipe, mesa_shader_stage type,
                     unsigned index, const struct pipe_constant_buffer *buffer)
{
   struct mygpu_stage *stage = &mygpu_bound_of(pipe)->stages[type];
   struct pipe_constant_buffer *ubo = &stage->ubos[index];

   mygpu_bound_of(pipe)->dirty |= MYGPU_STAGE_DIRTY(
      type, index ? MYGPU_STAGE_DIRTY_UBOS : MYGPU_STAGE_DIRTY_UNIFORMS);
   util_copy_constant_buffer(ubo, buffer);

   /* The caller's memory need not last until the draw. The blitter's does, and
    * it then binds the copy again, which must be as it was.
    */
   if (ubo->user_buffer && !mygpu_context(pipe)->blitter->running) {
      assert(index == 0);
      ubo->user_buffer =
         util_dynarray_resize_bytes(&stage->uniforms, ubo->buffer_size, 1)
            ? memcpy(stage->uniforms.data, ubo->user_buffer, ubo->buffer_size)
            : NULL;
      if (!ubo->user_buffer && ubo->buffer_size)
         mygpu_out_of_memory(mygpu_failure_of(pipe), "a shader's uniforms");
   }
}

static void
set_constant_buffer(struct pipe_context *pipe, mesa_shader_stage type,
                    unsigned index, const struct pipe_constant_buffer *buffer)
{
   struct mygpu_stage *stage = &mygpu_bound_of(pipe)->stages[type];
   const struct pipe_constant_buffer *old = &stage->ubos[0];

   /* For most draws, only the values of the uniforms are new. */
   if (index == 0 && buffer && buffer->user_buffer && old->user_buffer &&
       old->user_buffer == stage->uniforms.data &&
       old->buffer_size == buffer->buffer_size &&
       !mygpu_context(pipe)->blitter->running) {
      mygpu_bound_of(pipe)->dirty |=
         MYGPU_STAGE_DIRTY(type, MYGPU_STAGE_DIRTY_UNIFORMS);
      memmove(stage->uniforms.data, buffer->user_buffer, old->buffer_size);
   } else {
      bind_constant_buffer(pipe, type, index, buffer);
   }
}

static void
set_shader_buffers(struct pipe_context *pipe, mesa_shader_stage type,
                   unsigned first, unsigned count,
                   const struct pipe_shader_buffer *buffers, unsigned writable)
{
   struct mygpu_stage *stage = &mygpu_bound_of(pipe)->stages[type];

   for (unsigned i = 0; i < count; i++)
      util_copy_shader_buffer(&stage->ssbos[first + i],
                              buffers ? &buffers[i] : NULL);

   mygpu_bound_of(pipe)->dirty |=
      MYGPU_STAGE_DIRTY(type, MYGPU_STAGE_DIRTY_SSBOS);
}

static void
set_hw_atomic_buffers(struct pipe_context *pipe, unsigned first, unsigned count,
                      const struct pipe_shader_buffer *buffers)
{
   struct mygpu_bound *bound = mygpu_bound_of(pipe);

   for (unsigned i = 0; i < count; i++)
      util_copy_shader_buffer(&bound->counter_buffers[first + i],
                              buffers ? &buffers[i] : NULL);
   bound->dirty |= MYGPU_STAGES_DIRTY(MYGPU_STAGE_DIRTY_SSBOS);
}

static void
set_shader_images(struct pipe_context *pipe, mesa_shader_stage type,
                  unsigned first, unsigned count, unsigned trailing,
                  const struct pipe_image_view *images)
{
   struct mygpu_stage *stage = &mygpu_bound_of(pipe)->stages[type];

   for (unsigned i = 0; i < count + trailing; i++)
      util_copy_image_view(&stage->images[first + i],
                           images && i < count ? &images[i] : NULL);

   mygpu_bound_of(pipe)->dirty |=
      MYGPU_STAGE_DIRTY(type, MYGPU_STAGE_DIRTY_TEXTURES);
}

static void
set_sampler_views(struct pipe_context *pipe, mesa_shader_stage type,
                  unsigned first, unsigned count, unsigned trailing,
                  struct pipe_sampler_view **views)
{
   struct mygpu_stage *stage = &mygpu_bound_of(pipe)->stages[type];

   for (unsigned i = 0; i < count + trailing; i++) {
      pipe_sampler_view_reference(&stage->views[first + i],
                                  views && i < count ? views[i] : NULL);
   }

   mygpu_bound_of(pipe)->dirty |=
      MYGPU_STAGE_DIRTY(type, MYGPU_STAGE_DIRTY_TEXTURES);
}

static void
bind_sampler_states(struct pipe_context *pipe, mesa_shader_stage type,
                    unsigned first, unsigned count, void **samplers)
{
   struct mygpu_stage *stage = &mygpu_bound_of(pipe)->stages[type];

   for (unsigned i = 0; i < count; i++)
      stage->samplers[first + i] = samplers ? samplers[i] : NULL;

   mygpu_bound_of(pipe)->dirty |=
      MYGPU_STAGE_DIRTY(type, MYGPU_STAGE_DIRTY_TEXTURES);
}

void
mygpu_init_state_functions(struct pipe_context *pipe)
{
   pipe->create_blend_state = create_blend;
   pipe->bind_blend_state = bind_blend;
   pipe->delete_blend_state = delete_state;
   pipe->create_rasterizer_state = create_rasterizer;
   pipe->bind_rasterizer_state = bind_rasterizer;
   pipe->delete_rasterizer_state = delete_state;
   pipe->create_depth_stencil_alpha_state = create_depth_stencil;
   pipe->bind_depth_stencil_alpha_state = bind_depth_stencil;
   pipe->delete_depth_stencil_alpha_state = delete_state;
   pipe->create_sampler_state = create_sampler;
   pipe->delete_sampler_state = delete_sampler;
   pipe->create_vertex_elements_state = create_vertex_elements;
   pipe->bind_vertex_elements_state = bind_vertex_elements;
   pipe->delete_vertex_elements_state = delete_state;

   pipe->set_vertex_buffers = set_vertex_buffers;
   pipe->set_framebuffer_state = set_framebuffer_state;
   pipe->set_viewport_states = set_viewport_states;
   pipe->set_scissor_states = set_scissor_states;
   pipe->set_blend_color = set_blend_color;
   pipe->set_stencil_ref = set_stencil_ref;
   pipe->set_sample_mask = set_sample_mask;
   pipe->set_polygon_stipple = set_polygon_stipple;
   pipe->set_min_samples = set_min_samples;
   pipe->set_tess_state = set_tess_state;
   pipe->set_patch_vertices = set_patch_vertices;
   pipe->set_hw_atomic_buffers = set_hw_atomic_buffers;
   pipe->set_shader_images = set_shader_images;
   pipe->set_clip_state = set_clip_state;
   pipe->set_constant_buffer = set_constant_buffer;
   pipe->set_shader_buffers = set_shader_buffers;
   pipe->set_sampler_views = set_sampler_views;
   pipe->bind_sampler_states = bind_sampler_states;
}
