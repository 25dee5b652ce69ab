/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ir.h"

/* How a member of sm90_mods is written. The list ends with a NULL name. */
struct mgc_modifier_syntax {
   const char *name;
   size_t offset;
   /* The names of its values, or NULL if they are numbers. */
   const char *const *values;
};

extern const struct mgc_modifier_syntax mgc_modifier_syntax[];

const char *mgc_op_name(unsigned op);

/* In the syntax that docs/compiler.md describes, and tests/compiler reads. */
void mgc_print_shader(const struct mgc_shader *s, FILE *file);

/* These report a fault of the compiler's own, and abort. */
NORETURN void mgc_fail(const struct mgc_shader *s, const struct mgc_instr *I,
                       const char *message);
NORETURN void mgc_unsupported(const nir_instr *instr);
