/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Moves, booleans, and integers of up to 32 bits. */

#include "isel_int.h"

#include "isel.h"
#include "isel_bytes.h"
#include "isel_float.h"
#include "isel_int64.h"
#include "print.h"

mgc_operand
isel_logic(struct isel *ctx, uint8_t lut, mgc_operand x, mgc_operand y)
{
   if (x.file == SM90_FILE_PRED)
      return MGC_PRED(&ctx->b, SM90_OP_PLOP3, {x, y}, .mod.lut = lut);

   return MGC_GPR(&ctx->b, SM90_OP_LOP3, {x, y}, .mod.lut = lut);
}

mgc_operand
isel_select(struct isel *ctx, mgc_operand condition, mgc_operand x,
            mgc_operand y)
{
   if (x.file == SM90_FILE_PRED) {
      return MGC_PRED(&ctx->b, SM90_OP_PLOP3, {condition, x, y},
                      .mod.lut =
                         (MGC_LUT_A & MGC_LUT_B) | (~MGC_LUT_A & MGC_LUT_C));
   }

   if (x.file == SM90_FILE_IMM && mgc_is_imm(y, x.index))
      return x;
   return MGC_GPR(&ctx->b, SM90_OP_SEL, {x, y, condition});
}

static mgc_operand
keep_bits(struct isel *ctx, mgc_operand x, uint32_t mask)
{
   const struct mgc_template plain = {.op = SM90_OP_LOP3,
                                      .src = {x, mgc_imm(mask)},
                                      .mod.lut = MGC_LUT_A & MGC_LUT_B};
   unsigned selectors = 0;

   if (mask == 0 || mask == ~0u)
      return mask ? x : mgc_imm(0);

   for (unsigned i = 0; i < 4; i++) {
      const uint8_t byte = mask >> (8 * i);
      if (byte != 0 && byte != 0xff)
         return isel_logic(ctx, plain.mod.lut, x, mgc_imm(mask));
      selectors |= (byte ? i : ISEL_ZERO_BYTE) << (4 * i);
   }
   return isel_move_bytes(ctx, x, selectors, &plain);
}

/* Bytes `first` and up, and then zeros or the sign. */
static unsigned
extraction(unsigned first, unsigned count, bool is_signed)
{
   const unsigned fill = is_signed ? 8 + first + count - 1 : ISEL_ZERO_BYTE;
   unsigned selectors = 0;

   for (unsigned i = 0; i < 4; i++)
      selectors |= (i < count ? first + i : fill) << (4 * i);
   return selectors;
}

static mgc_operand
extract(struct isel *ctx, mgc_operand x, unsigned first, unsigned count,
        bool is_signed)
{
   if (first == 0 && !is_signed)
      return keep_bits(ctx, x, BITFIELD_MASK(8 * count));
   return isel_move_bytes(ctx, x, extraction(first, count, is_signed), NULL);
}

mgc_operand
isel_extend(struct isel *ctx, nir_scalar s, bool is_signed)
{
   const mgc_operand x = isel_word(ctx, s);
   const unsigned bits = s.def->bit_size;

   if (bits == 1)
      return isel_select(ctx, x, mgc_imm(is_signed ? ~0u : 1), mgc_imm(0));
   if (bits >= 32)
      return x;
   return extract(ctx, x, 0, bits / 8, is_signed);
}

static mgc_operand
select_add(struct isel *ctx, const nir_alu_instr *alu)
{
   struct mgc_template t = {.op = SM90_OP_IADD3};

   for (unsigned i = 0; i < 2; i++) {
      const nir_alu_instr *neg = isel_match(isel_alu_src(alu, i), nir_op_ineg);

      t.src[i] = neg ? mgc_negate(isel_word(ctx, isel_alu_src(neg, 0)))
                     : isel_word(ctx, isel_alu_src(alu, i));
   }
   return isel_merge_bytes(ctx, &t);
}

static mgc_operand
select_negation(struct isel *ctx, nir_scalar s)
{
   const nir_alu_instr *b2i = isel_match(s, nir_op_b2i32);

   if (b2i)
      return isel_extend(ctx, isel_alu_src(b2i, 0), true);
   return MGC_GPR(&ctx->b, SM90_OP_IADD3,
                  {mgc_imm(0), mgc_negate(isel_word(ctx, s))});
}

static mgc_operand
select_compare(struct isel *ctx, const nir_alu_instr *alu, enum sm90_cmp cmp,
               bool is_signed)
{
   const nir_scalar x = isel_alu_src(alu, 0), y = isel_alu_src(alu, 1);

   if (x.def->bit_size == 64)
      return isel_compare64(ctx, alu, cmp, is_signed);

   if (x.def->bit_size == 1 && (cmp == SM90_CMP_EQ || cmp == SM90_CMP_NE)) {
      const uint8_t differ = MGC_LUT_A ^ MGC_LUT_B;
      return isel_logic(ctx, cmp == SM90_CMP_NE ? differ : ~differ,
                        isel_word(ctx, x), isel_word(ctx, y));
   }

   const mgc_operand left = isel_extend(ctx, x, is_signed);
   const mgc_operand right = isel_extend(ctx, y, is_signed);

   /* In this form a test of bits can fold into its LOP3. */
   if (cmp == SM90_CMP_EQ && mgc_is_imm(right, 0) &&
       isel_match(x, nir_op_iand)) {
      return mgc_not(MGC_PRED(&ctx->b, SM90_OP_ISETP, {left, right},
                              .mod.cmp = SM90_CMP_NE));
   }

   return MGC_PRED(&ctx->b, SM90_OP_ISETP, {left, right}, .mod.cmp = cmp,
                   .mod.is_signed = is_signed);
}

mgc_operand
isel_shift(struct isel *ctx, nir_op op, mgc_operand x, mgc_operand amount)
{
   const bool rotate = op == nir_op_urol || op == nir_op_uror;
   const bool right = op != nir_op_ishl && op != nir_op_urol;
   const bool is_constant = amount.file == SM90_FILE_IMM;

   if (is_constant)
      amount.index %= 32;

   const struct mgc_template t = {
      .op = SM90_OP_SHF,
      .src = {rotate || !right ? x : mgc_imm(0), amount,
              rotate || right ? x : mgc_imm(0)},
      .mod.mode = op == nir_op_ishr ? SM90_SHF_S32 : SM90_SHF_U32,
      .mod.right = right,
      .mod.hi = op != nir_op_ishl && op != nir_op_uror,
      .mod.wrap = !is_constant,
   };

   if (rotate || !is_constant || amount.index % 8)
      return mgc_define(&ctx->b, mgc_emit(&ctx->b, &t), 0, SM90_FILE_GPR, 1);

   const unsigned bytes = amount.index / 8;
   const unsigned left = 0x32104444u >> (16 - 4 * bytes) & 0xffff;
   return isel_move_bytes(
      ctx, x, right ? extraction(bytes, 4 - bytes, op == nir_op_ishr) : left,
      &t);
}

/* Operations that treat each word of a 64-bit value alike. */
static mgc_operand
select_bitwise(struct isel *ctx, const nir_alu_instr *alu, unsigned word)
{
   mgc_operand src[3] = {0};

   for (unsigned i = 0; i < nir_op_infos[alu->op].num_inputs; i++) {
      const nir_scalar s = isel_alu_src(alu, i);
      src[i] = isel_words(ctx, s)[s.def->bit_size == 64 ? word : 0];
   }

   switch (alu->op) {
   case nir_op_iand:
      if (src[0].file == SM90_FILE_IMM)
         SWAP(src[0], src[1]);
      if (src[1].file == SM90_FILE_IMM)
         return keep_bits(ctx, src[0], src[1].index);
      return isel_logic(ctx, MGC_LUT_A & MGC_LUT_B, src[0], src[1]);
   case nir_op_ior:
      if (mgc_is_imm(src[0], 0) || mgc_is_imm(src[1], 0))
         return src[mgc_is_imm(src[0], 0)];
      if (alu->def.bit_size == 1)
         return isel_logic(ctx, MGC_LUT_A | MGC_LUT_B, src[0], src[1]);
      return isel_merge_bytes(
         ctx, &(struct mgc_template){.op = SM90_OP_LOP3,
                                     .src = {src[0], src[1]},
                                     .mod.lut = MGC_LUT_A | MGC_LUT_B});
   case nir_op_ixor:
      return isel_logic(ctx, MGC_LUT_A ^ MGC_LUT_B, src[0], src[1]);
   case nir_op_inot:
      if (alu->def.bit_size == 1)
         return mgc_not(src[0]);
      return isel_logic(ctx, (uint8_t)~MGC_LUT_A, src[0], mgc_imm(0));
   default:
      return isel_select(ctx, src[0], src[1], src[2]);
   }
}

static mgc_operand
select_bits(struct isel *ctx, const nir_alu_instr *alu, const mgc_operand *src)
{
   struct mgc_builder *b = &ctx->b;

   switch (alu->op) {
   case nir_op_bit_count:
      return MGC_GPR(b, SM90_OP_POPC, {src[0]});
   case nir_op_bitfield_reverse:
      return MGC_GPR(b, SM90_OP_BREV, {src[0]});
   case nir_op_ufind_msb:
   case nir_op_ifind_msb:
      return MGC_GPR(b, SM90_OP_FLO, {src[0]},
                     .mod.is_signed = alu->op == nir_op_ifind_msb);
   case nir_op_find_lsb:
      return MGC_GPR(b, SM90_OP_FLO, {MGC_GPR(b, SM90_OP_BREV, {src[0]})},
                     .mod.sh = true);
   case nir_op_uclz:
      return MGC_GPR(
         b, SM90_OP_IADD3,
         {mgc_negate(MGC_GPR(b, SM90_OP_FLO, {src[0]})), mgc_imm(31)});

   case nir_op_extract_u8:
   case nir_op_extract_i8:
      return extract(ctx, src[0], src[1].index, 1,
                     alu->op == nir_op_extract_i8);
   case nir_op_extract_u16:
   case nir_op_extract_i16:
      return extract(ctx, src[0], 2 * src[1].index, 2,
                     alu->op == nir_op_extract_i16);

   case nir_op_byte_perm_amd:
      assert(src[2].file == SM90_FILE_IMM);
      return isel_permute_bytes(ctx, src[1], src[0], src[2].index);
   case nir_op_pack_32_2x16_split:
      return isel_pack_bytes(ctx, src, 2);
   case nir_op_pack_32_4x8_split:
      return isel_pack_bytes(ctx, src, 4);
   case nir_op_unpack_32_2x16_split_x:
   case nir_op_unpack_64_2x32_split_x:
      return src[0];
   case nir_op_unpack_32_2x16_split_y:
      return extract(ctx, src[0], 2, 2, false);
   case nir_op_unpack_64_2x32_split_y:
      return isel_pair(ctx, isel_alu_src(alu, 0)).hi;

   default:
      mgc_unsupported(&alu->instr);
   }
}

/* IDP multiplies the halves of one word by two bytes of another. */
static mgc_operand
select_dot_product(struct isel *ctx, const mgc_operand *src)
{
   mgc_operand bytes, sum = src[2];
   bool high;

   for (unsigned i = 0; i < 2; i++) {
      if (isel_match_widened_bytes(ctx, src[i], &bytes, &high))
         return MGC_GPR(&ctx->b, SM90_OP_IDP_2A, {src[!i], bytes, sum},
                        .mod.hi = high);
   }

   for (unsigned i = 0; i < 2; i++) {
      const mgc_operand x = extract(ctx, src[0], 2 * i, 2, false);
      const mgc_operand y = extract(ctx, src[1], 2 * i, 2, false);

      sum = MGC_GPR(&ctx->b, SM90_OP_IMAD, {x, y, sum});
   }
   return sum;
}

static mgc_operand
select_conversion(struct isel *ctx, const nir_alu_instr *alu)
{
   const nir_scalar s = isel_alu_src(alu, 0);
   const nir_alu_type from = nir_op_infos[alu->op].input_types[0];
   const nir_alu_type to = nir_op_infos[alu->op].output_type;
   const bool to_bool = nir_alu_type_get_base_type(to) == nir_type_bool;

   if (alu->def.bit_size == 1 && s.def->bit_size > 1) {
      return MGC_PRED(&ctx->b, SM90_OP_ISETP,
                      {isel_extend(ctx, s, false), mgc_imm(0)},
                      .mod.cmp = SM90_CMP_NE);
   }

   if (alu->def.bit_size <= s.def->bit_size)
      return isel_word(ctx, s);

   return isel_extend(
      ctx, s, to_bool || nir_alu_type_get_base_type(from) == nir_type_int);
}

static mgc_operand
select_scalar(struct isel *ctx, const nir_alu_instr *alu)
{
   struct mgc_builder *b = &ctx->b;
   const nir_op op = alu->op;
   mgc_operand src[4] = {0};

   if (nir_op_infos[op].is_conversion)
      return select_conversion(ctx, alu);

   for (unsigned i = 0; i < nir_op_infos[op].num_inputs; i++)
      src[i] = isel_word(ctx, isel_alu_src(alu, i));

   switch (op) {
   case nir_op_iadd:
      return select_add(ctx, alu);
   case nir_op_isub:
      return MGC_GPR(b, SM90_OP_IADD3, {src[0], mgc_negate(src[1])});
   case nir_op_ineg:
      return select_negation(ctx, isel_alu_src(alu, 0));
   case nir_op_iabs:
      return MGC_GPR(b, SM90_OP_IABS, {src[0]});
   case nir_op_imul:
      return MGC_GPR(b, SM90_OP_IMAD, {src[0], src[1]}, .mod.is_signed = true);
   case nir_op_udot_2x16_uadd:
      return select_dot_product(ctx, src);
   case nir_op_imul_high:
   case nir_op_umul_high:
      return MGC_GPR(b, SM90_OP_IMAD_HI, {src[0], src[1]},
                     .mod.is_signed = op == nir_op_imul_high);

   case nir_op_imin:
   case nir_op_imax:
   case nir_op_umin:
   case nir_op_umax:
      return MGC_GPR(
         b, SM90_OP_VIMNMX,
         {src[0], src[1], mgc_bool(op == nir_op_imin || op == nir_op_umin)},
         .mod.is_signed = op == nir_op_imin || op == nir_op_imax);

   case nir_op_ishl:
   case nir_op_ishr:
   case nir_op_ushr:
   case nir_op_urol:
   case nir_op_uror:
      return isel_shift(ctx, op, src[0], src[1]);
   case nir_op_udiv_aligned_4:
      return isel_shift(ctx, nir_op_ushr, src[0], mgc_imm(2));

   case nir_op_ieq:
      return select_compare(ctx, alu, SM90_CMP_EQ, false);
   case nir_op_ine:
      return select_compare(ctx, alu, SM90_CMP_NE, false);
   case nir_op_ilt:
   case nir_op_ult:
      return select_compare(ctx, alu, SM90_CMP_LT, op == nir_op_ilt);
   case nir_op_ige:
   case nir_op_uge:
      return select_compare(ctx, alu, SM90_CMP_GE, op == nir_op_ige);

   default:
      return select_bits(ctx, alu, src);
   }
}

static void
select_move(struct isel *ctx, nir_alu_instr *alu)
{
   const unsigned count = isel_words_per_component(&alu->def);
   mgc_operand *words = isel_define(ctx, &alu->def);

   for (unsigned i = 0; i < alu->def.num_components; i++) {
      const nir_scalar s = nir_scalar_resolved(&alu->def, i);
      memcpy(&words[i * count], isel_words(ctx, s), count * sizeof(*words));
   }
}

void
isel_alu(struct isel *ctx, nir_alu_instr *alu)
{
   if (nir_op_is_vec_or_mov(alu->op)) {
      select_move(ctx, alu);
      return;
   }

   if (alu->def.num_components > 1)
      mgc_unsupported(&alu->instr);

   switch (alu->op) {
   case nir_op_iand:
   case nir_op_ior:
   case nir_op_ixor:
   case nir_op_inot:
   case nir_op_bcsel: {
      mgc_operand *words = isel_define(ctx, &alu->def);
      for (unsigned i = 0; i < isel_words_per_component(&alu->def); i++)
         words[i] = select_bitwise(ctx, alu, i);
      break;
   }
   default:
      if (!isel_float(ctx, alu) && !isel_int64(ctx, alu))
         isel_define_vector(ctx, &alu->def, select_scalar(ctx, alu));
   }
}
