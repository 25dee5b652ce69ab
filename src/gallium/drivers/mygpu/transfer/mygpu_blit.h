/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Blits that are one launch, as nearly all are. */

#pragma once

#include "pass/mygpu_batch.h"

/* Returns false, having done nothing, if it takes a draw to do the blit. */
bool mygpu_blit(struct mygpu_batch *batch, const struct pipe_blit_info *info);
