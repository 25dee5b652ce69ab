/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Operands are built one statement at a time, so that a seed means the same
 * whatever order a compiler evaluates arguments in.
 */

#include "generate.h"

unsigned
random_bit_size(struct generator *g)
{
   static const unsigned sizes[] = {8, 16, 32, 32, 32, 32, 64, 64};
   return PICK(g, sizes);
}

static nir_def *
resize(struct generator *g, nir_def *x, unsigned bits)
{
   if (x->bit_size == bits)
      return x;
   if (bits == 1)
      return nir_test_mask(&g->b, x, 1u << below(g, 8));
   if (x->bit_size == 1)
      return nir_b2iN(&g->b, x, bits);
   return one_in(g, 2) ? nir_u2uN(&g->b, x, bits) : nir_i2iN(&g->b, x, bits);
}

static nir_def *
constant(struct generator *g, unsigned bits)
{
   const uint64_t special[] = {
      0, 1, 2, 4, 31, 32, 0xff, ~UINT64_C(0), UINT64_C(1) << (bits - 1)};
   const uint64_t value = rand_xorshift128plus(g->state);

   if (bits == 1)
      return nir_imm_bool(&g->b, value & 1);
   return nir_imm_intN_t(
      &g->b, one_in(g, 2) ? PICK(g, special) : value >> below(g, 64), bits);
}

nir_def *
random_offset(struct generator *g, unsigned alignment, unsigned bytes,
              unsigned size)
{
   const unsigned half = size / 2;
   const unsigned fixed = below(g, (half - bytes) / alignment + 1) * alignment;
   nir_def *offset =
      one_in(g, 2) ? nir_imm_int(&g->b, 0) : random_value(g, 32, 0);

   return nir_iadd_imm(
      &g->b, nir_iand_imm(&g->b, offset, (half - 1) & -alignment), fixed);
}

nir_deref_instr *
random_element(struct generator *g, nir_variable *array)
{
   nir_def *index =
      nir_umod_imm(&g->b, random_value(g, 32, 0), glsl_get_length(array->type));

   return nir_build_deref_array(&g->b, nir_build_deref_var(&g->b, array),
                                index);
}

static nir_def *
load(struct generator *g, unsigned bits)
{
   nir_builder *b = &g->b;
   const unsigned count = 1 + below(g, 4), bytes = count * bits / 8;
   const unsigned alignment = 1u << below(g, 5);
   const unsigned kind = below(g, 4);
   nir_def *offset = random_offset(g, alignment, bytes,
                                   kind == 0 ? TABLE_SIZE / 2 : THREAD_SIZE);
   nir_def *x;

   if (kind == 0) {
      nir_def *base = one_in(g, 2) ? g->table_address : g->loaded_address;

      x = nir_load_global_constant(b, count, bits,
                                   nir_iadd(b, base, nir_u2u64(b, offset)),
                                   .align_mul = alignment);
   } else if (kind == 1) {
      x = nir_load_global(b, count, bits,
                          nir_iadd(b, g->own_address, nir_i2i64(b, offset)),
                          .align_mul = alignment);
   } else if (kind == 2) {
      x = nir_load_shared(b, count, bits, nir_iadd(b, g->own_shared, offset),
                          .align_mul = alignment);
   } else {
      x = nir_load_push_constant(
         b, count, bits,
         nir_iadd_imm(b, offset, offsetof(struct parameters, words)),
         .range = sizeof(struct parameters), .align_mul = alignment);
   }

   nir_def *first = nir_channel(b, x, below(g, count));
   return nir_iadd(b, first, nir_channel(b, x, count - 1));
}

/* Floats stay finite, and small enough to convert. */
static nir_def *
random_float(struct generator *g, unsigned bits, unsigned depth)
{
   static const nir_op unary[] = {
      nir_op_fneg,   nir_op_fabs,  nir_op_fsat,
      nir_op_ffloor, nir_op_fceil, nir_op_ftrunc,
      nir_op_ffract, nir_op_fsign, nir_op_fround_even};
   static const nir_op binary[] = {nir_op_fadd, nir_op_fsub, nir_op_fmul,
                                   nir_op_fmin, nir_op_fmax};
   nir_builder *b = &g->b;

   if (depth == 0) {
      if (one_in(g, 4))
         return nir_imm_floatN_t(b, below(g, 64) / 8.0 - 4, bits);

      nir_def *x = random_value(g, 8, 0);
      return nir_fmul_imm(
         b, one_in(g, 2) ? nir_i2fN(b, x, bits) : nir_u2fN(b, x, bits), 0.037);
   }

   nir_def *x = random_float(g, bits, depth - 1);
   if (one_in(g, 3))
      return nir_build_alu1(b, PICK(g, unary), x);
   if (one_in(g, 8))
      return nir_f2fN(b, nir_f2fN(b, x, bits == 64 ? 32 : 16), bits);

   nir_def *y = random_float(g, bits, below(g, depth));
   if (one_in(g, 4))
      return nir_ffma(b, x, y, random_float(g, bits, 0));
   return nir_build_alu2(b, PICK(g, binary), x, y);
}

static nir_def *
from_float(struct generator *g, unsigned bits)
{
   nir_builder *b = &g->b;
   nir_def *x = random_float(g, one_in(g, 4) ? 64 : 32, 2);

   if (one_in(g, 3))
      return resize(g, nir_f2iN(b, x, one_in(g, 2) ? 32 : 64), bits);

   /* The sum makes every zero positive. */
   return resize(g, nir_fadd_imm(b, x, 0.0), bits);
}

static nir_def *
across_converged_lanes(struct generator *g, nir_def *x)
{
   nir_builder *b = &g->b;
   nir_def *lane = one_in(g, 2) ? nir_imm_int(b, (int)below(g, 32))
                                : nir_iand_imm(b, random_value(g, 32, 0), 31);
   const unsigned kind = below(g, 8);

   if (kind >= 4) {
      nir_def *f = random_float(g, 32, 1);
      f = kind == 4   ? nir_ddx_fine(b, f)
          : kind == 5 ? nir_ddy_fine(b, f)
          : kind == 6 ? nir_ddx_coarse(b, f)
                      : nir_ddy_coarse(b, f);
      return nir_fadd_imm(b, f, 0.0);
   }

   return kind == 0   ? nir_shuffle(b, x, lane)
          : kind == 1 ? nir_shuffle_xor(b, x, lane)
          : kind == 2 ? nir_quad_broadcast(b, x, nir_iand_imm(b, lane, 3))
                      : nir_quad_swap_diagonal(b, x);
}

/* These show which lanes are together. */
static nir_def *
across_lanes(struct generator *g, unsigned bits)
{
   static const nir_op ops[] = {nir_op_iadd, nir_op_imin, nir_op_imax,
                                nir_op_umin, nir_op_umax, nir_op_iand,
                                nir_op_ior,  nir_op_ixor};
   nir_builder *b = &g->b;
   const unsigned kind = below(g, g->converged ? 16 : 10);
   const nir_op op = PICK(g, ops);
   nir_def *x = random_value(g, kind < 5 ? 1 : kind < 7 ? 32 : bits, 1);

   switch (kind) {
   case 0:
   case 1:
   case 2:
      return nir_ballot(b, 1, 32, x);
   case 3:
      return nir_vote_any(b, 1, x);
   case 4:
      return nir_vote_all(b, 1, x);
   case 5:
      return nir_match_any_mygpu(b, nir_iand_imm(b, x, 7));
   case 6:
   case 7:
      return nir_reduce(b, x, .reduction_op = op);
   case 8:
      return nir_read_first_invocation(b, x);
   case 9:
      return one_in(g, 2) ? nir_inclusive_scan(b, x, .reduction_op = op)
                          : nir_exclusive_scan(b, x, .reduction_op = op);
   default:
      return across_converged_lanes(g, x);
   }
}

static nir_def *
condition(struct generator *g, unsigned depth)
{
   static const nir_op logic[] = {nir_op_iand, nir_op_ior, nir_op_ixor,
                                  nir_op_ieq};
   static const nir_op ints[] = {nir_op_ieq, nir_op_ine, nir_op_ilt,
                                 nir_op_ige, nir_op_ult, nir_op_uge};
   static const nir_op floats[] = {nir_op_feq, nir_op_fneu, nir_op_flt,
                                   nir_op_fge};
   const unsigned kind = below(g, 5);
   const unsigned bits = kind < 2 ? 1 : random_bit_size(g);
   nir_def *src[2];

   for (unsigned i = 0; i < 2; i++) {
      src[i] = kind == 2 ? random_float(g, MAX2(bits, 32), 1)
                         : random_value(g, bits, depth);
   }

   const nir_op op = kind < 2    ? PICK(g, logic)
                     : kind == 2 ? PICK(g, floats)
                                 : PICK(g, ints);
   nir_def *result = nir_build_alu2(&g->b, op, src[0], src[1]);
   return one_in(g, 4) ? nir_inot(&g->b, result) : result;
}

static nir_def *
arithmetic(struct generator *g, unsigned bits, unsigned depth)
{
   static const nir_op unary[] = {nir_op_ineg,      nir_op_inot,
                                  nir_op_iabs,      nir_op_isign,
                                  nir_op_bit_count, nir_op_ufind_msb,
                                  nir_op_find_lsb,  nir_op_bitfield_reverse};
   static const nir_op shifts[] = {nir_op_ishl, nir_op_ishr, nir_op_ushr};
   static const nir_op divisions[] = {nir_op_udiv, nir_op_umod, nir_op_idiv,
                                      nir_op_irem, nir_op_imod};
   static const nir_op common[] = {nir_op_iadd, nir_op_iadd, nir_op_isub,
                                   nir_op_imul, nir_op_iand, nir_op_ior,
                                   nir_op_ixor, nir_op_ixor};
   static const nir_op rare[] = {
      nir_op_imin,      nir_op_imax,      nir_op_umin,     nir_op_umax,
      nir_op_imul_high, nir_op_umul_high, nir_op_uadd_sat, nir_op_usub_sat,
      nir_op_iadd_sat,  nir_op_uhadd};
   nir_builder *b = &g->b;
   nir_def *x = random_value(g, bits, depth);

   if (one_in(g, 8))
      return nir_build_alu1(b, PICK(g, unary), bits < 32 ? nir_i2i32(b, x) : x);

   if (one_in(g, 5)) {
      nir_def *amount = one_in(g, 3) ? random_value(g, 32, depth)
                                     : nir_imm_int(b, (int)below(g, bits));
      return nir_build_alu2(b, PICK(g, shifts), x, amount);
   }

   nir_def *y = random_value(g, bits, depth);
   if (bits < 64 && one_in(g, 24)) {
      return nir_build_alu2(b, PICK(g, divisions), x,
                            nir_ior_imm(b, nir_ushr_imm(b, y, 2), 1));
   }
   return nir_build_alu2(b, one_in(g, 4) ? PICK(g, rare) : PICK(g, common), x,
                         y);
}

/* What the uniform datapath can make. */
static nir_def *
uniform_value(struct generator *g, unsigned depth)
{
   static const nir_op unary[] = {nir_op_ineg, nir_op_bit_count,
                                  nir_op_ufind_msb, nir_op_bitfield_reverse};
   static const nir_op binary[] = {nir_op_iadd, nir_op_isub, nir_op_imul,
                                   nir_op_iand, nir_op_ixor, nir_op_ishl,
                                   nir_op_ishr, nir_op_ushr};
   nir_builder *b = &g->b;

   if (depth) {
      nir_def *x = uniform_value(g, depth - 1);
      if (one_in(g, 5))
         return nir_build_alu1(b, PICK(g, unary), x);

      nir_def *y = one_in(g, 2) ? constant(g, 32) : uniform_value(g, depth - 1);
      return nir_build_alu2(b, PICK(g, binary), x, y);
   }

   switch (below(g, 6)) {
   case 0:
      return nir_channel(b, nir_load_workgroup_id(b), 0);
   case 1:
      return nir_ballot(b, 1, 32, random_value(g, 1, 0));
   case 2:
      return nir_reduce(b, random_value(g, 32, 0), .reduction_op = nir_op_iadd);
   default:
      return load_parameter(b,
                            offsetof(struct parameters, words) +
                               sizeof(uint32_t) * below(g, 16),
                            32);
   }
}

static nir_def *
any_size_value(struct generator *g, unsigned bits, unsigned depth)
{
   nir_builder *b = &g->b;

   if (depth == 0 && one_in(g, 10))
      return uniform_value(g, below(g, 4));

   if (depth == 0) {
      return one_in(g, 4)
                ? constant(g, bits)
                : nir_load_var(b, g->variables[below(g, g->num_variables)]);
   }

   if (one_in(g, 8)) {
      nir_def *choice = random_value(g, 1, depth - 1);
      nir_def *x = random_value(g, bits, depth - 1);
      return nir_bcsel(b, choice, x, random_value(g, bits, depth - 1));
   }

   if (bits == 1)
      return condition(g, depth - 1);

   switch (below(g, 20)) {
   case 0:
   case 1:
      return load(g, bits);
   case 2:
   case 3:
      return from_float(g, bits);
   case 4:
      return across_lanes(g, bits);
   case 5:
      return nir_load_deref(
         b, random_element(g, one_in(g, 2) ? g->array : g->table));
   case 6:
      return random_value(g, random_bit_size(g), depth);
   default:
      return arithmetic(g, bits, depth - 1);
   }
}

nir_def *
random_value(struct generator *g, unsigned bits, unsigned depth)
{
   return resize(g, any_size_value(g, bits, depth), bits);
}
