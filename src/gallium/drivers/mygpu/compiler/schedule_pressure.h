/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ir.h"

/* Reorders the blocks that need more registers than this, if it helps. */
bool mgc_schedule_for_pressure(struct mgc_shader *s, unsigned gprs);
