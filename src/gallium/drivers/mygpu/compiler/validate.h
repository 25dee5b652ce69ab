/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ir.h"

/* Aborts with a message if the SSA form is broken. */
void mgc_validate(const struct mgc_shader *s, const char *after);
