/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * test_compiler_random [FIRST_SEED COUNT [FLAGS]] compares random programs with
 * the reference. Without FLAGS, the seeds take the compiler's modes in turn.
 *
 * test_compiler_random --reduce SEED FLAGS simplifies a program for as long as
 * it still fails, and prints what is left.
 */

#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/rand_xor.h"
#include "machine.h"

/* Seconds after which a reduced program counts as hung. */
#define TRIAL_TIME 2

static const unsigned modes[] = {
   0,
   MYGPU_COMPILER_DEBUG_SPILL,
   0,
   MYGPU_COMPILER_DEBUG_NOSCHED,
   MYGPU_COMPILER_DEBUG_NOOPT,
   MYGPU_COMPILER_DEBUG_STALL,
   MYGPU_COMPILER_DEBUG_SPILL | MYGPU_COMPILER_DEBUG_NOSCHED,
};

static bool
agrees(const struct program *program, unsigned debug)
{
   static uint32_t expected[MEMORY_SIZE / 4], actual[MEMORY_SIZE / 4];
   uint64_t state[2] = {program->seed, 1};

   for (unsigned i = 0; i < ARRAY_SIZE(expected); i++)
      expected[i] = actual[i] = rand_xorshift128plus(state) * 0x9e3779b97f4a7c15 >> 32;

   run_reference(program, expected);
   if (!run_compiled(program, debug | MYGPU_COMPILER_DEBUG_VALIDATE, actual))
      return false;

   for (unsigned i = 0; i < ARRAY_SIZE(expected); i++) {
      if (actual[i] != expected[i]) {
         printf("# byte %#x is %#x, not %#x\n", 4 * i, actual[i], expected[i]);
         return false;
      }
   }
   return true;
}

static bool
fails_in_child(const struct program *program, unsigned debug)
{
   int status;

   if (fork() == 0) {
      close(STDOUT_FILENO);
      close(STDERR_FILENO);
      alarm(TRIAL_TIME);
      _exit(!agrees(program, debug));
   }

   return wait(&status) > 0 && status != 0;
}

/* The data that an instruction stores. Named variables count loops. */
static nir_src *
stored_data(nir_instr *instr)
{
   if (instr->type != nir_instr_type_intrinsic)
      return NULL;

   nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
   if (intr->intrinsic != nir_intrinsic_store_deref)
      return nir_get_io_data_src(intr);
   return nir_intrinsic_get_var(intr, 0)->name ? NULL : &intr->src[1];
}

static void
zero_what_is_irrelevant(const struct program *program, nir_shader *nir, unsigned debug)
{
   nir_foreach_block_reverse(block, nir_shader_get_entrypoint(nir)) {
      nir_foreach_instr_reverse_safe(instr, block) {
         nir_src *data = stored_data(instr);
         if (!data || nir_src_is_const(*data))
            continue;

         nir_builder b = nir_builder_at(nir_before_instr(instr));
         nir_def *old = data->ssa;

         nir_src_rewrite(data, nir_imm_zero(&b, old->num_components, old->bit_size));
         if (!fails_in_child(program, debug))
            nir_src_rewrite(data, old);
      }
   }
}

static void
reduce(uint64_t seed, unsigned debug)
{
   const struct program program = generate_program(seed);

   zero_what_is_irrelevant(&program, program.kernel, debug);
   if (program.function)
      zero_what_is_irrelevant(&program, program.function, debug);

   agrees(&program, debug | MYGPU_COMPILER_DEBUG_NIR | MYGPU_COMPILER_DEBUG_ASM);
   ralloc_free(program.kernel);
}

static unsigned
run_seeds(uint64_t first, uint64_t count, const char *flags)
{
   unsigned failures = 0;

   printf("1..%" PRIu64 "\n", count);

   for (uint64_t seed = first; seed < first + count; seed++) {
      const unsigned debug =
         flags ? strtoul(flags, NULL, 0) : modes[seed % ARRAY_SIZE(modes)];
      const struct program program = generate_program(seed);
      const bool ok = agrees(&program, debug);

      printf("%s - seed %" PRIu64 ", flags %#x\n", ok ? "ok" : "not ok", seed, debug);
      failures += !ok;
      ralloc_free(program.kernel);
   }
   return failures;
}

int
main(int argc, char **argv)
{
   unsigned failures = 0;

   glsl_type_singleton_init_or_ref();
   setvbuf(stdout, NULL, _IOLBF, 0);

   if (argc == 4 && !strcmp(argv[1], "--reduce"))
      reduce(strtoull(argv[2], NULL, 0), strtoul(argv[3], NULL, 0));
   else if (argc >= 3)
      failures = run_seeds(strtoull(argv[1], NULL, 0), strtoull(argv[2], NULL, 0), argv[3]);
   else
      failures = run_seeds(1, 700, NULL);

   glsl_type_singleton_decref();
   return failures != 0;
}
