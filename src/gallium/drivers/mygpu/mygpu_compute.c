/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Compute dispatches. Each is a batch of its own, for the sake of its uploads.
 */

#include "mygpu_emit.h"

/* A dispatch that needs more scratch memory is split into several launches. */
#define MAX_SCRATCH_SIZE (64u << 20)

/* Returns false if memory runs out. */
static bool
provide_scratch(struct mygpu_context *ctx, const struct mygpu_loaded *program,
                struct mygpu_launch *launch)
{
   const uint64_t block_size =
      (uint64_t)program->info.scratch_size *
      ALIGN_POT(program->block[0] * program->block[1] * program->block[2],
                MYGPU_WARP_SIZE);
   uint64_t blocks = MAX2(MAX_SCRATCH_SIZE / block_size, 1), size = block_size;

   for (unsigned i = 0; i < 3; i++) {
      launch->grid[i] = MIN2(launch->grid[i], blocks);
      blocks /= launch->grid[i];
      size *= launch->grid[i];
   }

   if (!mygpu_context_reserve(ctx, &ctx->scratch, size))
      return false;

   mygpu_batch_keep(&ctx->batch, ctx->scratch, MYGPU_WRITE);
   launch->scratch = ctx->scratch->va;
   launch->scratch_size = program->info.scratch_size;
   return true;
}

/* Covers the whole grid with launches of the size given. */
static void
queue_launches(struct mygpu_device *dev, const struct mygpu_launch *largest,
               struct mygpu_compute_params *params)
{
   uint32_t *at = params->first_block;

   while (at[2] < params->grid[2]) {
      struct mygpu_launch launch = *largest;

      for (unsigned i = 0; i < 3; i++)
         launch.grid[i] = MIN2(largest->grid[i], params->grid[i] - at[i]);
      mygpu_queue_launch(dev, &launch);

      for (unsigned i = 0; i < 3; i++) {
         at[i] += launch.grid[i];
         if (at[i] < params->grid[i] || i == 2)
            break;
         at[i] = 0;
      }
   }
}

static bool
dispatch(struct mygpu_context *ctx, const struct pipe_grid_info *info)
{
   struct mygpu_compute_params params = {0};
   struct mygpu_key key = {0};

   memcpy(params.grid, info->grid, sizeof(params.grid));
   if (!mygpu_emit_stage(ctx, MESA_SHADER_COMPUTE, &key, &params.bindings))
      return false;

   const struct mygpu_loaded *program =
      &ctx->stages[MESA_SHADER_COMPUTE].variant->program;
   struct mygpu_launch launch =
      mygpu_launch_of(program, info->grid[0], info->grid[1], info->grid[2],
                      &params, sizeof(params));

   if ((program->info.scratch_size &&
        !provide_scratch(ctx, program, &launch)) ||
       ctx->batch.out_of_memory)
      return false;

   ctx->last_point = mygpu_queue_begin(ctx->batch.dev);
   mygpu_batch_queue_uploads(&ctx->batch, ctx->last_point);
   queue_launches(ctx->batch.dev, &launch, &params);
   mygpu_queue_end(ctx->batch.dev);
   return true;
}

static void
launch_grid(struct pipe_context *pipe, const struct pipe_grid_info *info)
{
   struct mygpu_context *ctx = mygpu_context(pipe);

   if (!info->grid[0] || !info->grid[1] || !info->grid[2])
      return;

   mygpu_flush(ctx, "a dispatch");
   if (!dispatch(ctx, info))
      mesa_loge("mygpu: out of memory, so a dispatch is lost");
   mygpu_batch_reset(&ctx->batch);
}

void
mygpu_init_compute_functions(struct pipe_context *pipe)
{
   pipe->launch_grid = launch_grid;
}
