/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The order of the passes, and how many registers a shader gets. */

#include "compile.h"

#include <inttypes.h>

#include "util/u_thread.h"
#include "balance_pipes.h"
#include "branches.h"
#include "cse.h"
#include "dce.h"
#include "demote_predicates.h"
#include "encode.h"
#include "flags.h"
#include "isel.h"
#include "legalize.h"
#include "liveness.h"
#include "lower_pseudo.h"
#include "nir_lower.h"
#include "optimize.h"
#include "predicate_selects.h"
#include "print.h"
#include "ra.h"
#include "schedule_latency.h"
#include "schedule_pressure.h"
#include "scoreboards.h"
#include "stalls.h"
#include "uniform.h"
#include "validate.h"
#include "validate_ra.h"

#define REGISTERS_PER_SM 65536
#define MAX_REGISTERS    255

/* Registers come in eights, to four warps at a time. */
#define REGISTER_GRANULE 8
#define THREAD_GRANULE   (4 * MYGPU_WARP_SIZE)

/* Beyond this, registers matter more than issuing loads early. */
#define COMFORTABLE_REGISTERS 80

/* What the spill flag leaves: just enough for any one instruction. */
#define FORCED_SPILL_REGISTERS 20

static void
print(const struct mgc_shader *s, const char *after)
{
   if (s->debug & MYGPU_COMPILER_DEBUG_IR) {
      fprintf(stderr, "\nAfter %s:\n", after);
      mgc_print_shader(s, stderr);
   }
}

static void
check(const struct mgc_shader *s, const char *after)
{
   print(s, after);
   if (s->debug & MYGPU_COMPILER_DEBUG_VALIDATE)
      mgc_validate(s, after);
}

static unsigned
first_register(const struct mgc_shader *s)
{
   return s->entry == MYGPU_ENTRY_FUNCTION ? MYGPU_CALLER_REGS : 0;
}

/* The most that a block of the shader's size can have. */
static unsigned
most_registers(const nir_shader *nir)
{
   const unsigned threads =
      align(nir_static_workgroup_size(nir), THREAD_GRANULE);

   return ROUND_DOWN_TO(REGISTERS_PER_SM / threads, REGISTER_GRANULE);
}

unsigned
mgc_comfortable_demand(const nir_shader *nir)
{
   return MIN2(COMFORTABLE_REGISTERS, most_registers(nir)) - SM90_RESERVED_REGS;
}

/* The end of the registers for a demand. Between the counts at which fewer
 * warps fit an SM, more registers are free.
 */
static unsigned
register_limit(const struct mgc_shader *s, const nir_shader *nir,
               unsigned demand)
{
   static const unsigned tiers[] = {48, 64, 80, 96, 128, 168, MAX_REGISTERS};
   const bool calls = s->entry == MYGPU_ENTRY_FUNCTION || s->has_calls;
   const unsigned needed = first_register(s) + demand + SM90_RESERVED_REGS;

   /* The pipeline's kernels are long, and their peaks are brief. A few spills
    * cost them less than the warps that they would lose.
    */
   const unsigned spilled = s->has_calls ? 6 : 0;

   if (s->debug & MYGPU_COMPILER_DEBUG_SPILL)
      return (calls ? MYGPU_CALLER_REGS : 0) + FORCED_SPILL_REGISTERS + 4;

   /* A calling kernel and its functions share one count. */
   unsigned tier = calls ? 2 : 0;
   while (tier + 1 < ARRAY_SIZE(tiers) && tiers[tier] + spilled < needed)
      tier++;

   return MIN2(tiers[tier], most_registers(nir)) - SM90_RESERVED_REGS;
}

static void
schedule_and_allocate(struct mgc_shader *s, const nir_shader *nir)
{
   /* Room for the allocator to place vectors without moving others. */
   const unsigned slack = 4;
   const unsigned first = first_register(s);

   mgc_compute_liveness(s);

   if (!(s->debug & MYGPU_COMPILER_DEBUG_NOSCHED)) {
      if (mgc_schedule_for_pressure(s, register_limit(s, nir, 0) - first))
         mgc_update_liveness(s);

      mgc_schedule_for_latency(s, register_limit(s, nir, s->demand.gprs) -
                                     first - slack);
      check(s, "scheduling");
      mgc_update_liveness(s);
   }

   if (mgc_demote_predicates(s)) {
      check(s, "demoting predicates");
      mgc_compute_liveness(s);
   }

   mgc_allocate_registers(s, first, register_limit(s, nir, s->demand.gprs));
   print(s, "allocation");
   if (s->debug & MYGPU_COMPILER_DEBUG_VALIDATE)
      mgc_validate_allocation(s);
}

static struct mgc_shader *
translate(nir_shader *nir, enum mygpu_entry entry, unsigned debug,
          bool spills_in_scratch)
{
   struct mgc_shader *s = mgc_create_shader(entry, debug);
   const bool optimize = !(debug & MYGPU_COMPILER_DEBUG_NOOPT);

   s->frame.spills_in_scratch = spills_in_scratch;
   mgc_select_instructions(s, nir);
   if (optimize)
      mgc_eliminate_repeats(s);
   mgc_eliminate_dead_code(s);
   check(s, "selection");

   if (optimize) {
      mgc_optimize(s);
      check(s, "optimising");
   }

   mgc_legalize(s);
   check(s, "legalising");

   if (optimize && !(debug & MYGPU_COMPILER_DEBUG_NOUNIFORM))
      mgc_use_uniform_datapath(s);
   mgc_load_parameters(s);
   mgc_eliminate_dead_code(s);
   check(s, "finding uniforms");

   if (optimize) {
      mgc_predicate_selects(s);
      check(s, "predicating");
   }

   mgc_lower_reductions(s);
   schedule_and_allocate(s, nir);
   return s;
}

static uint32_t
frame_size(const struct mgc_frame *frame, bool in_scratch)
{
   return (frame->arrays_in_scratch == in_scratch ? frame->arrays_size : 0) +
          (frame->spills_in_scratch == in_scratch ? frame->spills_size : 0);
}

static void
finish(struct mgc_shader *s)
{
   mgc_lower_pseudo_ops(s);
   if (!(s->debug & MYGPU_COMPILER_DEBUG_NOOPT)) {
      mgc_simplify_branches(s);
      mgc_balance_pipes(s);
   }
   if (!(s->debug & MYGPU_COMPILER_DEBUG_NOSCHED))
      mgc_schedule_allocated(s);

   mgc_insert_branches(s);
   mgc_insert_scoreboards(s);
   mgc_insert_stalls(s);
}

static void
print_binary(const nir_shader *nir, const struct mygpu_binary *binary)
{
   const struct mygpu_shader_info *info = &binary->info;
   char *text = sm90_disassemble(
      binary->code, (size_t)info->stats.instructions * SM90_INSTR_SIZE);

   fprintf(
      stderr,
      "%s%s: %u instructions, %u cycles, %u registers, %u spills, %u fills\n",
      text, nir->info.name ? nir->info.name : "shader",
      info->stats.instructions, info->stats.cycles, info->registers,
      info->stats.spills, info->stats.fills);
   free(text);
}

void
mgc_run_back_end(nir_shader *nir, enum mygpu_entry entry, unsigned debug,
                 struct mygpu_binary *out)
{
   if (debug & MYGPU_COMPILER_DEBUG_NIR)
      nir_print_shader(nir, stderr);

   const bool timed = debug & MYGPU_COMPILER_DEBUG_TIME;
   const int64_t start = timed ? util_current_thread_get_time_nano() : 0;
   struct mgc_shader *s = translate(nir, entry, debug, false);

   /* Only allocation shows whether the spills fit the stack. */
   if (frame_size(&s->frame, false) > mgc_stack_limit(s)) {
      ralloc_free(s);
      s = translate(nir, entry, debug, true);
   }

   finish(s);

   out->code = mgc_encode(s, nir->constant_data, nir->constant_data_size);
   out->info = s->info;
   out->info.shared_size = align(nir->info.shared_size, 16);
   out->info.scratch_size = frame_size(&s->frame, true);
   ralloc_free(s);

   if (timed) {
      fprintf(stderr, "back end: %u instructions, %" PRId64 " ns\n",
              out->info.stats.instructions,
              util_current_thread_get_time_nano() - start);
   }
   if (debug & MYGPU_COMPILER_DEBUG_ASM)
      print_binary(nir, out);
}

void
mygpu_compile_nir_with_flags(nir_shader *nir, enum mygpu_entry entry,
                             unsigned debug, struct mygpu_binary *out)
{
   mygpu_lower_nir(nir, entry);
   mgc_nir_finish(nir, entry);
   mgc_run_back_end(nir, entry, debug, out);
}

void
mygpu_compile_lowered_nir(nir_shader *nir, enum mygpu_entry entry,
                          struct mygpu_binary *out)
{
   mgc_nir_finish(nir, entry);
   mgc_run_back_end(nir, entry, mgc_environment_flags(), out);
}

void
mygpu_compile_nir(nir_shader *nir, enum mygpu_entry entry,
                  struct mygpu_binary *out)
{
   mygpu_compile_nir_with_flags(nir, entry, mgc_environment_flags(), out);
}

bool
mygpu_nir_is_too_large(const nir_shader *nir)
{
   unsigned count = 0;

   nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
      nir_foreach_instr(instr, block)
         count += instr->type == nir_instr_type_tex ? MYGPU_TEXTURE_WEIGHT : 1;
   }
   return count > MYGPU_MAX_NIR_INSTRUCTIONS;
}
