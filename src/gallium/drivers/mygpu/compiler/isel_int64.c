/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* 64-bit integers, which are mostly addresses. */

#include "isel_int64.h"

#include "isel.h"
#include "isel_int.h"
#include "nir_opt_lanes.h"
#include "print.h"

/* A 64-bit value that is the product of two 32-bit ones. */
struct product {
   mgc_operand x, y;
   bool is_signed;
};

/* Finds the word of which a 64-bit value is the extension. */
static bool
match_extension(const struct isel *ctx, nir_scalar s, bool is_signed,
                mgc_operand *word)
{
   const struct isel_pair pair = isel_pair(ctx, s);
   *word = pair.lo;

   if (!is_signed)
      return mgc_is_imm(pair.hi, 0);
   if (nir_scalar_is_const(s))
      return nir_scalar_as_int(s) == (int32_t)pair.lo.index;
   return isel_match(s, nir_op_i2i64);
}

static bool
match_product_of_sign(const struct isel *ctx, nir_scalar s, struct product *p)
{
   const nir_alu_instr *alu;

   if ((alu = isel_match(s, p->is_signed ? nir_op_imul_2x32_64
                                         : nir_op_umul_2x32_64))) {
      p->x = isel_word(ctx, isel_alu_src(alu, 0));
      p->y = isel_word(ctx, isel_alu_src(alu, 1));
      return true;
   }

   if ((alu = isel_match(s, nir_op_imul))) {
      return match_extension(ctx, isel_alu_src(alu, 0), p->is_signed, &p->x) &&
             match_extension(ctx, isel_alu_src(alu, 1), p->is_signed, &p->y);
   }

   if ((alu = isel_match(s, nir_op_ishl))) {
      const mgc_operand shift = isel_word(ctx, isel_alu_src(alu, 1));
      if (shift.file != SM90_FILE_IMM || shift.index > 30)
         return false;

      p->y = mgc_imm(1u << shift.index);
      return match_extension(ctx, isel_alu_src(alu, 0), p->is_signed, &p->x);
   }

   p->y = mgc_imm(1);
   return !nir_scalar_is_const(s) && !isel_match(s, nir_op_imul_2x32_64) &&
          match_extension(ctx, s, p->is_signed, &p->x);
}

static bool
match_product(const struct isel *ctx, nir_scalar s, struct product *p)
{
   p->is_signed = false;
   if (match_product_of_sign(ctx, s, p))
      return true;

   p->is_signed = true;
   return match_product_of_sign(ctx, s, p);
}

static struct isel_pair
multiply_add(struct isel *ctx, struct product p, mgc_operand addend)
{
   return isel_split(MGC_PAIR(&ctx->b, SM90_OP_IMAD_WIDE, {p.x, p.y, addend},
                              .mod.is_signed = p.is_signed));
}

static struct isel_pair
add(struct isel *ctx, struct isel_pair x, struct isel_pair y)
{
   struct mgc_builder *b = &ctx->b;
   struct mgc_instr *low = MGC_EMIT(b, SM90_OP_IADD3, {x.lo, y.lo});
   const mgc_operand lo = mgc_define(b, low, 0, SM90_FILE_GPR, 1);
   const mgc_operand carry = mgc_define(b, low, 1, SM90_FILE_PRED, 1);

   return (struct isel_pair){
      lo, MGC_GPR(b, SM90_OP_IADD3_X, {x.hi, y.hi, mgc_rz(), carry})};
}

static struct isel_pair
subtract(struct isel *ctx, struct isel_pair x, struct isel_pair y)
{
   /* A negated register carries out of zero, which an immediate cannot. */
   y.lo = mgc_not(mgc_in_register(&ctx->b, y.lo));
   y.hi = y.hi.file == SM90_FILE_IMM ? mgc_imm(~y.hi.index) : mgc_not(y.hi);
   return add(ctx, x, y);
}

static struct isel_pair
select_add(struct isel *ctx, const nir_alu_instr *alu)
{
   for (unsigned i = 0; i < 2; i++) {
      const nir_scalar term = isel_alu_src(alu, i);
      const struct isel_pair other = isel_pair(ctx, isel_alu_src(alu, !i));
      const nir_alu_instr *neg = isel_match(term, nir_op_ineg);
      struct product p;

      if (neg)
         return subtract(ctx, other, isel_pair(ctx, isel_alu_src(neg, 0)));

      /* An immediate addend would need two moves. */
      if (match_product(ctx, term, &p) &&
          !(mgc_is_imm(p.y, 1) && other.lo.file == SM90_FILE_IMM)) {
         nir_def *base = isel_alu_src(alu, !i).def;
         const struct isel_pair sum =
            multiply_add(ctx, p, isel_join(ctx, other));

         mgc_value(ctx->b.shader, sum.lo.value[0])->def->uniform =
            !base->divergent && mgc_nir_is_converged(nir_def_block(base));
         return sum;
      }
   }

   return add(ctx, isel_pair(ctx, isel_alu_src(alu, 0)),
              isel_pair(ctx, isel_alu_src(alu, 1)));
}

static struct isel_pair
multiply(struct isel *ctx, struct isel_pair x, struct isel_pair y)
{
   struct isel_pair result =
      multiply_add(ctx, (struct product){.x = x.lo, .y = y.lo}, mgc_rz());

   if (!mgc_is_imm(y.hi, 0))
      result.hi = MGC_GPR(&ctx->b, SM90_OP_IMAD, {x.lo, y.hi, result.hi});
   if (!mgc_is_imm(x.hi, 0))
      result.hi = MGC_GPR(&ctx->b, SM90_OP_IMAD, {x.hi, y.lo, result.hi});
   return result;
}

/* One word of a 64-bit shift. */
static mgc_operand
funnel_shift(struct isel *ctx, nir_op op, struct isel_pair x,
             mgc_operand amount, bool hi)
{
   return MGC_GPR(&ctx->b, SM90_OP_SHF, {x.lo, amount, x.hi},
                  .mod.mode = op == nir_op_ishr ? SM90_SHF_S64 : SM90_SHF_U64,
                  .mod.right = op != nir_op_ishl, .mod.hi = hi,
                  .mod.wrap = amount.file != SM90_FILE_IMM);
}

/* As in ptxas's code, a word that depends on one other takes a 32-bit shift. */
static struct isel_pair
shift_by_constant(struct isel *ctx, nir_op op, struct isel_pair x,
                  unsigned amount)
{
   const bool left = op == nir_op_ishl;
   const mgc_operand within = mgc_imm(amount % 32);
   mgc_operand near = left ? x.lo : x.hi, far;

   if (within.index)
      near = isel_shift(ctx, op, near, within);

   if (amount >= 32) {
      far = near;
      near = op == nir_op_ishr ? isel_shift(ctx, op, x.hi, mgc_imm(31))
                               : mgc_imm(0);
   } else {
      far = funnel_shift(ctx, op, x, within, left);
   }
   return left ? (struct isel_pair){near, far} : (struct isel_pair){far, near};
}

static struct isel_pair
shift(struct isel *ctx, nir_op op, struct isel_pair x, mgc_operand amount)
{
   if (amount.file == SM90_FILE_IMM) {
      return amount.index % 64
                ? shift_by_constant(ctx, op, x, amount.index % 64)
                : x;
   }

   const mgc_operand lo = funnel_shift(ctx, op, x, amount, false);
   return (struct isel_pair){lo, funnel_shift(ctx, op, x, amount, true)};
}

static struct isel_pair
extend(struct isel *ctx, nir_scalar s, bool is_signed)
{
   const mgc_operand lo = isel_extend(ctx, s, is_signed);

   if (!is_signed)
      return (struct isel_pair){lo, mgc_imm(0)};

   return (struct isel_pair){
      lo, MGC_GPR(&ctx->b, SM90_OP_SHF, {mgc_imm(0), mgc_imm(31), lo},
                  .mod = {.mode = SM90_SHF_S32, .right = true, .hi = true})};
}

mgc_operand
isel_compare64(struct isel *ctx, const nir_alu_instr *alu, enum sm90_cmp cmp,
               bool is_signed)
{
   const struct isel_pair x = isel_pair(ctx, isel_alu_src(alu, 0));
   const struct isel_pair y = isel_pair(ctx, isel_alu_src(alu, 1));
   const mgc_operand low =
      MGC_PRED(&ctx->b, SM90_OP_ISETP, {x.lo, y.lo}, .mod.cmp = cmp);

   return MGC_PRED(&ctx->b, SM90_OP_ISETP_EX, {x.hi, y.hi, mgc_bool(true), low},
                   .mod.cmp = cmp, .mod.is_signed = is_signed);
}

static struct isel_pair
select_pair(struct isel *ctx, nir_alu_instr *alu)
{
   const nir_scalar x = isel_alu_src(alu, 0);
   const nir_scalar y = isel_alu_src(alu, nir_op_infos[alu->op].num_inputs - 1);
   struct product p;

   switch (alu->op) {
   case nir_op_pack_64_2x32_split:
      return (struct isel_pair){isel_word(ctx, x), isel_word(ctx, y)};
   case nir_op_i2i64:
   case nir_op_u2u64:
   case nir_op_b2i64:
      if (x.def->bit_size == 64)
         return isel_pair(ctx, x);
      return extend(ctx, x, alu->op == nir_op_i2i64);

   case nir_op_iadd:
      return select_add(ctx, alu);
   case nir_op_isub:
      return subtract(ctx, isel_pair(ctx, x), isel_pair(ctx, y));
   case nir_op_ineg:
      return subtract(ctx, (struct isel_pair){mgc_imm(0), mgc_imm(0)},
                      isel_pair(ctx, x));

   case nir_op_imul:
   case nir_op_imul_2x32_64:
   case nir_op_umul_2x32_64:
      if (match_product(ctx, nir_get_scalar(&alu->def, 0), &p))
         return multiply_add(ctx, p, mgc_rz());
      return multiply(ctx, isel_pair(ctx, x), isel_pair(ctx, y));

   case nir_op_ishl:
   case nir_op_ishr:
   case nir_op_ushr:
      return shift(ctx, alu->op, isel_pair(ctx, x), isel_word(ctx, y));
   case nir_op_udiv_aligned_4:
      return shift(ctx, nir_op_ushr, isel_pair(ctx, x), mgc_imm(2));

   default:
      mgc_unsupported(&alu->instr);
   }
}

bool
isel_int64(struct isel *ctx, nir_alu_instr *alu)
{
   if (alu->def.bit_size != 64)
      return false;

   const struct isel_pair result = select_pair(ctx, alu);
   mgc_operand *words = isel_define(ctx, &alu->def);
   words[0] = result.lo;
   words[1] = result.hi;
   return true;
}
