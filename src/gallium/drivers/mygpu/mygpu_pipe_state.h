/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Gallium's bound state. It is only noted here, for the next draw. */

#pragma once

#include "pipe/p_context.h"

void mygpu_init_state_functions(struct pipe_context *pipe);
