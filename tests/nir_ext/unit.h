/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Before-and-after tests. Each builds a shader, and states its memory accesses
 * and barriers as text on both sides of a pass:
 *
 *    store_global 4x32 @48 align 16+0 mask 5; if { barrier(none, device, g); }
 *
 * An address or offset is shown when it is constant. A barrier shows its
 * execution scope, memory scope and modes.
 */

#pragma once

#include "compiler/nir_ext/nir_ext.h"

struct unit_test {
   const char *name;
   mesa_shader_stage stage;
   void (*run)(nir_builder *b);
};

#define UNIT_TEST(function, stage)                                             \
   {                                                                           \
#function, MESA_SHADER_##stage, function                                 \
   }

/* Prints TAP. */
int unit_run(const struct unit_test *tests, unsigned count);

void unit_check(bool ok, const char *what, int line);
#define CHECK(condition) unit_check(condition, #condition, __LINE__)

/* Validates the shader and folds its constants first. */
void unit_expect(nir_builder *b, const char *expected, int line);
#define EXPECT(b, expected) unit_expect(b, expected, __LINE__)

/* A value that no pass can know. Equal numbers give the same one. */
nir_def *unit_input(nir_builder *b, unsigned number, unsigned bit_size);

/* Turns an input into a constant. */
void unit_set_input(nir_builder *b, unsigned number, uint64_t value);
