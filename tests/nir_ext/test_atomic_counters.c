/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "unit.h"

static void
lower(nir_builder *b)
{
   CHECK(nir_ext_lower_atomic_counters(b->shader, 16));
}

static bool
is_intrinsic(UNUSED nir_builder *b, nir_intrinsic_instr *intr, void *op)
{
   return intr->intrinsic == *(nir_intrinsic_op *)op;
}

static bool
uses(nir_builder *b, nir_intrinsic_op op)
{
   return nir_shader_intrinsics_pass(b->shader, is_intrinsic,
                                     nir_metadata_control_flow, &op);
}

static void
bindings_follow_the_buffers(nir_builder *b)
{
   b->shader->info.num_ssbos = 16;
   nir_atomic_counter_read(b, 32, nir_imm_int(b, 4), .base = 7,
                           .range_base = 8);
   nir_atomic_counter_read(b, 32, nir_imm_int(b, 0), .base = 0);
   lower(b);
   EXPECT(b,
          "load_ssbo 1x32 #23 @12 coherent; load_ssbo 1x32 #16 @0 coherent;");
   CHECK(b->shader->info.num_ssbos == 24);
}

static void
reads_stay_apart(nir_builder *b)
{
   nir_def *first = nir_atomic_counter_read(b, 32, nir_imm_int(b, 0));
   nir_intrinsic_instr *use = nir_use(b, first);

   nir_atomic_counter_read(b, 32, nir_imm_int(b, 4));
   lower(b);
   nir_opt_constant_folding(b->shader);
   nir_opt_cse(b->shader);
   nir_ext_merge_accesses(b->shader, nir_var_mem_ssbo);
   CHECK(nir_src_as_intrinsic(use->src[0]) != NULL);
}

static void
every_operation(nir_builder *b)
{
   nir_def *at = nir_imm_int(b, 8), *x = unit_input(b, 0, 32);

   nir_atomic_counter_add(b, 32, at, x);
   nir_atomic_counter_min(b, 32, at, x);
   nir_atomic_counter_max(b, 32, at, x);
   nir_atomic_counter_and(b, 32, at, x);
   nir_atomic_counter_or(b, 32, at, x);
   nir_atomic_counter_xor(b, 32, at, x);
   nir_atomic_counter_exchange(b, 32, at, x);
   nir_atomic_counter_comp_swap(b, 32, at, x, x);

   EXPECT(b, "atomic_counter_add; atomic_counter_min; atomic_counter_max; "
             "atomic_counter_and; atomic_counter_or; atomic_counter_xor; "
             "atomic_counter_exchange; atomic_counter_comp_swap;");
   lower(b);
   EXPECT(b, "ssbo_atomic add #16 @8; ssbo_atomic umin #16 @8; "
             "ssbo_atomic umax #16 @8; ssbo_atomic and #16 @8; "
             "ssbo_atomic or #16 @8; ssbo_atomic xor #16 @8; "
             "ssbo_atomic xchg #16 @8; ssbo_atomic_swap cmpxchg #16 @8;");
   CHECK(!uses(b, nir_intrinsic_is_helper_invocation));
}

static void
one_invocation_adds_for_all(nir_builder *b)
{
   nir_atomic_counter_inc(b, 32, nir_imm_int(b, 0));
   nir_atomic_counter_pre_dec(b, 32, unit_input(b, 0, 32));
   nir_atomic_counter_add(b, 32, nir_imm_int(b, 4), nir_imm_int(b, 3));

   EXPECT(b, "atomic_counter_inc; atomic_counter_pre_dec; atomic_counter_add;");
   lower(b);
   EXPECT(b, "if { ssbo_atomic add #16 @0; } if { ssbo_atomic add #16; } "
             "if { ssbo_atomic add #16 @4; }");
   CHECK(uses(b, nir_intrinsic_ballot));
}

static void
helpers_do_not_count(nir_builder *b)
{
   nir_atomic_counter_or(b, 32, nir_imm_int(b, 0), unit_input(b, 0, 32));
   EXPECT(b, "atomic_counter_or;");
   lower(b);
   EXPECT(b, "if { ssbo_atomic or #16 @0; }");
   CHECK(uses(b, nir_intrinsic_is_helper_invocation));
}

int
main(void)
{
   static const struct unit_test tests[] = {
      UNIT_TEST(bindings_follow_the_buffers, VERTEX),
      UNIT_TEST(reads_stay_apart, COMPUTE),
      UNIT_TEST(every_operation, COMPUTE),
      UNIT_TEST(one_invocation_adds_for_all, COMPUTE),
      UNIT_TEST(helpers_do_not_count, FRAGMENT),
   };

   return unit_run(tests, ARRAY_SIZE(tests));
}
