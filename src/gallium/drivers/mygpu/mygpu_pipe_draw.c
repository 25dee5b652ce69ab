/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_pipe_draw.h"

#include "util/u_helpers.h"

#include "draw/mygpu_counting.h"
#include "draw/mygpu_dispatch.h"
#include "draw/mygpu_query.h"
#include "mygpu_context.h"
#include "mygpu_screen.h"

static void
draw_vbo(struct pipe_context *pipe, const struct pipe_draw_info *info,
         unsigned first_id, const struct pipe_draw_indirect_info *indirect,
         const struct pipe_draw_start_count_bias *draws, unsigned draw_count)
{
   mygpu_repeat_or_record(&mygpu_context(pipe)->drawer, info, first_id,
                          indirect, draws, draw_count, NULL, 0);
}

static struct pipe_vertex_state *
create_vertex_state(struct pipe_screen *screen,
                    struct pipe_vertex_buffer *buffer,
                    const struct pipe_vertex_element *elements, unsigned count,
                    struct pipe_resource *indices, uint32_t mask)
{
   struct mygpu_vertex_state *state = CALLOC_STRUCT(mygpu_vertex_state);

   if (!state)
      return NULL;

   util_init_pipe_vertex_state(screen, buffer, elements, count, indices, mask,
                               &state->base);
   mygpu_vertex_state_init(state,
                           mygpu_next_serial(&mygpu_screen(screen)->shared));
   return &state->base;
}

static void
destroy_vertex_state(struct pipe_screen *screen,
                     struct pipe_vertex_state *state)
{
   pipe_vertex_buffer_unreference(&state->input.vbuffer);
   pipe_resource_reference(&state->input.indexbuf, NULL);
   FREE(state);
}

/* Display lists mostly have the same buffer and layout. With one state for them
 * all, going from one to the next changes no attributes.
 */
static struct pipe_vertex_state *
share_vertex_state(struct pipe_screen *screen,
                   struct pipe_vertex_buffer *buffer,
                   const struct pipe_vertex_element *elements, unsigned count,
                   struct pipe_resource *indices, uint32_t mask)
{
   return util_vertex_state_cache_get(screen, buffer, elements, count, indices,
                                      mask,
                                      &mygpu_screen(screen)->vertex_states);
}

static void
release_vertex_state(struct pipe_screen *screen,
                     struct pipe_vertex_state *state)
{
   util_vertex_state_destroy(screen, &mygpu_screen(screen)->vertex_states,
                             state);
}

static void
draw_vertex_state(struct pipe_context *pipe, struct pipe_vertex_state *state,
                  uint32_t mask, struct pipe_draw_vertex_state_info how,
                  const struct pipe_draw_start_count_bias *draws,
                  unsigned draw_count)
{
   const struct pipe_draw_info info = {
      .mode = how.mode,
      .index_size = sizeof(uint32_t),
      .instance_count = 1,
      .index.resource = state->input.indexbuf,
   };

   mygpu_repeat_or_record(&mygpu_context(pipe)->drawer, &info, 0, NULL, draws,
                          draw_count, (struct mygpu_vertex_state *)state, mask);

   if (how.take_vertex_state_ownership)
      pipe_vertex_state_reference(&state, NULL);
}

static void
launch_grid(struct pipe_context *pipe, const struct pipe_grid_info *info)
{
   mygpu_dispatch(mygpu_batch_of(pipe), mygpu_bound_of(pipe), info);
}

static struct pipe_stream_output_target *
create_target(struct pipe_context *pipe, struct pipe_resource *buffer,
              unsigned offset, unsigned size)
{
   struct mygpu_feedback_target *target = CALLOC_STRUCT(mygpu_feedback_target);

   if (!target) {
      mygpu_out_of_memory(mygpu_failure_of(pipe), "a feedback buffer");
      return NULL;
   }

   pipe_reference_init(&target->base.reference, 1);
   pipe_resource_reference(&target->base.buffer, buffer);
   target->base.context = pipe;
   target->base.buffer_offset = offset;
   target->base.buffer_size = size;
   return &target->base;
}

static void
destroy_target(struct pipe_context *pipe,
               struct pipe_stream_output_target *target)
{
   pipe_resource_reference(&target->buffer, NULL);
   mygpu_storage_reference(&mygpu_feedback_target(target)->filled, NULL);
   FREE(target);
}

static void
set_targets(struct pipe_context *pipe, unsigned count,
            struct pipe_stream_output_target **targets, const unsigned *offsets,
            enum mesa_prim output_prim)
{
   struct mygpu_batch *batch = mygpu_batch_of(pipe);
   struct mygpu_bound *bound = mygpu_bound_of(pipe);

   for (unsigned i = 0; i < PIPE_MAX_SO_BUFFERS; i++) {
      struct mygpu_feedback_target *target =
         i < count ? mygpu_feedback_target(targets[i]) : NULL;

      pipe_so_target_reference(&bound->feedback[i],
                               target ? &target->base : NULL);
      if (!target)
         continue;

      const bool append = offsets[i] == UINT_MAX;
      if ((!append || !target->filled) &&
          !mygpu_counter_reset(batch, &target->filled, append ? 0 : offsets[i]))
         batch->out_of_memory = true;
   }

   bound->feedback_count = count;
   bound->dirty |= MYGPU_DIRTY_FEEDBACK;
}

void
mygpu_init_draw_functions(struct pipe_context *pipe)
{
   pipe->draw_vbo = draw_vbo;
   pipe->draw_vertex_state = draw_vertex_state;
   pipe->launch_grid = launch_grid;
   pipe->create_stream_output_target = create_target;
   pipe->stream_output_target_destroy = destroy_target;
   pipe->set_stream_output_targets = set_targets;
}

void
mygpu_init_vertex_state_functions(struct pipe_screen *screen)
{
   struct util_vertex_state_cache *cache = &mygpu_screen(screen)->vertex_states;

   util_vertex_state_cache_init(cache, create_vertex_state,
                                destroy_vertex_state);
   screen->create_vertex_state = share_vertex_state;
   screen->vertex_state_destroy = release_vertex_state;
}
