/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ir.h"

/* Replaces selects with guards on the instructions that feed them. */
void mgc_predicate_selects(struct mgc_shader *s);
