/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "abi/launch.h"
#include "mygpu_compiler.h"

/* What a shader has. Rare things are those that may need lowering. */
struct mgc_census {
   unsigned instrs;
   bool rare_arithmetic, rare_intrinsics, rare_jumps;
   bool barriers, derefs, undefs;
};

struct mgc_census mgc_nir_census(const nir_shader *nir);

/* Unless it is thorough, it stops when a round gains little. */
struct mgc_census mgc_nir_optimize(nir_shader *nir, bool thorough);

bool mgc_nir_clean_up(nir_shader *nir);
bool mgc_nir_opt_addresses(nir_shader *nir);
bool mgc_nir_opt_lanes(nir_shader *nir);
/* Whether the whole warp runs the block. It needs divergence analysis. */
bool mgc_nir_is_converged(const nir_block *block);

void mgc_nir_lower_variables(nir_shader *nir);

/* NIR takes a push constant to be uniform whatever its offset, so this makes
 * them kernel inputs.
 */
bool mgc_nir_lower_parameters(nir_shader *nir);

/* Turns what is left of private and shared variables into memory. */
void mgc_nir_lower_derefs(nir_shader *nir);

/* Leaves only accesses that one instruction can make, with private and
 * constant ones in bounds, and only the barriers that they need.
 */
void mgc_nir_lower_memory(nir_shader *nir, enum mygpu_entry entry,
                          bool has_barriers);

/* Between these two, nir_unsigned_upper_bound knows about loop counters. */
void mgc_nir_mark_counters(nir_shader *nir, struct util_dynarray *marks);
void mgc_nir_unmark_counters(struct util_dynarray *marks);

bool mgc_nir_unroll_partly(nir_shader *nir);

bool mgc_nir_contains_call(nir_cf_node *node);

/* The convergence barrier for a divergent if or loop that is inside `depth`
 * others, or MGC_NO_BARRIER if they have run out.
 */
#define MGC_NO_BARRIER (-1)
int mgc_nir_barrier_for(nir_cf_node *node, unsigned depth,
                        enum mygpu_entry entry);

/* Takes the breaks out of the ifs that will have no barrier. It needs
 * divergence analysis.
 */
bool mgc_nir_lower_deep_breaks(nir_shader *nir, enum mygpu_entry entry);

/* Leaves only what instruction selection takes, with divergence known. */
void mgc_nir_lower(nir_shader *nir, enum mygpu_entry entry);

/* Loads move into later blocks too if it needs more than these registers. */
void mgc_nir_sink(nir_shader *nir, unsigned registers);

/* The most values that are worth keeping live to issue loads early. */
unsigned mgc_comfortable_demand(const nir_shader *nir, enum mygpu_entry entry);

/* The back end: all that follows mgc_nir_lower. */
void mgc_compile_lowered_nir(nir_shader *nir, enum mygpu_entry entry,
                             unsigned debug, struct mygpu_binary *out);
