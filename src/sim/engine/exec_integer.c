/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Integer arithmetic and logic, on both datapaths. */

#include "lanes.h"

#define INVERTED(i) (src(x, i, lane) ^ neg_mask(x, i))
#define NEGATED(i)  (INVERTED(i) - neg_mask(x, i))
#define PRED_BIT(i) pick(pred_src(x, i), lane, 1, 0)

HANDLER_0(move)
{
   EACH_LANE(A);
}

HANDLER_1(select_word)
{
   LANES(uint32_t, result);

   PICK_LANES(result, pred_src(x, 2), A, B);
   write_row(x, 0, result);
}

HANDLER_1(add2)
{
   EACH_LANE(A + B);
}

HANDLER_1(add3)
{
   EACH_LANE(A + B + C);
}

HANDLER_1(subtract)
{
   EACH_LANE(A - B + C);
}

HANDLER_1(add3_negated)
{
   EACH_LANE(NEGATED(0) + NEGATED(1) + NEGATED(2));
}

HANDLER_1(add2_carry_out)
{
   uint32_t carry = LANES_COMPARE(U32, A + B, LT, A);

   EACH_LANE(A + B);
   write_pred(x, 0, carry);
}

HANDLER_1(add3_carry_in)
{
   EACH_LANE(INVERTED(0) + INVERTED(1) + INVERTED(2) + PRED_BIT(3) +
             PRED_BIT(4));
}

/* The two predicates count the carries. aux[0] is set for the .X form. */
HANDLER_1(add3_carry_out)
{
   const bool extended = x.u->aux[0];
   const uint32_t ones = -(neg_mask(x, 0) + neg_mask(x, 1) + neg_mask(x, 2));
   LANES(uint32_t, sum);
   LANES(uint32_t, carries);

   foreach_lane(lane) {
      uint32_t carry_in = extended ? PRED_BIT(3) + PRED_BIT(4) : ones;
      uint32_t two = INVERTED(0) + INVERTED(1);
      uint32_t three = two + INVERTED(2);

      sum[lane] = three + carry_in;
      carries[lane] = (two < INVERTED(0)) + (three < two) + (sum[lane] < three);
   }
   write_row(x, 0, sum);
   write_pred(x, 0, LANES_WHERE(carries[lane] > 0));
   write_pred(x, 1, LANES_WHERE(carries[lane] > 1));
}

HANDLER_12(multiply_add)
{
   EACH_LANE(A * B + C);
}

HANDLER_12(multiply_subtract)
{
   EACH_LANE(A * B - C);
}

HANDLER_12(multiply_add_carry)
{
   EACH_LANE(A * B + INVERTED(2) + PRED_BIT(3));
}

/* A * B + a 64-bit C. */
LANE_INLINE void
multiply_wide(struct exec x, bool is_signed, bool high_only)
{
   LANES(uint32_t, b);
   LANES(uint32_t, low);
   LANES(uint32_t, high);

   foreach_lane(lane)
      b[lane] = B;
   multiply_high(high, src_row(x, 0), b, is_signed);
   foreach_lane(lane) {
      low[lane] = A * B + C;
      high[lane] += src_row(x, 2)[SIM_LANES + lane] + (low[lane] < C);
   }

   write_row(x, 0, high_only ? high : low);
   if (!high_only)
      write_row(x, 1, high);
}

HANDLER_1(wide_unsigned)
{
   multiply_wide(x, false, false);
}

HANDLER_1(wide_signed)
{
   multiply_wide(x, true, false);
}

HANDLER_1(high_unsigned)
{
   multiply_wide(x, false, true);
}

HANDLER_1(high_signed)
{
   multiply_wide(x, true, true);
}

LANE_INLINE uint32_t
dot_bytes(uint32_t a, uint32_t b, const struct sm90_mods *mod)
{
   int32_t sum = 0;

   for (unsigned i = 0; i < 32; i += 8) {
      sum += (mod->is_signed ? (int8_t)(a >> i) : (uint8_t)(a >> i)) *
             (mod->b_signed ? (int8_t)(b >> i) : (uint8_t)(b >> i));
   }
   return sum;
}

HANDLER(dot_product)
{
   const struct sm90_mods mod = instr_of(x)->mod;
   EACH_LANE(dot_bytes(A, B, &mod) + C);
}

/* aux[0] is the shift to the two bytes. */
HANDLER(dot_product_of_halves)
{
   const unsigned shift = x.u->aux[0];
   EACH_LANE((A & 0xffff) * (B >> shift & 0xff) +
             (A >> 16) * (B >> (shift + 8) & 0xff) + C);
}

HANDLER(absolute)
{
   EACH_LANE((int32_t)A < 0 ? -A : A);
}

#define MIN_OR_MAX(type)                                                       \
   pick(pred_src(x, 2), lane, MIN2((type)A, (type)B), MAX2((type)A, (type)B))

HANDLER_1(min_max_signed)
{
   EACH_LANE(MIN_OR_MAX(int32_t));
}

HANDLER_1(min_max_unsigned)
{
   EACH_LANE(MIN_OR_MAX(uint32_t));
}

#define ADD_MIN_OR_MAX(type)                                                   \
   pick(pred_src(x, 3), lane, MIN2((type)(A + NEGATED(1)), (type)C),           \
        MAX2((type)(A + NEGATED(1)), (type)C))

HANDLER_1(add_min_max_signed)
{
   EACH_LANE(ADD_MIN_OR_MAX(int32_t));
}

HANDLER_1(add_min_max_unsigned)
{
   EACH_LANE(ADD_MIN_OR_MAX(uint32_t));
}

/* aux[2] is set for the .EX form. */
LANE_INLINE void
compare_integers(struct exec x, uint32_t less)
{
   uint32_t equal = LANES_COMPARE(U32, A, EQ, B);
   uint32_t holds = compare(x, less, equal, ~(less | equal));

   if (unlikely(x.u->aux[2]))
      holds = (holds & ~equal) | (pred_src(x, 3) & equal);
   write_comparison(x, holds);
}

HANDLER_1(compare_signed)
{
   compare_integers(x, LANES_COMPARE(S32, A, LT, B));
}

HANDLER_1(compare_unsigned)
{
   compare_integers(x, LANES_COMPARE(U32, A, LT, B));
}

SIMPLE_COMPARISON(equal, U32, A, EQ, B)
SIMPLE_COMPARISON(unequal, U32, A, NE, B)
SIMPLE_COMPARISON(below, U32, A, LT, B)
SIMPLE_COMPARISON(above, U32, B, LT, A)
SIMPLE_COMPARISON(not_below, U32, B, LE, A)
SIMPLE_COMPARISON(not_above, U32, A, LE, B)
SIMPLE_COMPARISON(less, S32, A, LT, B)
SIMPLE_COMPARISON(greater, S32, B, LT, A)
SIMPLE_COMPARISON(not_less, S32, B, LE, A)
SIMPLE_COMPARISON(not_greater, S32, A, LE, B)

static const struct sim_handler *
select_integer_comparison(const struct sm90_instr *instr, struct sim_uop *uop)
{
   static const struct sim_handler *const simple[][2] = {
      [SM90_CMP_LT] = {&below, &less},
      [SM90_CMP_EQ] = {&equal, &equal},
      [SM90_CMP_LE] = {&not_above, &not_greater},
      [SM90_CMP_GT] = {&above, &greater},
      [SM90_CMP_NE] = {&unequal, &unequal},
      [SM90_CMP_GE] = {&not_below, &not_less},
   };

   if (instr->mod.cmp != SM90_CMP_F && is_simple_comparison(instr))
      return simple[instr->mod.cmp][instr->mod.is_signed];

   select_comparison(instr, uop);
   uop->aux[2] = instr->src[3].file != SM90_FILE_NONE;
   return instr->mod.is_signed ? &compare_signed : &compare_unsigned;
}

LANE_INLINE void
add_shifted(struct exec x, const uint32_t *shifted, uint32_t carry_in)
{
   uint32_t carry = 0;

   if (has_pred_dst(x, 0)) {
      carry = LANES_WHERE(shifted[lane] > ~B) |
              (LANES_WHERE(shifted[lane] == ~B) & carry_in);
   }
   EACH_LANE(shifted[lane] + B + pick(carry_in, lane, 1, 0));
   write_pred(x, 0, carry);
}

/* aux[0] is the shift, and aux[1] is set for the .X form. */
HANDLER_1(shift_add)
{
   LANES(uint32_t, shifted);

   foreach_lane(lane)
      shifted[lane] = A << x.u->aux[0];
   add_shifted(x, shifted, 0);
}

HANDLER_1(shift_add_high)
{
   LANES(uint32_t, shifted);

   foreach_lane(lane)
      shifted[lane] = C << x.u->aux[0] | A >> 1 >> (31 - x.u->aux[0]);
   add_shifted(x, shifted, x.u->aux[1] ? pred_src(x, 3) : 0);
}

#define LOGIC(name, expression)                                                \
   HANDLER_1(name)                                                             \
   {                                                                           \
      LANES(uint32_t, result);                                                 \
      foreach_lane(lane)                                                       \
         result[lane] = (expression);                                          \
      write_row(x, 0, result);                                                 \
      if (has_pred_dst(x, 0))                                                  \
         write_pred(x, 0, LANES_COMPARE(U32, result[lane], NE, 0));            \
   }

LOGIC(logic_and, A &B)
LOGIC(logic_or, A | B)
LOGIC(logic_xor, A ^ B)
LOGIC(logic_or3, A | B | C)
LOGIC(logic_and_or, (A & B) | C)
LOGIC(logic_any, look_up(x.u->aux[0], A, B, C))

HANDLER_1(test_bits)
{
   write_pred(x, 0, LANES_COMPARE(U32, A & B, NE, 0));
}

static const struct sim_handler *
select_logic(const struct sm90_instr *instr, struct sim_uop *uop)
{
   unsigned lut = instr->mod.lut;

   /* Entries for a set bit in a zero register do not matter. */
   if (!sim_is_register(instr->src[2]))
      lut = (lut & 0x55) * 3;

   uop->aux[0] = lut;
   switch (lut) {
   case 0xc0:
      return sim_is_register(instr->dst[0]) ? &logic_and : &test_bits;
   case 0xfc:
      return &logic_or;
   case 0x3c:
      return &logic_xor;
   case 0xfe:
      return &logic_or3;
   case 0xea:
      return &logic_and_or;
   default:
      return &logic_any;
   }
}

HANDLER(predicate_logic)
{
   uint32_t a = pred_src(x, 0), b = pred_src(x, 1), c = pred_src(x, 2);

   write_pred(x, 0, look_up(x.u->aux[0], a, b, c));
   if (has_pred_dst(x, 1))
      write_pred(x, 1, look_up(x.u->aux[1], a, b, c));
}

/* A count of bits up to `size`. aux[0] is set if it wraps, else it clamps. */
LANE_INLINE uint32_t
bit_count(struct exec x, uint32_t count, uint32_t size)
{
   count &= (size - 1) | (x.u->aux[0] - 1u);
   return MIN2(count, size);
}

/* These take counts up to 32. */
LANE_INLINE uint32_t
shift_left(uint32_t value, uint32_t count)
{
   return value << count % 32 & ((count >> 5) - 1);
}

LANE_INLINE uint32_t
shift_right(uint32_t value, uint32_t count)
{
   return value >> count % 32 & ((count >> 5) - 1);
}

#define COUNT bit_count(x, B, 32)

HANDLER_12(left_low)
{
   EACH_LANE(shift_left(A, COUNT));
}

HANDLER_12(left_high)
{
   EACH_LANE(shift_left(C, COUNT) | shift_right(A, 32 - COUNT));
}

HANDLER_12(right_low)
{
   EACH_LANE(shift_right(A, COUNT) | shift_left(C, 32 - COUNT));
}

HANDLER_12(right_high)
{
   EACH_LANE(shift_right(C, COUNT));
}

HANDLER_12(right_high_signed)
{
   EACH_LANE((int32_t)C >> MIN2(COUNT, 31));
}

LANE_INLINE uint64_t
shift64(const struct sm90_mods *mod, uint64_t value, uint64_t count)
{
   if (mod->right && mod->mode == SM90_SHF_S64)
      return (int64_t)value >> MIN2(count, 63);
   return count == 64 ? 0 : mod->right ? value >> count : value << count;
}

HANDLER_1(shift_wide)
{
   const struct sm90_mods mod = instr_of(x)->mod;

   EACH_LANE(shift64(&mod, (uint64_t)C << 32 | A, bit_count(x, B, 64)) >>
             (mod.hi ? 32 : 0));
}

/* The usual shifts, by a constant below 32 that is in aux[1]. */
HANDLER_1(left_constant)
{
   EACH_LANE(A << x.u->aux[1]);
}

HANDLER_1(right_constant)
{
   EACH_LANE(C >> x.u->aux[1]);
}

HANDLER_1(right_signed_constant)
{
   EACH_LANE((int32_t)C >> x.u->aux[1]);
}

static const struct sim_handler *
select_shift(const struct sm90_instr *instr)
{
   const struct sm90_mods *mod = &instr->mod;
   const bool constant =
      instr->src[1].file == SM90_FILE_IMM && instr->src[1].value < 32;

   if (mod->mode == SM90_SHF_S64 || mod->mode == SM90_SHF_U64)
      return &shift_wide;
   if (!mod->right)
      return mod->hi ? &left_high : constant ? &left_constant : &left_low;
   if (!mod->hi)
      return &right_low;
   if (mod->mode == SM90_SHF_S32)
      return constant ? &right_signed_constant : &right_high_signed;
   return constant ? &right_constant : &right_high;
}

/* Each nibble picks a byte, and with its top bit, that byte's sign. */
LANE_INLINE uint32_t
permute_bytes(uint32_t low, uint32_t high, uint32_t selector)
{
   uint32_t result = 0;

   for (unsigned i = 0; i < 4; i++, selector >>= 4) {
      uint32_t byte = (selector & 4 ? high : low) >> (selector & 3) * 8 & 0xff;
      result |= (selector & 8 ? -(byte >> 7) & 0xff : byte) << 8 * i;
   }
   return result;
}

#ifdef HOST
typedef int8_t byte_vector __attribute__((vector_size(sizeof(vector))));

/* With one selector for all lanes, the host has an instruction for it. */
LANE_INLINE void
permute_bytes_alike(struct exec x)
{
   const uint32_t selectors = _pdep_u32(src(x, 1, 0), 0x0f0f0f0f);
   LANES(uint32_t, from_low);
   LANES(uint32_t, from_high);
   LANES(uint32_t, signs);
   LANES(uint32_t, result);

   /* An index with its top bit set gives zero. */
   foreach_lane(lane) {
      from_low[lane] = (selectors & 0x03030303) |
                       (selectors & 0x04040404) << 5 | lane % 4 * 0x04040404;
      from_high[lane] = from_low[lane] ^ 0x80808080;
      signs[lane] = (selectors >> 3 & 0x01010101) * 0xff;
   }

   foreach_vector(i) {
      host_vector bytes =
         HOST(shuffle_epi8)(HOST_AT(src_row(x, 0), i), HOST_AT(from_low, i)) |
         HOST(shuffle_epi8)(HOST_AT(src_row(x, 2), i), HOST_AT(from_high, i));

      if (selectors & 0x08080808)
         bytes = (bytes & ~HOST_AT(signs, i)) |
                 ((host_vector)((byte_vector)bytes < 0) & HOST_AT(signs, i));
      HOST_AT(result, i) = bytes;
   }
   write_row(x, 0, result);
}
#endif

HANDLER_12(permute)
{
#ifdef HOST
   if (x.scalar_src == 1) {
      permute_bytes_alike(x);
      return;
   }
#endif
   EACH_LANE(permute_bytes(A, C, B));
}

/* These take a field of A, which ends aux[0] bits below the top and is aux[1]
 * bits narrower than a word.
 */
HANDLER_1(extract_unsigned)
{
   EACH_LANE(A << x.u->aux[0] >> x.u->aux[1]);
}

HANDLER_1(extract_signed)
{
   EACH_LANE((int32_t)(A << x.u->aux[0]) >> x.u->aux[1]);
}

static const struct sim_handler *
select_permute(const struct sm90_instr *instr, struct sim_uop *uop)
{
   if (instr->src[1].file != SM90_FILE_IMM)
      return &permute;

   const unsigned selector = instr->src[1].value, first = selector & 15;
   const unsigned bytes =
      (selector >> 4 & 15) == first + 1 && first < 3 ? 2 : 1;
   const unsigned rest = selector >> 4 * bytes, each = 0x1111 >> 4 * bytes;

   if (first > 3)
      return &permute;

   uop->aux[0] = 8 * (4 - first - bytes);
   uop->aux[1] = 8 * (4 - bytes);
   if (rest == (8 + first + bytes - 1) * each)
      return &extract_signed;
   if ((rest & ~(3 * each)) == 4 * each && !sim_is_register(instr->src[2]))
      return &extract_unsigned;
   return &permute;
}

HANDLER_1(bit_mask)
{
   EACH_LANE(shift_left(~shift_left(~0u, COUNT), bit_count(x, A, 32)));
}

HANDLER_1(zero_extend)
{
   EACH_LANE(A & ~shift_left(~0u, COUNT));
}

HANDLER_1(sign_extend)
{
   EACH_LANE((int32_t)shift_left(A, 32 - COUNT) >> (32 - COUNT) % 32);
}

LANE_INLINE uint32_t
swap_bits(uint32_t value, unsigned distance, uint32_t low)
{
   return (value & low) << distance | (value >> distance & low);
}

LANE_INLINE uint32_t
reverse_bits(uint32_t value)
{
   value = swap_bits(swap_bits(value, 1, 0x55555555), 2, 0x33333333);
   return __builtin_bswap32(swap_bits(value, 4, 0x0f0f0f0f));
}

HANDLER(reverse)
{
   EACH_LANE(reverse_bits(A));
}

/* Vector units before 2019 have no instruction for this. */
LANE_INLINE uint32_t
count_bits(uint32_t value)
{
   value -= value >> 1 & 0x55555555;
   value = (value & 0x33333333) + (value >> 2 & 0x33333333);
   value = (value + (value >> 4)) & 0x0f0f0f0f;
   value += value >> 8;
   return (value + (value >> 16)) & 0x3f;
}

HANDLER(population)
{
   EACH_LANE(count_bits(A));
}

/* aux[0] is set for signed values, and aux[1] to count from the top. */
LANE_INLINE uint32_t
highest_bit(struct exec x, uint32_t value)
{
   value ^= (int32_t)value >> 31 & -(uint32_t)x.u->aux[0];

   /* Clearing the next bit keeps the conversion from rounding up. */
   uint32_t position = (float_bits((float)(value & ~(value >> 1))) >> 23) - 127;
   return (position ^ x.u->aux[1] * 31) | -(uint32_t)(value == 0);
}

HANDLER(find_leading)
{
   EACH_LANE(highest_bit(x, A));
}

static const struct sim_handler *
select_add(const struct sm90_instr *instr, struct sim_uop *uop, bool extended)
{
   const struct sm90_operand *src = instr->src;
   const bool plain = !extended && !src[0].neg && !src[1].neg && !src[2].neg;
   const bool two = plain && !sim_is_register(src[2]);

   uop->aux[0] = extended;
   if (sim_is_register(instr->dst[2]))
      return &add3_carry_out;
   if (sim_is_register(instr->dst[1]))
      return two ? &add2_carry_out : &add3_carry_out;
   if (extended)
      return &add3_carry_in;
   if (plain)
      return two ? &add2 : &add3;
   return src[1].neg && !src[2].neg ? &subtract : &add3_negated;
}

LANE_INLINE const struct sim_handler *
with_aux(const struct sim_handler *handler, struct sim_uop *uop, uint8_t first,
         uint8_t second)
{
   uop->aux[0] = first;
   uop->aux[1] = second;
   return handler;
}

#define CASE_BOTH(op)                                                          \
   case SM90_OP_##op:                                                          \
   case SM90_OP_U##op

SELECTOR(integer)
{
   const struct sm90_mods mod = instr->mod;

   /* clang-format off */
   switch (instr->op) {
   CASE_BOTH(MOV):
      return &move;
   CASE_BOTH(SEL):
      return &select_word;
   CASE_BOTH(IADD3):
      return select_add(instr, uop, false);
   CASE_BOTH(IADD3_X):
      return select_add(instr, uop, true);
   CASE_BOTH(IMAD):
      return instr->src[2].neg ? &multiply_subtract : &multiply_add;
   case SM90_OP_IMAD_X:
      return &multiply_add_carry;
   CASE_BOTH(IMAD_WIDE):
      return mod.is_signed ? &wide_signed : &wide_unsigned;
   case SM90_OP_IMAD_HI:
      return mod.is_signed ? &high_signed : &high_unsigned;
   case SM90_OP_IDP:
      return &dot_product;
   case SM90_OP_IDP_2A:
      return with_aux(&dot_product_of_halves, uop, 16 * mod.hi, 0);
   case SM90_OP_IABS:
      return &absolute;
   case SM90_OP_VIMNMX:
      return mod.is_signed ? &min_max_signed : &min_max_unsigned;
   case SM90_OP_VIADDMNMX:
      return mod.is_signed ? &add_min_max_signed : &add_min_max_unsigned;
   CASE_BOTH(ISETP):
   CASE_BOTH(ISETP_EX):
      return select_integer_comparison(instr, uop);
   CASE_BOTH(LEA):
      return with_aux(&shift_add, uop, mod.shift, false);
   CASE_BOTH(LEA_HI):
      return with_aux(&shift_add_high, uop, mod.shift, false);
   CASE_BOTH(LEA_HI_X):
      return with_aux(&shift_add_high, uop, mod.shift, true);
   CASE_BOTH(LOP3):
      return select_logic(instr, uop);
   CASE_BOTH(PLOP3):
      return with_aux(&predicate_logic, uop, mod.lut, mod.lut2);
   CASE_BOTH(SHF):
      return with_aux(select_shift(instr), uop, mod.wrap, instr->src[1].value);
   CASE_BOTH(PRMT):
      return select_permute(instr, uop);
   CASE_BOTH(BMSK):
      return with_aux(&bit_mask, uop, mod.wrap, 0);
   CASE_BOTH(SGXT):
      return with_aux(mod.is_signed ? &sign_extend : &zero_extend, uop,
                      mod.wrap, 0);
   CASE_BOTH(BREV):
      return &reverse;
   CASE_BOTH(POPC):
      return &population;
   CASE_BOTH(FLO):
      return with_aux(&find_leading, uop, mod.is_signed, mod.sh);
   default:
      return NULL;
   }
   /* clang-format on */
}
