/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Compute dispatches. Each is a batch of its own, for the sake of its uploads.
 */

#include "mygpu_emit.h"
#include "mygpu_kernels.h"

/* A dispatch that needs more scratch memory runs looped. */
#define MAX_SCRATCH_SIZE (64u << 20)

/* So does one with more groups, since only loops can be stopped. */
#define MAX_BLOCKS (1u << 24)

/* A looped dispatch has this many threads for each SM. */
#define THREADS_PER_SM 2048

static const struct mygpu_loaded *
emit_shader(struct mygpu_context *ctx, bool looped,
            struct mygpu_bindings *bindings)
{
   struct mygpu_key key = {0};

   key.looped = looped;
   return mygpu_emit_stage(ctx, MESA_SHADER_COMPUTE, &key, bindings)
             ? &ctx->stages[MESA_SHADER_COMPUTE].variant->program
             : NULL;
}

static unsigned
block_threads(const struct mygpu_loaded *program)
{
   return program->block[0] * program->block[1] * program->block[2];
}

static uint64_t
max_blocks(const struct mygpu_loaded *program)
{
   const uint64_t size = (uint64_t)program->info.scratch_size *
                         ALIGN_POT(block_threads(program), MYGPU_WARP_SIZE);

   return size ? MAX2(MAX_SCRATCH_SIZE / size, 1) : MAX_BLOCKS;
}

static bool
dispatch(struct mygpu_context *ctx, const struct pipe_grid_info *info)
{
   struct mygpu_batch *batch = &ctx->batch;
   struct mygpu_compute_params params = {.watchdog =
                                            mygpu_upload_watchdog(ctx)};
   struct mygpu_resolve_grid_args resolve = {
      .counting = mygpu_upload_counting(ctx, false)};
   struct mygpu_launch launches[2];
   unsigned count = 0;

   bool looped = info->indirect || resolve.counting;
   const struct mygpu_loaded *program =
      emit_shader(ctx, looped, &params.bindings);

   if (program && !looped &&
       (uint64_t)info->grid[0] * info->grid[1] * info->grid[2] >
          max_blocks(program)) {
      looped = true;
      program = emit_shader(ctx, looped, &params.bindings);
   }

   if (!program)
      return false;

   struct mygpu_launch launch =
      mygpu_launch_of(program, info->grid[0], info->grid[1], info->grid[2],
                      &params, sizeof(params));

   if (looped) {
      const struct mygpu_loaded *resolver =
         mygpu_kernel(ctx->screen, MYGPU_RESOLVE_GRID);
      if (!resolver)
         return false;

      params.grid = resolve.grid =
         mygpu_batch_upload(batch, info->grid, sizeof(info->grid));
      resolve.command =
         info->indirect
            ? mygpu_read_buffer(ctx, info->indirect, info->indirect_offset)
            : resolve.grid;
      resolve.block_size = block_threads(program);
      launches[count++] =
         mygpu_launch_of(resolver, 1, 1, 1, &resolve, sizeof(resolve));

      launch.grid[0] = mygpu_device_info(batch->dev)->sm_count *
                       THREADS_PER_SM /
                       MAX2(block_threads(program), 2 * MYGPU_WARP_SIZE);
      launch.grid[1] = launch.grid[2] = 1;
   }

   launch.scratch_size = program->info.scratch_size;
   if (!mygpu_provide_scratch(ctx, &launch, max_blocks(program)) ||
       batch->out_of_memory)
      return false;
   launches[count++] = launch;

   mygpu_work_begin(ctx);
   mygpu_batch_queue_uploads(batch, ctx->screen->queue);
   for (unsigned i = 0; i < count; i++)
      mygpu_work_launch(ctx, &launches[i]);
   mygpu_work_end(ctx);
   mygpu_batch_stamp(batch, ctx->last_point);
   return true;
}

static void
launch_grid(struct pipe_context *pipe, const struct pipe_grid_info *info)
{
   struct mygpu_context *ctx = mygpu_context(pipe);

   if (!info->indirect && !(info->grid[0] && info->grid[1] && info->grid[2]))
      return;

   mygpu_flush(ctx, "a dispatch");
   if (!mygpu_context_is_lost(ctx) &&
       !(ctx->stages[MESA_SHADER_COMPUTE].shader && dispatch(ctx, info)))
      mygpu_out_of_memory(ctx, "a dispatch");
   mygpu_batch_reset(&ctx->batch);
}

void
mygpu_init_compute_functions(struct pipe_context *pipe)
{
   pipe->launch_grid = launch_grid;
}
