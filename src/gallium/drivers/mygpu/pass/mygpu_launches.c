/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_launches.h"

#include "mygpu_culling.h"
#include "mygpu_depth.h"
#include "mygpu_framebuffer.h"
#include "mygpu_stacks.h"
#include "mygpu_tiles.h"

/* The blocks for each SM of a kernel that loops over work sized by the GPU. */
#define BLOCKS_PER_SM 8

/* A part of a scan has at least so many indices or lines, and all of a launch's
 * draws have at most so many parts.
 */
#define MIN_PART_LENGTH 2048
#define MAX_PASS_PARTS  4096

/* What is known of a pass while its jobs are made. */
struct submission {
   struct mygpu_batch *batch;
   struct mygpu_rounds *rounds;
   struct mygpu_pass pass;
   struct mygpu_tiling tiling;
   struct mygpu_culling culling;
   uint64_t lists[MYGPU_LISTS];
   /* Where a planned pass's plans report to. */
   uint64_t report;
   bool failed;
};

/* Adds nothing if there are no blocks. */
static struct mygpu_job *
add_job(struct submission *s, enum mygpu_step step, unsigned kernel,
        unsigned blocks)
{
   const struct mygpu_loaded *program =
      blocks ? mygpu_kernel(&mygpu_batch_shared(s->batch)->programs, kernel)
             : NULL;

   if (!program) {
      s->failed |= blocks > 0;
      return NULL;
   }

   assert(s->rounds->job_count < MYGPU_MAX_JOBS);
   struct mygpu_job *job = &s->rounds->jobs[s->rounds->job_count++];

   job->step = step;
   job->kernel = kernel;
   job->only_later_rounds = false;
   job->params = (union mygpu_job_params){.pass = s->pass};
   job->launch = mygpu_launch_of(program, blocks, 1, 1, &job->params,
                                 mygpu_kernels[kernel].params_size);
   job->launch.scratch_size = program->info.scratch_size;
   return job;
}

static unsigned
listed(const struct submission *s, enum mygpu_list list)
{
   return util_dynarray_num_elements(&s->batch->pass->lists[list], uint32_t);
}

/* For a kernel that takes the pass, a list of draws, and maybe its length. */
static void
add_listed(struct submission *s, enum mygpu_step step, unsigned kernel,
           enum mygpu_list list, unsigned draws_per_block)
{
   struct mygpu_job *job =
      add_job(s, step, kernel, DIV_ROUND_UP(listed(s, list), draws_per_block));

   if (job) {
      job->params.listed.list = s->lists[list];
      job->params.listed.count = listed(s, list);
   }
}

static void
add_moves(struct submission *s, enum mygpu_step step, enum mygpu_list list)
{
   const unsigned count = util_dynarray_num_elements(
      &s->batch->pass->lists[list], struct mygpu_move);
   struct mygpu_job *job =
      add_job(s, step, MYGPU_MAKE_MOVES, DIV_ROUND_UP(count, MYGPU_WARP_SIZE));

   if (job)
      job->params.moves = (struct mygpu_make_moves_args){s->lists[list], count};
}

/* For a kernel that scans along each listed draw, in parts if one may be long.
 */
static void
add_scan(struct submission *s, enum mygpu_step step, unsigned kernel,
         enum mygpu_list list, uint64_t longest)
{
   const unsigned draws = listed(s, list);

   if (!draws)
      return;

   const bool whole =
      mygpu_batch_shared(s->batch)->debug & MYGPU_DEBUG_NO_PARTS;
   const unsigned parts =
      whole ? 1
            : CLAMP(MIN2(longest / MIN_PART_LENGTH, MAX_PASS_PARTS / draws), 1,
                    MYGPU_MAX_PARTS);
   uint64_t sums = 0;

   if (parts > 1)
      mygpu_batch_alloc(s->batch, draws * parts * MYGPU_PART_SIZE, &sums);

   for (int summing = parts > 1; summing >= 0; summing--) {
      struct mygpu_job *job = add_job(s, step, kernel, draws);

      if (job) {
         job->launch.grid[1] = parts;
         job->params.scan.list = s->lists[list];
         job->params.scan.sums = sums;
         job->params.scan.summing = summing;
      }
   }
}

static struct mygpu_job *
add_plan(struct submission *s, enum mygpu_step step, unsigned kernel,
         enum mygpu_plan_level level)
{
   struct mygpu_job *job = add_job(s, step, kernel, 1);

   if (job) {
      job->params.plan.budget = s->rounds->arena.budgets[level];
      job->params.plan.report = s->report;
   }
   return job;
}

/* Gives a launch what the shaders that it calls need. */
static void
provide_for_callees(struct submission *s, struct mygpu_job *job,
                    enum mygpu_caller caller)
{
   const struct mygpu_callee_needs *needs = &s->batch->pass->needs[caller];

   if (!job)
      return;

   job->launch.registers = MAX2(job->launch.registers, needs->registers);
   job->launch.scratch_size += needs->scratch_size;
}

/* Whether the plan has patches or restart tables to give memory to first. */
static bool
plans_front(const struct submission *s)
{
   return s->rounds->arena.planned &&
          s->batch->pass->largest[MYGPU_FRONT].bytes;
}

/* The grid of a kernel whose blocks each take a group of chunks, or several. */
static unsigned
group_blocks(const struct submission *s)
{
   struct mygpu_device *dev = mygpu_batch_shared(s->batch)->dev;
   const unsigned groups = mygpu_arena_groups(&s->rounds->arena);

   /* Blocks that find nothing to do are not free. */
   return s->batch->pass->has_unknown_sizes
             ? MIN2(groups, BLOCKS_PER_SM * mygpu_device_info(dev)->sm_count)
             : groups;
}

static void
add_culling(struct submission *s)
{
   struct mygpu_job *job =
      add_job(s, MYGPU_STEP_START, MYGPU_CULL,
              DIV_ROUND_UP(s->culling.lot_count, MYGPU_CULL_WARPS));

   if (!job)
      return;

   const struct mygpu_cull_end end = {
      .budget = s->rounds->arena.budgets[MYGPU_BACK],
      .report = plans_front(s) ? 0 : s->report,
      .twins = s->lists[MYGPU_LIST_TWINS],
      .twin_count = util_dynarray_num_elements(
         &s->batch->pass->lists[MYGPU_LIST_TWINS], struct mygpu_twin),
   };

   job->params.cull.culling = s->culling;
   job->params.cull.culling.end =
      mygpu_batch_upload(s->batch, &end, sizeof(end));
   provide_for_callees(s, job, MYGPU_CALLER_CULL);
}

static void
add_front(struct submission *s)
{
   const enum mygpu_step step = MYGPU_STEP_FRONT;

   if (plans_front(s))
      add_plan(s, step, MYGPU_PLAN_FRONT, MYGPU_FRONT);

   add_scan(s, step, MYGPU_FIND_RUNS, MYGPU_LIST_RESTARTED,
            s->batch->pass->longest_restarted / 4);

   if (listed(s, MYGPU_LIST_TESSELLATED)) {
      provide_for_callees(s,
                          add_job(s, step, MYGPU_RUN_PATCHES, group_blocks(s)),
                          MYGPU_CALLER_GEOMETRY);
      add_listed(s, step, MYGPU_SUM_PATCHES, MYGPU_LIST_TESSELLATED, 1);
   }
}

static void
add_geometry(struct submission *s)
{
   /* Culling makes its own splats. */
   const bool splats =
      s->pass.depth.splat_capacity &&
      (!s->culling.lot_count || s->batch->pass->has_unknown_sizes ||
       s->batch->pass->whole.chunks);
   const bool general =
      splats || (mygpu_batch_shared(s->batch)->debug & MYGPU_DEBUG_GENERAL);
   const enum mygpu_geometry_kind kind =
      s->batch->pass->geometry | (general ? MYGPU_GEOMETRY_GENERAL : 0);
   struct mygpu_job *job =
      add_job(s, MYGPU_STEP_BACK, MYGPU_GEOMETRY(kind), group_blocks(s));

   provide_for_callees(s, job, MYGPU_CALLER_GEOMETRY);
}

static void
add_back(struct submission *s)
{
   const enum mygpu_step step = MYGPU_STEP_BACK;
   const struct mygpu_recording *recording = s->batch->pass;
   const struct mygpu_arena *arena = &s->rounds->arena;

   if (arena->may_overflow) {
      struct mygpu_job *plan =
         add_plan(s, MYGPU_STEP_PLAN_BACK, MYGPU_PLAN_BACK, MYGPU_BACK);

      if (plan)
         plan->only_later_rounds = s->culling.lot_count && !plans_front(s);
   }

   if (recording->has_gs) {
      provide_for_callees(s, add_job(s, step, MYGPU_RUN_GS, group_blocks(s)),
                          MYGPU_CALLER_GEOMETRY);
   }
   add_listed(s, step, MYGPU_COUNT, MYGPU_LIST_COUNTED, INT32_MAX);
   add_geometry(s);
   add_scan(s, step, MYGPU_RUN_STIPPLE, MYGPU_LIST_STIPPLED,
            (uint64_t)arena->budgets[MYGPU_BACK].chunks * MYGPU_CHUNK_SLOTS);
}

static void
add_tiles(struct submission *s)
{
   const struct mygpu_recording *recording = s->batch->pass;
   const enum mygpu_zs_format zs =
      recording->used & BITFIELD_BIT(MYGPU_ZS_ATTACHMENT)
         ? mygpu_shape_zs_format(&recording->shape)
         : MYGPU_ZS_NONE;
   const unsigned kernel =
      s->pass.depth.work
         ? MYGPU_DEPTH_TILE(zs - 1,
                            recording->effects == MYGPU_KEEPS_GREATEST_DEPTH)
         : MYGPU_TILE(zs, recording->shape.samples / 4);
   struct mygpu_job *job = add_job(s, MYGPU_STEP_TILES, kernel,
                                   recording->rasterizes || recording->cleared);

   if (!job)
      return;

   job->params.tile.tiling = s->tiling;
   mygpu_lay_out_tiles(s->batch, &job->params.pass, &job->params.tile.tiling,
                       &job->launch);
   provide_for_callees(s, job, MYGPU_CALLER_TILE);
   job->params.tile.tiling.looped = job->launch.scratch_size;
}

static bool
provide_stacks(struct submission *s)
{
   struct mygpu_launch *launches[MYGPU_MAX_JOBS];

   for (unsigned i = 0; i < s->rounds->job_count; i++)
      launches[i] = &s->rounds->jobs[i].launch;
   return mygpu_provide_stacks(s->batch, launches, s->rounds->job_count,
                               &s->rounds->stacks);
}

static bool
provide_arena(struct submission *s, unsigned bands)
{
   struct mygpu_batch *batch = s->batch;
   struct mygpu_arena *arena = &s->rounds->arena;

   s->culling = mygpu_cut_lots(batch);

   /* On a full GPU, do without culling. */
   if (s->culling.lot_count &&
       !mygpu_arena_borrow(arena, batch, &s->pass, bands,
                           mygpu_culling_size(&s->culling)))
      s->culling.lot_count = 0;

   if (s->culling.lot_count)
      mygpu_place_culling(batch, &s->culling, arena->for_culling);
   else if (!mygpu_arena_borrow(arena, batch, &s->pass, bands, 0))
      return false;

   /* Nobody reads the report of a plan that must fit. */
   if (arena->may_overflow)
      s->report = mygpu_rounds_add_report(s->rounds);
   else if (arena->planned)
      mygpu_batch_alloc(batch, sizeof(struct mygpu_report), &s->report);

   return s->report || !arena->planned;
}

/* A plan starts from the first draw, and otherwise the host has placed all. */
static uint64_t
upload_progress(const struct submission *s)
{
   const unsigned draws = s->pass.draw_count;
   const struct mygpu_progress progress[MYGPU_LEVELS] = {
      [MYGPU_FRONT] = {.end_draw = draws,
                       .next_draw = plans_front(s) ? 0 : draws},
      [MYGPU_BACK] = {.end_draw = draws,
                      .chunks = s->rounds->arena.budgets[MYGPU_BACK].chunks},
   };

   return mygpu_batch_upload(s->batch, progress, sizeof(progress));
}

static bool
prepare(struct submission *s)
{
   struct mygpu_batch *batch = s->batch;
   const struct mygpu_shape *shape = &batch->pass->shape;

   /* The culled draws' list is not complete yet. */
   for (unsigned i = 0; i < MYGPU_LISTS; i++) {
      if (i != MYGPU_LIST_CULLED) {
         s->lists[i] = mygpu_batch_upload(batch, batch->pass->lists[i].data,
                                          batch->pass->lists[i].size);
      }
   }

   s->pass = (struct mygpu_pass){
      .draws = batch->pass->draws.va,
      .watchdog = mygpu_batch_upload_watchdog(batch),
      .draw_count = mygpu_batch_draw_count(batch),
      .backwards = batch->pass->backwards,
      .width = shape->width,
      .height = shape->height,
      .layers = shape->layers * mygpu_framebuffer_count(batch),
   };

   const unsigned bands = mygpu_framebuffer_count(batch)
                             ? mygpu_cut_target(batch, &s->pass, &s->tiling)
                             : 0;

   if (s->pass.draw_count && !provide_arena(s, bands))
      return false;
   s->pass.progress = upload_progress(s);
   s->rounds->splats =
      mygpu_borrow_splats(batch, &s->pass, s->culling.lot_count);

   add_moves(s, MYGPU_STEP_START, MYGPU_LIST_BEFORE);
   add_listed(s, MYGPU_STEP_START, MYGPU_RESOLVE_DRAWS, MYGPU_LIST_UNRESOLVED,
              MYGPU_WARP_SIZE);
   add_culling(s);
   add_front(s);
   add_back(s);
   add_tiles(s);
   add_moves(s, MYGPU_STEP_END, MYGPU_LIST_AFTER);
   return !s->failed && provide_stacks(s) && !batch->out_of_memory;
}

bool
mygpu_list_launches(struct mygpu_rounds *rounds, struct mygpu_batch *batch)
{
   struct submission s = {batch, rounds};

   mygpu_rounds_begin(rounds, batch);
   if (!prepare(&s)) {
      mygpu_rounds_abandon(rounds);
      return false;
   }

   rounds->depth = s.pass.depth;
   return true;
}
