/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_bound.h"

#include "util/u_framebuffer.h"

static void
release_stage(struct mygpu_stage *stage)
{
   for (unsigned i = 0; i < ARRAY_SIZE(stage->ubos); i++)
      pipe_resource_reference(&stage->ubos[i].buffer, NULL);
   for (unsigned i = 0; i < ARRAY_SIZE(stage->ssbos); i++)
      pipe_resource_reference(&stage->ssbos[i].buffer, NULL);
   for (unsigned i = 0; i < ARRAY_SIZE(stage->views); i++)
      pipe_sampler_view_reference(&stage->views[i], NULL);
   for (unsigned i = 0; i < ARRAY_SIZE(stage->images); i++)
      pipe_resource_reference(&stage->images[i].resource, NULL);
   util_dynarray_fini(&stage->uniforms);
}

void
mygpu_bound_finish(struct mygpu_bound *bound)
{
   for (unsigned i = 0; i < ARRAY_SIZE(bound->stages); i++)
      release_stage(&bound->stages[i]);
   for (unsigned i = 0; i < ARRAY_SIZE(bound->feedback); i++)
      pipe_so_target_reference(&bound->feedback[i], NULL);
   for (unsigned i = 0; i < ARRAY_SIZE(bound->vertex_buffers); i++)
      pipe_vertex_buffer_unreference(&bound->vertex_buffers[i]);
   for (unsigned i = 0; i < ARRAY_SIZE(bound->counter_buffers); i++)
      pipe_resource_reference(&bound->counter_buffers[i].buffer, NULL);
   util_unreference_framebuffer_state(&bound->framebuffer);
}
