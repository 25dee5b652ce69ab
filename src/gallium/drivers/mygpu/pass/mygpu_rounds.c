/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_rounds.h"

#include "util/os_time.h"

/* Each block of a launch that fetches asks whether that is done. */
#define MAX_FETCHING_BLOCKS_PER_SM 4

void
mygpu_rounds_begin(struct mygpu_rounds *rounds, struct mygpu_batch *batch)
{
   assert(!rounds->arena.storage && !rounds->stacks && !rounds->report);
   rounds->batch = batch;
   rounds->uses = &batch->pass->uses;
   rounds->blocks = &batch->blocks;
   rounds->seen = batch->pass->seen;
   rounds->draw_count = mygpu_batch_draw_count(batch);
   rounds->job_count = 0;
}

void
mygpu_rounds_abandon(struct mygpu_rounds *rounds)
{
   struct mygpu_scratch *scratch = &mygpu_batch_shared(rounds->batch)->scratch;

   mygpu_scratch_return(scratch, rounds->arena.storage);
   mygpu_scratch_return(scratch, rounds->stacks);
   mygpu_scratch_return(scratch, rounds->splats);
   mygpu_storage_reference(&rounds->report, NULL);
   rounds->arena = (struct mygpu_arena){0};
   rounds->stacks = rounds->splats = NULL;
}

uint64_t
mygpu_rounds_add_report(struct mygpu_rounds *rounds)
{
   rounds->report =
      mygpu_storage_create(mygpu_batch_shared(rounds->batch)->dev,
                           MYGPU_HEAP_HOST, sizeof(struct mygpu_report));
   if (!rounds->report)
      return 0;

   /* If the plan never runs, old bytes must not ask for more rounds. */
   struct mygpu_report *report = (struct mygpu_report *)rounds->report->map;
   const struct mygpu_progress done = {.next_draw = rounds->draw_count};

   *report = (struct mygpu_report){.progress = {done, done}};
   return mygpu_batch_use_storage(rounds->batch, rounds->report, MYGPU_WRITE);
}

static void
begin_work(const struct mygpu_rounds *rounds)
{
   mygpu_timeline_begin(rounds->batch->timeline, rounds->uses->list.data,
                        mygpu_uses_count(rounds->uses));
}

static mygpu_point
end_work(const struct mygpu_rounds *rounds)
{
   const mygpu_point point =
      mygpu_timeline_end(rounds->batch->timeline, rounds->uses->list.data,
                         mygpu_uses_count(rounds->uses));

   mygpu_note_uploads(rounds->blocks, point);
   return point;
}

static void
launch_after_uploads(struct mygpu_batch *batch,
                     const struct mygpu_launch *launch)
{
   if (batch->owes_uploads)
      mygpu_queue_uploads(batch);
   mygpu_timeline_launch(batch->timeline, launch);
}

static bool
has_rows(const struct mygpu_job *job)
{
   return job->kernel == MYGPU_CULL ||
          (job->kernel >= MYGPU_GEOMETRY(MYGPU_GEOMETRY_PLAIN) &&
           job->kernel <= MYGPU_GEOMETRY(MYGPU_GEOMETRY_GENERAL |
                                         MYGPU_GEOMETRY_AMPLIFIED));
}

/* Gives each job a row of one grid. Of the geometry kernel's variants, the
 * later also does the earlier's work.
 */
static void
launch_rows(struct mygpu_batch *batch, const struct mygpu_job *const *jobs,
            unsigned rows)
{
   union {
      struct mygpu_cull_args cull;
      struct mygpu_geometry_args geometry;
   } args = {0};
   const bool culls = jobs[0]->kernel == MYGPU_CULL;
   const struct mygpu_job *chosen = jobs[0];
   unsigned blocks = 0, registers = 0;

   assert(rows && rows <= MYGPU_JOINED_PASSES);
   for (unsigned i = 0; i < rows; i++) {
      assert(has_rows(jobs[i]) && (jobs[i]->kernel == MYGPU_CULL) == culls);
      assert(rows == 1 ||
             (!jobs[i]->launch.scratch_size &&
              jobs[i]->kernel != MYGPU_GEOMETRY(MYGPU_GEOMETRY_AMPLIFIED)));

      if (culls)
         args.cull.passes.rows[i] = jobs[i]->params.cull;
      else
         args.geometry.passes.rows[i] = jobs[i]->params.pass;
      blocks = MAX2(blocks, jobs[i]->launch.grid[0]);
      registers = MAX2(registers, jobs[i]->launch.registers);
      chosen = chosen->kernel > jobs[i]->kernel ? chosen : jobs[i];
   }

   const unsigned sms =
      mygpu_device_info(mygpu_batch_shared(batch)->dev)->sm_count;
   struct mygpu_launch launch = chosen->launch;

   if (batch->owes_uploads && blocks * rows <= MAX_FETCHING_BLOCKS_PER_SM * sms)
      *(culls ? &args.cull.fetch : &args.geometry.fetch) =
         mygpu_fetch_uploads(batch);

   launch.params = &args;
   launch.registers = registers;
   launch.grid[0] = blocks;
   launch.grid[1] = rows;
   launch_after_uploads(batch, &launch);
}

static void
launch_steps(struct mygpu_rounds *rounds, enum mygpu_step first,
             enum mygpu_step last, bool is_first_round)
{
   for (unsigned i = 0; i < rounds->job_count; i++) {
      const struct mygpu_job *job = &rounds->jobs[i];

      if (job->step < first || job->step > last ||
          (job->only_later_rounds && is_first_round))
         continue;

      if (has_rows(job))
         launch_rows(rounds->batch, &job, 1);
      else
         launch_after_uploads(rounds->batch, &job->launch);

      /* Later rounds draw over this one. */
      if (job->step == MYGPU_STEP_TILES)
         rounds->jobs[i].params.pass.cleared = 0;
   }
}

/* Each pass has at most one job in the step. */
static void
launch_joined(const struct mygpu_rounds *all, unsigned count,
              enum mygpu_step step)
{
   const struct mygpu_job *jobs[MYGPU_JOINED_PASSES];
   unsigned rows = 0;

   for (const struct mygpu_rounds *rounds = all; rounds < all + count;
        rounds++) {
      for (unsigned i = 0; i < rounds->job_count; i++) {
         if (rounds->jobs[i].step == step) {
            assert(rows < count);
            jobs[rows++] = &rounds->jobs[i];
         }
      }
   }

   if (rows)
      launch_rows(all->batch, jobs, rows);
}

static void
start_step(struct mygpu_rounds *all, unsigned count, enum mygpu_step step)
{
   if (count > 1 && (step == MYGPU_STEP_START || step == MYGPU_STEP_BACK)) {
      launch_joined(all, count, step);
      return;
   }

   for (unsigned i = 0; i < count; i++)
      launch_steps(&all[i], step, step, true);
}

/* Each pass notes its uses with its tiles, which follow all this. */
void
mygpu_rounds_start(struct mygpu_rounds *all, unsigned count)
{
   struct mygpu_timeline *tl = all->batch->timeline;
   bool has_report = false;

   assert(count && count <= MYGPU_JOINED_PASSES);
   for (unsigned i = 0; i < count; i++) {
      begin_work(&all[i]);
      has_report |= all[i].report != NULL;
   }

   all->batch->owes_uploads = true;
   for (enum mygpu_step step = 0; step <= MYGPU_STEP_PLAN_BACK; step++)
      start_step(all, count, step);

   /* The reports are due before the round is drawn. */
   if (has_report) {
      const mygpu_point planned = mygpu_timeline_end(tl, NULL, 0);

      for (unsigned i = 0; i < count; i++)
         all[i].planned = planned;
      mygpu_timeline_begin(tl, NULL, 0);
   }

   start_step(all, count, MYGPU_STEP_BACK);
   if (all->batch->owes_uploads)
      mygpu_queue_uploads(all->batch);
}

void
mygpu_rounds_draw(struct mygpu_rounds *rounds)
{
   mygpu_timeline_begin(rounds->batch->timeline, NULL, 0);
   launch_steps(rounds, MYGPU_STEP_TILES,
                rounds->report ? MYGPU_STEP_TILES : MYGPU_STEP_END, true);
   end_work(rounds);
}

/* Returns the point at which a later round's steps are done. */
static mygpu_point
submit_steps(struct mygpu_rounds *rounds, enum mygpu_step first,
             enum mygpu_step last)
{
   begin_work(rounds);
   launch_steps(rounds, first, last, false);
   return end_work(rounds);
}

/* Waits for the last round's plan, and returns where that leaves the pass. */
static enum mygpu_step
next_step(const struct mygpu_rounds *rounds)
{
   const struct mygpu_report *report = (const void *)rounds->report->map;
   const struct mygpu_progress *front = &report->progress[MYGPU_FRONT];

   mygpu_point_wait(mygpu_batch_shared(rounds->batch)->dev, rounds->planned,
                    OS_TIMEOUT_INFINITE);

   if (report->progress[MYGPU_BACK].next_draw < front->end_draw)
      return MYGPU_STEP_PLAN_BACK;
   return front->next_draw < rounds->draw_count ? MYGPU_STEP_FRONT
                                                : MYGPU_STEP_END;
}

static bool
has_end_step(const struct mygpu_rounds *rounds)
{
   assert(rounds->job_count);
   return rounds->jobs[rounds->job_count - 1].step == MYGPU_STEP_END;
}

/* A timer query must not count the time until the host comes back. */
bool
mygpu_rounds_can_be_left(const struct mygpu_rounds *rounds)
{
   return rounds->report && !has_end_step(rounds);
}

static void
submit_later_rounds(struct mygpu_rounds *rounds)
{
   struct mygpu_failure *failure = &rounds->batch->timeline->failure;
   const struct mygpu_report *report = (const void *)rounds->report->map;
   struct mygpu_stopwatch stopwatch = {.slack = failure->slack};
   unsigned fronts = 1;

   for (enum mygpu_step step; (step = next_step(rounds)) != MYGPU_STEP_END;) {
      fronts += step == MYGPU_STEP_FRONT;

      /* Splats that found no room took slots, which they will not need again.
       */
      if (report->splats <=
          MAX2(rounds->depth.splat_capacity, rounds->seen->splats))
         mygpu_arena_note_overflow(&rounds->arena,
                                   mygpu_batch_shared(rounds->batch),
                                   rounds->seen, report, fronts);

      mygpu_check_time(failure, &stopwatch);
      if (mygpu_is_lost(failure))
         break;

      rounds->planned = submit_steps(rounds, step, MYGPU_STEP_PLAN_BACK);
      submit_steps(rounds, MYGPU_STEP_BACK, MYGPU_STEP_TILES);
   }

   rounds->seen->splats = MAX2(rounds->seen->splats, report->splats);
   if (has_end_step(rounds))
      submit_steps(rounds, MYGPU_STEP_END, MYGPU_STEP_END);
}

void
mygpu_rounds_finish(struct mygpu_rounds *rounds)
{
   if (rounds->report)
      submit_later_rounds(rounds);
   mygpu_rounds_abandon(rounds);
}
