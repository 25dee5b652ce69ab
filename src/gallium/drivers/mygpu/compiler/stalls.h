/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ir.h"

/* Sets the stall counts and reuse flags, and models the cycles. */
void mgc_insert_stalls(struct mgc_shader *s);
