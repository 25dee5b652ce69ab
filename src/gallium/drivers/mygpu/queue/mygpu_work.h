/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Work and host accesses, in order with all that their memory is waiting for.
 */

#pragma once

#include "queue/mygpu_timeline.h"

/* Submits the deferred writes and the zeroing that must come before the uses.
 */
void mygpu_work_prepare(struct mygpu_timeline *tl, const struct mygpu_use *uses,
                        unsigned count);

/* That, and then mygpu_timeline_begin. */
void mygpu_work_begin(struct mygpu_timeline *tl, const struct mygpu_use *uses,
                      unsigned count);

/* Whether work that is deferred or unfinished conflicts with a host access. */
bool mygpu_work_is_using(struct mygpu_timeline *tl,
                         struct mygpu_storage *storage,
                         enum mygpu_access access);

/* Waits until none does. */
void mygpu_work_wait(struct mygpu_timeline *tl, struct mygpu_storage *storage,
                     enum mygpu_access access);
