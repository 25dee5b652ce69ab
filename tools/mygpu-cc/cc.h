/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "util/macros.h"

struct source {
   const char *path;
   /* With a zero after its last byte. */
   char *text;
   size_t size;
};

/* Reports a fault in the file, at a line unless that is 0, and exits. */
NORETURN void cc_fail(const struct source *source, unsigned line,
                      const char *format, ...) PRINTFLIKE(3, 4);
void cc_print_error(const char *format, ...) PRINTFLIKE(1, 2);
void cc_print_statistics(const struct source *source, const char *message);

/* The line that a place in the text is on. */
unsigned cc_line_at(const struct source *source, const char *place);

/* Each has the driver compile the file, and returns only if that worked. */
void cc_compile_glsl(const struct source *source);
void cc_compile_shader_test(const struct source *source);
void cc_compile_spirv(const struct source *source);
void cc_compile_tgsi(const struct source *source);

/* Whether the name ends as that of a GLSL stage does. */
bool cc_is_glsl(const char *path);
