/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Floating-point arithmetic. */

#include "rounding.h"

#define FA float_src(x, 0, lane)
#define FB float_src(x, 1, lane)
#define FC float_src(x, 2, lane)
#define DA double_src(x, 0, lane)
#define DB double_src(x, 1, lane)
#define DC double_src(x, 2, lane)

#define DOUBLE_QUIET_BIT   (1ull << 51)
#define DOUBLE_INVALID_NAN 0xfff8000000000000ull

HANDLER_1(add_plain)
{
   EACH_LANE(float_result(as_float(A) + as_float(B)));
}

HANDLER_1(multiply_plain)
{
   EACH_LANE(float_result(as_float(A) * as_float(B)));
}

HANDLER_12(fused_plain)
{
   EACH_LANE(float_result(fmaf(as_float(A), as_float(B), as_float(C))));
}

HANDLER_1(add_signs)
{
   EACH_LANE(float_result(FA + FB));
}

HANDLER_1(multiply_signs)
{
   EACH_LANE(float_result(FA * FB));
}

HANDLER_12(fused_signs)
{
   EACH_LANE(float_result(fmaf(FA, FB, FC)));
}

/* NaN becomes zero. */
LANE_INLINE float
saturate(float value)
{
   value = value > 0 ? value : 0;
   return value < 1 ? value : 1;
}

HANDLER_1(add_saturate)
{
   EACH_LANE(float_bits(saturate(FA + FB)));
}

HANDLER_1(multiply_saturate)
{
   EACH_LANE(float_bits(saturate(FA * FB)));
}

HANDLER_12(fused_saturate)
{
   EACH_LANE(float_bits(saturate(fmaf(FA, FB, FC))));
}

LANE_INLINE void
read_floats(struct exec x, int i, bool ftz, float *values)
{
   foreach_lane(lane)
      values[lane] = float_src(x, i, lane);
   if (ftz) {
      foreach_lane(lane)
         values[lane] = flush_denormal(values[lane]);
   }
}

LANE_INLINE void
write_floats(struct exec x, const struct sm90_mods *mod, float *values)
{
   if (mod->ftz || mod->fmz) {
      foreach_lane(lane)
         values[lane] = flush_denormal(values[lane]);
   }
   if (mod->sat) {
      foreach_lane(lane)
         values[lane] = saturate(values[lane]);
   }
   EACH_LANE(float_result(values[lane]));
}

/* FADD, FMUL and FFMA with any modifiers. */
HANDLER_12(arithmetic)
{
   const struct sm90_instr *instr = instr_of(x);
   const struct sm90_mods mod = instr->mod;
   LANES(float, a);
   LANES(float, b);
   LANES(float, c);
   LANES(float, result);

   read_floats(x, 0, mod.ftz || mod.fmz, a);
   read_floats(x, 1, mod.ftz || mod.fmz, b);
   read_floats(x, 2, mod.ftz || mod.fmz, c);

   /* Zero times anything is +0. */
   for (unsigned lane = 0; mod.fmz && lane < SIM_LANES; lane++) {
      if (a[lane] == 0 || b[lane] == 0)
         a[lane] = b[lane] = 0;
   }

   if (instr->op == SM90_OP_FADD)
      COMPUTE_ROUNDED(result, mod.rnd, a[lane] + b[lane]);
   else if (instr->op == SM90_OP_FMUL)
      COMPUTE_ROUNDED(result, mod.rnd, a[lane] * b[lane]);
   else
      COMPUTE_ROUNDED(result, mod.rnd, fmaf(a[lane], b[lane], c[lane]));
   write_floats(x, &mod, result);
}

HANDLER(swizzled_add)
{
   const struct sm90_mods mod = instr_of(x)->mod;
   LANES(float, a);
   LANES(float, b);
   LANES(float, result);

   read_floats(x, 0, mod.ftz, a);
   read_floats(x, 1, mod.ftz, b);
   foreach_lane(lane) {
      unsigned kind = (unsigned)mod.lut >> (6 - lane % 4 * 2) & 3;
      a[lane] = kind == 3 ? 0 : kind == 2 ? -a[lane] : a[lane];
      b[lane] = kind == 1 ? -b[lane] : b[lane];
   }

   COMPUTE_ROUNDED(result, mod.rnd, a[lane] + b[lane]);
   write_floats(x, &mod, result);
}

/* Orders floats as integers, so that -0 is below +0. */
LANE_INLINE int32_t
order_key(float value)
{
   int32_t bits = (int32_t)float_bits(value);
   return bits ^ (bits >> 31 & INT32_MAX);
}

/* A NaN loses to any number. */
LANE_INLINE uint32_t
min_or_max(float a, float b, uint32_t want_min)
{
   uint32_t less = order_key(a) < order_key(b) ? ~0u : 0;
   float best = less == want_min ? a : b;

   best = isnan(a) ? b : best;
   return float_result(isnan(b) ? a : best);
}

#define WANT_MIN pick(pred_src(x, 2), lane, ~0u, 0)

HANDLER_1(min_max)
{
   EACH_LANE(min_or_max(FA, FB, WANT_MIN));
}

HANDLER_1(min_max_ftz)
{
   EACH_LANE(min_or_max(flush_denormal(FA), flush_denormal(FB), WANT_MIN));
}

HANDLER_1(select_float)
{
   LANES(uint32_t, result);

   PICK_LANES(result, pred_src(x, 2), float_bits(FA), float_bits(FB));
   write_row(x, 0, result);
}

#define COMPARE(a, b)                                                          \
   compare(x, LANES_COMPARE(F32, a, LT, b), LANES_COMPARE(F32, a, EQ, b),      \
           LANES_COMPARE(F32, b, LT, a))

SIMPLE_COMPARISON(less, F32, FA, LT, FB)
SIMPLE_COMPARISON(greater, F32, FB, LT, FA)
SIMPLE_COMPARISON(at_most, F32, FA, LE, FB)
SIMPLE_COMPARISON(at_least, F32, FB, LE, FA)

LANE_INLINE uint32_t
compare_floats(struct exec x)
{
   return unlikely(x.u->aux[2])
             ? COMPARE(flush_denormal(FA), flush_denormal(FB))
             : COMPARE(FA, FB);
}

HANDLER_1(set_predicate)
{
   write_comparison(x, compare_floats(x));
}

HANDLER_1(set_float)
{
   uint32_t holds = combine(x, compare_floats(x));
   EACH_LANE(pick(holds, lane, float_bits(1.0f), 0));
}

HANDLER(set_predicate_double)
{
   write_comparison(x, compare(x, LANES_WHERE(DA < DB), LANES_WHERE(DA == DB),
                               LANES_WHERE(DA > DB)));
}

/* Hosts differ in which NaN they pass on, so that is decided here. */
LANE_INLINE uint64_t
double_result(double value, double a, double b, double c)
{
   double source = isnan(b) ? b : isnan(c) ? c : a;

   if (!isnan(value))
      return double_bits(value);
   return isnan(source) ? double_bits(source) | DOUBLE_QUIET_BIT
                        : DOUBLE_INVALID_NAN;
}

HANDLER(arithmetic_double)
{
   const struct sm90_instr *instr = instr_of(x);
   const enum sm90_rnd rnd = instr->mod.rnd;
   LANES(double, result);

   if (instr->op == SM90_OP_DADD)
      COMPUTE_ROUNDED(result, rnd, DA + DB);
   else if (instr->op == SM90_OP_DMUL)
      COMPUTE_ROUNDED(result, rnd, DA * DB);
   else
      COMPUTE_ROUNDED(result, rnd, fma(DA, DB, DC));
   EACH_LANE_64(double_result(result[lane], DA, DB, DC));
}

/*
 * MUFU flushes denormals. Its special cases are exact here, and its other
 * results are as close to the truth as the hardware's, but not the same bits.
 */
#define MUFU(name, expression)                                                 \
   HANDLER(name)                                                               \
   {                                                                           \
      LANES(float, in);                                                        \
      read_floats(x, 0, true, in);                                             \
      EACH_LANE(float_result(flush_denormal(expression)));                     \
   }

/* The sine of `turns`, which is in [0, 1.25). */
LANE_INLINE float
sine_of_fraction(float turns)
{
   turns = turns >= 1 ? turns - 1 : turns;

   float half = turns >= 0.5f ? turns - 0.5f : turns;
   float t = (half > 0.25f ? 0.5f - half : half) * (float)(2 * M_PI);
   float series = 1;

   for (int n = 12; n > 0; n -= 2)
      series = 1 - series * t * t * (1.0f / (float)(n * (n + 1)));
   series = t * series > 1 ? 1 : t * series;
   return turns >= 0.5f ? -series : series;
}

LANE_INLINE float
fraction(float value)
{
   return fabsf(value) - floorf(fabsf(value));
}

LANE_INLINE float
sine(float turns)
{
   return as_float(float_bits(sine_of_fraction(fraction(turns))) ^
                   (float_bits(turns) & SIGN_BIT));
}

LANE_INLINE float
exponential(float value)
{
   float clamped = value < -127 ? -127 : value > 128 ? 128 : value;
   float whole = floorf(clamped);
   float t = (clamped - whole) * (float)M_LN2;
   float series = 1;

   for (int n = 9; n > 0; n--)
      series = 1 + series * t * (1.0f / (float)n);
   return series * as_float(((uint32_t)(int32_t)whole + 127) << 23);
}

LANE_INLINE float
logarithm(float value)
{
   /* Splits off a mantissa around 1, where the series is quickest. */
   int32_t exponent =
      (int32_t)(float_bits(value) - float_bits((float)M_SQRT1_2)) >> 23;
   float mantissa = as_float(float_bits(value) - ((uint32_t)exponent << 23));
   float s = (mantissa - 1) / (mantissa + 1);
   float series = 0;

   for (int n = 9; n > 0; n -= 2)
      series = series * s * s + (float)(2 / M_LN2) / (float)n;

   float result = (float)exponent + s * series;
   result = value < INFINITY ? result : value;
   return value == 0 ? -INFINITY : value < 0 ? NAN : result;
}

MUFU(mufu_cos, sine_of_fraction(fraction(in[lane]) + 0.25f))
MUFU(mufu_sin, sine(in[lane]))
MUFU(mufu_ex2, exponential(in[lane]))
MUFU(mufu_lg2, logarithm(in[lane]))
MUFU(mufu_rcp, 1 / in[lane])
MUFU(mufu_rsq, 1 / sqrtf(in[lane]))
MUFU(mufu_sqrt, sqrtf(in[lane]))

LANE_INLINE uint32_t
flush_high_word(uint32_t high)
{
   return high & 0x7ff00000 ? high : high & SIGN_BIT;
}

/* These see, and give, only the high word of a double. */
HANDLER(mufu_high_word)
{
   const bool root = instr_of(x)->mod.mode == SM90_MUFU_RSQ64H;
   LANES(double, result);

   foreach_lane(lane) {
      double in = as_double((uint64_t)flush_high_word(float_bits(FA)) << 32);
      result[lane] = 1 / (root ? sqrt(in) : in);
   }
   EACH_LANE(isnan(result[lane])
                ? CANONICAL_NAN
                : flush_high_word(double_bits(result[lane]) >> 32));
}

static const struct sim_handler *
select_arithmetic(const struct sm90_instr *instr,
                  const struct sim_handler *plain,
                  const struct sim_handler *signs,
                  const struct sim_handler *saturating)
{
   if (instr->mod.rnd || instr->mod.ftz || instr->mod.fmz)
      return &arithmetic;
   if (instr->mod.sat)
      return saturating;

   for (unsigned i = 0; i < 3; i++) {
      if (instr->src[i].neg || instr->src[i].abs)
         return signs;
   }
   return plain;
}

static const struct sim_handler *
select_float_comparison(const struct sm90_instr *instr)
{
   static const struct sim_handler *const simple[SM90_CMP_T + 1] = {
      [SM90_CMP_LT] = &less,
      [SM90_CMP_GT] = &greater,
      [SM90_CMP_LE] = &at_most,
      [SM90_CMP_GE] = &at_least,
   };

   return is_simple_comparison(instr) && simple[instr->mod.cmp]
             ? simple[instr->mod.cmp]
             : &set_predicate;
}

SELECTOR(float)
{
   static const struct sim_handler *const mufu[] = {
      [SM90_MUFU_COS] = &mufu_cos,
      [SM90_MUFU_SIN] = &mufu_sin,
      [SM90_MUFU_EX2] = &mufu_ex2,
      [SM90_MUFU_LG2] = &mufu_lg2,
      [SM90_MUFU_RCP] = &mufu_rcp,
      [SM90_MUFU_RSQ] = &mufu_rsq,
      [SM90_MUFU_RCP64H] = &mufu_high_word,
      [SM90_MUFU_RSQ64H] = &mufu_high_word,
      [SM90_MUFU_SQRT] = &mufu_sqrt,
   };

   select_comparison(instr, uop);
   uop->aux[2] = instr->mod.ftz;

   switch (instr->op) {
   case SM90_OP_FADD:
      return select_arithmetic(instr, &add_plain, &add_signs, &add_saturate);
   case SM90_OP_FMUL:
      return select_arithmetic(instr, &multiply_plain, &multiply_signs,
                               &multiply_saturate);
   case SM90_OP_FFMA:
      return select_arithmetic(instr, &fused_plain, &fused_signs,
                               &fused_saturate);
   case SM90_OP_FSWZADD:
      return &swizzled_add;
   case SM90_OP_FMNMX:
      return instr->mod.ftz ? &min_max_ftz : &min_max;
   case SM90_OP_FSEL:
      return &select_float;
   case SM90_OP_FSET:
      return &set_float;
   case SM90_OP_FSETP:
      return select_float_comparison(instr);
   case SM90_OP_MUFU:
      return mufu[instr->mod.mode];
   case SM90_OP_DADD:
   case SM90_OP_DMUL:
   case SM90_OP_DFMA:
      return &arithmetic_double;
   case SM90_OP_DSETP:
      return &set_predicate_double;
   default:
      return NULL;
   }
}
