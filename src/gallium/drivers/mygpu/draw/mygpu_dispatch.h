/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Compute dispatches. Each is a batch of its own, for the sake of its uploads.
 */

#pragma once

#include "draw/mygpu_bound.h"

void mygpu_dispatch(struct mygpu_batch *batch, const struct mygpu_bound *bound,
                    const struct pipe_grid_info *info);
