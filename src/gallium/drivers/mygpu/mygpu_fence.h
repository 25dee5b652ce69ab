/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A fence is a point on a context's queue. */

#pragma once

#include "pipe/p_screen.h"

#include "winsys/mygpu_device.h"

struct pipe_fence_handle {
   struct pipe_reference reference;
   mygpu_point point;
};

struct pipe_fence_handle *mygpu_fence_create(mygpu_point point);
void mygpu_init_fence_functions(struct pipe_screen *screen);
