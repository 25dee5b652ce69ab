/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Resolves that the tiles of a pass do as they are stored. */

#pragma once

#include "pass/mygpu_batch.h"

/* Whether a resolve within the format is done by kernels/average.h. */
bool mygpu_resolves_as_bytes(enum pipe_format format);

/* Takes a blit that does just that, to a box of its destination. Returns
 * whether the pass has taken it on, and must therefore be submitted now.
 */
bool mygpu_fold_resolve(struct mygpu_batch *batch,
                        const struct pipe_blit_info *info,
                        const struct pipe_box *box);
