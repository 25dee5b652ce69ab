/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Zeroes new memory just before the first work that could see its old bytes. */

#pragma once

#include "queue/mygpu_timeline.h"

/* Submits one launch for all the stale levels that the uses name. */
void mygpu_zero_stale(struct mygpu_timeline *tl, const struct mygpu_use *uses,
                      unsigned count);
