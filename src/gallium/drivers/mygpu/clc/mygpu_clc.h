/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include <stdio.h>

#include "nir.h"
#include "nir_precompiled.h"

/* Where a kernel's arguments lie in its parameters, as C lays out a struct.
 * Variant parameters have no type.
 */
struct clc_layout {
   const struct glsl_type *type[NIR_PRECOMP_MAX_ARGS];
   unsigned offset[NIR_PRECOMP_MAX_ARGS];
   unsigned size;
};

NORETURN void clc_fail(const char *subject, const char *problem);

/* mygpu_clc_args.c */
void clc_find_struct_args(nir_function *kernel);
struct clc_layout clc_derive_layout(const nir_function *kernel);
void clc_print_args_struct(FILE *out, const nir_function *kernel);
void clc_bind_args(nir_function *kernel, unsigned variant);
void clc_lower_struct_args(nir_shader *nir);

/* mygpu_clc_nir.c */
nir_shader *clc_load_library(const uint32_t *spirv, size_t words);
nir_shader *clc_build_variant(const nir_shader *library,
                              const nir_function *kernel, unsigned variant);
