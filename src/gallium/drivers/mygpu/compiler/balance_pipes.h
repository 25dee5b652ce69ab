/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ir.h"

/* Turns moves, adds and shifts into IMAD while the ALU is the busier pipe. */
void mgc_balance_pipes(struct mgc_shader *s);
