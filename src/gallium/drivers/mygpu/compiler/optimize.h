/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ir.h"

/* Combines pairs of integer and logic instructions into one. */
void mgc_optimize(struct mgc_shader *s);
