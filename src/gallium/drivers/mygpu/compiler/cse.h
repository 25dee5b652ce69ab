/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ir.h"

/* Points uses at the first of two equal results, and leaves the second dead. */
void mgc_eliminate_repeats(struct mgc_shader *s);
