/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Gallium's blits, copies and clears. u_blitter draws those that need it. */

#pragma once

#include "pipe/p_context.h"

void mygpu_init_blit_functions(struct pipe_context *pipe);
