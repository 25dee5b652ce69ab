/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Runs the CTAs of a launch. The calling thread starts alone, and creates more
 * only if the launch proves long. None outlives the launch, so forking is safe.
 */

#include <fenv.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "util/bitscan.h"
#include "util/os_time.h"
#include "util/u_atomic.h"
#include "dialect.h"
#include "engine.h"

#define MAX_REGISTERS    255
#define REGISTERS_PER_SM 65536
#define MAX_SHARED_SIZE  (228 * 1024)
#define MAX_LOCAL_SIZE   (512 * 1024)
#define MAX_GRID_X       0x7fffffff
#define MAX_GRID_YZ      0xffff
#define MAX_BLOCK_Z      64

/* Blocks that a warp runs before others get a turn. */
#define TIME_SLICE        4096
#define SEEDED_TIME_SLICE 8

/* Several times as long as it takes to create a thread. */
#define INSTRUCTIONS_BEFORE_HELP 30000

static void *run_worker(void *data);

static void *
alloc_lines(size_t size)
{
   void *memory = aligned_alloc(64, ALIGN_POT(size, 64));

   if (!memory)
      abort();
   return memory;
}

void
sim_warp_fault(struct sim_warp *w, uint32_t instr, int lane, const char *format,
               ...)
{
   struct sim_worker *worker = w->worker;
   struct sim_device *dev = worker->job->dev;
   const struct sim_program *program = w->block->program;
   struct sim_error why;
   va_list args;

   va_start(args, format);
   vsnprintf(why.text, sizeof(why.text), format, args);
   va_end(args);

   pthread_mutex_lock(&dev->code_lock);
   if (!worker->job->failed)
      dev->error.text[0] = '\0';
   sim_fail(&dev->error, "%s; in %s%s, CTA (%u, %u, %u), warp %u, lane %d",
            why.text, program->name, sim_describe(program, instr).text,
            worker->cta[0], worker->cta[1], worker->cta[2], w->index, lane);
   p_atomic_set(&worker->job->failed, true);
   pthread_mutex_unlock(&dev->code_lock);

   longjmp(worker->on_fault, 1);
}

static void
prepare_warp(struct sim_worker *worker, unsigned index)
{
   const struct sim_launch *launch = worker->job->launch;
   struct sim_warp *w = worker->warps[index];

   if (!w) {
      /* Not cleared as a whole, to leave unused rows' pages untouched. */
      w = worker->warps[index] = alloc_lines(sizeof(*w));
      memset(w, 0, offsetof(struct sim_warp, rows[SIM_ROW_BAR]));
      w->worker = worker;
      w->index = index;
   }

   if (w->local_capacity < launch->local_size) {
      free(w->local);
      w->local =
         alloc_lines(ALIGN_POT((size_t)launch->local_size, 4) * SIM_LANES);
      w->local_capacity = launch->local_size;
   }

   w->cbuf = worker->job->cbuf;
   for (unsigned lane = 0; lane < SIM_LANES; lane++) {
      unsigned thread = index * SIM_LANES + lane;
      for (unsigned i = 0; i < 3; i++) {
         w->rows[SIM_ROW_TID + i][lane] = thread % launch->block[i];
         thread /= launch->block[i];
      }
   }
}

static struct sim_worker *
add_worker(struct sim_job *job)
{
   struct sim_device *dev = job->dev;
   struct sim_worker *worker = NULL;

   pthread_mutex_lock(&dev->code_lock);
   if (dev->idle_workers.size)
      worker = util_dynarray_pop(&dev->idle_workers, struct sim_worker *);
   pthread_mutex_unlock(&dev->code_lock);

   if (!worker) {
      worker = sim_alloc(1, sizeof(*worker));
      worker->shared = alloc_lines(MAX_SHARED_SIZE);
      worker->l1 = dev->options.seed ? sim_l1_create() : NULL;
   }

   worker->job = job;
   worker->counts = (struct sim_counts){0};
   worker->index = job->worker_count;
   job->workers[job->worker_count++] = worker;
   return worker;
}

static void
remove_worker(struct sim_job *job)
{
   struct sim_worker *worker = job->workers[--job->worker_count];

   pthread_mutex_lock(&job->dev->code_lock);
   util_dynarray_append(&job->dev->idle_workers, worker);
   pthread_mutex_unlock(&job->dev->code_lock);
}

static void
ask_for_help(struct sim_job *job)
{
   uint64_t left = job->cta_count - MIN2(job->next_cta, job->cta_count);
   sigset_t all, old;

   job->asked_for_help = true;

   /* The application's signals are not ours to receive. */
   sigfillset(&all);
   pthread_sigmask(SIG_SETMASK, &all, &old);
   for (; left && job->worker_count < job->dev->options.threads; left--) {
      struct sim_worker *worker = add_worker(job);
      if (pthread_create(&worker->thread, NULL, run_worker, worker)) {
         remove_worker(job);
         break;
      }
   }
   pthread_sigmask(SIG_SETMASK, &old, NULL);
}

static void
run_slice(struct sim_worker *worker, struct sim_warp *w)
{
   struct sim_job *job = worker->job;

   sim_warp_run(w, job->dev->options.seed
                      ? 1 + sim_random(job->dev, SEEDED_TIME_SLICE)
                      : TIME_SLICE);

   if (p_atomic_read(&job->failed))
      longjmp(worker->on_fault, 1);
   if (!job->asked_for_help &&
       worker->counts.instructions > INSTRUCTIONS_BEFORE_HELP)
      ask_for_help(job);

   if (p_atomic_read(&job->dev->writers)) {
      pthread_rwlock_unlock(&job->dev->lock);
      pthread_rwlock_rdlock(&job->dev->lock);
      memset(worker->mappings, 0, sizeof(worker->mappings));
   }
}

/* Runs the warps in `ready` until each has ended or reached the barrier. */
static void
run_to_barrier(struct sim_worker *worker, uint32_t ready)
{
   struct sim_device *dev = worker->job->dev;
   const unsigned count = worker->job->warps_per_cta;

   for (unsigned i = 0; ready; i = i + 1 < count ? i + 1 : 0) {
      if (dev->options.seed)
         i = sim_random(dev, count);
      if (!(ready & BITFIELD_BIT(i)))
         continue;

      struct sim_warp *w = worker->warps[i];
      run_slice(worker, w);
      if (!w->alive || w->at_barrier)
         ready &= ~BITFIELD_BIT(i);
   }
}

/* Returns the warps that were waiting. */
static uint32_t
release_barrier(struct sim_worker *worker)
{
   const unsigned count = worker->job->warps_per_cta;
   const struct sim_dialect *dialect = worker->job->launch->foreign.dialect;
   uint32_t waiting = 0;

   if (dialect)
      dialect->release_barrier(worker);

   for (unsigned i = 0; i < count; i++) {
      if (worker->warps[i]->at_barrier) {
         sim_warp_pass_barrier(worker->warps[i]);
         waiting |= BITFIELD_BIT(i);
      }
   }
   return waiting;
}

static void
poison_shared(struct sim_worker *worker, uint32_t size)
{
   const uint64_t used =
      BITFIELD64_MASK(DIV_ROUND_UP(size, SIM_SHARED_GRANULE));

   u_foreach_bit64(i, used & ~worker->shared_clean)
      sim_poison(worker->shared + i * SIM_SHARED_GRANULE, SIM_SHARED_GRANULE);
   worker->shared_clean |= used;
}

static void
start_cta(struct sim_worker *worker, uint64_t turn)
{
   const struct sim_job *job = worker->job;
   const struct sim_launch *launch = job->launch;
   uint64_t index =
      ((unsigned __int128)turn * job->cta_stride + job->cta_offset) %
      job->cta_count;

   for (unsigned i = 0; i < 3; i++) {
      worker->cta[i] = index % launch->grid[i];
      index /= launch->grid[i];
   }

   poison_shared(worker, launch->shared_size);
   if (worker->l1)
      sim_l1_start_cta(worker->l1, job->dev);

   for (unsigned i = 0; i < job->warps_per_cta; i++) {
      unsigned lanes = MIN2(job->threads_per_cta - i * SIM_LANES, SIM_LANES);
      sim_warp_start(worker->warps[i], BITFIELD_MASK(lanes));
   }
}

static void
run_cta(struct sim_worker *worker, uint64_t turn)
{
   const unsigned warps = worker->job->warps_per_cta;
   struct sim_counts *counts = &worker->counts;
   struct sim_timing *timing = worker->job->timing;

   start_cta(worker, turn);
   for (uint32_t ready = BITFIELD_MASK(warps); ready;
        ready = release_barrier(worker))
      run_to_barrier(worker, ready);

   for (unsigned i = 0; i < warps; i++) {
      counts->slowest_instructions =
         MAX2(counts->slowest_instructions, worker->warps[i]->instructions);
   }
   if (timing)
      sim_timing_add_cta(timing, worker->warps);
}

static void
prepare_worker(struct sim_worker *worker)
{
   const struct sim_job *job = worker->job;

   worker->shared_start = job->launch->shared_reserved;
   worker->shared_end = job->launch->shared_size;
   memset(worker->mappings, 0, sizeof(worker->mappings));
   memset(worker->jumps, 0, sizeof(worker->jumps));
   for (unsigned i = 0; i < job->warps_per_cta; i++)
      prepare_warp(worker, i);
   if (worker->l1)
      sim_l1_start_launch(worker->l1);
}

static void *
run_worker(void *data)
{
   struct sim_worker *worker = data;
   struct sim_job *job = worker->job;
   fenv_t application;

   /* The application may flush denormals, or round another way. */
   fegetenv(&application);
   fesetenv(FE_DFL_ENV);

   prepare_worker(worker);
   pthread_rwlock_rdlock(&job->dev->lock);
   if (!setjmp(worker->on_fault)) {
      uint64_t turn;
      while ((turn = p_atomic_inc_return(&job->next_cta) - 1) < job->cta_count)
         run_cta(worker, turn);
   }

   pthread_rwlock_unlock(&job->dev->lock);
   fesetenv(&application);
   return NULL;
}

static bool
check_launch(const struct sim_launch *launch, struct sim_error *error)
{
   const uint32_t *grid = launch->grid, *block = launch->block;
   const uint64_t threads =
      (uint64_t)MIN2(block[0], 2048) * MIN2(block[1], 2048) * block[2];

   if (!threads || threads > (uint64_t)SIM_MAX_WARPS * SIM_LANES ||
       block[2] > MAX_BLOCK_Z)
      return sim_fail(error, "invalid block of %u x %u x %u threads", block[0],
                      block[1], block[2]);
   if (grid[0] > MAX_GRID_X || grid[1] > MAX_GRID_YZ || grid[2] > MAX_GRID_YZ)
      return sim_fail(error, "invalid grid of %u x %u x %u CTAs", grid[0],
                      grid[1], grid[2]);

   /* Registers come in eights, from the four quarters of an SM. */
   if (launch->registers > MAX_REGISTERS ||
       ALIGN_POT(launch->registers, 8) * ALIGN_POT(threads, 4ull * SIM_LANES) >
          REGISTERS_PER_SM)
      return sim_fail(error, "%u threads of %u registers do not fit an SM",
                      (unsigned)threads, launch->registers);

   if (launch->shared_size > MAX_SHARED_SIZE ||
       launch->local_size > MAX_LOCAL_SIZE ||
       launch->cbuf_size > SIM_MAX_CBUF_SIZE)
      return sim_fail(
         error, "too much memory: %u bytes shared, %u local, %u constant",
         launch->shared_size, launch->local_size, launch->cbuf_size);
   return true;
}

static void
shuffle_ctas(struct sim_job *job)
{
   uint64_t a, b;

   job->cta_offset = sim_random(job->dev, job->cta_count);
   do {
      /* Every CTA gets a turn if the stride and the count are coprime. */
      job->cta_stride = 1 + sim_random(job->dev, job->cta_count);
      for (a = job->cta_stride, b = job->cta_count; b;) {
         uint64_t rest = a % b;
         a = b;
         b = rest;
      }
   } while (a != 1);
}

static bool
run_job(struct sim_job *job)
{
   const struct sim_launch *launch = job->launch;
   const uint64_t start = os_time_get_nano();

   /* A copy, as the kernel may write to the memory that it came from. */
   uint32_t *cbuf = sim_alloc(DIV_ROUND_UP(launch->cbuf_size, 4), 4);
   if (launch->cbuf_size)
      memcpy(cbuf, launch->cbuf, launch->cbuf_size);

   job->kernel = job->entry->program;
   job->cbuf = cbuf;
   job->threads_per_cta =
      launch->block[0] * launch->block[1] * launch->block[2];
   job->warps_per_cta = DIV_ROUND_UP(job->threads_per_cta, SIM_LANES);
   job->cta_count =
      (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
   job->cta_stride = 1;
   if (job->dev->options.seed && job->cta_count)
      shuffle_ctas(job);

   if (job->dev->totals.waits >= job->dev->options.timing_after)
      job->timing = job->dev->timing;
   if (job->timing)
      sim_timing_begin(job->timing, launch);

   job->dev->running_launches++;
   sim_unlock(job->dev);
   run_worker(add_worker(job));
   for (unsigned i = 1; i < job->worker_count; i++)
      pthread_join(job->workers[i]->thread, NULL);
   sim_lock(job->dev);
   job->dev->running_launches--;

   free(cbuf);
   sim_profile_add_launch(job, os_time_get_nano() - start);
   while (job->worker_count)
      remove_worker(job);
   return !job->failed;
}

bool
sim_launch(struct sim_device *dev, const struct sim_launch *launch)
{
   struct sim_job job = {.dev = dev, .launch = launch};
   struct sim_error error = {0};
   const bool runs_alone =
      dev->options.seed || dev->options.profile || dev->timing;

   if (runs_alone)
      pthread_mutex_lock(&dev->turn);
   sim_lock(dev);
   job.number = ++dev->totals.launches;
   if (check_launch(launch, &error))
      job.entry = sim_find_code(&job, launch->code, &error);
   if (!job.entry)
      dev->error = error;

   bool ok = job.entry && run_job(&job);
   sim_unlock(dev);
   if (runs_alone)
      pthread_mutex_unlock(&dev->turn);
   return ok;
}
