/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The host's accesses to buffers. */

#pragma once

#include "transfer/mygpu_transfer.h"

/* The transfer is zero but for its base. Returns NULL if the map would block
 * and may not, or if memory runs out.
 */
void *mygpu_buffer_map(struct mygpu_batch *batch,
                       struct mygpu_transfer *transfer);

/* The box is relative to the mapped range. */
void mygpu_buffer_flush_map(struct mygpu_batch *batch,
                            struct mygpu_transfer *transfer,
                            const struct pipe_box *box);
void mygpu_buffer_unmap(struct mygpu_batch *batch,
                        struct mygpu_transfer *transfer);

/* Returns false if memory runs out. */
bool mygpu_buffer_write(struct mygpu_batch *batch, struct mygpu_resource *rsc,
                        struct mygpu_span span, const void *data,
                        bool unsynchronized);

void mygpu_buffer_invalidate(struct mygpu_batch *batch,
                             struct mygpu_resource *rsc);
