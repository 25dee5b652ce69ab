/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Work and host accesses outside render passes. They do not wait for the
 * recorded passes, unless they conflict with one, which submits those first.
 */

#pragma once

#include "pass/mygpu_batch.h"

/* Holds a resource for work that reads, or writes, a box of a level. The work
 * writes every bit of the box unless the access also reads.
 */
struct mygpu_use mygpu_hold_box(struct mygpu_batch *batch,
                                struct mygpu_resource *rsc, uint32_t access,
                                unsigned level, const struct pipe_box *box);

/* These two submit work that has no conflict with the pass. */
void mygpu_submit_launch(struct mygpu_timeline *tl,
                         const struct mygpu_launch *launch,
                         const struct mygpu_use *uses, unsigned count);
void mygpu_submit_copy(struct mygpu_timeline *tl, struct mygpu_use dst,
                       uint64_t dst_offset, struct mygpu_use src,
                       uint64_t src_offset, uint64_t size);

/* Whether recorded or unfinished work conflicts with a host access. */
bool mygpu_is_busy(const struct mygpu_batch *batch,
                   struct mygpu_storage *storage, enum mygpu_access access,
                   struct mygpu_span span);

/* Submits and waits until none does. */
void mygpu_wait_until_idle(struct mygpu_batch *batch,
                           struct mygpu_storage *storage,
                           enum mygpu_access access, struct mygpu_span span);
