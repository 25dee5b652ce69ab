/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Which draws get a sieve for their points: see abi/sieve.h. */

#pragma once

#include "draw/mygpu_pipeline.h"

/* With fewer points, uploading the table would cost more than a crowd can. */
#define MYGPU_MIN_SIEVED (1u << 15)

/* Takes a draw that is recorded but for this, and gives it one if it can. */
void mygpu_add_sieve(struct mygpu_batch *batch,
                     const struct mygpu_pipeline *pipeline,
                     struct mygpu_draw *draw);
