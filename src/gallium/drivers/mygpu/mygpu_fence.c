/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_fence.h"

#include "util/u_memory.h"

#include "mygpu_screen.h"

struct pipe_fence_handle *
mygpu_fence_create(mygpu_point point)
{
   struct pipe_fence_handle *fence = CALLOC_STRUCT(pipe_fence_handle);

   if (fence) {
      pipe_reference_init(&fence->reference, 1);
      fence->point = point;
   }

   return fence;
}

static void
fence_reference(struct pipe_screen *screen, struct pipe_fence_handle **dst,
                struct pipe_fence_handle *src)
{
   if (pipe_reference(*dst ? &(*dst)->reference : NULL,
                      src ? &src->reference : NULL))
      FREE(*dst);
   *dst = src;
}

static bool
fence_finish(struct pipe_screen *screen, struct pipe_context *pipe,
             struct pipe_fence_handle *fence, uint64_t timeout)
{
   return mygpu_point_wait(mygpu_screen(screen)->shared.dev, fence->point,
                           timeout);
}

void
mygpu_init_fence_functions(struct pipe_screen *screen)
{
   screen->fence_reference = fence_reference;
   screen->fence_finish = fence_finish;
}
