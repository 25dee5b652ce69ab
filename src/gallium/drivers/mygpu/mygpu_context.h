/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "pipe/p_context.h"
#include "util/slab.h"

#include "draw/mygpu_draw.h"
#include "draw/mygpu_residents.h"

struct mygpu_context {
   struct pipe_context base;
   struct blitter_context *blitter;
   struct slab_child_pool transfer_pool;

   struct mygpu_timeline timeline;
   struct mygpu_drawer drawer;
   struct mygpu_residents residents;
};

static inline struct mygpu_context *
mygpu_context(struct pipe_context *pipe)
{
   return (struct mygpu_context *)pipe;
}

static inline struct mygpu_batch *
mygpu_batch_of(struct pipe_context *pipe)
{
   return &mygpu_context(pipe)->drawer.batch;
}

static inline struct mygpu_bound *
mygpu_bound_of(struct pipe_context *pipe)
{
   return &mygpu_context(pipe)->drawer.bound;
}

static inline struct mygpu_failure *
mygpu_failure_of(struct pipe_context *pipe)
{
   return &mygpu_context(pipe)->timeline.failure;
}

struct pipe_context *mygpu_context_create(struct pipe_screen *pscreen,
                                          void *priv, unsigned flags);
