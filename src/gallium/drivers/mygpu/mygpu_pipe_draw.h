/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Gallium's draws, dispatches and transform feedback. */

#pragma once

#include "pipe/p_context.h"

void mygpu_init_draw_functions(struct pipe_context *pipe);
void mygpu_init_vertex_state_functions(struct pipe_screen *screen);
