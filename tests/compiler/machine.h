/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Runs a kernel, and the function it calls, on the simulator or by reference.
 */

#pragma once

#include "compiler/mygpu_compiler.h"
#include "mygpu_abi.h"
#include "nir_builder.h"

#define MEMORY_VA   UINT64_C(0x12fffff000)
#define MEMORY_SIZE (128 * 1024)

struct parameters {
   /* MEMORY_VA, whose range crosses a multiple of 4 GiB. */
   uint64_t memory;
   uint64_t function;
   uint32_t words[16];
};

struct program {
   nir_shader *kernel;
   /* May be NULL. */
   nir_shader *function;
   unsigned blocks;
   uint64_t seed;
   uint32_t words[16];
};

nir_builder begin_shader(unsigned threads);
nir_def *load_parameter(nir_builder *b, size_t offset, unsigned bits);

/* Compiles copies of the shaders. Prints the fault and fails if there is one.
 */
bool run_compiled(const struct program *program, unsigned debug, void *memory);

/* Interprets the shaders as they were built, a warp at a time. */
void run_reference(const struct program *program, void *memory);

/* Runs both on the same random memory, and prints the first difference. */
bool agrees(const struct program *program, unsigned debug);

/* The program for a seed. The caller frees the kernel, which owns the rest. */
struct program generate_program(uint64_t seed);
