/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ir.h"

/* Leaves only operands that the instructions can encode. */
void mgc_legalize(struct mgc_shader *s);

/* Loads the constant-bank operands that got no uniform register. */
void mgc_load_parameters(struct mgc_shader *s);

/* Whether it computes from its sources, as opposed to moving or loading. */
bool mgc_is_arithmetic(unsigned op);

/* Exchanges a source with the second, which takes any file. */
bool mgc_commute(struct mgc_instr *I, unsigned index);
