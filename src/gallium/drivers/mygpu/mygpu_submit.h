/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Work outside render passes, and its order against the pass being recorded.
 * Such work is submitted at once, so it overtakes the pass unless the two
 * conflict, which ends the pass first.
 */

#pragma once

#include "winsys/mygpu_device.h"

struct mygpu_context;

enum mygpu_access {
   MYGPU_READ,
   MYGPU_WRITE,
   /* A write to bytes that the recorded pass is known not to use. */
   MYGPU_WRITE_UNUSED,
};

struct mygpu_use {
   struct mygpu_mem *mem;
   enum mygpu_access access;
};

/* The queue's own calls, for a context. Begin returns the work's point. */
void mygpu_work_begin(struct mygpu_context *ctx);
void mygpu_work_launch(struct mygpu_context *ctx,
                       const struct mygpu_launch *launch);
void mygpu_work_end(struct mygpu_context *ctx);

void mygpu_submit_launch(struct mygpu_context *ctx,
                         const struct mygpu_launch *launch,
                         const struct mygpu_use *uses, unsigned use_count);

void mygpu_submit_copy(struct mygpu_context *ctx, struct mygpu_use dst,
                       uint64_t dst_offset, struct mygpu_mem *src,
                       uint64_t src_offset, uint64_t size);

/* Whether the pass being recorded conflicts with the access. */
bool mygpu_pass_conflicts(struct mygpu_context *ctx, struct mygpu_mem *mem,
                          enum mygpu_access access);

/* Whether recorded or unfinished work conflicts with a host access. */
bool mygpu_mem_is_busy(struct mygpu_context *ctx, struct mygpu_mem *mem,
                       enum mygpu_access access);

/* Submits and waits until none does. */
void mygpu_wait_for_mem(struct mygpu_context *ctx, struct mygpu_mem *mem,
                        enum mygpu_access access);

/* Ends and submits the pass being recorded, if there is one. */
void mygpu_flush(struct mygpu_context *ctx, const char *reason);

/* Records that work which ends at a point on the queue makes an access. */
void mygpu_mem_stamp(struct mygpu_mem *mem, enum mygpu_access access,
                     uint64_t point);
