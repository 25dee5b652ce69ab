/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Ending passes, and submitting them. The reasons are for debugging. */

#pragma once

#include "pass/mygpu_batch.h"

/* Submits every pass that has any work, and starts an empty one. */
void mygpu_submit_batch(struct mygpu_batch *batch, const char *reason);

/* Ends the pass, which may then wait for others. If the next framebuffer is
 * given, an earlier pass that drew to it may go on.
 */
void mygpu_end_pass(struct mygpu_batch *batch, const char *reason,
                    const struct pipe_framebuffer_state *next);

/* The reason for submitting a pass that could have gone on. */
extern const char mygpu_idle_gpu[];

/* Finishes the last pass, and frees what submitting has made. */
void mygpu_launcher_destroy(struct mygpu_batch *batch);
