/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ir.h"

/* Makes the predicates fit their registers. Returns whether it had to. */
bool mgc_demote_predicates(struct mgc_shader *s);
