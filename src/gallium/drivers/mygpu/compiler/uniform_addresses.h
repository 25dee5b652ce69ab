/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "uniform.h"

/* Whether it adds a 32-bit offset to a base, and only for accesses. */
bool uniform_will_fold(const struct uniform_state *u,
                       const struct mgc_instr *I);

void uniform_count_saving(struct uniform_state *u,
                          const struct mgc_block *block,
                          const struct mgc_instr *I);

bool uniform_takes_address(const struct mgc_instr *I);

bool uniform_fold_address(struct uniform_state *u, struct mgc_instr *I);
