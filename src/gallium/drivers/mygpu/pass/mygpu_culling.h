/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Which draws the cull kernel takes, and how they are cut into lots. */

#pragma once

#include "abi/cull.h"
#include "pass/mygpu_batch.h"
#include "shader/mygpu_variant.h"

/* Whether a draw is worth culling, if its state allows that. It counts the draw
 * towards the size from which a context compiles culling variants.
 */
bool mygpu_should_cull(struct mygpu_batch *batch,
                       const struct mygpu_draw *draw);

/* Lists the draw that is about to be recorded. */
void mygpu_list_culled(struct mygpu_batch *batch, const struct mygpu_draw *draw,
                       const struct mygpu_variant *variant);

/* Both of those. Returns whether the draw is listed. */
bool mygpu_cull_if_worthwhile(struct mygpu_batch *batch,
                              const struct mygpu_draw *draw,
                              const struct mygpu_variant *variant);

/* Numbers the listed draws' lots. There are none if the pass is too small to
 * pay for the launch. The addresses are left for the next function.
 */
struct mygpu_culling mygpu_cut_lots(struct mygpu_batch *batch);

/* The bytes that the kernel needs, which must last until the pass ends. */
uint32_t mygpu_culling_size(const struct mygpu_culling *culling);
/* Gives it all its addresses but the end's. */
void mygpu_place_culling(struct mygpu_batch *batch,
                         struct mygpu_culling *culling, uint64_t memory);
