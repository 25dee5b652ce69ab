/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The launches of a pass, and the rounds in which a planned pass repeats them.
 *
 * Only the host can launch another round, once it has read the plan's report.
 */

#pragma once

#include "pass/mygpu_arena.h"
#include "mygpu_kernels.h"

#define MYGPU_MAX_JOBS 18

enum mygpu_step {
   MYGPU_STEP_START,
   /* These four repeat. A round starts with one of the first two. */
   MYGPU_STEP_FRONT,
   MYGPU_STEP_PLAN_BACK,
   MYGPU_STEP_BACK,
   MYGPU_STEP_TILES,
   MYGPU_STEP_END,
};

struct mygpu_job {
   enum mygpu_step step;
   unsigned kernel;
   /* The cull kernel has done this job's work for the first round. */
   bool only_later_rounds;
   struct mygpu_launch launch;

   /* Starts with the pass, for all but moves. */
   union mygpu_job_params {
      struct mygpu_pass pass;
      struct mygpu_count_args listed;
      struct mygpu_find_runs_args scan;
      struct mygpu_plan_back_args plan;
      struct mygpu_culled_pass cull;
      struct mygpu_tile_args tile;
      struct mygpu_make_moves_args moves;
   } params;
};

struct mygpu_rounds {
   struct mygpu_batch *batch;
   /* The memory that the pass uses, and its array of upload blocks. */
   struct mygpu_uses *uses;
   const struct util_dynarray *blocks;

   struct mygpu_seen *seen;
   struct mygpu_arena arena;
   struct mygpu_storage *stacks, *splats;
   struct mygpu_depth_pass depth;

   /* A mygpu_report, if the pass may need another round, and when it is due. */
   struct mygpu_storage *report;
   mygpu_point planned;
   unsigned draw_count;

   unsigned job_count;
   struct mygpu_job jobs[MYGPU_MAX_JOBS];
};

/* Makes empty rounds for the batch's pass. */
void mygpu_rounds_begin(struct mygpu_rounds *rounds, struct mygpu_batch *batch);

/* Returns the report's address, or 0 if memory runs out. */
uint64_t mygpu_rounds_add_report(struct mygpu_rounds *rounds);

/* Sends the uploads, and starts the first rounds of passes that can join, or
 * of any one. The first's next function must follow at once.
 */
void mygpu_rounds_start(struct mygpu_rounds *all, unsigned count);

/* Submits the rest of the first round. */
void mygpu_rounds_draw(struct mygpu_rounds *rounds);

/* Whether the next function may have to wait, and can be put off until
 * something follows the pass or looks at its results.
 */
bool mygpu_rounds_can_be_left(const struct mygpu_rounds *rounds);

/* Submits any further rounds, and gives the memory back. */
void mygpu_rounds_finish(struct mygpu_rounds *rounds);

/* Only gives the memory back. */
void mygpu_rounds_abandon(struct mygpu_rounds *rounds);
