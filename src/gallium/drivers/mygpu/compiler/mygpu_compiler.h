/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * NIR to sm_90 machine code. Everything is compute work here: the driver has
 * already turned inputs, outputs, uniforms and textures into memory accesses.
 */

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/u_debug.h"
#include "nir.h"

extern const nir_shader_compiler_options mygpu_nir_options;

enum mygpu_entry {
   /* Launched. Reads its parameters with load_push_constant. */
   MYGPU_ENTRY_KERNEL,
   /* Reached by a kernel's call_mygpu. Reads load_argument_mygpu, sees the
    * kernel's shared memory and parameters, and ends in return_mygpu unless its
    * result is ignored.
    */
   MYGPU_ENTRY_FUNCTION,
};

/* What a launch must provide. Plain data, so that it can be cached. */
struct mygpu_shader_info {
   /* The count to declare, with the reserved and the caller's registers. */
   uint32_t registers;
   uint32_t shared_size;
   /* Bytes for each thread behind mygpu_launch_header::scratch. */
   uint32_t scratch_size;
   uint32_t code_size;

   struct {
      uint32_t instructions;
      uint32_t cycles;
      uint32_t spills;
      uint32_t fills;
      uint32_t loops;
      /* Instructions that are among mygpu_exceptions. */
      uint32_t exceptions;
   } stats;
};

struct mygpu_binary {
   struct mygpu_shader_info info;
   /* Position independent, with its constant data. The caller frees it. */
   void *code;
};

/* Larger shaders compile, but slowly enough to look like a hang. */
#define MYGPU_MAX_NIR_INSTRUCTIONS 250000
/* A texture lookup counts as this many, as it becomes at least as many. */
#define MYGPU_TEXTURE_WEIGHT 50

bool mygpu_nir_is_too_large(const nir_shader *nir);

/* Lowers what does not depend on pipeline state, and optimises if asked to or
 * if there are loops. Accepts any stage, and leaves I/O, texture and buffer
 * intrinsics in place.
 */
void mygpu_preprocess_nir(nir_shader *nir, bool optimize);

/* Compiles the entry point, which it changes. A kernel's register limit comes
 * from info.workgroup_size, and its shared accesses are clamped to
 * info.shared_size unless info.cs.has_variable_shared_mem is set.
 */
void mygpu_compile_nir(nir_shader *nir, enum mygpu_entry entry,
                       struct mygpu_binary *out);

/*
 * mygpu_compile_nir in two halves. The first lowers and optimises, and leaves
 * texture instructions as they are. The caller then replaces those with code
 * that has itself been through the first half. The second does no arithmetic
 * optimisation, so how the shader rounds cannot depend on that code.
 */
void mygpu_lower_nir(nir_shader *nir, enum mygpu_entry entry);
void mygpu_compile_lowered_nir(nir_shader *nir, enum mygpu_entry entry,
                               struct mygpu_binary *out);

/* Whether an encoded instruction has one of the forms that forms.py lists. The
 * compiler emits no others.
 */
bool mygpu_compiler_may_emit(const uint64_t words[2]);

/* The flags of MYGPU_COMPILER_DEBUG. */
enum mygpu_compiler_debug {
   MYGPU_COMPILER_DEBUG_NIR = 1 << 0,
   MYGPU_COMPILER_DEBUG_IR = 1 << 1,
   MYGPU_COMPILER_DEBUG_ASM = 1 << 2,
   MYGPU_COMPILER_DEBUG_VALIDATE = 1 << 3,
   MYGPU_COMPILER_DEBUG_SPILL = 1 << 4,
   MYGPU_COMPILER_DEBUG_STALL = 1 << 5,
   MYGPU_COMPILER_DEBUG_NOSCHED = 1 << 6,
   MYGPU_COMPILER_DEBUG_NOOPT = 1 << 7,
   MYGPU_COMPILER_DEBUG_NOUNIFORM = 1 << 8,
   MYGPU_COMPILER_DEBUG_NOREUSE = 1 << 9,
   MYGPU_COMPILER_DEBUG_TIME = 1 << 10,
};

/* The flags that give up speed to assume less about the hardware, for finding
 * what a GPU disagrees with. Those that change least come first, and the last
 * entry has no name.
 */
extern const struct debug_named_value mygpu_conservative_flags[];

/* mygpu_compile_nir, with these flags in place of the environment's. */
void mygpu_compile_nir_with_flags(nir_shader *nir, enum mygpu_entry entry,
                                  unsigned debug, struct mygpu_binary *out);

/* Whether the environment asks for listings, which threads would mix up. */
bool mygpu_compiler_prints_code(void);

/* Those of the environment's flags that change the code, for cache keys. */
uint64_t mygpu_compiler_cache_flags(void);
