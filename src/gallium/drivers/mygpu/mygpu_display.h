/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Resources as window systems see them. */

#pragma once

#include "pipe/p_screen.h"

void mygpu_init_display_functions(struct pipe_screen *pscreen);
