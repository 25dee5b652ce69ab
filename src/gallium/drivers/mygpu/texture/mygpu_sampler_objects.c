/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Creating and destroying sampler views and states. */

#include "pipe/p_context.h"
#include "util/u_inlines.h"
#include "util/u_memory.h"

#include "resource/mygpu_resource.h"

static struct pipe_sampler_view *
create_sampler_view(struct pipe_context *pctx, struct pipe_resource *resource,
                    const struct pipe_sampler_view *templ)
{
   struct mygpu_sampler_view *view = MALLOC_STRUCT(mygpu_sampler_view);
   if (!view)
      return NULL;

   mygpu_resource_initialize(mygpu_resource(resource), MYGPU_ALL_LEVELS);
   mygpu_sampler_view_init(view, resource, templ);
   pipe_reference_init(&view->base.reference, 1);
   pipe_reference(NULL, &resource->reference);
   view->base.context = pctx;
   return &view->base;
}

static void
destroy_sampler_view(struct pipe_context *pctx, struct pipe_sampler_view *view)
{
   pipe_resource_reference(&view->texture, NULL);
   FREE(view);
}

static void *
create_sampler_state(struct pipe_context *pctx,
                     const struct pipe_sampler_state *state)
{
   struct mygpu_sampler_state *sampler = MALLOC_STRUCT(mygpu_sampler_state);

   if (sampler)
      sampler->base = *state;
   return sampler;
}

static void
delete_sampler_state(struct pipe_context *pctx, void *sampler)
{
   FREE(sampler);
}

void
mygpu_init_texture_functions(struct pipe_context *pctx)
{
   pctx->create_sampler_view = create_sampler_view;
   pctx->sampler_view_destroy = destroy_sampler_view;
   pctx->sampler_view_release = u_default_sampler_view_release;
   pctx->create_sampler_state = create_sampler_state;
   pctx->delete_sampler_state = delete_sampler_state;
}
