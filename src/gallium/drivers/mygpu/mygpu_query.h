/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "mygpu_context.h"

/* Returns the address of a running query's counter, for the pass to add to. */
uint64_t mygpu_query_counter(struct mygpu_context *ctx,
                             struct mygpu_query *query);

/* The same for an ended query, for the pass to read. */
uint64_t mygpu_query_result(struct mygpu_context *ctx,
                            struct mygpu_query *query);

/* Replaces a counter with new memory that the pass sets to a value, so that it
 * depends on no earlier work. Returns false if memory runs out.
 */
bool mygpu_counter_reset(struct mygpu_context *ctx, struct mygpu_mem **counter,
                         uint64_t value);
