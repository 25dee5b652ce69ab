/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "mygpu_compiler.h"

/* Between these two, nir_unsigned_upper_bound knows about loop counters. */
void mgc_nir_mark_counters(nir_shader *nir, struct util_dynarray *marks);

void mgc_nir_unmark_counters(struct util_dynarray *marks);
