/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Gallium's resources, their views and their maps. */

#pragma once

#include "pipe/p_context.h"

void mygpu_init_resource_functions(struct pipe_context *pipe);
void mygpu_init_screen_resource_functions(struct pipe_screen *pscreen);
