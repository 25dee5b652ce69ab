/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* How a pass's target is cut into tiles, and how shared memory holds one. */

#pragma once

#include "pass/mygpu_batch.h"

/* Whether the depth kernel takes the place of the tile kernel. */
bool mygpu_pass_only_keeps_depth(const struct mygpu_batch *batch);

/* Chooses the sizes of tiles and bands. Returns the number of bands. */
unsigned mygpu_cut_target(const struct mygpu_batch *batch,
                          struct mygpu_pass *pass);

/* Sizes the launch, with the tiles after the kernel's own shared memory. */
void mygpu_lay_out_tiles(struct mygpu_batch *batch, struct mygpu_pass *pass,
                         struct mygpu_launch *launch);
