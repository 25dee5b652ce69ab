/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Passes that only keep the least or the greatest depth, as shadow maps do. */

#pragma once

#include "pass/mygpu_batch.h"
#include "queue/mygpu_tiled.h"

/* Whether the depth kernel takes the place of the tile kernel. */
bool mygpu_pass_only_keeps_depth(const struct mygpu_batch *batch);

/* Fills in what set-up needs of the pass's depth record, and decides whether
 * the texture is left tiled. It may widen the pass's clear.
 */
void mygpu_plan_depth_pass(struct mygpu_batch *batch, struct mygpu_pass *pass);

/* Gives the pass room for splats, if it can use them and there is memory.
 * Returns the scratch to give back afterwards, or NULL.
 */
struct mygpu_storage *mygpu_borrow_splats(struct mygpu_batch *batch,
                                          struct mygpu_pass *pass,
                                          bool is_culled);

/* Sizes the depth kernel's launch, once the splats have their memory. */
void mygpu_size_depth_launch(const struct mygpu_batch *batch,
                             struct mygpu_pass *pass,
                             struct mygpu_launch *launch);

/* Call as any pass is submitted. */
void mygpu_note_depth_pass(const struct mygpu_batch *batch,
                           const struct mygpu_depth_pass *depth);
