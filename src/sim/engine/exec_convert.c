/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Conversions between number formats. */

#include "util/half_float.h"
#include "rounding.h"

#define FA float_src(x, 0, lane)
#define DA double_src(x, 0, lane)

#define HALF_NAN 0x7fff

#define ROUND_TO_INTEGERS(results, rnd, value, suffix)                         \
   do {                                                                        \
      if ((rnd) == SM90_RND_RN)                                                \
         COMPUTE_ROUNDED(results, 0, rint##suffix(value));                     \
      else if ((rnd) == SM90_RND_RM)                                           \
         COMPUTE_ROUNDED(results, 0, floor##suffix(value));                    \
      else if ((rnd) == SM90_RND_RP)                                           \
         COMPUTE_ROUNDED(results, 0, ceil##suffix(value));                     \
      else                                                                     \
         COMPUTE_ROUNDED(results, 0, trunc##suffix(value));                    \
   } while (0)

/* Handlers here keep the rounding mode in aux[0], and this in aux[1]. */
enum {
   IS_SIGNED = 1 << 0,
   FLUSH = 1 << 1,
   NAN_TO_ZERO = 1 << 2,
};

#define RND (x.u->aux[0])

LANE_INLINE bool
has(struct exec x, unsigned flag)
{
   return x.u->aux[1] & flag;
}

LANE_INLINE void
round_floats(struct exec x, float *results)
{
   if (has(x, FLUSH))
      ROUND_TO_INTEGERS(results, RND, flush_denormal(FA), f);
   else
      ROUND_TO_INTEGERS(results, RND, FA, f);
}

HANDLER(round_float)
{
   LANES(float, whole);

   round_floats(x, whole);
   EACH_LANE(float_result(whole[lane]));
}

HANDLER(round_double)
{
   LANES(double, whole);

   ROUND_TO_INTEGERS(whole, RND, DA, );
   EACH_LANE_64(double_bits(whole[lane]));
}

/* Written without branches, which would keep the loops from being vectors. */
LANE_INLINE uint32_t
float_to_int32(float value, bool is_signed, uint32_t nan)
{
   const float least = is_signed ? -0x1p31f : 0;
   const float limit = is_signed ? 0x1p31f : 0x1p32f;
   const uint32_t over = -(uint32_t)(value >= limit);
   const uint32_t invalid = -(uint32_t)__builtin_isunordered(value, value);
   float inside =
      as_float(float_bits(value > least ? value : least) & ~(over | invalid));
   uint32_t result = is_signed ? (uint32_t)(int32_t)inside : (uint32_t)inside;

   return result | over >> is_signed | (nan & invalid);
}

HANDLER(float_to_int)
{
   const uint32_t nan = has(x, NAN_TO_ZERO) ? 0 : SIGN_BIT;
   LANES(float, whole);

   round_floats(x, whole);
   if (has(x, IS_SIGNED))
      EACH_LANE(float_to_int32(whole[lane], true, nan));
   else
      EACH_LANE(float_to_int32(whole[lane], false, nan));
}

static uint64_t
clamp_to_int(double value, unsigned bits, bool is_signed)
{
   const uint64_t top = 1ull << (bits - 1);

   if (isnan(value))
      return top;
   if (value >= (double)top * (is_signed ? 1 : 2))
      return is_signed ? top - 1 : UINT64_MAX;
   if (value <= (is_signed ? -(double)top : 0))
      return is_signed ? top : 0;
   return is_signed ? (uint64_t)(int64_t)value : (uint64_t)value;
}

HANDLER(wide_float_to_int)
{
   const struct sm90_instr *instr = instr_of(x);
   LANES(double, whole);

   ROUND_TO_INTEGERS(whole, RND, instr->src[0].regs == 2 ? DA : (double)FA, );
   if (instr->dst[0].regs == 2)
      EACH_LANE_64(clamp_to_int(whole[lane], 64, has(x, IS_SIGNED)));
   else
      EACH_LANE(clamp_to_int(whole[lane], 32, has(x, IS_SIGNED)));
}

HANDLER(signed_to_float)
{
   EACH_LANE(float_bits((float)(int32_t)A));
}

HANDLER(unsigned_to_float)
{
   EACH_LANE(float_bits((float)A));
}

/* Converts only signed values: compilers' unsigned ones assume the default
 * rounding. The lost bit stays sticky.
 */
#define INT_TO(type, value, is_signed)                                         \
   ((is_signed) || (int64_t)(value) >= 0                                       \
       ? (type)(int64_t)(value)                                                \
       : 2 * (type)(int64_t)((value) >> 1 | ((value)&1)))

HANDLER(int_to_float)
{
   const struct sm90_instr *instr = instr_of(x);
   const bool is_signed = has(x, IS_SIGNED);
   LANES(uint64_t, in);
   LANES(uint64_t, out);

   foreach_lane(lane) {
      in[lane] = instr->src[0].regs == 2 ? src64(x, 0, lane)
                 : is_signed             ? (uint64_t)(int32_t)A
                                         : A;
   }

   /* Lets the rounding barriers cover the inputs too. */
   set_rounding(RND, in);
   if (instr->dst[0].regs == 2) {
      COMPUTE_ROUNDED(out, RND,
                      double_bits(INT_TO(double, in[lane], is_signed)));
      write_row64(x, out);
   } else {
      COMPUTE_ROUNDED(out, RND, float_bits(INT_TO(float, in[lane], is_signed)));
      EACH_LANE(out[lane]);
   }
}

static uint32_t
to_half(float value, enum sm90_rnd rnd)
{
   if (isnan(value))
      return HALF_NAN;
   if (rnd == SM90_RND_RN)
      return _mesa_float_to_half_slow(value);

   uint16_t toward_zero = _mesa_float_to_float16_rtz_slow(value);
   bool away = rnd == (signbit(value) ? SM90_RND_RM : SM90_RND_RP);
   return toward_zero +
          (away && _mesa_half_to_float_slow(toward_zero) != value);
}

HANDLER(float_to_half)
{
   EACH_LANE(to_half(FA, RND));
}

HANDLER(pack_halves)
{
   EACH_LANE(to_half(as_float(A), RND) << 16 | to_half(as_float(B), RND));
}

HANDLER(half_to_float)
{
   EACH_LANE(float_result(_mesa_half_to_float_slow(A)));
}

HANDLER(double_to_float)
{
   LANES(float, result);

   COMPUTE_ROUNDED(result, RND, (float)DA);
   EACH_LANE(float_bits(result[lane]));
}

HANDLER(float_to_double)
{
   EACH_LANE_64(double_bits(FA));
}

SELECTOR(convert)
{
   const struct sm90_mods mod = instr->mod;

   uop->aux[0] = mod.rnd;
   uop->aux[1] =
      mod.is_signed * IS_SIGNED | mod.ftz * FLUSH | mod.ntz * NAN_TO_ZERO;

   switch (instr->op) {
   case SM90_OP_FRND:
      return &round_float;
   case SM90_OP_FRND_F64:
      return &round_double;
   case SM90_OP_F2I:
      return &float_to_int;
   case SM90_OP_F2I_32_F64:
   case SM90_OP_F2I_64_F32:
   case SM90_OP_F2I_64_F64:
      return &wide_float_to_int;
   case SM90_OP_I2F:
   case SM90_OP_I2FP:
      if (!mod.rnd)
         return mod.is_signed ? &signed_to_float : &unsigned_to_float;
      return &int_to_float;
   case SM90_OP_I2F_F32_64:
   case SM90_OP_I2F_F64_32:
   case SM90_OP_I2F_F64_64:
      return &int_to_float;
   case SM90_OP_F2F_F16_F32:
      return &float_to_half;
   case SM90_OP_F2FP:
      return &pack_halves;
   case SM90_OP_F2F_F32_F16:
      return &half_to_float;
   case SM90_OP_F2F_F32_F64:
      return &double_to_float;
   case SM90_OP_F2F_F64_F32:
      return &float_to_double;
   default:
      return NULL;
   }
}
