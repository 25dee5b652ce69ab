/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "uniform.h"

/* The functions that give an operand give one with no file when they fail. */

/* The nearest place that is outside loops, and has the whole warp. */
struct uniform_place uniform_anchor(const struct uniform_state *u);

/* An operand's copy, for an instruction at that place. */
mgc_operand uniform_find(struct uniform_state *u, mgc_operand o,
                         struct uniform_place reader);

/* The same, but makes one of a constant. */
mgc_operand uniform_obtain(struct uniform_state *u, mgc_operand o,
                           struct uniform_place reader);

/* Registers for a copy of the values, which the caller writes at that place. */
mgc_operand uniform_allocate(struct uniform_state *u, mgc_operand values,
                             struct uniform_place writer);

struct mgc_builder uniform_builder(const struct uniform_state *u,
                                   struct uniform_place place);
