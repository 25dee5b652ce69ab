/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Floating point. Halves are only converted; NIR widens their arithmetic. */

#include "isel_float.h"

#include "isel.h"
#include "isel_bytes.h"
#include "isel_int.h"
#include "print.h"

#define SIGN_BIT 0x80000000u

static mgc_operand
plain_src(struct isel *ctx, nir_scalar s)
{
   return s.def->bit_size == 64 ? isel_join(ctx, isel_pair(ctx, s))
                                : isel_word(ctx, s);
}

/* A source with its negations and absolute values folded in. */
static mgc_operand
modified_src(struct isel *ctx, nir_scalar s)
{
   bool neg = false, abs = false;

   for (;;) {
      if (isel_match(s, nir_op_fneg))
         neg ^= !abs;
      else if (isel_match(s, nir_op_fabs))
         abs = true;
      else
         break;
      s = isel_alu_src(nir_def_as_alu(s.def), 0);
   }

   mgc_operand x = plain_src(ctx, s);
   if (x.file == SM90_FILE_IMM)
      return mgc_imm((abs ? x.index & ~SIGN_BIT : x.index) ^
                     (neg ? SIGN_BIT : 0));

   x.neg = neg;
   x.abs = abs;
   return x;
}

static mgc_operand
emit(struct isel *ctx, const struct mgc_template *t, unsigned result_bits)
{
   return mgc_define(&ctx->b, mgc_emit(&ctx->b, t), 0,
                     result_bits == 1 ? SM90_FILE_PRED : SM90_FILE_GPR,
                     result_bits == 64 ? 2 : 1);
}

static struct mgc_template
by_size(unsigned bits, enum sm90_op single, enum sm90_op twice,
        struct sm90_mods mod)
{
   return (struct mgc_template){.op = bits == 64 ? twice : single, .mod = mod};
}

static struct mgc_template
mufu(enum sm90_mufu mode)
{
   return (struct mgc_template){.op = SM90_OP_MUFU, .mod.mode = mode};
}

static struct mgc_template
compare(unsigned bits, enum sm90_cmp cmp)
{
   return by_size(bits, SM90_OP_FSETP, SM90_OP_DSETP,
                  (struct sm90_mods){.cmp = cmp});
}

static struct mgc_template
round_to_integer(unsigned bits, enum sm90_rnd rnd)
{
   return by_size(bits, SM90_OP_FRND, SM90_OP_FRND_F64,
                  (struct sm90_mods){.rnd = rnd});
}

/* The instruction that takes the operation's sources as they are. */
static struct mgc_template
direct_form(const nir_alu_instr *alu)
{
   const unsigned bits = alu->src[0].src.ssa->bit_size;
   const struct sm90_mods none = {0};

   switch (alu->op) {
   case nir_op_fadd:
      return by_size(bits, SM90_OP_FADD, SM90_OP_DADD, none);
   case nir_op_fmul:
      return by_size(bits, SM90_OP_FMUL, SM90_OP_DMUL, none);
   case nir_op_ffma:
      return by_size(bits, SM90_OP_FFMA, SM90_OP_DFMA, none);
   case nir_op_fmin:
   case nir_op_fmax:
      return (struct mgc_template){.op = SM90_OP_FMNMX,
                                   .src[2] = mgc_bool(alu->op == nir_op_fmin)};

   case nir_op_frcp:
      return mufu(SM90_MUFU_RCP);
   case nir_op_frsq:
      return mufu(SM90_MUFU_RSQ);
   case nir_op_fsqrt:
      return mufu(SM90_MUFU_SQRT);
   case nir_op_fexp2:
      return mufu(SM90_MUFU_EX2);
   case nir_op_flog2:
      return mufu(SM90_MUFU_LG2);
   case nir_op_fsin_normalized_2_pi:
      return mufu(SM90_MUFU_SIN);
   case nir_op_fcos_normalized_2_pi:
      return mufu(SM90_MUFU_COS);

   case nir_op_ffloor:
      return round_to_integer(bits, SM90_RND_RM);
   case nir_op_fceil:
      return round_to_integer(bits, SM90_RND_RP);
   case nir_op_ftrunc:
      return round_to_integer(bits, SM90_RND_RZ);
   case nir_op_fround_even:
      return round_to_integer(bits, SM90_RND_RN);

   case nir_op_flt:
      return compare(bits, SM90_CMP_LT);
   case nir_op_fge:
      return compare(bits, SM90_CMP_GE);
   case nir_op_feq:
      return compare(bits, SM90_CMP_EQ);
   case nir_op_fneu:
      return compare(bits, SM90_CMP_NEU);

   default:
      mgc_unsupported(&alu->instr);
   }
}

/*
 * Spares the conversion in byte * constant, which is how colours are unpacked.
 * Read as a float, any integer below 2^24 is itself times 2^-149, and denormals
 * multiply at full speed. The byte goes to bits 16 to 23, so that the constant
 * that undoes this is still finite. The product is exactly the same.
 */
static void
multiply_byte_as_denormal(struct isel *ctx, nir_scalar factor, mgc_operand *x,
                          mgc_operand *y)
{
   const unsigned to_third_byte =
      ISEL_ZERO_BYTE << 12 | ISEL_ZERO_BYTE << 4 | ISEL_ZERO_BYTE;
   const nir_alu_instr *conversion = isel_match(factor, nir_op_u2f32);

   if (!conversion || y->file != SM90_FILE_IMM ||
       !list_is_singular(&conversion->def.uses))
      return;

   const nir_scalar integer = isel_alu_src(conversion, 0);
   const float scale = ldexpf(uif(y->index), 149 - 16);

   if (integer.def->bit_size == 32 && isfinite(scale) &&
       isel_is_byte(ctx, isel_word(ctx, integer))) {
      *x = isel_move_bytes(ctx, isel_word(ctx, integer), to_third_byte, NULL);
      *y = mgc_imm(fui(scale));
   }
}

static mgc_operand
select_direct(struct isel *ctx, const nir_alu_instr *alu, bool saturate)
{
   struct mgc_template t = direct_form(alu);

   /* ptxas scales an angle first, so nothing vouches for its modifiers. */
   const bool is_angle = alu->op == nir_op_fsin_normalized_2_pi ||
                         alu->op == nir_op_fcos_normalized_2_pi;

   for (unsigned i = 0; i < nir_op_infos[alu->op].num_inputs; i++) {
      const nir_scalar s = isel_alu_src(alu, i);
      t.src[i] = is_angle ? plain_src(ctx, s) : modified_src(ctx, s);
   }

   for (unsigned i = 0; i < 2; i++) {
      if (t.op == SM90_OP_FMUL || t.op == SM90_OP_FFMA)
         multiply_byte_as_denormal(ctx, isel_alu_src(alu, i), &t.src[i],
                                   &t.src[!i]);
   }

   /* An exact product of constants needs no register. */
   if (t.op == SM90_OP_FFMA && t.src[0].file == SM90_FILE_IMM &&
       t.src[1].file == SM90_FILE_IMM) {
      const double product = (double)uif(t.src[0].index) * uif(t.src[1].index);
      if (product == (float)product)
         t = (struct mgc_template){
            .op = SM90_OP_FADD,
            .src = {t.src[2], mgc_imm(fui((float)product))}};
   }

   t.mod.sat = saturate;
   return emit(ctx, &t, alu->def.bit_size);
}

/* Adding negative zero changes nothing, not even the sign of zero. */
static mgc_operand
apply_modifiers(struct isel *ctx, nir_scalar s, bool saturate)
{
   struct mgc_template t = by_size(s.def->bit_size, SM90_OP_FADD, SM90_OP_DADD,
                                   (struct sm90_mods){.sat = saturate});

   t.src[0] = mgc_not(mgc_rz());
   t.src[1] = modified_src(ctx, s);
   return emit(ctx, &t, s.def->bit_size);
}

static mgc_operand
select_saturate(struct isel *ctx, nir_scalar s)
{
   if ((isel_match(s, nir_op_fadd) || isel_match(s, nir_op_fmul) ||
        isel_match(s, nir_op_ffma)) &&
       list_is_singular(&s.def->uses))
      return select_direct(ctx, nir_def_as_alu(s.def), true);

   return apply_modifiers(ctx, s, true);
}

/* A float of any size as one of 32 or 64 bits. */
static mgc_operand
widened_src(struct isel *ctx, nir_scalar s)
{
   if (s.def->bit_size == 16)
      return MGC_GPR(&ctx->b, SM90_OP_F2F_F32_F16, {isel_word(ctx, s)});
   return modified_src(ctx, s);
}

static mgc_operand
pack_halves(struct isel *ctx, mgc_operand lo, mgc_operand hi, bool truncate)
{
   return MGC_GPR(&ctx->b, SM90_OP_F2FP, {hi, lo},
                  .mod.rnd = truncate ? SM90_RND_RZ : SM90_RND_RN);
}

static mgc_operand
float_to_float(struct isel *ctx, const nir_alu_instr *alu)
{
   const nir_scalar s = isel_alu_src(alu, 0);
   const unsigned from = s.def->bit_size, to = alu->def.bit_size;
   const bool truncate = alu->op == nir_op_f2f16_rtz;

   if (from == 32 && to == 16)
      return pack_halves(ctx, isel_word(ctx, s), mgc_imm(0), truncate);

   const mgc_operand x = widened_src(ctx, s);
   if (to == 64)
      return MGC_PAIR(&ctx->b, SM90_OP_F2F_F64_F32, {x});
   if (from == 16)
      return x;

   const mgc_operand single =
      MGC_GPR(&ctx->b, SM90_OP_F2F_F32_F64, {x},
              .mod.rnd = truncate ? SM90_RND_RZ : SM90_RND_RN);
   return to == 16 ? pack_halves(ctx, single, mgc_imm(0), truncate) : single;
}

static mgc_operand
float_to_int(struct isel *ctx, const nir_alu_instr *alu, bool is_signed)
{
   nir_scalar s = isel_alu_src(alu, 0);
   struct sm90_mods mod = {.is_signed = is_signed, .rnd = SM90_RND_RZ};

   if (isel_match(s, nir_op_ffloor) || isel_match(s, nir_op_fceil) ||
       isel_match(s, nir_op_fround_even)) {
      mod.rnd = direct_form(nir_def_as_alu(s.def)).mod.rnd;
      s = isel_alu_src(nir_def_as_alu(s.def), 0);
   }

   struct mgc_template t =
      alu->def.bit_size == 64
         ? by_size(s.def->bit_size, SM90_OP_F2I_64_F32, SM90_OP_F2I_64_F64, mod)
         : by_size(s.def->bit_size, SM90_OP_F2I, SM90_OP_F2I_32_F64, mod);

   t.mod.ntz = t.op == SM90_OP_F2I;
   t.src[0] = widened_src(ctx, s);
   return emit(ctx, &t, alu->def.bit_size);
}

static mgc_operand
int_to_float(struct isel *ctx, const nir_alu_instr *alu, bool is_signed)
{
   const nir_scalar s = isel_alu_src(alu, 0);
   const unsigned from = s.def->bit_size, to = alu->def.bit_size;
   const struct sm90_mods mod = {.is_signed = is_signed};
   struct mgc_template t =
      to == 64 ? by_size(from, SM90_OP_I2F_F64_32, SM90_OP_I2F_F64_64, mod)
               : by_size(from, SM90_OP_I2FP, SM90_OP_I2F_F32_64, mod);

   t.src[0] = from == 64 ? plain_src(ctx, s) : isel_extend(ctx, s, is_signed);

   const mgc_operand x = emit(ctx, &t, to);
   return to == 16 ? pack_halves(ctx, x, mgc_imm(0), false) : x;
}

static mgc_operand
bool_to_float(struct isel *ctx, const nir_alu_instr *alu)
{
   const unsigned bits = alu->def.bit_size;
   const uint64_t one =
      nir_const_value_as_uint(nir_const_value_for_float(1.0, bits), bits);
   const mgc_operand word =
      isel_select(ctx, isel_word(ctx, isel_alu_src(alu, 0)),
                  mgc_imm(bits == 64 ? one >> 32 : one), mgc_imm(0));

   return bits == 64 ? isel_join(ctx, (struct isel_pair){mgc_imm(0), word})
                     : word;
}

static mgc_operand
select_conversion(struct isel *ctx, const nir_alu_instr *alu, nir_alu_type from,
                  nir_alu_type to)
{
   if (from == nir_type_bool)
      return bool_to_float(ctx, alu);
   if (from != nir_type_float)
      return int_to_float(ctx, alu, from == nir_type_int);
   if (to != nir_type_float)
      return float_to_int(ctx, alu, to == nir_type_int);
   return float_to_float(ctx, alu);
}

static mgc_operand
select_arithmetic(struct isel *ctx, nir_alu_instr *alu)
{
   const nir_scalar x = isel_alu_src(alu, 0);

   switch (alu->op) {
   case nir_op_fneg:
   case nir_op_fabs:
      return apply_modifiers(ctx, nir_get_scalar(&alu->def, 0), false);
   case nir_op_fcanonicalize:
      return apply_modifiers(ctx, x, false);
   case nir_op_fsat:
      return select_saturate(ctx, x);
   case nir_op_pack_half_2x16_split:
   case nir_op_pack_half_2x16_rtz_split:
      return pack_halves(ctx, isel_word(ctx, x),
                         isel_word(ctx, isel_alu_src(alu, 1)),
                         alu->op == nir_op_pack_half_2x16_rtz_split);
   default:
      return select_direct(ctx, alu, false);
   }
}

bool
isel_float(struct isel *ctx, nir_alu_instr *alu)
{
   const nir_op_info *info = &nir_op_infos[alu->op];
   const nir_alu_type from = nir_alu_type_get_base_type(info->input_types[0]);
   const nir_alu_type to = nir_alu_type_get_base_type(info->output_type);

   if (from != nir_type_float && to != nir_type_float)
      return false;

   isel_define_vector(ctx, &alu->def,
                      info->is_conversion
                         ? select_conversion(ctx, alu, from, to)
                         : select_arithmetic(ctx, alu));
   return true;
}
