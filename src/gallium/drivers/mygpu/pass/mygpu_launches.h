/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Turns a recorded pass into its few launches. */

#pragma once

#include "pass/mygpu_rounds.h"

/* Fills the rounds in for the batch's pass. If memory runs out it returns
 * false, and may be called again.
 */
bool mygpu_list_launches(struct mygpu_rounds *rounds,
                         struct mygpu_batch *batch);
