/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* NIR passes that know nothing of the machine or of the driver. */

#pragma once

#include "nir.h"
#include "nir_builder.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NIR's vectorizer ignores a barrier on global memory unless it names both. */
#define NIR_EXT_GLOBAL_MODES (nir_var_mem_global | nir_var_mem_ssbo)

/*
 * Vertices and patches in memory. These take 32-bit I/O intrinsics whose
 * offsets count slots, so compact arrays must have constant indices.
 */

#define NIR_EXT_SLOT_SIZE 16

/* The byte offset of what an I/O intrinsic addresses, in a record that has a
 * slot for each bit of a mask. The whole access is inside a record of one slot
 * or more, even if its slot is missing or its index is wild.
 */
nir_def *nir_ext_io_offset(nir_builder *b, nir_intrinsic_instr *intr,
                           uint64_t slots);

/* A patch starts on 16 bytes. It holds the outer levels, the inner levels, 8
 * bytes that the passes never write, the patch slots, and then the vertices.
 */
#define NIR_EXT_PATCH_OUTER_LEVELS 0
#define NIR_EXT_PATCH_INNER_LEVELS 16
#define NIR_EXT_PATCH_RESERVED     24
#define NIR_EXT_PATCH_SLOTS        32

struct nir_ext_patch_layout {
   uint64_t vertex_slots;
   /* Bit 0 is VARYING_SLOT_PATCH0. */
   uint32_t patch_slots;
   uint32_t vertices;
};

/* Builds the 64-bit address of the invocation's patch. */
typedef nir_def *(*nir_ext_patch_address_cb)(nir_builder *b);

unsigned nir_ext_patch_size(struct nir_ext_patch_layout layout);

/* Has room for every output that the shader writes or reads. */
struct nir_ext_patch_layout nir_ext_tcs_layout(const nir_shader *tcs);

/* Outputs become global accesses to exactly the components named. A patch's
 * invocations must be in one subgroup, which may hold other patches too.
 * Stores to slots that the layout lacks are dropped, and loads give zero.
 */
bool nir_ext_lower_tcs_outputs(nir_shader *tcs,
                               struct nir_ext_patch_layout layout,
                               nir_ext_patch_address_cb patch_address);

/* Lowers inputs and tessellation levels. Missing slots read as zero. */
bool nir_ext_lower_tes_inputs(nir_shader *tes,
                              struct nir_ext_patch_layout layout,
                              nir_ext_patch_address_cb patch_address);

/*
 * Atomic counters.
 */

/* Binding n becomes SSBO first_ssbo + n, which need only be aligned to 4 bytes,
 * and info.num_ssbos grows to match. Leaves subgroup operations, and
 * is_helper_invocation in fragment shaders.
 */
bool nir_ext_lower_atomic_counters(nir_shader *nir, unsigned first_ssbo);

/*
 * Barriers.
 */

struct nir_ext_barrier_options {
   unsigned subgroup_size;
   /* Memory that the shader's caller reads and writes around it. */
   nir_variable_mode caller_modes;
   /* The back end's intrinsic for running other code, if it has one. */
   nir_intrinsic_op call;
};

/* Weakens, merges and removes barriers, after memory has been lowered to global
 * and shared accesses. Those that are left have only those two kinds of memory,
 * and scopes of none, subgroup, workgroup or (for memory) device. A barrier
 * keeps NIR_MEMORY_MAKE_VISIBLE only where a cache has to be invalidated,
 * because a load that cannot be made coherent may follow.
 */
bool nir_ext_lower_barriers(nir_shader *nir,
                            const struct nir_ext_barrier_options *options);

/*
 * Alignment. Buffers, shared memory and scratch must start on a multiple of
 * the widest access.
 */

#define NIR_EXT_MAX_ACCESS_SIZE 16

/* Raises align_mul and align_offset to what the address arithmetic and the
 * other accesses prove.
 */
bool nir_ext_opt_alignment(nir_shader *nir);

/* Improves alignment, then joins neighbours within an aligned 16 bytes. */
bool nir_ext_merge_accesses(nir_shader *nir, nir_variable_mode modes);

/* Leaves naturally aligned accesses of 1, 2, 4, 8 or 16 bytes with full write
 * masks, made of 32-bit components from 4 bytes up. A load may grow to the end
 * of its aligned unit; a store never does.
 */
bool nir_ext_split_accesses(nir_shader *nir, nir_variable_mode modes);

#ifdef __cplusplus
}
#endif
