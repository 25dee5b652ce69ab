/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "sim_queue.h"

#include <assert.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#include "util/rand_xor.h"
#include "util/timespec.h"

#define MAX_PENDING_JOBS 64
#define MAX_POLLS        4

/* A job that has run for this long lets others past it. */
#define LONG_JOB_NS 200000000

void
sim_scheduler_init(struct sim_scheduler *scheduler, struct sim_device *dev,
                   pthread_mutex_t *lock, const struct sim_options *options)
{
   pthread_condattr_t attributes;

   *scheduler = (struct sim_scheduler){
      .dev = dev,
      .lock = lock,
      .is_seeded = options->order_seed,
      .is_profiled = sim_is_profiled(dev),
   };
   list_inithead(&scheduler->queues);
   s_rand_xorshift128plus(scheduler->random, false);
   scheduler->random[0] ^= options->order_seed * 0x9e3779b97f4a7c15ull;

   pthread_condattr_init(&attributes);
   pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
   pthread_cond_init(&scheduler->changed, &attributes);
   pthread_condattr_destroy(&attributes);
}

struct sim_queue *
sim_queue_create(struct sim_scheduler *scheduler)
{
   list_for_each_entry(struct sim_queue, old, &scheduler->queues, link) {
      if (old->is_released && old->done == old->pushed) {
         old->is_released = false;
         return old;
      }
   }

   struct sim_queue *queue = calloc(1, sizeof(*queue));

   if (queue) {
      queue->scheduler = scheduler;
      queue->index = scheduler->queue_count++;
      list_inithead(&queue->jobs);
      list_addtail(&queue->link, &scheduler->queues);
   }
   return queue;
}

void
sim_queue_release(struct sim_queue *queue)
{
   queue->is_released = true;
}

static _Thread_local uint64_t simulated_ns;

/* This thread's CPU time, less what running jobs took. */
static uint64_t
host_time(void)
{
   struct timespec now;

   clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
   return timespec_to_nsec(&now) - simulated_ns;
}

/* The calling thread, now. Only a profile has a use for it. */
static struct sim_origin
origin(const struct sim_queue *queue)
{
   static unsigned threads;
   static _Thread_local unsigned thread;

   if (!queue->scheduler->is_profiled)
      return (struct sim_origin){0};
   if (!thread)
      thread = __atomic_add_fetch(&threads, 1, __ATOMIC_RELAXED);
   return (struct sim_origin){thread - 1, host_time(), sim_timestamp()};
}

static void
sleep_until(struct sim_scheduler *scheduler, uint64_t deadline)
{
   struct timespec time;

   timespec_from_nsec(&time, MIN2(deadline, INT64_MAX));
   pthread_cond_timedwait(&scheduler->changed, scheduler->lock, &time);
}

/* The time after which a job that began then no longer holds others up. */
static uint64_t
patience(const struct sim_scheduler *scheduler, uint64_t since)
{
   return scheduler->is_profiled ? SIM_FOREVER : since + LONG_JOB_NS;
}

/* When the next job may start, or 0 if it may now. */
static uint64_t
next_turn(const struct sim_scheduler *scheduler)
{
   uint64_t turn = 0;

   list_for_each_entry(struct sim_queue, queue, &scheduler->queues, link) {
      if (queue->running_since)
         turn = MAX2(turn, patience(scheduler, queue->running_since));
   }
   return turn && turn > sim_timestamp() ? turn : 0;
}

static struct sim_job *
first_job(const struct sim_queue *queue)
{
   assert(!queue->running_since && queue->done < queue->pushed);
   return list_first_entry(&queue->jobs, struct sim_job, link);
}

static void
run_first_job(struct sim_queue *queue)
{
   struct sim_scheduler *scheduler = queue->scheduler;
   struct sim_job *job = first_job(queue);
   const struct sim_mark after = job->after;
   const struct sim_note note = {
      .kind = job->run ? SIM_NOTE_SUBMISSION : SIM_NOTE_DEPENDENCY,
      .origin = job->origin,
      .queue = queue->index,
      .job = queue->done + 1,
      .after_queue = after.queue ? after.queue->index : 0,
      .after_job = after.jobs,
   };

   assert(sim_mark_is_reached(after));
   list_del(&job->link);
   queue->running_since = sim_timestamp();
   pthread_mutex_unlock(scheduler->lock);

   const uint64_t start = scheduler->is_profiled ? host_time() : 0;
   if (job->run)
      job->run(job);
   else
      free(job);
   sim_note(scheduler->dev, &note);
   if (scheduler->is_profiled)
      simulated_ns += host_time() - start;

   pthread_mutex_lock(scheduler->lock);
   queue->running_since = 0;
   queue->done++;
   queue->polls = 0;
   pthread_cond_broadcast(&scheduler->changed);
}

/* The queue whose job must end before this one, which has work, can go on. */
static struct sim_queue *
blocker(struct sim_queue *queue)
{
   while (!queue->running_since &&
          !sim_mark_is_reached(first_job(queue)->after))
      queue = first_job(queue)->after.queue;
   return queue;
}

/* Runs the jobs that the mark needs, and no others. */
static void
run_to(struct sim_mark mark)
{
   while (!sim_mark_is_reached(mark)) {
      struct sim_queue *queue = blocker(mark.queue);
      const uint64_t turn =
         queue->running_since ? SIM_FOREVER : next_turn(queue->scheduler);

      if (turn)
         sleep_until(queue->scheduler, turn);
      else
         run_first_job(queue);
   }
}

static void *
runner(void *data)
{
   const struct sim_mark mark = *(struct sim_mark *)data;
   struct sim_scheduler *scheduler = mark.queue->scheduler;

   free(data);
   pthread_mutex_lock(scheduler->lock);
   run_to(mark);
   scheduler->runners--;
   pthread_cond_broadcast(&scheduler->changed);
   pthread_mutex_unlock(scheduler->lock);
   return NULL;
}

static bool
start_runner(struct sim_mark mark, pthread_t *thread)
{
   struct sim_mark *copy = malloc(sizeof(*copy));
   sigset_t all, old;

   if (!copy)
      return false;
   *copy = mark;

   /* The application's signals are not ours to receive. */
   sigfillset(&all);
   pthread_sigmask(SIG_SETMASK, &all, &old);
   const bool started = !pthread_create(thread, NULL, runner, copy);
   pthread_sigmask(SIG_SETMASK, &old, NULL);

   if (started)
      mark.queue->scheduler->runners++;
   else
      free(copy);
   return started;
}

/* Like run_to(), but after the deadline it leaves a long job to run on. */
static bool
run_until(struct sim_mark mark, uint64_t deadline)
{
   if (sim_mark_is_reached(mark))
      return true;

   struct sim_scheduler *scheduler = mark.queue->scheduler;
   bool has_runner = false;
   pthread_t thread;

   while (!sim_mark_is_reached(mark)) {
      const uint64_t since = blocker(mark.queue)->running_since;
      const uint64_t now = sim_timestamp();
      const uint64_t limit = MAX2(deadline, patience(scheduler, since ?: now));

      if (limit <= now) {
         if (has_runner)
            pthread_detach(thread);
         return false;
      }

      if (limit != SIM_FOREVER && !since && !has_runner)
         has_runner = start_runner(mark, &thread);

      if (limit != SIM_FOREVER && (since || has_runner))
         sleep_until(scheduler, limit);
      else
         run_to(mark);
   }

   if (has_runner) {
      pthread_mutex_unlock(scheduler->lock);
      pthread_join(thread, NULL);
      pthread_mutex_lock(scheduler->lock);
   }
   return true;
}

static uint64_t
random_below(struct sim_scheduler *scheduler, uint64_t limit)
{
   return (rand_xorshift128plus(scheduler->random) >> 8) % limit;
}

/* Runs some of the work that nobody has asked for. */
static void
shuffle(struct sim_scheduler *scheduler)
{
   while (scheduler->is_seeded && random_below(scheduler, 3) == 0) {
      struct sim_queue *chosen = NULL;
      unsigned count = 0;

      list_for_each_entry(struct sim_queue, queue, &scheduler->queues, link) {
         if (queue->done < queue->pushed && !random_below(scheduler, ++count))
            chosen = queue;
      }
      if (!chosen || !run_until((struct sim_mark){chosen, chosen->done + 1}, 0))
         return;
   }
}

static bool
advance(struct sim_mark mark, uint64_t deadline)
{
   while (mark.queue->scheduler->is_seeded && !sim_mark_is_reached(mark)) {
      const struct sim_mark step = {mark.queue, mark.queue->done + 1};

      shuffle(mark.queue->scheduler);
      if (!run_until(step, deadline))
         return false;
   }
   return run_until(mark, deadline);
}

void
sim_queue_push(struct sim_queue *queue, struct sim_job *job)
{
   job->origin = origin(queue);
   list_addtail(&job->link, &queue->jobs);
   queue->pushed++;
}

bool
sim_queue_follow(struct sim_queue *queue, struct sim_mark mark)
{
   if (!mark.queue || mark.queue == queue)
      return true;

   struct sim_job *job = calloc(1, sizeof(*job));
   if (job) {
      job->after = mark;
      sim_queue_push(queue, job);
   }
   return job;
}

void
sim_queue_limit(struct sim_queue *queue)
{
   if (queue->pushed - queue->done > MAX_PENDING_JOBS)
      advance((struct sim_mark){queue, queue->pushed - MAX_PENDING_JOBS}, 0);
}

void
sim_mark_run(struct sim_mark mark)
{
   if (!sim_mark_is_reached(mark))
      advance(mark, SIM_FOREVER);
}

static void
note_wait(struct sim_mark mark)
{
   const struct sim_note note = {
      .kind = SIM_NOTE_WAIT,
      .origin = origin(mark.queue),
      .queue = mark.queue->index,
      .job = mark.jobs,
   };

   sim_note(mark.queue->scheduler->dev, &note);
}

bool
sim_mark_wait(struct sim_mark mark, uint64_t deadline)
{
   if (sim_mark_is_reached(mark))
      return true;
   if (!advance(mark, deadline))
      return false;

   note_wait(mark);
   return true;
}

bool
sim_mark_poll(struct sim_mark mark, bool counts_as_wait)
{
   if (sim_mark_is_reached(mark))
      return true;
   if (++mark.queue->polls <= MAX_POLLS)
      return false;
   return counts_as_wait ? sim_mark_wait(mark, 0) : advance(mark, 0);
}

void
sim_scheduler_drain(struct sim_scheduler *scheduler)
{
   list_for_each_entry(struct sim_queue, queue, &scheduler->queues, link)
      sim_mark_wait(sim_queue_end(queue), SIM_FOREVER);
}

void
sim_scheduler_settle(struct sim_scheduler *scheduler)
{
   list_for_each_entry(struct sim_queue, queue, &scheduler->queues, link) {
      const struct sim_mark end = {queue, queue->done + !!queue->running_since};

      while (!sim_mark_is_reached(end))
         sleep_until(scheduler, SIM_FOREVER);
   }
}

void
sim_scheduler_finish(struct sim_scheduler *scheduler)
{
   list_for_each_entry(struct sim_queue, queue, &scheduler->queues, link)
      sim_mark_run(sim_queue_end(queue));
   while (scheduler->runners)
      sleep_until(scheduler, SIM_FOREVER);

   list_for_each_entry_safe(struct sim_queue, queue, &scheduler->queues, link)
      free(queue);
   pthread_cond_destroy(&scheduler->changed);
}
