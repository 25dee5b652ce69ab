/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Runs a kernel, and the function it calls, on the simulator or by reference.
 */

#pragma once

#include "compiler/mygpu_compiler.h"
#include "abi/launch.h"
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

struct compiled {
   /* The function's code may be NULL. */
   struct mygpu_binary kernel, function;
   unsigned blocks, threads;
};

/* Compiles copies of the shaders. */
struct compiled compile_program(const struct program *program, unsigned debug);
void free_compiled(struct compiled *code);

/* For all threads together. */
size_t total_scratch_size(const struct compiled *code);

/* Fails, and describes the fault, if there is one. */
bool simulate(const struct compiled *code, const uint32_t words[16],
              void *memory, char *fault, size_t fault_size);

/* Compiles and simulates. Prints the fault and fails if there is one. */
bool run_compiled(const struct program *program, unsigned debug, void *memory);

/* Interprets the shaders as they were built, a warp at a time. */
void run_reference(const struct program *program, void *memory);

/* Runs both on the same random memory, and prints the first difference. */
bool agrees(const struct program *program, unsigned debug);

/* The program for a seed. The caller frees the kernel, which owns the rest. */
struct program generate_program(uint64_t seed);

/* Simplifies a generated program for as long as it still fails. */
typedef bool program_test(const struct program *program, void *data);
void reduce_program(const struct program *program, program_test *fails,
                    void *data);
