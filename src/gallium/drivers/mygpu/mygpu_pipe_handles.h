/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "pipe/p_context.h"

void mygpu_init_handle_functions(struct pipe_context *pipe);
