/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ir.h"

/* Aborts with a message if a source's register may not hold its value. */
void mgc_validate_allocation(const struct mgc_shader *s);
