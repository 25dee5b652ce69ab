/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Moves values down to their uses, to save registers. */

#include "nir_sink.h"

/* The registers that a block typically needs for its own values. */
#define WITHIN_BLOCK 14

static unsigned
words_of(nir_def *def)
{
   if (def->bit_size == 1 || nir_def_is_const(def))
      return 0;
   return def->num_components * DIV_ROUND_UP(def->bit_size, 32);
}

/* The most words that cross from a block to the next, in source order. */
static unsigned
estimate_demand(nir_function_impl *impl)
{
   nir_metadata_require(impl, nir_metadata_block_index);

   unsigned *ending = calloc(impl->num_blocks + 1, sizeof(*ending));
   unsigned live = 0, most = 0;

   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block) {
         nir_def *def = nir_instr_def(instr);
         unsigned last = block->index;

         if (!def || !words_of(def))
            continue;

         nir_foreach_use(use, def) last =
            MAX2(last, nir_src_get_block(use)->index);
         live += words_of(def);
         ending[last] += words_of(def);
      }

      live -= ending[block->index];
      most = MAX2(most, live);
   }

   free(ending);
   return most;
}

void
mgc_nir_sink(nir_shader *nir, unsigned registers)
{
   const nir_move_options cheap =
      nir_move_const_undef | nir_move_copies | nir_move_comparisons;
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);

   /* Loads in later blocks hide less of their latency. */
   if (!exec_list_is_singular(&impl->body)) {
      const bool crowded = estimate_demand(impl) + WITHIN_BLOCK > registers;

      NIR_PASS(_, nir, nir_opt_sink,
               cheap | (crowded ? nir_move_load_global : 0));
   }

   /* The scheduler hoists these again as far as registers allow. */
   NIR_PASS(_, nir, nir_opt_move, cheap | nir_move_load_global);
}
