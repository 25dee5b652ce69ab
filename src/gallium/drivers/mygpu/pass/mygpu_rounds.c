/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_rounds.h"

#include "util/os_time.h"
#include "util/u_memory.h"

struct mygpu_rounds *
mygpu_rounds_begin(struct mygpu_batch *batch)
{
   struct mygpu_rounds *rounds = batch->rounds;

   mygpu_timeline_settle(batch->timeline);

   if (!rounds) {
      rounds = batch->rounds = CALLOC_STRUCT(mygpu_rounds);
      if (!rounds || !mygpu_batch_init(&rounds->held, batch->timeline)) {
         mygpu_rounds_destroy(batch);
         return NULL;
      }
   }

   assert(!rounds->arena.storage && !rounds->stacks && !rounds->report);
   rounds->batch = batch;
   rounds->draw_count = mygpu_batch_draw_count(batch);
   rounds->job_count = 0;
   return rounds;
}

void
mygpu_rounds_destroy(struct mygpu_batch *batch)
{
   if (!batch->rounds)
      return;

   mygpu_timeline_settle(batch->timeline);
   mygpu_batch_finish(&batch->rounds->held);
   FREE(batch->rounds);
   batch->rounds = NULL;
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

/* Returns the point at which the steps are done. */
static mygpu_point
queue_steps(struct mygpu_rounds *rounds, struct mygpu_batch *batch,
            enum mygpu_step first, enum mygpu_step last)
{
   mygpu_batch_begin(batch, first == MYGPU_STEP_START);

   for (unsigned i = 0; i < rounds->job_count; i++) {
      struct mygpu_job *job = &rounds->jobs[i];

      if (job->step < first || job->step > last ||
          (job->only_later_rounds && first == MYGPU_STEP_START))
         continue;

      mygpu_timeline_launch(batch->timeline, &job->launch);

      /* Later rounds draw over this one. */
      if (job->step == MYGPU_STEP_BACK)
         job->params.pass.cleared = 0;
   }

   return mygpu_batch_end(batch);
}

/* The report is due before the round is drawn. */
static void
queue_round(struct mygpu_rounds *rounds, struct mygpu_batch *batch,
            enum mygpu_step first)
{
   rounds->planned = queue_steps(rounds, batch, first, MYGPU_STEP_PLAN_BACK);
   queue_steps(rounds, batch, MYGPU_STEP_BACK, MYGPU_STEP_BACK);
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

static void
finish_rounds(void *data)
{
   struct mygpu_rounds *rounds = data;
   struct mygpu_failure *failure = &rounds->held.timeline->failure;
   struct mygpu_stopwatch stopwatch = {.slack = failure->slack};
   unsigned fronts = 1;

   for (enum mygpu_step step; (step = next_step(rounds)) != MYGPU_STEP_END;) {
      fronts += step == MYGPU_STEP_FRONT;
      mygpu_arena_note_overflow(&rounds->arena, rounds->batch,
                                (const void *)rounds->report->map, fronts);

      mygpu_check_time(failure, &stopwatch);
      if (mygpu_is_lost(failure))
         break;
      queue_round(rounds, &rounds->held, step);
   }

   if (has_end_step(rounds))
      queue_steps(rounds, &rounds->held, MYGPU_STEP_END, MYGPU_STEP_END);

   mygpu_rounds_abandon(rounds);
   mygpu_batch_reset(&rounds->held);
}

void
mygpu_rounds_submit(struct mygpu_rounds *rounds)
{
   if (rounds->report)
      queue_round(rounds, rounds->batch, MYGPU_STEP_START);
   else
      queue_steps(rounds, rounds->batch, MYGPU_STEP_START, MYGPU_STEP_END);
}

void
mygpu_rounds_leave(struct mygpu_rounds *rounds)
{
   struct mygpu_batch *batch = rounds->batch;

   if (!rounds->report) {
      mygpu_rounds_abandon(rounds);
      return;
   }

   SWAP(batch->uses, rounds->held.uses);
   SWAP(batch->blocks, rounds->held.blocks);

   /* A timer query must not count the time until the host comes back. */
   if (has_end_step(rounds))
      finish_rounds(rounds);
   else
      mygpu_timeline_defer(batch->timeline, finish_rounds, rounds);
}
