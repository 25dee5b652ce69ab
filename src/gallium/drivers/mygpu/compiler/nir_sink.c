/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Moves values down to their uses, to save registers. */

#include "nir_sink.h"

#include "compile.h"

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

static bool
is_worth_delaying(nir_instr *instr)
{
   if (instr->type == nir_instr_type_alu) {
      const nir_alu_instr *alu = nir_instr_as_alu(instr);
      return nir_op_is_vec_or_mov(alu->op) || nir_alu_instr_is_comparison(alu);
   }

   return instr->type == nir_instr_type_intrinsic &&
          nir_instr_as_intrinsic(instr)->intrinsic ==
             nir_intrinsic_load_global &&
          nir_intrinsic_can_reorder(nir_instr_as_intrinsic(instr));
}

/* Unlike nir_opt_move, leaves alone a load that only later blocks read. It has
 * a register in those anyway, and is there to be early. Instructions are
 * numbered from the end, and one that has moved shares its user's number.
 */
static void
delay_until_used(nir_block *block)
{
   unsigned index = 0;

   nir_foreach_instr_reverse_safe(instr, block) {
      nir_instr *first = NULL;

      instr->index = ++index;
      if (!is_worth_delaying(instr))
         continue;

      nir_foreach_use(use, nir_instr_def(instr))
      {
         nir_instr *user = nir_src_parent_instr(use);

         if (user->block == block && user->type != nir_instr_type_phi &&
             (!first || user->index > first->index))
            first = user;
      }

      if (first) {
         while (nir_instr_prev(first) != instr &&
                nir_instr_prev(first)->index == first->index)
            first = nir_instr_prev(first);
         instr->index = first->index;
         exec_node_remove(&instr->node);
         exec_node_insert_node_before(&first->node, &instr->node);
      }
   }
}

void
mgc_nir_sink(nir_shader *nir, enum mygpu_entry entry)
{
   const nir_move_options cheap = nir_move_copies | nir_move_comparisons;
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);

   /* Loads in later blocks hide less of their latency. A function's blocks are
    * mostly those of texture lookups, whose loads are early on purpose.
    */
   if (!exec_list_is_singular(&impl->body)) {
      const bool crowded =
         entry == MYGPU_ENTRY_KERNEL &&
         estimate_demand(impl) + WITHIN_BLOCK > mgc_comfortable_demand(nir);

      NIR_PASS(_, nir, nir_opt_sink,
               cheap | (crowded ? nir_move_load_global : 0));
   }

   /* The scheduler hoists these again as far as registers allow. */
   impl = nir_shader_get_entrypoint(nir);
   nir_foreach_block(block, impl)
      delay_until_used(block);
   nir_progress(true, impl, nir_metadata_control_flow);
}
