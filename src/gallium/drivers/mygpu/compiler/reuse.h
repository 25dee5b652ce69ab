/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ir.h"

/* Sets an instruction's reuse flags, once its other control bits are known. */
void mgc_flag_reuse(struct mgc_instr *I, const struct mgc_instr *next);
