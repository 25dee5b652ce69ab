/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "unit.h"

#include "util/rand_xor.h"

#define MODES (nir_var_mem_global | nir_var_mem_shared)

static void
legalize(nir_builder *b)
{
   nir_ext_merge_accesses(b->shader, MODES);
   nir_ext_split_accesses(b->shader, MODES);
}

static void
store_words(nir_builder *b, nir_def *offset, unsigned first, unsigned count)
{
   for (unsigned i = first; i < first + count; i++)
      nir_store_shared(b, unit_input(b, 9, 32), nir_iadd_imm(b, offset, 4 * i));
}

static void
aligned_neighbours_merge(nir_builder *b)
{
   nir_def *x = unit_input(b, 0, 32);

   store_words(b,
               nir_bcsel(b, unit_input(b, 1, 1), nir_iand_imm(b, x, ~31),
                         nir_umin_imm(b, nir_imul_imm(b, x, 48), 64)),
               0, 4);

   EXPECT(b, "store_shared 1x32; store_shared 1x32; store_shared 1x32; "
             "store_shared 1x32;");
   legalize(b);
   EXPECT(b, "store_shared 4x32 align 16+0;");
}

static void
merging_stops_at_the_alignment(nir_builder *b)
{
   store_words(b, nir_imul_imm(b, unit_input(b, 0, 32), 24), 1, 4);
   legalize(b);
   EXPECT(b, "store_shared 1x32 align 8+4; store_shared 2x32 align 8+0; "
             "store_shared 1x32 align 8+0;");
}

static void
store_in_loop(nir_builder *b, unsigned step)
{
   nir_variable *offset =
      nir_local_variable_create(b->impl, glsl_uint_type(), "offset");

   nir_store_var(b, offset, nir_imm_int(b, 4), 1);
   nir_push_loop(b);
   nir_def *value = nir_load_var(b, offset);
   nir_break_if(b, nir_uge(b, value, unit_input(b, 0, 32)));
   store_words(b, value, 0, 1);
   nir_store_var(b, offset, nir_iadd_imm(b, value, step), 1);
   nir_pop_loop(b, NULL);
   nir_lower_vars_to_ssa(b->shader);

   EXPECT(b, "loop { if { } store_shared 1x32; }");
   CHECK(nir_ext_opt_alignment(b->shader));
}

static void
a_loop_keeps_alignment(nir_builder *b)
{
   store_in_loop(b, 32);
   EXPECT(b, "loop { if { } store_shared 1x32 align 16+4; }");
}

static void
a_loop_loses_alignment(nir_builder *b)
{
   store_in_loop(b, 40);
   EXPECT(b, "loop { if { } store_shared 1x32 align 8+4; }");
}

static void
accesses_vouch_for_their_base(nir_builder *b)
{
   nir_def *base = unit_input(b, 0, 64);
   nir_def *row = nir_u2u64(b, nir_ishl_imm(b, unit_input(b, 1, 32), 5));

   nir_load_global(b, 1, 32, nir_iadd_imm(b, nir_iadd(b, base, row), 8));
   nir_load_global(b, 1, 32, nir_iadd_imm(b, base, 4), .align_mul = 16);

   EXPECT(b, "load_global 1x32; load_global 1x32 align 16+0;");
   CHECK(nir_ext_opt_alignment(b->shader));
   EXPECT(b, "load_global 1x32 align 16+4; load_global 1x32 align 16+0;");
}

static void
a_branch_vouches_only_for_itself(nir_builder *b)
{
   nir_def *base = unit_input(b, 0, 64);

   nir_push_if(b, unit_input(b, 1, 1));
   nir_load_global(b, 1, 32, base, .align_mul = 16);
   nir_pop_if(b, NULL);
   nir_load_global(b, 1, 32, base);

   CHECK(!nir_ext_opt_alignment(b->shader));
   EXPECT(b, "if { load_global 1x32 align 16+0; } load_global 1x32;");
}

static void
misaligned_accesses_split(nir_builder *b)
{
   nir_def *value = nir_load_global(b, 2, 32, unit_input(b, 0, 64),
                                    .align_mul = 8, .align_offset = 2);
   nir_store_global(b, nir_pad_vector_imm_int(b, value, 0, 4),
                    unit_input(b, 1, 64), .align_mul = 16, .align_offset = 4);

   EXPECT(b, "load_global 2x32 align 8+2; store_global 4x32 align 16+4;");
   legalize(b);
   EXPECT(b, "load_global 1x16 align 8+2; load_global 1x32 align 8+4; "
             "load_global 1x16 align 8+0; store_global 1x32 align 16+4; "
             "store_global 2x32 align 16+8; store_global 1x32 align 16+0;");
}

static void
only_loads_grow(nir_builder *b)
{
   nir_def *address = unit_input(b, 0, 64);

   nir_store_global(b, nir_load_global(b, 3, 32, address, .align_mul = 16),
                    address, .align_mul = 16);
   nir_ext_split_accesses(b->shader, MODES);
   EXPECT(b, "load_global 4x32 align 16+0; store_global 2x32 align 16+0; "
             "store_global 1x32 align 16+8;");
}

static uint64_t seed[2] = {1, 2};

static uint32_t
random_bits(void)
{
   return rand_xorshift128plus(seed) >> 16;
}

static nir_def *
random_expression(nir_builder *b, unsigned depth)
{
   static const nir_op ops[] = {
      nir_op_iadd, nir_op_isub, nir_op_imul, nir_op_ishl,
      nir_op_ushr, nir_op_ishr, nir_op_iand, nir_op_ior,
      nir_op_ixor, nir_op_umin, nir_op_imax, nir_op_ineg,
   };

   if (depth == 0 || random_bits() % 8 == 0) {
      nir_def *leaf = random_bits() % 2 ? unit_input(b, random_bits() % 2, 32)
                                        : nir_imm_int(b, random_bits() % 64);
      return nir_ishl_imm(b, leaf, random_bits() % 5);
   }

   const nir_op op = ops[random_bits() % ARRAY_SIZE(ops)];
   nir_def *left = random_expression(b, depth - 1);
   nir_def *right = random_expression(b, depth - 1);

   return nir_build_alu(b, op, left, op == nir_op_ineg ? NULL : right, NULL,
                        NULL);
}

static bool
check_claim(UNUSED nir_builder *b, nir_intrinsic_instr *intr, void *improved)
{
   if (intr->intrinsic == nir_intrinsic_load_shared) {
      const unsigned mul = nir_intrinsic_align_mul(intr);

      CHECK((nir_src_as_uint(intr->src[0]) + nir_intrinsic_base(intr)) % mul ==
            nir_intrinsic_align_offset(intr));
      *(unsigned *)improved += mul > 1;
   }
   return false;
}

/* Whatever the inputs turn out to be, addresses are aligned as claimed. */
static void
claims_are_true(nir_builder *b)
{
   const unsigned count = 2000, rounds = 8;
   unsigned improved = 0;

   for (unsigned i = 0; i < count; i++) {
      nir_def *offset = random_expression(b, 1 + i % 4);
      nir_load_shared(b, 1, 8, offset, .base = random_bits() % 16);
   }
   nir_ext_opt_alignment(b->shader);

   for (unsigned i = 0; i < rounds; i++) {
      nir_builder copy = {.shader = nir_shader_clone(b->shader, b->shader)};

      unit_set_input(&copy, 0, random_bits());
      unit_set_input(&copy, 1, random_bits());
      nir_opt_constant_folding(copy.shader);
      nir_shader_intrinsics_pass(copy.shader, check_claim, nir_metadata_all,
                                 &improved);
   }
   CHECK(improved > count * rounds / 4);
}

int
main(void)
{
   static const struct unit_test tests[] = {
      UNIT_TEST(aligned_neighbours_merge, COMPUTE),
      UNIT_TEST(merging_stops_at_the_alignment, COMPUTE),
      UNIT_TEST(a_loop_keeps_alignment, COMPUTE),
      UNIT_TEST(a_loop_loses_alignment, COMPUTE),
      UNIT_TEST(accesses_vouch_for_their_base, COMPUTE),
      UNIT_TEST(a_branch_vouches_only_for_itself, COMPUTE),
      UNIT_TEST(misaligned_accesses_split, COMPUTE),
      UNIT_TEST(only_loads_grow, COMPUTE),
      UNIT_TEST(claims_are_true, COMPUTE),
   };

   return unit_run(tests, ARRAY_SIZE(tests));
}
