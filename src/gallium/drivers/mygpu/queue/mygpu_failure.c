/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_failure.h"

#include <math.h>

#include "util/log.h"
#include "util/os_time.h"

#include "mygpu_options.h"

#define DEFAULT_TIMEOUT_MS 60000
#define MS_PER_TICK        ((1 << MYGPU_TICK_SHIFT) / 1e6)

/* In ticks. A limit of over 13 days is as good as none. */
#define MAX_LIMIT (1 << 30)
#define NO_LIMIT  UINT32_MAX

static void
raise_error(struct mygpu_failure *failure, enum pipe_lost_work_cause cause,
            const char *lost)
{
   if (failure->errors.lost)
      failure->errors.lost(failure->errors.data, cause, lost);
}

void
mygpu_out_of_memory(struct mygpu_failure *failure, const char *lost)
{
   /* A lost device refuses all memory, and has said why. */
   if (!mygpu_device_is_lost(failure->dev))
      mesa_loge("mygpu: out of memory, so %s is lost", lost);
   raise_error(failure, PIPE_LOST_WORK_OUT_OF_MEMORY, lost);
}

void
mygpu_check_results(struct mygpu_failure *failure)
{
   if (mygpu_is_lost(failure))
      raise_error(failure, PIPE_LOST_WORK_RESET, "the context's work");
}

static uint32_t *
stopped_flag(struct mygpu_failure *failure)
{
   return (uint32_t *)failure->stopped->map;
}

bool
mygpu_is_lost(struct mygpu_failure *failure)
{
   if (!failure->noticed && failure->stopped &&
       p_atomic_read(stopped_flag(failure))) {
      failure->noticed = true;
      mesa_loge("mygpu: a draw or dispatch was stopped after %.10g ms, so its "
                "GL context is lost. MYGPU_TIMEOUT_MS sets the limit",
                failure->limit_ms);
   }

   return failure->noticed || mygpu_device_is_lost(failure->dev);
}

enum pipe_reset_status
mygpu_reset_status(struct mygpu_failure *failure)
{
   if (mygpu_device_is_lost(failure->dev))
      return PIPE_UNKNOWN_CONTEXT_RESET;

   /* Programs wait for "no reset" before they make a new context. */
   if (!mygpu_is_lost(failure) || failure->reported)
      return PIPE_NO_RESET;

   failure->reported = true;
   return PIPE_GUILTY_CONTEXT_RESET;
}

static void
choose_time_limit(struct mygpu_failure *failure)
{
   const double job_ms = mygpu_device_info(failure->dev)->job_limit_ms;
   double ms = mygpu_number_option("MYGPU_TIMEOUT_MS", DEFAULT_TIMEOUT_MS);

   /* The kernel would end every context. Leave time for work with no loops. */
   if (job_ms && (!ms || ms > job_ms / 2))
      ms = job_ms / 2;

   const double ticks = ceil(ms / MS_PER_TICK);
   failure->limit_ms = ms;
   failure->limit = ticks && ticks < MAX_LIMIT ? (uint32_t)ticks : NO_LIMIT;

   /* The kernel counts pauses too. */
   failure->slack = job_ms ? failure->limit : 1;
}

bool
mygpu_start_watchdog(struct mygpu_failure *failure)
{
   choose_time_limit(failure);
   failure->stopped =
      mygpu_storage_create(failure->dev, MYGPU_HEAP_HOST, sizeof(uint32_t));

   if (failure->stopped)
      *stopped_flag(failure) = 0;
   return failure->stopped;
}

/* Shaders do the same, in mygpu_nir_watchdog.c. */
void
mygpu_check_time(struct mygpu_failure *failure,
                 struct mygpu_stopwatch *stopwatch)
{
   const uint32_t now = os_time_get_nano() >> MYGPU_TICK_SHIFT;
   const uint32_t gap = now - stopwatch->last_look;
   const uint32_t counted = MIN2(gap, stopwatch->longest_gap);

   if (!gap && stopwatch->longest_gap)
      return;

   stopwatch->last_look = now;
   stopwatch->spent += counted;
   stopwatch->longest_gap = 2 * counted + stopwatch->slack;
   if (stopwatch->spent > failure->limit)
      p_atomic_set(stopped_flag(failure), 1);
}
