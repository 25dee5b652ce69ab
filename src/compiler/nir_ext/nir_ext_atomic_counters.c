/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Atomic counters as storage buffers that follow the program's own. */

#include "nir_ext.h"

struct counter {
   nir_def *buffer, *offset;
   /* False in helper invocations. */
   nir_def *counts;
};

/* Makes an atomic where `condition` holds, and gives zero elsewhere. */
static nir_def *
atomic_if(nir_builder *b, nir_def *condition, struct counter counter,
          nir_atomic_op op, nir_def *data, nir_def *replacement)
{
   nir_def *zero = nir_imm_int(b, 0);
   nir_if *guard =
      nir_def_is_const(condition) ? NULL : nir_push_if(b, condition);
   nir_def *old =
      replacement ? nir_ssbo_atomic_swap(b, 32, counter.buffer, counter.offset,
                                         data, replacement, .atomic_op = op)
                  : nir_ssbo_atomic(b, 32, counter.buffer, counter.offset, data,
                                    .atomic_op = op);
   if (!guard)
      return old;

   nir_pop_if(b, guard);
   return nir_if_phi(b, old, zero);
}

/* One invocation adds for the whole subgroup, and each gets the value that it
 * would have seen in its turn. Indices should be uniform, but an invocation
 * that names another counter still counts, on its own.
 */
static nir_def *
add_together(nir_builder *b, struct counter counter, int32_t step)
{
   nir_def *joins = counter.counts;

   if (!nir_def_is_const(counter.offset)) {
      nir_def *first = nir_read_first_invocation(b, counter.offset);
      joins = nir_iand(b, joins, nir_ieq(b, counter.offset, first));
   }

   nir_def *group = nir_ballot(b, 4, 32, joins);
   nir_def *size = nir_bcsel(b, joins, nir_ballot_bit_count_reduce(b, group),
                             nir_imm_int(b, 1));
   nir_def *turn = nir_bcsel(b, joins, nir_ballot_bit_count_exclusive(b, group),
                             nir_imm_int(b, 0));
   nir_def *leader = nir_bcsel(b, joins, nir_ballot_find_lsb(b, group),
                               nir_load_subgroup_invocation(b));

   nir_def *old =
      atomic_if(b, nir_iand(b, counter.counts, nir_ieq_imm(b, turn, 0)),
                counter, nir_atomic_op_iadd, nir_imul_imm(b, size, step), NULL);

   return nir_iadd(b, nir_shuffle(b, old, leader), nir_imul_imm(b, turn, step));
}

static bool
get_atomic_op(nir_intrinsic_op intrinsic, nir_atomic_op *op)
{
   switch (intrinsic) {
   case nir_intrinsic_atomic_counter_read:
   case nir_intrinsic_atomic_counter_inc:
   case nir_intrinsic_atomic_counter_pre_dec:
   case nir_intrinsic_atomic_counter_post_dec:
   case nir_intrinsic_atomic_counter_add:
      *op = nir_atomic_op_iadd;
      return true;
   case nir_intrinsic_atomic_counter_min:
      *op = nir_atomic_op_umin;
      return true;
   case nir_intrinsic_atomic_counter_max:
      *op = nir_atomic_op_umax;
      return true;
   case nir_intrinsic_atomic_counter_and:
      *op = nir_atomic_op_iand;
      return true;
   case nir_intrinsic_atomic_counter_or:
      *op = nir_atomic_op_ior;
      return true;
   case nir_intrinsic_atomic_counter_xor:
      *op = nir_atomic_op_ixor;
      return true;
   case nir_intrinsic_atomic_counter_exchange:
      *op = nir_atomic_op_xchg;
      return true;
   case nir_intrinsic_atomic_counter_comp_swap:
      *op = nir_atomic_op_cmpxchg;
      return true;
   default:
      return false;
   }
}

static nir_def *
build_operation(nir_builder *b, nir_intrinsic_instr *intr,
                struct counter counter, nir_atomic_op op)
{
   switch (intr->intrinsic) {
   case nir_intrinsic_atomic_counter_read:
      /* Volatile loads are never joined, so the buffer needs no alignment. */
      return nir_load_ssbo(b, 1, 32, counter.buffer, counter.offset,
                           .access = ACCESS_COHERENT | ACCESS_VOLATILE);
   case nir_intrinsic_atomic_counter_inc:
      return add_together(b, counter, 1);
   case nir_intrinsic_atomic_counter_post_dec:
      return add_together(b, counter, -1);
   case nir_intrinsic_atomic_counter_pre_dec:
      return nir_iadd_imm(b, add_together(b, counter, -1), -1);
   default:
      break;
   }

   if (op == nir_atomic_op_iadd && nir_src_is_const(intr->src[1]))
      return add_together(b, counter, nir_src_as_int(intr->src[1]));

   return atomic_if(b, counter.counts, counter, op, intr->src[1].ssa,
                    op == nir_atomic_op_cmpxchg ? intr->src[2].ssa : NULL);
}

static bool
lower_counter(nir_builder *b, nir_intrinsic_instr *intr, void *first_ssbo)
{
   shader_info *info = &b->shader->info;
   nir_atomic_op op;

   if (!get_atomic_op(intr->intrinsic, &op))
      return false;

   b->cursor = nir_before_instr(&intr->instr);

   const unsigned buffer = *(unsigned *)first_ssbo + nir_intrinsic_base(intr);
   struct counter counter = {.buffer = nir_imm_int(b, buffer)};
   counter.offset =
      nir_iadd_imm(b, intr->src[0].ssa, nir_intrinsic_range_base(intr));
   counter.counts = info->stage == MESA_SHADER_FRAGMENT
                       ? nir_inot(b, nir_is_helper_invocation(b, 1))
                       : nir_imm_true(b);

   info->num_ssbos = MAX2(info->num_ssbos, buffer + 1);
   nir_def_replace(&intr->def, build_operation(b, intr, counter, op));
   return true;
}

bool
nir_ext_lower_atomic_counters(nir_shader *nir, unsigned first_ssbo)
{
   return nir_shader_intrinsics_pass(nir, lower_counter, nir_metadata_none,
                                     &first_ssbo);
}
