/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ir.h"

/* Leaves only machine instructions, branches and fences. */
void mgc_lower_pseudo_ops(struct mgc_shader *s);
