/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The vertices of display lists, which Mesa then draws without binding them. */

#include "util/u_helpers.h"

#include "mygpu_draw.h"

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
   state->serial = mygpu_screen_next_serial(mygpu_screen(screen));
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

void
mygpu_draw_vertex_state(struct pipe_context *pipe,
                        struct pipe_vertex_state *state, uint32_t mask,
                        struct pipe_draw_vertex_state_info how,
                        const struct pipe_draw_start_count_bias *draws,
                        unsigned draw_count)
{
   const struct pipe_draw_info info = {
      .mode = how.mode,
      .index_size = sizeof(uint32_t),
      .instance_count = 1,
      .index.resource = state->input.indexbuf,
   };

   mygpu_record_draws(mygpu_context(pipe), &info, 0, NULL, draws, draw_count,
                      (struct mygpu_vertex_state *)state, mask);

   if (how.take_vertex_state_ownership)
      pipe_vertex_state_reference(&state, NULL);
}

void
mygpu_init_vertex_state_functions(struct pipe_screen *screen)
{
   screen->create_vertex_state = create_vertex_state;
   screen->vertex_state_destroy = destroy_vertex_state;
}
