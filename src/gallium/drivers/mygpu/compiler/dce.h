/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ir.h"

/* Also counts the uses of each value that is left. */
void mgc_eliminate_dead_code(struct mgc_shader *s);
