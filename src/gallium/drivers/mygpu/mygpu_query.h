/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "mygpu_context.h"

static inline bool
mygpu_is_counting(const struct mygpu_context *ctx, enum mygpu_counter counter)
{
   return ctx->queries.running[counter] && !ctx->queries.paused;
}

/* Returns the address of a counter for the pass to add to, or 0. */
uint64_t mygpu_running_counter(struct mygpu_context *ctx,
                               enum mygpu_counter counter);

/* Returns the address of an ended query's counter, for the pass to read. */
uint64_t mygpu_query_result(struct mygpu_context *ctx,
                            struct mygpu_query *query);

/* Replaces a counter with new memory that the pass sets to a value, so that it
 * depends on no earlier work. Returns false if memory runs out.
 */
bool mygpu_counter_reset(struct mygpu_context *ctx, struct mygpu_mem **counter,
                         uint64_t value);
