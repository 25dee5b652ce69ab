/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What a context does when memory runs out or its work never ends. */

#pragma once

#include "pipe/p_context.h"

#include "abi/pipeline.h"
#include "queue/mygpu_storage.h"

struct mygpu_failure {
   struct mygpu_device *dev;
   /* Raises GL errors. */
   struct pipe_lost_work_callback errors;

   /* A word that a loop sets when it gives up. NULL if no shaders run. */
   struct mygpu_storage *stopped;
   double limit_ms;
   /* In ticks. */
   uint32_t limit, slack;
   /* Whether the driver, and then the program, know that it is set. */
   bool noticed, reported;
};

/* Call before shaders run. Returns false if memory runs out. */
bool mygpu_start_watchdog(struct mygpu_failure *failure);

/* Raises GL_OUT_OF_MEMORY for work that is dropped. The context goes on. */
void mygpu_out_of_memory(struct mygpu_failure *failure, const char *lost);

/* For when the host reads results. A lost context raises GL_CONTEXT_LOST. */
void mygpu_check_results(struct mygpu_failure *failure);

/* Looks at the stopwatch, and loses the context if that is over the limit. */
void mygpu_check_time(struct mygpu_failure *failure,
                      struct mygpu_stopwatch *stopwatch);

/* A lost context runs no more passes or dispatches. */
bool mygpu_is_lost(struct mygpu_failure *failure);

enum pipe_reset_status mygpu_reset_status(struct mygpu_failure *failure);
