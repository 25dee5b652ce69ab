/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "mygpu_context.h"

struct mygpu_feedback_target {
   struct pipe_stream_output_target base;
   /* How many bytes are filled, which only the GPU knows. */
   struct mygpu_mem *filled;
   /* Of the vertices last captured here. */
   uint32_t stride;
};

static inline struct mygpu_feedback_target *
mygpu_feedback_target(struct pipe_stream_output_target *target)
{
   return (struct mygpu_feedback_target *)target;
}
