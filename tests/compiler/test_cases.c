/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What random programs cannot show, and miscompiles that have been fixed. */

#include <math.h>

#include "isa/sm90.h"
#include "machine.h"

static uint32_t memory[MEMORY_SIZE / 4];

/* Word `index` of the row of memory with that number. A row has 256 words. */
static nir_def *
word_address(nir_builder *b, unsigned row, nir_def *index)
{
   nir_def *offset =
      nir_imul_imm(b, nir_iadd_imm(b, index, UINT64_C(256) * row), 4);

   return nir_iadd(b,
                   load_parameter(b, offsetof(struct parameters, memory), 64),
                   nir_u2u64(b, offset));
}

static nir_def *
input(nir_builder *b, unsigned row)
{
   return nir_load_global(
      b, 1, 32, word_address(b, row, nir_load_local_invocation_index(b)));
}

static void
output(nir_builder *b, unsigned row, nir_def *x)
{
   nir_store_global(b, x,
                    word_address(b, row, nir_load_local_invocation_index(b)));
}

static uint32_t *
row(size_t number)
{
   return &memory[256 * number];
}

static bool
run(nir_builder *b)
{
   const bool ok = run_compiled(
      &(struct program){.kernel = b->shader, .blocks = 1}, 0, memory);

   ralloc_free(b->shader);
   return ok;
}

static bool
matches_reference(nir_builder *kernel, nir_builder *function)
{
   const struct program program = {
      .kernel = kernel->shader,
      .function = function ? function->shader : NULL,
      .blocks = 1,
      .seed = 1,
      .words = {1, 2, 3, 4, 0, 2, 5, 1},
   };

   ralloc_steal(program.kernel, program.function);
   nir_index_ssa_defs(kernel->impl);
   if (function)
      nir_index_ssa_defs(function->impl);

   const bool ok =
      agrees(&program, 0) && agrees(&program, MYGPU_COMPILER_DEBUG_SPILL);
   ralloc_free(program.kernel);
   return ok;
}

static nir_def *
call(nir_builder *b, nir_def *x)
{
   nir_def *zero = nir_imm_int(b, 0);

   return nir_call_mygpu(
      b, load_parameter(b, offsetof(struct parameters, function), 64),
      nir_vec3(b, zero, zero, x));
}

static bool
wild_private_index_stays_in_bounds(void)
{
   bool ok = true;

   /* On the stack, and then in scratch memory. */
   for (unsigned length = 20; length <= 400; length += 380) {
      nir_builder b = begin_shader(32);
      nir_variable *array = nir_local_variable_create(
         b.impl, glsl_array_type(glsl_uint_type(), length, 0), NULL);

      nir_store_array_var(&b, array, input(&b, 0),
                          nir_load_subgroup_invocation(&b), 1);
      output(&b, 2, nir_load_array_var(&b, array, input(&b, 1)));

      for (unsigned i = 0; i < 32; i++)
         row(0)[i] = row(1)[i] = i % 2 ? length + (1u << i) : -i;

      ok &= run(&b);
      for (unsigned i = 0; i < 32; i++)
         ok &= row(2)[i] == i;
   }
   return ok;
}

static bool
wild_shared_offset_stays_in_bounds(void)
{
   nir_builder b = begin_shader(32);
   nir_def *offset = nir_imul_imm(&b, input(&b, 0), 16);

   b.shader->info.shared_size = 40;
   nir_store_shared(&b, nir_imm_ivec4(&b, 7, 7, 7, 7), offset, .align_mul = 16);
   output(&b, 1,
          nir_shared_atomic(&b, 32, nir_iadd_imm(&b, offset, 4096), offset,
                            .atomic_op = nir_atomic_op_umin));

   for (unsigned i = 0; i < 32; i++)
      row(0)[i] = 1u << i;
   return run(&b) && row(1)[0] == 7;
}

static bool
barrier_orders_warps(void)
{
   nir_builder b = begin_shader(256);
   nir_def *offset = nir_imul_imm(&b, nir_load_local_invocation_index(&b), 4);

   b.shader->info.shared_size = 1024;
   nir_store_shared(&b, offset, offset);
   nir_barrier(&b, SCOPE_WORKGROUP, SCOPE_WORKGROUP, NIR_MEMORY_ACQ_REL,
               nir_var_mem_shared);
   output(&b, 0, nir_load_shared(&b, 1, 32, nir_isub_imm(&b, 1020, offset)));

   bool ok = run(&b);
   for (unsigned i = 0; i < 256; i++)
      ok &= row(0)[i] == 1020 - 4 * i;
   return ok;
}

static bool
fusing_follows_the_source(void)
{
   nir_builder b = begin_shader(32);
   nir_def *x = input(&b, 0), *minus_one = input(&b, 1);

   output(&b, 2, nir_fadd(&b, nir_fmul(&b, x, x), minus_one));
   b.fp_math_ctrl = nir_fp_fast_math;
   output(&b, 3, nir_ffma(&b, x, x, minus_one));

   row(0)[0] = fui(1 + 0x1p-13f);
   row(1)[0] = fui(-1);
   return run(&b) && uif(row(2)[0]) == 0x1p-12f &&
          uif(row(3)[0]) == 0x1p-12f + 0x1p-26f;
}

static bool
functions_are_precise(void)
{
   nir_builder b = begin_shader(256);
   nir_def *x = input(&b, 0);
   nir_def *results[] = {
      nir_fdiv(&b, nir_imm_float(&b, 3), x),
      nir_fsqrt(&b, x),
      nir_frsq(&b, x),
      nir_fexp2(&b, x),
      nir_flog2(&b, x),
      nir_fsin(&b, x),
      nir_fcos(&b, x),
   };

   for (unsigned i = 0; i < ARRAY_SIZE(results); i++)
      output(&b, 1 + i, results[i]);
   for (unsigned i = 0; i < 256; i++)
      row(0)[i] = fui((float)(i + 1) / 82);

   bool ok = run(&b);
   for (unsigned i = 0; i < 256; i++) {
      const double v = uif(row(0)[i]);
      const double exact[] = {3 / v,   sqrt(v), 1 / sqrt(v), exp2(v),
                              log2(v), sin(v),  cos(v)};

      for (unsigned j = 0; j < ARRAY_SIZE(exact); j++)
         ok &= fabs(uif(row(1 + j)[i]) - exact[j]) <
               0x1p-20 * fmax(fabs(exact[j]), 1);
   }
   return ok;
}

static bool
derivative_in_divergent_flow_ends(void)
{
   nir_builder b = begin_shader(32);
   nir_def *lane = nir_load_subgroup_invocation(&b);

   nir_push_if(&b, nir_ult_imm(&b, lane, 5));
   output(&b, 0, nir_ddy_fine(&b, nir_u2f32(&b, lane)));
   nir_pop_if(&b, NULL);

   return run(&b) && uif(row(0)[1]) == 2;
}

static bool
clock_does_not_go_back(void)
{
   nir_builder b = begin_shader(32);
   nir_def *before = nir_pack_64_2x32(&b, nir_shader_clock(&b, SCOPE_DEVICE));
   nir_def *after = nir_pack_64_2x32(&b, nir_shader_clock(&b, SCOPE_DEVICE));

   output(&b, 0,
          nir_b2i32(&b, nir_iand(&b, nir_ine_imm(&b, before, 0),
                                 nir_uge(&b, after, before))));
   row(0)[0] = 0;
   return run(&b) && row(0)[0] == 1;
}

static bool
halves_round_to_nearest(void)
{
   nir_builder b = begin_shader(32);

   output(&b, 2, nir_pack_half_2x16_split(&b, input(&b, 0), input(&b, 1)));
   row(0)[0] = fui(1 + 0x1.8p-11f);
   row(1)[0] = fui(-65568);
   return run(&b) && row(2)[0] == 0xfc003c01;
}

/* Tested at the top, in the middle and at the end, with every remainder. */
static bool
counted_loops_keep_their_trips(void)
{
   bool ok = true;

   for (unsigned trips = 40; trips < 48; trips++) {
      for (unsigned test_at = 0; test_at < 3; test_at++) {
         nir_builder b = begin_shader(32);
         nir_variable *i =
            nir_local_variable_create(b.impl, glsl_uint_type(), "i");
         nir_variable *x =
            nir_local_variable_create(b.impl, glsl_uint_type(), "x");

         nir_store_var(&b, i, nir_imm_int(&b, 0), 1);
         nir_store_var(&b, x, nir_load_local_invocation_index(&b), 1);
         nir_push_loop(&b);
         for (unsigned step = 0; step < 3; step++) {
            if (step == test_at)
               nir_break_if(&b, nir_uge_imm(&b, nir_load_var(&b, i), trips));
            if (step == 0)
               nir_store_var(&b, x,
                             nir_ixor(&b,
                                      nir_imul_imm(&b, nir_load_var(&b, x), 77),
                                      nir_load_var(&b, i)),
                             1);
            if (step == 1)
               nir_store_var(&b, i, nir_iadd_imm(&b, nir_load_var(&b, i), 1),
                             1);
         }
         nir_pop_loop(&b, NULL);
         output(&b, 0, nir_load_var(&b, x));
         output(&b, 1, nir_load_var(&b, i));
         ok &= matches_reference(&b, NULL);
      }
   }

   return ok;
}

static bool
signed_wide_product(void)
{
   nir_builder b = begin_shader(32);
   nir_def *x = input(&b, 0);

   output(
      &b, 2,
      nir_unpack_64_2x32_split_y(&b, nir_imul_2x32_64(&b, x, input(&b, 1))));
   return matches_reference(&b, NULL);
}

/* NIR takes push constants to be uniform, whatever their offset. */
static bool
parameter_at_divergent_offset_reconverges(void)
{
   nir_builder b = begin_shader(32);
   nir_def *offset = nir_iadd_imm(&b, nir_iand_imm(&b, input(&b, 0), 28),
                                  offsetof(struct parameters, words));
   nir_def *x = nir_load_push_constant(&b, 1, 32, offset,
                                       .range = sizeof(struct parameters));

   nir_push_if(&b, nir_ugt_imm(&b, x, 1));
   output(&b, 1, nir_reduce(&b, x, .reduction_op = nir_op_iadd));
   nir_pop_if(&b, NULL);

   output(&b, 2, nir_ballot(&b, 1, 32, nir_test_mask(&b, offset, 4)));
   return matches_reference(&b, NULL);
}

/* Each level loses one lane if `peel`, and none otherwise. */
static void
nest(nir_builder *b, unsigned depth, bool peel, unsigned first_row)
{
   nir_def *lane = nir_load_subgroup_invocation(b);

   if (depth == 0) {
      if (!peel)
         output(b, first_row, call(b, lane));
      return;
   }

   nir_push_if(b, nir_ine_imm(b, peel ? lane : input(b, 0), depth));
   nest(b, depth - 1, peel, first_row);
   nir_pop_if(b, NULL);
   output(b, first_row + depth,
          nir_ballot(b, 1, 32, nir_test_mask(b, lane, 1)));
}

static bool
caller_and_callee_run_out_of_barriers(void)
{
   nir_builder kernel = begin_shader(MYGPU_CALLER_THREADS);
   nir_builder function = begin_shader(MYGPU_CALLER_THREADS);

   nest(&kernel, 20, false, 1);
   nest(&function, 20, true, 30);
   nir_return_mygpu(&function, nir_load_argument_mygpu(&function, 2));
   return matches_reference(&kernel, &function);
}

/* Stores to memory keep the scheduler from reordering the pressure away. */
static nir_def *
hold_many_values(nir_builder *b, nir_def *seed, bool calls)
{
   nir_def *values[600];

   for (unsigned i = 0; i < ARRAY_SIZE(values); i++) {
      values[i] = input(b, i % 4);
      output(b, (i + 1) % 4,
             nir_iadd(b, nir_imul_imm(b, values[i], 2 * i + 3), seed));
      nir_barrier(b, SCOPE_SUBGROUP, SCOPE_SUBGROUP, NIR_MEMORY_ACQ_REL,
                  nir_var_mem_global);
   }

   nir_def *hash = calls ? call(b, seed) : input(b, 0);
   for (unsigned i = ARRAY_SIZE(values); i-- > 0;)
      hash = nir_ixor(b, nir_imul_imm(b, hash, 0x01000193), values[i]);
   return hash;
}

static bool
spills_overflow_into_scratch(void)
{
   nir_builder kernel = begin_shader(MYGPU_CALLER_THREADS);
   nir_builder function = begin_shader(MYGPU_CALLER_THREADS);

   output(&kernel, 5, hold_many_values(&kernel, input(&kernel, 6), true));
   nir_return_mygpu(
      &function, hold_many_values(
                    &function, nir_load_argument_mygpu(&function, 2), false));
   return matches_reference(&kernel, &function);
}

/* An argument's store must not come before the address of the slots. */
static bool
arguments_spill_to_scratch(void)
{
   nir_builder kernel = begin_shader(MYGPU_CALLER_THREADS);
   nir_builder b = begin_shader(MYGPU_CALLER_THREADS);
   nir_def *hash = hold_many_values(&b, input(&b, 6), false);

   nir_return_mygpu(&b, nir_ixor(&b, hash, nir_load_argument_mygpu(&b, 2)));
   output(&kernel, 5, call(&kernel, input(&kernel, 7)));
   return matches_reference(&kernel, &b);
}

/* How many instructions of one kind a copy of the kernel compiles to. */
static unsigned
count_op(const nir_builder *b, enum sm90_op op)
{
   nir_shader *nir = nir_shader_clone(NULL, b->shader);
   struct mygpu_binary binary;
   struct sm90_instr instr;
   unsigned count = 0;

   mygpu_compile_nir_with_flags(nir, MYGPU_ENTRY_KERNEL, 0, &binary);
   for (size_t i = 0; i < binary.info.stats.instructions; i++)
      count +=
         sm90_decode((uint64_t *)binary.code + 2 * i, &instr) && instr.op == op;

   free(binary.code);
   ralloc_free(nir);
   return count;
}

static bool
halves_by_bytes_take_one_instruction(void)
{
   nir_builder b = begin_shader(32);
   nir_def *halves = input(&b, 0), *bytes = input(&b, 1), *sum = input(&b, 2);

   for (unsigned i = 0; i < 3; i++) {
      nir_def *pair = nir_pack_32_2x16_split(
         &b, nir_u2u16(&b, nir_extract_u8_imm(&b, bytes, i)),
         nir_u2u16(&b, nir_extract_u8_imm(&b, bytes, i + 1)));

      output(&b, 3 + i, nir_udot_2x16_uadd(&b, halves, pair, sum));
   }

   const unsigned count = count_op(&b, SM90_OP_IDP_2A);
   return matches_reference(&b, NULL) && count == 2;
}

/* Small factors multiply the byte as a denormal, and the others convert it. */
static bool
scaled_bytes_are_exact(void)
{
   static const float factors[] = {1.0f / 255, -0.031f, 0.03125f, 1e-41f};
   nir_builder builder = begin_shader(256), *b = &builder;

   b->fp_math_ctrl = nir_fp_no_fast_math;
   for (unsigned i = 0; i < 2 * ARRAY_SIZE(factors); i++) {
      nir_def *x = nir_u2f32(b, nir_extract_u8_imm(b, input(b, i), i % 4));
      nir_def *factor = nir_imm_float(b, factors[i / 2]);

      output(b, i,
             i % 2 ? nir_ffma(b, factor, x, nir_u2f32(b, input(b, 8)))
                   : nir_fmul(b, x, factor));
   }
   return matches_reference(b, NULL);
}

/* Sums words of shared memory, of which there are 512. */
static nir_builder
shared_loop(int start, int end, bool test_first)
{
   nir_builder b = begin_shader(512);
   nir_variable *i = nir_local_variable_create(b.impl, glsl_uint_type(), "i");
   nir_variable *x = nir_local_variable_create(b.impl, glsl_uint_type(), "x");

   b.shader->info.shared_size = 2048;
   nir_store_shared(&b, nir_imm_int(&b, 1),
                    nir_imul_imm(&b, nir_load_local_invocation_index(&b), 4));
   nir_barrier(&b, SCOPE_WORKGROUP, SCOPE_WORKGROUP, NIR_MEMORY_ACQ_REL,
               nir_var_mem_shared);
   nir_store_var(&b, i, nir_imm_int(&b, start), 1);
   nir_store_var(&b, x, nir_imm_int(&b, 0), 1);

   nir_push_loop(&b);
   nir_def *index = nir_load_var(&b, i), *next = nir_iadd_imm(&b, index, 1);

   if (test_first)
      nir_break_if(&b, nir_ige_imm(&b, index, end));
   nir_def *word = nir_load_shared(&b, 1, 32, nir_imul_imm(&b, index, 4));
   nir_store_var(&b, x, nir_iadd(&b, nir_load_var(&b, x), word), 1);
   if (!test_first)
      nir_break_if(&b, nir_ige_imm(&b, next, end));
   nir_store_var(&b, i, next, 1);
   nir_pop_loop(&b, NULL);

   output(&b, 0, nir_load_var(&b, x));
   return b;
}

static bool
counters_are_clamped_only_if_they_can_stray(void)
{
   static const int ranges[][2] = {{0, 512}, {3, 500}, {0, 513}, {-1, 512}};
   bool ok = true;

   for (unsigned i = 0; i < 2 * ARRAY_SIZE(ranges); i++) {
      const int start = ranges[i / 2][0], end = ranges[i / 2][1];
      nir_builder b = shared_loop(start, end, i % 2);

      ok &= (count_op(&b, SM90_OP_VIMNMX) > 0) == (start < 0 || end > 512);
      ok &= run(&b) && (int)row(0)[0] == end - start;
   }
   return ok;
}

/* In a loop, they all want a register until its end. */
static bool
uniform_registers_run_out(void)
{
   nir_builder b = begin_shader(32);
   nir_variable *i = nir_local_variable_create(b.impl, glsl_uint_type(), "i");

   nir_store_var(&b, i, nir_iand_imm(&b, input(&b, 0), 3), 1);
   nir_push_loop(&b);
   nir_break_if(&b, nir_uge_imm(&b, nir_load_var(&b, i), 5));
   nir_store_var(&b, i, nir_iadd_imm(&b, nir_load_var(&b, i), 1), 1);

   nir_def *word =
      load_parameter(&b, offsetof(struct parameters, words[2]), 32);
   nir_def *x = input(&b, 1);

   for (unsigned k = 0; k < 100; k++)
      x = nir_imul(&b, nir_ixor(&b, x, nir_imul_imm(&b, word, 2 * k + 3)),
                   nir_imm_int(&b, 77));
   output(&b, 1, x);
   nir_pop_loop(&b, NULL);

   const unsigned moved = count_op(&b, SM90_OP_UIMAD);
   return matches_reference(&b, NULL) && moved > 40 && moved < SM90_URZ;
}

/* The move to a general register stays in the loop, and reads it on each pass.
 */
static bool
hoisted_uniform_outlasts_its_loop(void)
{
   nir_builder b = begin_shader(32);
   nir_variable *i = nir_local_variable_create(b.impl, glsl_uint_type(), "i");
   nir_def *word =
      load_parameter(&b, offsetof(struct parameters, words[2]), 32);

   nir_store_var(&b, i, nir_imm_int(&b, 0), 1);
   nir_push_loop(&b);
   nir_break_if(&b, nir_uge(&b, nir_load_var(&b, i), word));
   nir_store_var(&b, i, nir_iadd_imm(&b, nir_load_var(&b, i), 1), 1);
   output(&b, 0, nir_imul_imm(&b, word, 77));

   nir_def *x = input(&b, 1);
   for (unsigned k = 0; k < SM90_URZ; k++)
      x = nir_iadd(&b, x, nir_reduce(&b, x, .reduction_op = nir_op_umax));
   output(&b, 1, x);
   nir_pop_loop(&b, NULL);

   return matches_reference(&b, NULL);
}

static bool
may_emit(struct sm90_instr instr)
{
   uint64_t words[2];

   if (!sm90_encode(&instr, words))
      abort();
   return mygpu_compiler_may_emit(words);
}

/* The ISA has both forms of each operation, and forms.py only one. */
static bool
only_listed_forms_may_be_emitted(void)
{
   const struct sm90_operand negated = {.file = SM90_FILE_GPR, .neg = true};
   const struct sm90_instr listed[] = {
      {SM90_OP_IADD3, .src[1] = SM90_UR(8)},
      {SM90_OP_IMAD, .src[2] = negated, .mod.is_signed = true},
      {SM90_OP_FADD, .guard = SM90_P(0)},
      {SM90_OP_DFMA, .src[0] = negated},
      {SM90_OP_LEA, .mod.shift = 31},
   };
   const struct sm90_instr unlisted[ARRAY_SIZE(listed)] = {
      {SM90_OP_IADD3, .src[1] = SM90_CBUF(8)},
      {SM90_OP_IMAD, .src[2] = negated},
      {SM90_OP_FADD, .mod.rnd = SM90_RND_RM},
      {SM90_OP_DFMA, .guard = SM90_P(0)},
      {SM90_OP_LEA, .dst[1] = SM90_P(0)},
   };
   bool ok = true;

   for (unsigned i = 0; i < ARRAY_SIZE(listed); i++)
      ok &= may_emit(listed[i]) && !may_emit(unlisted[i]);
   return ok;
}

static bool
size_limit_is_reported(void)
{
   nir_builder b = begin_shader(32);

   for (unsigned i = 0; i < MYGPU_MAX_NIR_INSTRUCTIONS; i++)
      nir_imm_int(&b, 0);
   const bool at_limit = mygpu_nir_is_too_large(b.shader);

   nir_imm_int(&b, 0);
   const bool past_limit = mygpu_nir_is_too_large(b.shader);

   ralloc_free(b.shader);
   return !at_limit && past_limit;
}

#define CASE(function)                                                         \
   {                                                                           \
#function, function                                                      \
   }

int
main(void)
{
   static const struct {
      const char *name;
      bool (*passes)(void);
   } cases[] = {
      CASE(wild_private_index_stays_in_bounds),
      CASE(wild_shared_offset_stays_in_bounds),
      CASE(barrier_orders_warps),
      CASE(fusing_follows_the_source),
      CASE(functions_are_precise),
      CASE(derivative_in_divergent_flow_ends),
      CASE(clock_does_not_go_back),
      CASE(halves_round_to_nearest),
      CASE(counted_loops_keep_their_trips),
      CASE(signed_wide_product),
      CASE(parameter_at_divergent_offset_reconverges),
      CASE(caller_and_callee_run_out_of_barriers),
      CASE(spills_overflow_into_scratch),
      CASE(arguments_spill_to_scratch),
      CASE(counters_are_clamped_only_if_they_can_stray),
      CASE(halves_by_bytes_take_one_instruction),
      CASE(scaled_bytes_are_exact),
      CASE(uniform_registers_run_out),
      CASE(hoisted_uniform_outlasts_its_loop),
      CASE(only_listed_forms_may_be_emitted),
      CASE(size_limit_is_reported),
   };
   unsigned failures = 0;

   glsl_type_singleton_init_or_ref();
   setvbuf(stdout, NULL, _IOLBF, 0);
   printf("1..%zu\n", ARRAY_SIZE(cases));

   for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
      const bool ok = cases[i].passes();
      printf("%s - %s\n", ok ? "ok" : "not ok", cases[i].name);
      failures += !ok;
   }

   glsl_type_singleton_decref();
   return failures != 0;
}
