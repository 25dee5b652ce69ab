/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Queries count in device memory, and a pass copies their results out. */

#pragma once

#include "draw/mygpu_bound.h"

struct mygpu_query {
   /* MYGPU_COUNTERS for a timer. */
   enum mygpu_counter counts;
   bool boolean;
   struct mygpu_storage *counter, *result;
   /* The context's count of flushes when it ended, or 0 once it is read. */
   uint64_t ended_at;
};

/* Returns NULL for a type that the driver does not have. */
struct mygpu_query *mygpu_query_create(enum pipe_query_type type,
                                       unsigned index);
void mygpu_query_destroy(struct mygpu_bound *bound, struct mygpu_query *query);

/* These two return false if memory runs out. */
bool mygpu_query_begin(struct mygpu_batch *batch, struct mygpu_bound *bound,
                       struct mygpu_query *query);
bool mygpu_query_end(struct mygpu_batch *batch, struct mygpu_bound *bound,
                     struct mygpu_query *query);

/* Returns false if it would have to wait, and may not. */
bool mygpu_query_read(struct mygpu_batch *batch, struct mygpu_query *query,
                      bool wait, uint64_t *value);

/* Has the GPU put the result in a buffer. With no query, it puts 1: work runs
 * in order, so a result is always available by then.
 */
void mygpu_query_store(struct mygpu_batch *batch, struct mygpu_query *query,
                       enum pipe_query_value_type type,
                       struct mygpu_resource *buffer, unsigned offset);

/* Returns the address of a counter for the pass to add to, or 0. */
uint64_t mygpu_running_counter(struct mygpu_batch *batch,
                               const struct mygpu_bound *bound,
                               enum mygpu_counter counter);

/* Replaces a counter with new memory that the pass sets to a value, so that it
 * depends on no earlier work. Returns false if memory runs out.
 */
bool mygpu_counter_reset(struct mygpu_batch *batch,
                         struct mygpu_storage **counter, uint64_t value);
