/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* How the compiler's CPU time grows with the length of a shader. */

#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "compiler/compile.h"
#include "compiler/nir_lower.h"
#include "nir_builder.h"

#define VARIABLES 40

/* The best counts. */
#define RUNS 5

static double
cpu_ms(void)
{
   struct timespec now;

   clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
   return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void
add_step(nir_builder *b, nir_variable **variables, nir_def *address,
         unsigned step)
{
   nir_def *x = nir_load_global_constant(
      b, 1, 32, nir_iadd_imm(b, address, UINT64_C(32) * step));

   for (unsigned i = 0; i < 16; i++) {
      nir_variable *var = variables[(step * 7 + i) % VARIABLES];
      x = nir_ffma(b, x, nir_load_var(b, var),
                   nir_imm_float(b, (float)(step + i)));
      nir_store_var(b, var, x, 1);
   }
}

/* With `branches`, every other step is in a divergent if. */
static nir_shader *
build(unsigned steps, bool branches)
{
   nir_builder builder = nir_builder_init_simple_shader(
      MESA_SHADER_COMPUTE, &mygpu_nir_options, "bench");
   nir_builder *b = &builder;
   nir_variable *variables[VARIABLES];

   nir_def *address = nir_iadd(
      b, nir_load_push_constant(b, 1, 64, nir_imm_int(b, 0), .range = 8),
      nir_u2u64(b, nir_imul_imm(b, nir_load_subgroup_invocation(b), 4)));

   for (unsigned i = 0; i < VARIABLES; i++) {
      variables[i] =
         nir_local_variable_create(b->impl, glsl_float_type(), NULL);
      nir_store_var(b, variables[i], nir_imm_float(b, (float)i), 1);
   }

   for (unsigned step = 0; step < steps; step++) {
      const bool branch = branches && step % 2;

      if (branch)
         nir_push_if(
            b,
            nir_flt_imm(b, nir_load_var(b, variables[step % VARIABLES]), step));
      add_step(b, variables, address, step);
      if (branch)
         nir_pop_if(b, NULL);
   }

   for (unsigned i = 0; i < VARIABLES; i++)
      nir_store_global(b, nir_load_var(b, variables[i]),
                       nir_iadd_imm(b, address, UINT64_C(128) * i));
   return b->shader;
}

struct timing {
   unsigned instructions;
   double nir, back_end;
};

static void
measure(unsigned steps, bool branches, struct timing *best)
{
   nir_shader *nir = build(steps, branches);
   struct mygpu_binary binary;

   const double start = cpu_ms();
   mygpu_lower_nir(nir, MYGPU_ENTRY_FUNCTION);
   mgc_nir_finish(nir, MYGPU_ENTRY_FUNCTION);
   const double lowered = cpu_ms();
   mgc_run_back_end(nir, MYGPU_ENTRY_FUNCTION, 0, &binary);
   const double end = cpu_ms();

   best->instructions = binary.info.stats.instructions;
   best->nir = MIN2(best->nir, lowered - start);
   best->back_end = MIN2(best->back_end, end - lowered);
   free(binary.code);
   ralloc_free(nir);
}

/* In one process, only the short shaders would find their memory mapped. */
static struct timing
best_in_new_processes(unsigned steps, bool branches)
{
   struct timing *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
                                MAP_SHARED | MAP_ANONYMOUS, -1, 0);

   *shared = (struct timing){.nir = INFINITY, .back_end = INFINITY};
   for (unsigned run = 0; run < RUNS; run++) {
      if (fork() == 0) {
         measure(steps, branches, shared);
         _exit(0);
      }
      wait(NULL);
   }

   const struct timing best = *shared;
   munmap(shared, sizeof(*shared));
   return best;
}

int
main(void)
{
   glsl_type_singleton_init_or_ref();
   puts("shape     instructions   NIR, ms back end, ms  growth");

   for (unsigned branches = 0; branches < 2; branches++) {
      double before = 0;

      for (unsigned steps = 60; steps <= 6000; steps *= 10) {
         const struct timing best = best_in_new_processes(steps, branches);

         printf("%-9s %12u %9.1f %12.1f", branches ? "branches" : "straight",
                best.instructions, best.nir, best.back_end);
         if (before > 0)
            printf(" %7.1f", best.back_end / before);
         putchar('\n');
         before = best.back_end;
      }
   }

   glsl_type_singleton_decref();
   return 0;
}
