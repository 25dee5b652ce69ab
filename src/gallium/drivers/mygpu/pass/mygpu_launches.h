/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Turns a recorded pass into its few launches. */

#pragma once

#include "pass/mygpu_batch.h"

/* Submits the pass, if it has any work, and starts an empty one. */
void mygpu_end_pass(struct mygpu_batch *batch, const char *reason);

/* The reason for ending a pass that could have gone on. */
extern const char mygpu_idle_gpu[];
