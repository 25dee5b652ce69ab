/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Small writes and copies wait until some work needs them, and then share one
 * launch. A command for each would cost more than the draws that they feed.
 *
 * They come after all submitted work and before the pass being recorded. Only
 * memory orders them, so a context that needs another's submits them itself.
 */

#pragma once

#include "queue/mygpu_timeline.h"

#define MYGPU_MAX_DEFERRED_WRITE 16384
#define MYGPU_MAX_DEFERRED_COPY  65536

/* These two return false if memory runs out. */
bool mygpu_defer_write(struct mygpu_timeline *tl, struct mygpu_storage *storage,
                       uint32_t offset, const void *data, uint32_t size);

/* Fills new storage from some that nothing will write again. */
bool mygpu_defer_copy(struct mygpu_timeline *tl, struct mygpu_storage *to,
                      struct mygpu_storage *from, uint32_t size);

/* Submits any deferred writes to a storage, whoever made them. */
void mygpu_writes_settle(struct mygpu_timeline *tl,
                         struct mygpu_storage *storage);

/* Submits all of the context's own. */
void mygpu_writes_flush(struct mygpu_timeline *tl);

/* The same, at the context's end. */
void mygpu_writes_finish(struct mygpu_timeline *tl);
