/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* How a pass's target is cut into tiles, and how shared memory holds one. */

#pragma once

#include "pass/mygpu_batch.h"

/* Chooses the sizes of tiles and bands. Returns the number of bands. */
unsigned mygpu_cut_target(struct mygpu_batch *batch, struct mygpu_pass *pass,
                          struct mygpu_tiling *tiling);

/* Sizes the launch, with the tiles after the kernel's own shared memory. */
void mygpu_lay_out_tiles(struct mygpu_batch *batch, struct mygpu_pass *pass,
                         struct mygpu_tiling *tiling,
                         struct mygpu_launch *launch);
