/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Queues of simulated work. Each runs its jobs in order and as late as it can:
 * only when the host, or a job of another queue, waits for them. So whoever
 * reads a result or reuses memory without waiting gets the wrong answer. With a
 * seed, other queues also run at random in between.
 *
 * Jobs run one at a time, but one that takes long lets others past it. So a
 * kernel that spins stops only those who wait for it.
 *
 * The caller holds the scheduler's lock, which is released while a job runs.
 */

#pragma once

#include <pthread.h>

#include "sim/sim.h"
#include "util/list.h"

#define SIM_FOREVER UINT64_MAX

struct sim_scheduler {
   struct sim_device *dev;
   pthread_mutex_t *lock;
   pthread_cond_t changed;
   struct list_head queues;
   unsigned queue_count;

   bool is_seeded;
   uint64_t random[2];
   /* A profile needs the jobs whole, and in the same order every time. */
   bool is_profiled;

   /* Threads of ours that are running jobs. */
   unsigned runners;
};

/* A number of a queue's jobs. With no queue, it is always reached. */
struct sim_mark {
   struct sim_queue *queue;
   uint64_t jobs;
};

struct sim_queue {
   struct list_head link;
   struct sim_scheduler *scheduler;
   unsigned index;
   bool is_released;

   struct list_head jobs;
   uint64_t pushed;
   uint64_t done;
   unsigned polls;
   /* When the job that is running began, or 0. */
   uint64_t running_since;
};

struct sim_job {
   struct list_head link;
   /* Also frees the job. */
   void (*run)(struct sim_job *job);
   /* A job with no function only waits for this. */
   struct sim_mark after;
   struct sim_origin origin;
};

void sim_scheduler_init(struct sim_scheduler *scheduler, struct sim_device *dev,
                        pthread_mutex_t *lock,
                        const struct sim_options *options);

/* Runs all the work so far, as the host's wait. */
void sim_scheduler_drain(struct sim_scheduler *scheduler);

/* Waits for the jobs that are running, and starts none. */
void sim_scheduler_settle(struct sim_scheduler *scheduler);

/* Runs what is left, and frees the queues. */
void sim_scheduler_finish(struct sim_scheduler *scheduler);

/* NULL when out of memory. */
struct sim_queue *sim_queue_create(struct sim_scheduler *scheduler);

/* Its jobs still run, and its marks stay valid. Once idle, it is used again. */
void sim_queue_release(struct sim_queue *queue);

void sim_queue_push(struct sim_queue *queue, struct sim_job *job);

/* Makes later jobs wait for the mark. Fails when out of memory. */
bool sim_queue_follow(struct sim_queue *queue, struct sim_mark mark);

/* Runs the oldest job if too many are pending, as a GPU's ring would fill. */
void sim_queue_limit(struct sim_queue *queue);

static inline struct sim_mark
sim_queue_end(struct sim_queue *queue)
{
   return (struct sim_mark){queue, queue->pushed};
}

static inline bool
sim_mark_is_reached(struct sim_mark mark)
{
   return !mark.queue || mark.queue->done >= mark.jobs;
}

/* Runs jobs up to the mark, without counting that as the host's wait. */
void sim_mark_run(struct sim_mark mark);

/* The deadline is a sim_timestamp(), and matters only if a job takes long. */
bool sim_mark_wait(struct sim_mark mark, uint64_t deadline);

/* Says no a few times before it runs the jobs, so polling loops end. */
bool sim_mark_poll(struct sim_mark mark, bool counts_as_wait);
