/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_submit.h"

#include "util/os_time.h"

#include "mygpu_context.h"

void
mygpu_mem_stamp(struct mygpu_mem *mem, enum mygpu_access access, uint64_t point)
{
   mygpu_mem_note_use(mem, point, access != MYGPU_READ);
}

bool
mygpu_pass_conflicts(struct mygpu_context *ctx, struct mygpu_mem *mem,
                     enum mygpu_access access)
{
   return mygpu_batch_conflicts(&ctx->batch, mem, access);
}

void
mygpu_work_begin(struct mygpu_context *ctx)
{
   if (ctx->screen->debug & MYGPU_DEBUG_PROFILE)
      mygpu_timer_init(&ctx->timer, ctx->screen);

   simple_mtx_lock(&ctx->screen->queue_lock);
   mygpu_timer_mark(&ctx->timer, ctx->screen->queue, NULL);
   mygpu_queue_writes(ctx);
}

void
mygpu_work_launch(struct mygpu_context *ctx, const struct mygpu_launch *launch)
{
   mygpu_queue_launch(ctx->screen->queue, launch);
   mygpu_timer_mark(&ctx->timer, ctx->screen->queue, launch->name);
}

void
mygpu_work_end(struct mygpu_context *ctx)
{
   ctx->last_point = mygpu_queue_submit(ctx->screen->queue);
   simple_mtx_unlock(&ctx->screen->queue_lock);
   mygpu_stamp_writes(ctx);

   if (ctx->timer.mem)
      mygpu_timer_report(&ctx->timer, ctx->screen->dev, ctx->last_point);
}

static void
begin_using(struct mygpu_context *ctx, const struct mygpu_use *uses,
            unsigned use_count, const char *reason)
{
   for (unsigned i = 0; i < use_count; i++) {
      if (mygpu_pass_conflicts(ctx, uses[i].mem, uses[i].access))
         mygpu_flush(ctx, reason);
   }

   mygpu_work_begin(ctx);
   for (unsigned i = 0; i < use_count; i++)
      mygpu_queue_wait_for_mem(ctx->screen->queue, uses[i].mem, true);
}

static void
end_using(struct mygpu_context *ctx, const struct mygpu_use *uses,
          unsigned use_count)
{
   mygpu_work_end(ctx);
   for (unsigned i = 0; i < use_count; i++)
      mygpu_mem_stamp(uses[i].mem, uses[i].access, ctx->last_point);
}

void
mygpu_submit_launch(struct mygpu_context *ctx,
                    const struct mygpu_launch *launch,
                    const struct mygpu_use *uses, unsigned use_count)
{
   begin_using(ctx, uses, use_count, launch->name);
   mygpu_work_launch(ctx, launch);
   end_using(ctx, uses, use_count);
}

void
mygpu_submit_copy(struct mygpu_context *ctx, struct mygpu_use dst,
                  uint64_t dst_offset, struct mygpu_mem *src,
                  uint64_t src_offset, uint64_t size)
{
   const struct mygpu_use uses[] = {dst, {src, MYGPU_READ}};

   begin_using(ctx, uses, ARRAY_SIZE(uses), "copy");
   mygpu_queue_copy(ctx->screen->queue, dst.mem->va + dst_offset,
                    src->va + src_offset, size);
   end_using(ctx, uses, ARRAY_SIZE(uses));
}

bool
mygpu_mem_is_busy(struct mygpu_context *ctx, struct mygpu_mem *mem,
                  enum mygpu_access access)
{
   return mygpu_pass_conflicts(ctx, mem, access) ||
          !mygpu_mem_wait(mem, access != MYGPU_READ, 0);
}

void
mygpu_wait_for_mem(struct mygpu_context *ctx, struct mygpu_mem *mem,
                   enum mygpu_access access)
{
   if (mygpu_pass_conflicts(ctx, mem, access))
      mygpu_flush(ctx, "host access");

   mygpu_mem_wait(mem, access != MYGPU_READ, OS_TIMEOUT_INFINITE);
   mygpu_check_results(ctx);
}
