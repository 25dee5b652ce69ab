/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_pipe_handles.h"

#include "util/glheader.h"

#include "mygpu_context.h"
#include "mygpu_screen.h"

static struct mygpu_handles *
handles_of(struct pipe_context *pipe)
{
   return &mygpu_screen(pipe->screen)->handles;
}

/* It copies the view, since that belongs to one context. */
static uint64_t
create_texture_handle(struct pipe_context *pipe, struct pipe_sampler_view *view,
                      const struct pipe_sampler_state *sampler)
{
   if (!view)
      return 0;

   const struct mygpu_handle templ = {
      .resource = view->texture,
      .view = *(struct mygpu_sampler_view *)view,
      .sampler = *sampler,
   };
   return mygpu_handle_create(handles_of(pipe), &templ);
}

static uint64_t
create_image_handle(struct pipe_context *pipe,
                    const struct pipe_image_view *view)
{
   if (!view->resource)
      return 0;

   const struct mygpu_handle templ = {
      .resource = view->resource,
      .is_image = true,
      .image = *view,
   };
   return mygpu_handle_create(handles_of(pipe), &templ);
}

static void
delete_handle(struct pipe_context *pipe, uint64_t value)
{
   mygpu_handle_delete(handles_of(pipe), value);
}

static void
make_image_handle_resident(struct pipe_context *pipe, uint64_t value,
                           unsigned access, bool resident)
{
   struct mygpu_bound *bound = mygpu_bound_of(pipe);
   struct mygpu_handle *handle =
      resident ? mygpu_handle_find(handles_of(pipe), value) : NULL;

   bound->dirty |= MYGPU_STAGES_DIRTY(MYGPU_STAGE_DIRTY_TEXTURES);
   if (!resident)
      mygpu_make_absent(bound->residents, value);
   else if (!handle || !mygpu_make_resident(bound->residents, handle,
                                            access != GL_READ_ONLY))
      mygpu_out_of_memory(mygpu_failure_of(pipe), "a resident handle");
}

static void
make_texture_handle_resident(struct pipe_context *pipe, uint64_t value,
                             bool resident)
{
   make_image_handle_resident(pipe, value, GL_READ_ONLY, resident);
}

void
mygpu_init_handle_functions(struct pipe_context *pipe)
{
   pipe->create_texture_handle = create_texture_handle;
   pipe->create_image_handle = create_image_handle;
   pipe->delete_texture_handle = delete_handle;
   pipe->delete_image_handle = delete_handle;
   pipe->make_texture_handle_resident = make_texture_handle_resident;
   pipe->make_image_handle_resident = make_image_handle_resident;
}
