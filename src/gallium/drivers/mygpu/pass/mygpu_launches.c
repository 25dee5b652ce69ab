/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_launches.h"

#include "util/log.h"
#include "util/os_time.h"

#include "mygpu_arena.h"
#include "mygpu_depth.h"
#include "mygpu_framebuffer.h"
#include "mygpu_kernels.h"
#include "mygpu_stacks.h"
#include "mygpu_tiles.h"

/* The blocks for each SM of a kernel that loops over work sized by the GPU. */
#define BLOCKS_PER_SM 8

#define MAX_LAUNCHES 14

/* A planned pass goes through these as often as its arena fills. */
enum step {
   STEP_START,
   STEP_FRONT,
   STEP_PLAN_BACK,
   STEP_BACK,
   STEP_END,
};

struct submission {
   struct mygpu_batch *batch;
   struct mygpu_pass pass;
   struct mygpu_arena arena;
   struct mygpu_storage *stacks, *splats;
   uint64_t lists[MYGPU_LISTS];
   /* Where the host reads a planned pass's progress. */
   struct mygpu_storage *report;
   bool failed;

   unsigned count;
   struct job {
      enum step step;
      struct mygpu_launch launch;
      /* Starts with the pass, for all but moves. */
      union params {
         struct mygpu_pass pass;
         struct mygpu_count_args listed;
         struct mygpu_plan_back_args plan;
         struct mygpu_make_moves_args moves;
      } params;
   } jobs[MAX_LAUNCHES];
};

/* Adds nothing if there are no blocks. */
static struct job *
add_job(struct submission *s, enum step step, unsigned kernel, unsigned blocks)
{
   const struct mygpu_loaded *program =
      blocks ? mygpu_kernel(&mygpu_batch_shared(s->batch)->programs, kernel)
             : NULL;

   if (!program) {
      s->failed |= blocks > 0;
      return NULL;
   }

   assert(s->count < MAX_LAUNCHES);
   struct job *job = &s->jobs[s->count++];

   job->step = step;
   job->params = (union params){.pass = s->pass};
   job->launch = mygpu_launch_of(program, blocks, 1, 1, &job->params,
                                 mygpu_kernels[kernel].params_size);
   job->launch.scratch_size = program->info.scratch_size;
   return job;
}

static unsigned
listed(const struct submission *s, enum mygpu_list list)
{
   return util_dynarray_num_elements(&s->batch->lists[list], uint32_t);
}

/* For a kernel that takes the pass, a list of draws, and maybe its length. */
static void
add_listed(struct submission *s, enum step step, unsigned kernel,
           enum mygpu_list list, unsigned draws_per_block)
{
   struct job *job =
      add_job(s, step, kernel, DIV_ROUND_UP(listed(s, list), draws_per_block));

   if (job) {
      job->params.listed.list = s->lists[list];
      job->params.listed.count = listed(s, list);
   }
}

static void
add_moves(struct submission *s, enum step step, enum mygpu_list list)
{
   const unsigned count =
      util_dynarray_num_elements(&s->batch->lists[list], struct mygpu_move);
   struct job *job =
      add_job(s, step, MYGPU_MAKE_MOVES, DIV_ROUND_UP(count, MYGPU_WARP_SIZE));

   if (job)
      job->params.moves = (struct mygpu_make_moves_args){s->lists[list], count};
}

static void
add_plan(struct submission *s, enum step step, unsigned kernel,
         enum mygpu_plan_level level)
{
   struct job *job = add_job(s, step, kernel, s->report != NULL);

   if (job) {
      job->params.plan.budget = s->arena.budgets[level];
      job->params.plan.report = s->report->va;
   }
}

/* Gives a launch what the shaders that it calls need. */
static void
provide_for_callees(struct submission *s, struct job *job,
                    enum mygpu_caller caller)
{
   const struct mygpu_callee_needs *needs = &s->batch->pass.needs[caller];

   if (!job)
      return;

   job->launch.registers = MAX2(job->launch.registers, needs->registers);
   job->launch.scratch_size += needs->scratch_size;
}

static void
add_geometry(struct submission *s)
{
   const struct mygpu_pass_summary *summary = &s->batch->pass;
   const bool tessellates = listed(s, MYGPU_LIST_TESSELLATED);
   const unsigned resident =
      BLOCKS_PER_SM *
      mygpu_device_info(mygpu_batch_shared(s->batch)->dev)->sm_count;
   const unsigned groups = summary->planned
                              ? MIN2(mygpu_arena_groups(&s->arena), resident)
                              : mygpu_arena_groups(&s->arena);

   add_listed(s, STEP_START, MYGPU_RESOLVE_DRAWS, MYGPU_LIST_UNRESOLVED,
              MYGPU_WARP_SIZE);

   add_plan(s, STEP_FRONT, MYGPU_PLAN_FRONT, MYGPU_FRONT);
   add_listed(s, STEP_FRONT, MYGPU_FIND_RUNS, MYGPU_LIST_RESTARTED, 1);
   provide_for_callees(
      s, add_job(s, STEP_FRONT, MYGPU_RUN_PATCHES, tessellates ? groups : 0),
      MYGPU_CALLER_GEOMETRY);
   add_listed(s, STEP_FRONT, MYGPU_SUM_PATCHES, MYGPU_LIST_TESSELLATED, 1);

   add_plan(s, STEP_PLAN_BACK, MYGPU_PLAN_BACK, MYGPU_BACK);

   provide_for_callees(
      s, add_job(s, STEP_BACK, MYGPU_RUN_GS, summary->has_gs ? groups : 0),
      MYGPU_CALLER_GEOMETRY);
   add_listed(s, STEP_BACK, MYGPU_COUNT, MYGPU_LIST_COUNTED, INT32_MAX);
   provide_for_callees(s,
                       add_job(s, STEP_BACK,
                               MYGPU_GEOMETRY(tessellates || summary->has_gs),
                               groups),
                       MYGPU_CALLER_GEOMETRY);
   add_listed(s, STEP_BACK, MYGPU_RUN_STIPPLE, MYGPU_LIST_STIPPLED, 1);
}

static void
add_tiles(struct submission *s)
{
   const struct mygpu_pass_summary *summary = &s->batch->pass;
   const enum mygpu_zs_format zs =
      summary->used & BITFIELD_BIT(MYGPU_ZS_ATTACHMENT)
         ? mygpu_shape_zs_format(&summary->shape)
         : MYGPU_ZS_NONE;
   const unsigned kernel =
      s->pass.depth.work
         ? MYGPU_DEPTH_TILE(zs - 1,
                            summary->effects == MYGPU_KEEPS_GREATEST_DEPTH)
         : MYGPU_TILE(zs, summary->shape.samples / 4);
   struct job *job =
      add_job(s, STEP_BACK, kernel, summary->rasterizes || summary->cleared);

   if (!job)
      return;

   mygpu_lay_out_tiles(s->batch, &job->params.pass, &job->launch);
   provide_for_callees(s, job, MYGPU_CALLER_TILE);
   job->params.pass.looped = job->launch.scratch_size;
}

/* Returns the point at which the steps are done. */
static mygpu_point
queue_steps(struct submission *s, enum step first, enum step last)
{
   mygpu_batch_begin(s->batch, first == STEP_START);

   for (unsigned i = 0; i < s->count; i++) {
      struct job *job = &s->jobs[i];

      if (job->step >= first && job->step <= last) {
         mygpu_timeline_launch(s->batch->timeline, &job->launch);

         /* Later rounds draw over this one. */
         if (job->step == STEP_BACK)
            job->params.pass.cleared = 0;
      }
   }

   const mygpu_point point = mygpu_batch_end(s->batch);

   mygpu_note_depth_pass(s->batch, &s->pass);
   return point;
}

/* The host waits only for each round's plan, while the GPU draws that round.
 * Returns how many rounds there were.
 */
static uint64_t
run_rounds(struct submission *s)
{
   struct mygpu_failure *failure = &s->batch->timeline->failure;
   const struct mygpu_progress *progress = (const void *)s->report->map;
   enum step first = STEP_START;
   struct mygpu_stopwatch stopwatch = {.slack = failure->slack};
   uint64_t rounds = 0;

   do {
      const mygpu_point planned = queue_steps(s, first, STEP_PLAN_BACK);

      queue_steps(s, STEP_BACK, STEP_BACK);
      mygpu_point_wait(failure->dev, planned, OS_TIMEOUT_INFINITE);
      rounds++;

      first = progress[MYGPU_BACK].next_draw < progress[MYGPU_FRONT].end_draw
                 ? STEP_PLAN_BACK
              : progress[MYGPU_FRONT].next_draw < s->pass.draw_count
                 ? STEP_FRONT
                 : STEP_END;
      if (first != STEP_END)
         mygpu_check_time(failure, &stopwatch);
   } while (first != STEP_END && !mygpu_is_lost(failure));

   if (s->jobs[s->count - 1].step == STEP_END)
      queue_steps(s, STEP_END, STEP_END);

   return rounds;
}

static bool
make_report(struct submission *s)
{
   s->report =
      mygpu_storage_create(mygpu_batch_shared(s->batch)->dev, MYGPU_HEAP_HOST,
                           MYGPU_LEVELS * sizeof(struct mygpu_progress));
   if (!s->report)
      return false;

   /* If the plan never runs, old bytes must not ask for more rounds. */
   struct mygpu_progress *report = (void *)s->report->map;
   for (unsigned i = 0; i < MYGPU_LEVELS; i++)
      report[i] = (struct mygpu_progress){.next_draw = s->pass.draw_count};

   mygpu_batch_use_storage(s->batch, s->report, MYGPU_WRITE);
   return true;
}

static bool
provide_stacks(struct submission *s)
{
   struct mygpu_launch *launches[MAX_LAUNCHES];

   for (unsigned i = 0; i < s->count; i++)
      launches[i] = &s->jobs[i].launch;
   return mygpu_provide_stacks(s->batch, launches, s->count, &s->stacks);
}

static bool
prepare(struct submission *s)
{
   struct mygpu_batch *batch = s->batch;
   const struct mygpu_shape *shape = &batch->pass.shape;
   const unsigned draws = mygpu_batch_draw_count(batch);
   const struct mygpu_progress progress[MYGPU_LEVELS] = {
      [MYGPU_FRONT] = {.end_draw = draws},
      [MYGPU_BACK] = {.end_draw = draws, .chunks = batch->pass.chunks},
   };

   for (unsigned i = 0; i < MYGPU_LISTS; i++)
      s->lists[i] =
         mygpu_batch_upload(batch, batch->lists[i].data, batch->lists[i].size);

   s->pass = (struct mygpu_pass){
      .draws = batch->draws.va,
      .progress = mygpu_batch_upload(batch, progress, sizeof(progress)),

      .watchdog = mygpu_batch_upload_watchdog(batch),
      .draw_count = draws,
      .width = shape->width,
      .height = shape->height,
      .layers = shape->layers * mygpu_framebuffer_count(batch),
   };

   const unsigned bands =
      mygpu_framebuffer_count(batch) ? mygpu_cut_target(batch, &s->pass) : 0;

   if ((draws && !mygpu_arena_borrow(&s->arena, batch, &s->pass, bands)) ||
       (batch->pass.planned && !make_report(s)))
      return false;

   s->splats = mygpu_borrow_splats(batch, &s->pass);
   add_moves(s, STEP_START, MYGPU_LIST_BEFORE);
   add_geometry(s);
   add_tiles(s);
   add_moves(s, STEP_END, MYGPU_LIST_AFTER);
   return !s->failed && provide_stacks(s) && !batch->out_of_memory;
}

static void
submit_pass(struct mygpu_batch *batch)
{
   struct submission s;
   uint64_t rounds = 1;

   /* The jobs are large, and each is set as it is added. */
   memset(&s, 0, offsetof(struct submission, jobs));
   s.batch = batch;

   if (!prepare(&s))
      mygpu_out_of_memory(&batch->timeline->failure, "a render pass");
   else if (s.report)
      rounds = run_rounds(&s);
   else
      queue_steps(&s, STEP_START, STEP_END);

   mygpu_arena_return(&s.arena, batch, rounds);
   mygpu_scratch_return(&mygpu_batch_shared(batch)->scratch, s.stacks);
   mygpu_scratch_return(&mygpu_batch_shared(batch)->scratch, s.splats);
   mygpu_storage_reference(&s.report, NULL);
}

void
mygpu_end_pass(struct mygpu_batch *batch, const char *reason)
{
   if (mygpu_batch_has_work(batch) &&
       !mygpu_is_lost(&batch->timeline->failure)) {
      if (mygpu_batch_shared(batch)->debug & MYGPU_DEBUG_FLUSH) {
         mesa_logi("mygpu: a pass of %u draws ends for %s",
                   mygpu_batch_draw_count(batch), reason);
      }

      submit_pass(batch);
   }

   mygpu_batch_reset(batch);
}
