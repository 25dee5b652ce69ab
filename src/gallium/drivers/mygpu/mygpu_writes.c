/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_writes.h"

#include "abi/copy.h"
#include "mygpu_context.h"
#include "mygpu_kernels.h"

#define MAX_WRITES   1024
#define STAGING_SIZE (256 * 1024)

/* The launch makes all its writes at once, so they must not overlap. */
static bool
can_join(const struct mygpu_writes *writes, uint64_t to, unsigned size)
{
   if (writes->count == MAX_WRITES || writes->used + size > STAGING_SIZE)
      return false;
   if (to >= writes->high || to + size <= writes->low)
      return true;

   const struct mygpu_write *records = writes->staging->map;

   for (unsigned i = 0; i < writes->count; i++) {
      if (to < records[i].to + records[i].size && records[i].to < to + size)
         return false;
   }

   return true;
}

static bool
start_writes(struct mygpu_context *ctx)
{
   struct mygpu_writes *writes = &ctx->writes;

   writes->kernel = mygpu_kernel(ctx->screen, MYGPU_MAKE_WRITES);
   if (writes->kernel)
      writes->staging =
         mygpu_mem_create(ctx->screen->dev, MYGPU_HEAP_HOST, STAGING_SIZE);

   writes->count = 0;
   writes->used = MAX_WRITES * sizeof(struct mygpu_write);
   writes->low = UINT64_MAX;
   writes->high = 0;
   return writes->staging;
}

static bool
keep_target(struct mygpu_writes *writes, struct mygpu_mem *mem)
{
   if (writes->targets.size &&
       util_dynarray_top(&writes->targets, struct mygpu_mem *) == mem)
      return true;

   struct mygpu_mem **kept =
      util_dynarray_grow(&writes->targets, struct mygpu_mem *, 1);

   if (kept) {
      *kept = NULL;
      mygpu_mem_reference(kept, mem);
   }

   return kept;
}

bool
mygpu_write_small(struct mygpu_context *ctx, struct mygpu_use dst,
                  uint64_t offset, const void *data, unsigned size)
{
   struct mygpu_writes *writes = &ctx->writes;
   const uint64_t to = dst.mem->va + offset;

   if (mygpu_pass_conflicts(ctx, dst.mem, dst.access))
      mygpu_flush(ctx, "an upload");
   if (writes->staging && !can_join(writes, to, size))
      mygpu_flush_writes(ctx);

   if ((!writes->staging && !start_writes(ctx)) ||
       !keep_target(writes, dst.mem))
      return false;

   struct mygpu_write *records = writes->staging->map;

   records[writes->count++] = (struct mygpu_write){to, writes->used, size};
   memcpy((uint8_t *)writes->staging->map + writes->used, data, size);
   writes->used += ALIGN_POT(size, sizeof(uint32_t));
   writes->low = MIN2(writes->low, to);
   writes->high = MAX2(writes->high, to + size);
   return true;
}

void
mygpu_queue_writes(struct mygpu_context *ctx)
{
   struct mygpu_writes *writes = &ctx->writes;

   if (!writes->staging)
      return;

   const struct mygpu_make_writes_args args = {writes->staging->va};
   const struct mygpu_launch launch =
      mygpu_launch_of(writes->kernel, writes->count, 1, 1, &args, sizeof(args));

   util_dynarray_foreach(&writes->targets, struct mygpu_mem *, mem)
      mygpu_queue_wait_for_mem(ctx->screen->queue, *mem, true);
   mygpu_work_launch(ctx, &launch);
}

void
mygpu_stamp_writes(struct mygpu_context *ctx)
{
   struct mygpu_writes *writes = &ctx->writes;

   if (!writes->staging)
      return;

   util_dynarray_foreach(&writes->targets, struct mygpu_mem *, mem) {
      mygpu_mem_stamp(*mem, MYGPU_WRITE, ctx->last_point);
      mygpu_mem_reference(mem, NULL);
   }
   util_dynarray_clear(&writes->targets);

   mygpu_mem_stamp(writes->staging, MYGPU_READ, ctx->last_point);
   mygpu_mem_reference(&writes->staging, NULL);
}

void
mygpu_flush_writes(struct mygpu_context *ctx)
{
   if (ctx->writes.staging) {
      mygpu_work_begin(ctx);
      mygpu_work_end(ctx);
   }
}
