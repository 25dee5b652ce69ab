/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_workers.h"

#include <pthread.h>

#include "util/u_cpu_detect.h"

#include "compiler/mygpu_compiler.h"

/* Mesa's front end, on one thread, cannot keep more than these busy. */
#define MAX_THREADS 4

/* Each running task reads this and a fork writes it, so that no child inherits
 * a lock that a task holds, such as that of GLSL's types.
 */
#define UNLOCKED PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP
static pthread_rwlock_t fork_lock = UNLOCKED;

static void
before_fork(void)
{
   pthread_rwlock_wrlock(&fork_lock);
}

static void
after_fork_in_parent(void)
{
   pthread_rwlock_unlock(&fork_lock);
}

static void
after_fork_in_child(void)
{
   fork_lock = (pthread_rwlock_t)UNLOCKED;
}

static void
watch_forks(void)
{
   pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

/* The application's core is free too while it waits for them. */
static unsigned
most_threads(void)
{
   return mygpu_compiler_prints_code()
             ? 0
             : CLAMP(util_get_cpu_caps()->nr_cpus, 1, MAX_THREADS);
}

void
mygpu_workers_init(struct mygpu_workers *workers)
{
   *workers = (struct mygpu_workers){.limit = most_threads()};
   simple_mtx_init(&workers->lock, mtx_plain);
}

void
mygpu_workers_finish(struct mygpu_workers *workers)
{
   if (util_queue_is_initialized(&workers->queue))
      util_queue_destroy(&workers->queue);
   simple_mtx_destroy(&workers->lock);
}

/* The queue adds threads as tasks pile up. One stays, for tasks that it has. */
static void
apply_limit(struct mygpu_workers *workers)
{
   struct util_queue *queue = &workers->queue;

   mtx_lock(&queue->lock);
   queue->max_threads = MAX2(workers->limit, 1);
   if (queue->num_threads > queue->max_threads)
      util_queue_adjust_num_threads(queue, queue->max_threads, true);
   mtx_unlock(&queue->lock);
}

void
mygpu_workers_limit(struct mygpu_workers *workers, unsigned threads)
{
   simple_mtx_lock(&workers->lock);
   workers->limit = MIN2(threads, most_threads());
   if (util_queue_is_initialized(&workers->queue))
      apply_limit(workers);
   simple_mtx_unlock(&workers->lock);
}

static bool
start_queue(struct mygpu_workers *workers)
{
   static pthread_once_t once = PTHREAD_ONCE_INIT;
   const unsigned first_tasks = 64;

   /* A draw may wait for a task, so the threads keep their priority. */
   if (!util_queue_init(&workers->queue, "mygpu_cc", first_tasks, MAX_THREADS,
                        UTIL_QUEUE_INIT_RESIZE_IF_FULL, NULL))
      return false;

   /* After util_queue's, so that a fork waits for tasks before it locks that.
    */
   pthread_once(&once, watch_forks);
   apply_limit(workers);
   return true;
}

static void
leave_queue(struct mygpu_task *task)
{
   if (task->guesses)
      p_atomic_dec(task->guesses);
   task->guesses = NULL;
}

static void
run_task(void *data, void *unused, int thread)
{
   struct mygpu_task *task = data;

   pthread_rwlock_rdlock(&fork_lock);
   leave_queue(task);
   task->run(task);
   p_atomic_set(&task->has_run, true);
   pthread_rwlock_unlock(&fork_lock);
}

void
mygpu_task_start(struct mygpu_workers *workers, struct mygpu_task *task,
                 void (*run)(struct mygpu_task *task), bool is_guess)
{
   assert(!task->run);

   simple_mtx_lock(&workers->lock);
   if (workers->limit &&
       (util_queue_is_initialized(&workers->queue) || start_queue(workers))) {
      *task = (struct mygpu_task){.run = run};
      if (is_guess) {
         task->guesses = &workers->guesses;
         p_atomic_inc(task->guesses);
      }

      util_queue_fence_init(&task->fence);
      util_queue_add_job(&workers->queue, task, &task->fence, run_task, NULL,
                         0);
   }
   simple_mtx_unlock(&workers->lock);
}

void
mygpu_task_wait(struct mygpu_workers *workers, struct mygpu_task *task)
{
   if (task->run && !p_atomic_read(&workers->guesses))
      util_queue_fence_wait(&task->fence);
}

bool
mygpu_task_settle(struct mygpu_workers *workers, struct mygpu_task *task)
{
   if (!task->run)
      return false;

   util_queue_drop_job(&workers->queue, &task->fence);

   const bool has_run = p_atomic_read(&task->has_run);

   leave_queue(task);
   util_queue_fence_destroy(&task->fence);
   task->run = NULL;
   return has_run;
}
