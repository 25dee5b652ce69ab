/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "util/u_debug.h"

#include "shader/mygpu_shader.h"

/* If anybody listens, compiles for a default state and says what that gave. */
void mygpu_report_statistics(struct util_debug_callback *debug,
                             const struct mygpu_shader *shader);
