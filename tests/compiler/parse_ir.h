/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "compiler/ir.h"

/*
 * Reads what mgc_print_shader writes, and aborts on anything else. Two things
 * may be left out, to keep tests short: the first block's heading, and the
 * `input` that defines a value.
 */
struct mgc_shader *parse_ir(const char *text, enum mygpu_entry entry,
                            enum mgc_phase phase);

/* Compares a shader's text, less the same two things, and prints it if it
 * differs. The shader loses its inputs.
 */
bool ir_is(struct mgc_shader *s, const char *expected);
