/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Instruction selection alone: a little NIR, and the IR that it must become. */

#include "compiler/dce.h"
#include "compiler/isel.h"
#include "machine.h"
#include "parse_ir.h"

/* The function's arguments are %1 to %8, and its return address %9%10. */
static nir_def *
argument(nir_builder *b, unsigned value)
{
   return nir_load_argument_mygpu(b, .base = value - 1);
}

static nir_def *
modifiers(nir_builder *b)
{
   return nir_fsat(
      b, nir_fadd(b, nir_fneg(b, argument(b, 3)), nir_fabs(b, argument(b, 4))));
}

static nir_def *
rounding(nir_builder *b)
{
   return nir_f2i32(b, nir_ffloor(b, argument(b, 3)));
}

static nir_def *
address(nir_builder *b)
{
   nir_def *base = nir_pack_64_2x32_split(b, argument(b, 1), argument(b, 2));
   nir_def *sum = nir_iadd(
      b, base, nir_umul_2x32_64(b, argument(b, 3), nir_imm_int(b, 12)));

   return nir_load_global(b, 1, 32, nir_iadd_imm(b, sum, 8));
}

static nir_def *
bytes(nir_builder *b)
{
   return nir_ior(b, nir_ushr_imm(b, argument(b, 3), 16),
                  nir_ishl_imm(b, argument(b, 4), 16));
}

static nir_def *
colour(nir_builder *b)
{
   nir_def *green = nir_extract_u8_imm(b, argument(b, 3), 1);

   return nir_fmul_imm(b, nir_u2f32(b, green), 1.0 / 255);
}

static nir_def *
short_if(nir_builder *b)
{
   nir_def *offset = argument(b, 3), *zero = nir_imm_int(b, 0);

   nir_push_if(b, nir_ult_imm(b, offset, 64));
   nir_def *word = nir_load_shared(b, 1, 32, offset);
   nir_pop_if(b, NULL);
   return nir_if_phi(b, word, zero);
}

static nir_def *
divergent_loop(nir_builder *b)
{
   nir_push_loop(b);
   nir_break_if(b,
                nir_ieq_imm(b, nir_load_shared(b, 1, 32, argument(b, 3)), 0));
   nir_pop_loop(b, NULL);
   return argument(b, 4);
}

static nir_def *
two_ifs(nir_builder *b)
{
   nir_def *taken = nir_vote_any(b, 1, nir_ult_imm(b, argument(b, 3), 64));
   nir_def *value = argument(b, 4), *otherwise = argument(b, 5);

   for (unsigned i = 0; i < 2; i++) {
      nir_push_if(b, taken);
      nir_def *swapped = nir_quad_swap_vertical(b, value);
      nir_pop_if(b, NULL);
      value = nir_if_phi(b, swapped, otherwise);
   }
   return value;
}

static const struct {
   const char *title;
   nir_def *(*build)(nir_builder *);
   const char *expected;
} cases[] = {
   {"signs and saturation cost nothing", modifiers,
    "   %14 = FADD -%3, |%4| sat=1\n"
    "   return %9%10, %14\n"},
   {"a conversion rounds", rounding,
    "   %12 = F2I %3 rnd=RM is_signed=1 ntz=1\n"
    "   return %9%10, %12\n"},
   {"an address is a wide product and an offset", address,
    "   %13%14 = IMAD_WIDE %3, 0xc, %1%2 uniform=1\n"
    "   %18 = LDG %13%14 size=32 offset=8\n"
    "   return %9%10, %18\n"},
   {"moves of whole bytes are one PRMT", bytes,
    "   %13 = PRMT %3, 0x5432, %4\n"
    "   return %9%10, %13\n"},
   {"a byte is scaled without a conversion", colour,
    "   %13 = PRMT 0x0, 0x500, %3\n"
    "   %14 = FMUL %13, 0x7e008081\n"
    "   return %9%10, %14\n"},
   {"a short if becomes a guard", short_if,
    "   %p11 = ISETP %3, 0x40 cmp=LT\n"
    "   %12 = LDS %3, _, _, _, %p11 size=32 offset=0x400\n"
    "   %13 = SEL %12, 0x0, %p11\n"
    "   return %9%10, %13\n"},
   {"a phi has no source that would never be read", two_ifs,
    "block 0 -> 1 2\n"
    "   %p11 = ISETP %3, 0x40 cmp=LT\n"
    "   _, %p12 = VOTE %p11 mode=1\n"
    "   branch %p12 uniform=1\n"
    "block 1 -> 3\n"
    "   %13 = SHFL %4, 0x2, 0x1c03 mode=3\n"
    "block 2 -> 3\n"
    "block 3 -> 4 5\n"
    "   %14 = phi %13\n"
    "   branch %p12 uniform=1\n"
    "block 4 -> 6\n"
    "   %15 = SHFL %14, 0x2, 0x1c03 mode=3\n"
    "block 5 -> 6\n"
    "block 6\n"
    "   %16 = phi %15, %5\n"
    "   return %9%10, %16\n"},
   {"lanes meet again after a loop", divergent_loop,
    "block 0 -> 1\n"
    "   B6 = BSSY\n"
    "block 1 divergent -> 2 3\n"
    "   %11 = LDS %3 size=32 offset=0x400\n"
    "   %p12 = ISETP %11, 0x0 cmp=EQ\n"
    "   branch %p12\n"
    "block 2 divergent -> 5\n"
    "block 3 divergent -> 4\n"
    "block 4 divergent -> 1\n"
    "block 5\n"
    "   BSYNC B6\n"
    "   return %9%10, %4\n"},
};

int
main(void)
{
   unsigned failures = 0;

   glsl_type_singleton_init_or_ref();
   printf("1..%zu\n", ARRAY_SIZE(cases));

   for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
      struct mgc_shader *s = mgc_create_shader(MYGPU_ENTRY_FUNCTION, 0);
      nir_builder b = begin_shader(MYGPU_CALLER_THREADS);

      nir_return_mygpu(&b, cases[i].build(&b));
      nir_index_ssa_defs(b.impl);
      nir_divergence_analysis(b.shader);
      mgc_select_instructions(s, b.shader);

      /* Selection leaves behind what its patterns look through. */
      mgc_eliminate_dead_code(s);

      const bool passed = ir_is(s, cases[i].expected);
      printf("%s %u - %s\n", passed ? "ok" : "not ok", i + 1, cases[i].title);
      failures += !passed;
      ralloc_free(s);
      ralloc_free(b.shader);
   }

   glsl_type_singleton_decref();
   return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
