/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "pipe/p_screen.h"
#include "util/slab.h"
#include "util/u_vertex_state_cache.h"

#include "draw/mygpu_handles.h"
#include "queue/mygpu_shared.h"

struct mygpu_screen {
   struct pipe_screen base;
   struct mygpu_shared shared;
   struct mygpu_handles handles;
   struct mygpu_tensor_queues *tensor_queues;

   /* NULL on the DRM path, where fd is the node. Otherwise fd is -1. */
   struct sw_winsys *sw_winsys;
   int fd;

   char name[160];
   struct slab_parent_pool transfer_pool;
   struct util_vertex_state_cache vertex_states;
};

static inline struct mygpu_screen *
mygpu_screen(struct pipe_screen *screen)
{
   return (struct mygpu_screen *)screen;
}
