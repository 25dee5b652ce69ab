/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The launches of a pass, and the rounds in which a planned pass repeats them.
 *
 * One round is nearly always enough, so the host does not stay to see. The pass
 * is left unfinished, holding its memory, and the host reads the plan's report
 * only when something is about to follow the pass or to look at its results.
 */

#pragma once

#include "pass/mygpu_arena.h"
#include "mygpu_kernels.h"

#define MYGPU_MAX_JOBS 18

enum mygpu_step {
   MYGPU_STEP_START,
   /* These three repeat. A round starts with one of the first two. */
   MYGPU_STEP_FRONT,
   MYGPU_STEP_PLAN_BACK,
   MYGPU_STEP_BACK,
   MYGPU_STEP_END,
};

struct mygpu_job {
   enum mygpu_step step;
   /* The cull kernel has done this job's work for the first round. */
   bool only_later_rounds;
   struct mygpu_launch launch;

   /* Starts with the pass, for all but moves. */
   union mygpu_job_params {
      struct mygpu_pass pass;
      struct mygpu_count_args listed;
      struct mygpu_find_runs_args scan;
      struct mygpu_plan_back_args plan;
      struct mygpu_cull_args cull;
      struct mygpu_make_moves_args moves;
   } params;
};

struct mygpu_rounds {
   struct mygpu_batch *batch;
   /* Takes over the batch's memory while the next pass is recorded. */
   struct mygpu_batch held;

   struct mygpu_arena arena;
   struct mygpu_storage *stacks, *splats;

   /* A mygpu_report, if the pass may need another round, and when it is due. */
   struct mygpu_storage *report;
   mygpu_point planned;
   unsigned draw_count;

   unsigned job_count;
   struct mygpu_job jobs[MYGPU_MAX_JOBS];
};

/* Finishes the batch's last pass, and returns empty rounds for the recorded
 * one, or NULL if memory runs out.
 */
struct mygpu_rounds *mygpu_rounds_begin(struct mygpu_batch *batch);

/* Submits the first round. */
void mygpu_rounds_submit(struct mygpu_rounds *rounds);

/* Follows that. It takes the batch's memory if there may be more to do. */
void mygpu_rounds_leave(struct mygpu_rounds *rounds);

/* In place of those two. */
void mygpu_rounds_abandon(struct mygpu_rounds *rounds);

/* Returns the report's address, or 0 if memory runs out. */
uint64_t mygpu_rounds_add_report(struct mygpu_rounds *rounds);

/* Finishes the last pass, and frees what mygpu_rounds_begin made. */
void mygpu_rounds_destroy(struct mygpu_batch *batch);
