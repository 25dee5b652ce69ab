/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "compiler/mygpu_compiler.h"

/* One variant of an OpenCL C kernel, compiled at build time by mygpu_clc. */
struct mygpu_kernel {
   const char *name;
   struct mygpu_shader_info info;
   uint16_t workgroup_size[3];
   /* The size of the kernel's generated `_args` struct. */
   uint16_t params_size;
   const uint32_t *code;
   /* Serialised, as it was before mygpu_compile_nir. */
   const uint32_t *nir;
   uint32_t nir_size;
};

/* A copy of the kernel's code, or new code if MYGPU_COMPILER_DEBUG has a flag
 * that changes it. Fails if memory runs out.
 */
bool mygpu_kernel_binary(const struct mygpu_kernel *kernel,
                         struct mygpu_binary *out);
