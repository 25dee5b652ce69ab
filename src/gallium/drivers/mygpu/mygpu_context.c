/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_context.h"

#include "util/u_blitter.h"
#include "util/u_debug_cb.h"
#include "util/u_upload_mgr.h"

#include "pass/mygpu_submit.h"
#include "queue/mygpu_writes.h"
#include "mygpu_fence.h"
#include "mygpu_pipe_blit.h"
#include "mygpu_pipe_draw.h"
#include "mygpu_pipe_handles.h"
#include "mygpu_pipe_query.h"
#include "mygpu_pipe_resource.h"
#include "mygpu_pipe_shader.h"
#include "mygpu_pipe_state.h"
#include "mygpu_screen.h"

static void
flush(struct pipe_context *pipe, struct pipe_fence_handle **fence,
      unsigned flags)
{
   struct mygpu_context *ctx = mygpu_context(pipe);

   ctx->timeline.flushes++;
   mygpu_submit_batch(mygpu_batch_of(pipe), "a flush");
   mygpu_timeline_settle(&ctx->timeline);
   mygpu_writes_flush(&ctx->timeline);
   ctx->timeline.is_mid_frame = false;

   if (fence) {
      pipe->screen->fence_reference(pipe->screen, fence, NULL);

      /* The submission takes in any wait that has no work after it yet. */
      *fence = mygpu_fence_create(mygpu_queue_submit(ctx->timeline.queue));
   }
}

static void
texture_barrier(struct pipe_context *pipe, unsigned flags)
{
   mygpu_submit_batch(mygpu_batch_of(pipe), "a barrier");
}

/* The driver sees all other dependencies itself. */
static void
memory_barrier(struct pipe_context *pipe, unsigned flags)
{
   if (mygpu_batch_of(pipe)->pass->uses_storage)
      mygpu_submit_batch(mygpu_batch_of(pipe), "a barrier");
}

/* Recorded work may as well wait too, which saves ending the pass. */
static void
fence_server_sync(struct pipe_context *pipe, struct pipe_fence_handle *fence,
                  uint64_t value)
{
   mygpu_queue_wait_for(mygpu_context(pipe)->timeline.queue, fence->point);
}

static void
set_lost_work_callback(struct pipe_context *pipe,
                       const struct pipe_lost_work_callback *callback)
{
   mygpu_failure_of(pipe)->errors =
      callback ? *callback : (struct pipe_lost_work_callback){0};
}

static enum pipe_reset_status
get_device_reset_status(struct pipe_context *pipe)
{
   return mygpu_reset_status(mygpu_failure_of(pipe));
}

static void
get_sample_position(struct pipe_context *pipe, unsigned samples, unsigned index,
                    float *position)
{
   samples = MAX2(samples, 1);
   position[0] = (MYGPU_SAMPLE_COLUMN(samples, index) + 0.5f) / samples;
   position[1] = (MYGPU_SAMPLE_ROW(samples, index) + 0.5f) / samples;
}

static void
destroy(struct pipe_context *pipe)
{
   struct mygpu_context *ctx = mygpu_context(pipe);

   /* The GL context is already gone. */
   set_lost_work_callback(pipe, NULL);

   if (ctx->blitter) {
      mygpu_submit_batch(mygpu_batch_of(pipe), "the context's end");
      util_blitter_destroy(ctx->blitter);
   }

   if (pipe->stream_uploader)
      u_upload_destroy(pipe->stream_uploader);

   mygpu_residents_finish(&ctx->residents);
   mygpu_bound_finish(mygpu_bound_of(pipe));
   mygpu_launcher_destroy(mygpu_batch_of(pipe));
   mygpu_batch_finish(mygpu_batch_of(pipe));
   mygpu_writes_finish(&ctx->timeline);
   mygpu_shared_leave(ctx->timeline.shared, ctx->timeline.last_point);
   mygpu_timeline_finish(&ctx->timeline);
   slab_destroy_child(&ctx->transfer_pool);
   FREE_CL(ctx);
}

static void
init_functions(struct pipe_context *pipe)
{
   pipe->destroy = destroy;
   pipe->flush = flush;
   pipe->texture_barrier = texture_barrier;
   pipe->memory_barrier = memory_barrier;
   pipe->fence_server_sync = fence_server_sync;
   pipe->get_sample_position = get_sample_position;
   pipe->set_debug_callback = u_default_set_debug_callback;
   pipe->set_lost_work_callback = set_lost_work_callback;
   pipe->get_device_reset_status = get_device_reset_status;

   mygpu_init_blit_functions(pipe);
   mygpu_init_draw_functions(pipe);
   mygpu_init_handle_functions(pipe);
   mygpu_init_query_functions(pipe);
   mygpu_init_resource_functions(pipe);
   mygpu_init_shader_functions(pipe);
   mygpu_init_state_functions(pipe);
}

struct pipe_context *
mygpu_context_create(struct pipe_screen *pscreen, void *priv, unsigned flags)
{
   struct mygpu_screen *screen = mygpu_screen(pscreen);
   struct mygpu_context *ctx = CALLOC_STRUCT_CL(mygpu_context);

   if (!ctx || mygpu_device_is_lost(screen->shared.dev) ||
       !mygpu_shared_join(&screen->shared)) {
      FREE_CL(ctx);
      return NULL;
   }

   struct pipe_context *pipe = &ctx->base;
   struct mygpu_bound *bound = mygpu_bound_of(pipe);

   pipe->screen = pscreen;
   pipe->priv = priv;
   init_functions(pipe);

   bound->dirty = UINT64_MAX;
   bound->residents = &ctx->residents;
   bound->sample_mask = ~0u;
   bound->patch_vertices = 3;
   bound->shape = (struct mygpu_shape){.layers = 1, .samples = 1};
   slab_create_child(&ctx->transfer_pool, &screen->transfer_pool);

   pipe->stream_uploader = pipe->const_uploader = u_upload_create_default(pipe);
   if (mygpu_timeline_init(&ctx->timeline, &screen->shared) &&
       pipe->stream_uploader && mygpu_start_watchdog(mygpu_failure_of(pipe)) &&
       mygpu_batch_init(mygpu_batch_of(pipe), &ctx->timeline))
      ctx->blitter = util_blitter_create(pipe);

   if (!ctx->blitter) {
      destroy(pipe);
      return NULL;
   }

   return pipe;
}
