/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Statistics for shader-db. A new shader has no state, so it gets a default. */

#include "mygpu_statistics.h"

#include "mygpu_compile.h"
#include "mygpu_default_key.h"

#define REGISTERS_PER_SCHEDULER 16384
#define REGISTER_GRANULARITY    8
#define SCHEDULERS_PER_SM       4
#define WARPS_PER_SM            64

/* How many fit an SM, as far as registers go. */
static unsigned
resident_warps(unsigned registers)
{
   const unsigned each =
      align(registers, REGISTER_GRANULARITY) * MYGPU_WARP_SIZE;

   return MIN2(REGISTERS_PER_SCHEDULER / each * SCHEDULERS_PER_SM,
               WARPS_PER_SM);
}

void
mygpu_report_statistics(struct util_debug_callback *debug,
                        const struct mygpu_shader *shader)
{
   if (!debug->debug_message)
      return;

   struct mygpu_key key;
   struct mygpu_compiled compiled;
   const struct mygpu_shader_info *info = &compiled.binary.info;

   mygpu_default_key(shader->nir, &key);
   mygpu_compile_shader(shader, &key, &compiled);
   free(compiled.binary.code);

   util_debug_message(debug, SHADER_INFO,
                      "%s shader: %u instructions, %u cycles, %u registers, "
                      "%u warps, %u spills, %u fills, %u loops, %u bytes, "
                      "%u exceptions",
                      _mesa_shader_stage_to_abbrev(shader->nir->info.stage),
                      info->stats.instructions, info->stats.cycles,
                      info->registers, resident_warps(info->registers),
                      info->stats.spills, info->stats.fills, info->stats.loops,
                      info->code_size, info->stats.exceptions);
}
