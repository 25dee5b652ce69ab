/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ir.h"

/* Predicates short blocks, joins straight lines and repeats loops' tests. */
void mgc_simplify_branches(struct mgc_shader *s);

/* Makes a BRA for each edge that does not lead to the next block. */
void mgc_insert_branches(struct mgc_shader *s);
