/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The threads that compile in the background. All is thread-safe. */

#pragma once

#include "util/simple_mtx.h"
#include "util/u_queue.h"

struct mygpu_workers {
   simple_mtx_t lock;
   unsigned limit;
   /* How many tasks in the queue are guesses. */
   unsigned guesses;
   /* The first task starts it. */
   struct util_queue queue;
};

struct mygpu_task {
   void (*run)(struct mygpu_task *task);
   /* This is also signalled for a task that is dropped. */
   struct util_queue_fence fence;
   bool has_run;
   /* The count that it is in while it is queued, if it is a guess. */
   unsigned *guesses;
};

void mygpu_workers_init(struct mygpu_workers *workers);
void mygpu_workers_finish(struct mygpu_workers *workers);

/* Sets the most threads, as far as there are cores. With 0, no task starts. */
void mygpu_workers_limit(struct mygpu_workers *workers, unsigned threads);

/* The task may never run, so whoever needs its result must be ready to make it.
 * It must not be moved or freed before mygpu_task_settle.
 */
void mygpu_task_start(struct mygpu_workers *workers, struct mygpu_task *task,
                      void (*run)(struct mygpu_task *task), bool is_guess);

/* These also take a task of zeros, which was never started. */

/* Waits for the task's turn and its end, unless there are guesses in the queue.
 * Those may be many, and are for nothing that is needed yet.
 */
void mygpu_task_wait(struct mygpu_workers *workers, struct mygpu_task *task);

/* Waits for the task if it is running, and cancels it if it is not yet.
 * Returns whether it has run.
 */
bool mygpu_task_settle(struct mygpu_workers *workers, struct mygpu_task *task);

static inline bool
mygpu_task_is_pending(struct mygpu_task *task)
{
   return task->run && !util_queue_fence_is_signalled(&task->fence);
}
