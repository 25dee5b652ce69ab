/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_dispatch.h"

#include "pass/mygpu_submit.h"
#include "pass/mygpu_stacks.h"
#include "queue/mygpu_work.h"
#include "mygpu_bindings.h"
#include "mygpu_counting.h"
#include "mygpu_kernels.h"
#include "mygpu_variants.h"

/* A dispatch with more groups runs looped, since only loops can be stopped. */
#define MAX_BLOCKS (1u << 24)

/* A looped dispatch has this many threads for each SM. */
#define THREADS_PER_SM 2048

static const struct mygpu_variant *
find_variant(const struct mygpu_bound *bound, bool looped)
{
   struct mygpu_key key;

   memset(&key, 0, MYGPU_KEY_STATE_SIZE);
   key.looped = looped;
   return mygpu_find_variant(&bound->stages[MESA_SHADER_COMPUTE], &key);
}

static struct mygpu_launch
launch_of(const struct mygpu_variant *variant,
          const struct pipe_grid_info *info,
          const struct mygpu_compute_params *params)
{
   struct mygpu_launch launch =
      mygpu_launch_of(&variant->program, info->grid[0], info->grid[1],
                      info->grid[2], params, sizeof(*params));

   launch.scratch_size = variant->program.info.scratch_size;
   return launch;
}

/* Has a first launch find the grid that the looped one works through. */
static bool
prepare_loop(struct mygpu_batch *batch, const struct pipe_grid_info *info,
             struct mygpu_launch launches[2],
             struct mygpu_resolve_grid_args *resolve)
{
   struct mygpu_shared *shared = mygpu_batch_shared(batch);
   const struct mygpu_loaded *resolver =
      mygpu_kernel(&shared->programs, MYGPU_RESOLVE_GRID);
   struct mygpu_launch *launch = &launches[1];
   const unsigned threads =
      launch->block[0] * launch->block[1] * launch->block[2];

   if (!resolver)
      return false;

   resolve->grid = mygpu_batch_upload(batch, info->grid, sizeof(info->grid));
   resolve->command =
      info->indirect ? mygpu_batch_read(batch, mygpu_resource(info->indirect),
                                        MYGPU_WHOLE) +
                          info->indirect_offset
                     : resolve->grid;
   resolve->block_size = threads;
   launches[0] = mygpu_launch_of(resolver, 1, 1, 1, resolve, sizeof(*resolve));

   launch->grid[0] = mygpu_device_info(shared->dev)->sm_count * THREADS_PER_SM /
                     MAX2(threads, 2 * MYGPU_WARP_SIZE);
   launch->grid[1] = launch->grid[2] = 1;
   return true;
}

/* Returns false if memory runs out, or if only a loop would have enough stacks.
 */
static bool
try_dispatch(struct mygpu_batch *batch, const struct mygpu_bound *bound,
             const struct pipe_grid_info *info, bool looped)
{
   struct mygpu_compute_params params = {.watchdog =
                                            mygpu_batch_upload_watchdog(batch)};
   struct mygpu_resolve_grid_args resolve = {
      .counting = mygpu_record_counting(batch, bound, false)};

   looped |= resolve.counting != 0;

   const struct mygpu_variant *variant = find_variant(bound, looped);
   if (!variant)
      return false;

   struct mygpu_launch launches[2] = {[1] = launch_of(variant, info, &params)};
   struct mygpu_launch *launch = &launches[1];
   struct mygpu_storage *stacks;

   if (looped && !prepare_loop(batch, info, launches, &resolve))
      return false;

   params.grid = resolve.grid;
   mygpu_record_bindings(batch, bound, MESA_SHADER_COMPUTE,
                         MYGPU_STAGE_DIRTY_ALL, variant, &params.bindings);

   const bool ready =
      mygpu_provide_stacks(batch, &launch, 1, &stacks) &&
      !batch->out_of_memory &&
      (looped || !memcmp(launch->grid, info->grid, sizeof(info->grid)));

   if (ready) {
      const struct mygpu_use *uses = batch->pass->uses.list.data;
      const unsigned count = mygpu_uses_count(&batch->pass->uses);

      mygpu_work_begin(batch->timeline, uses, count);
      mygpu_queue_uploads(batch);
      for (unsigned i = !looped; i < ARRAY_SIZE(launches); i++)
         mygpu_timeline_launch(batch->timeline, &launches[i]);
      mygpu_note_uploads(&batch->blocks,
                         mygpu_timeline_end(batch->timeline, uses, count));
   }

   mygpu_scratch_return(&mygpu_batch_shared(batch)->scratch, stacks);
   return ready;
}

void
mygpu_dispatch(struct mygpu_batch *batch, const struct mygpu_bound *bound,
               const struct pipe_grid_info *info)
{
   const uint64_t blocks =
      (uint64_t)info->grid[0] * info->grid[1] * info->grid[2];
   const bool looped = info->indirect || blocks > MAX_BLOCKS;

   if (!info->indirect && !blocks)
      return;

   mygpu_submit_batch(batch, "a dispatch");
   if (mygpu_is_lost(&batch->timeline->failure))
      return;

   if (!bound->stages[MESA_SHADER_COMPUTE].shader ||
       (!try_dispatch(batch, bound, info, looped) &&
        (looped || !try_dispatch(batch, bound, info, true))))
      mygpu_out_of_memory(&batch->timeline->failure, "a dispatch");
   mygpu_batch_reset(batch);
}
