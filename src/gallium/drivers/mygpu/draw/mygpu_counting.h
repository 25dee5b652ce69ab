/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Transform feedback, conditions and counters: what the count kernel sees. */

#pragma once

#include "draw/mygpu_bound.h"

struct mygpu_feedback_target {
   struct pipe_stream_output_target base;
   /* How many bytes are filled, which only the GPU knows. */
   struct mygpu_storage *filled;
   /* Of the vertices last captured here. */
   uint32_t stride;
};

static inline struct mygpu_feedback_target *
mygpu_feedback_target(struct pipe_stream_output_target *target)
{
   return (struct mygpu_feedback_target *)target;
}

/* Whether the render condition is a query that the pass counts. */
bool mygpu_condition_hazard(const struct mygpu_batch *batch,
                            const struct mygpu_bound *bound);

/* Whether the pass uses a buffer that feedback goes to. */
bool mygpu_feedback_hazard(const struct mygpu_batch *batch,
                           const struct mygpu_bound *bound);

/* Returns the address of a mygpu_counting, or 0 if nothing needs one. */
uint64_t mygpu_record_counting(struct mygpu_batch *batch,
                               const struct mygpu_bound *bound, bool feedback);
