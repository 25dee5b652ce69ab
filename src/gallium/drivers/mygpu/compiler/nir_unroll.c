/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Repeats the body of a short counted loop that is too long to unroll whole.
 * The copies need no exit test, and the scheduler can overlap their latencies.
 */

#include "nir_unroll.h"

#include "nir_control_flow.h"

/* A compute shader has the instruction cache to itself, so it gets more. */
#define MAX_COPIES         8
#define MAX_COMPUTE_COPIES 16

/* In NIR instructions. A larger body gets fewer copies. */
#define SMALL_BODY 32

/* Returns the loop's exit test, if that is its only control flow. */
static nir_if *
only_exit(nir_loop *loop)
{
   const nir_loop_info *info = loop->info;

   if (!info->exact_trip_count_known || info->complex_loop ||
       exec_list_length(&loop->body) != 3 ||
       nir_block_ends_in_jump(nir_loop_last_block(loop)))
      return NULL;

   nir_if *exit = info->limiting_terminator->nif;
   nir_block *stay = info->limiting_terminator->continue_from_block;

   return exec_list_is_singular(&exit->then_list) &&
                exec_list_is_singular(&exit->else_list) &&
                exec_list_is_empty(&stay->instr_list) &&
                !nir_block_last_phi_instr(nir_loop_last_block(loop))
             ? exit
             : NULL;
}

static unsigned
block_size(nir_block *block)
{
   unsigned size = 0;

   nir_foreach_instr(instr, block)
      size += instr->type == nir_instr_type_tex ? 2 * MYGPU_TEXTURE_WEIGHT : 1;
   return size;
}

/* Only one copy keeps its test: the first if the loop passes that an even
 * number of times, and otherwise the last. The count makes it the one that
 * leaves.
 */
static unsigned
count_copies(nir_loop *loop, unsigned most)
{
   const unsigned size = block_size(nir_loop_first_block(loop)) +
                         block_size(nir_loop_last_block(loop));
   unsigned copies = most;

   while (copies > 1 && (ALIGN_POT(loop->info->max_trip_count, 2) % copies ||
                         copies * size > most * SMALL_BODY))
      copies /= 2;
   return copies;
}

static void
repeat_body(nir_loop *loop, nir_if *exit, unsigned copies)
{
   nir_convert_loop_to_lcssa(loop);

   /* The writes must stay in the last block, which is copied. */
   nir_lower_phis_to_regs_block(nir_loop_first_block(loop), true);

   nir_lower_phis_to_regs_block(nir_cf_node_cf_tree_next(&loop->cf_node),
                                false);

   nir_cf_list head, tail;
   nir_cf_extract(&head, nir_before_cf_list(&loop->body),
                  nir_before_cf_node(&exit->cf_node));
   nir_cf_extract(&tail, nir_after_cf_node(&exit->cf_node),
                  nir_after_cf_list(&loop->body));

   const bool test_last = loop->info->max_trip_count % 2;

   for (unsigned i = 1; i < copies; i++) {
      struct hash_table *remap = _mesa_pointer_hash_table_create(NULL);

      for (unsigned part = 0; part < 2; part++) {
         nir_cf_list_clone_and_reinsert(part ? &tail : &head, &loop->cf_node,
                                        test_last
                                           ? nir_before_cf_node(&exit->cf_node)
                                           : nir_after_cf_list(&loop->body),
                                        remap);
      }
      _mesa_hash_table_destroy(remap, NULL);
   }

   nir_cf_reinsert(&head, nir_before_cf_node(&exit->cf_node));
   nir_cf_reinsert(&tail, nir_after_cf_node(&exit->cf_node));
}

static bool
unroll_loops_in(struct exec_list *cf_list, unsigned most)
{
   bool progress = false;

   foreach_list_typed(nir_cf_node, node, node, cf_list) {
      if (node->type == nir_cf_node_if) {
         progress |= unroll_loops_in(&nir_cf_node_as_if(node)->then_list, most);
         progress |= unroll_loops_in(&nir_cf_node_as_if(node)->else_list, most);
      } else if (node->type == nir_cf_node_loop) {
         nir_loop *loop = nir_cf_node_as_loop(node);
         nir_if *exit = only_exit(loop);

         if (exit && count_copies(loop, most) > 1) {
            repeat_body(loop, exit, count_copies(loop, most));
            progress = true;
         } else {
            progress |= unroll_loops_in(&loop->body, most);
         }
      }
   }

   return progress;
}

bool
mgc_nir_unroll_partly(nir_shader *nir)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);

   if (exec_list_is_singular(&impl->body))
      return false;

   nir_metadata_require(impl, nir_metadata_loop_analysis, 0, false);
   nir_metadata_require(impl, nir_metadata_block_index);

   const unsigned most =
      nir->info.stage == MESA_SHADER_COMPUTE ? MAX_COMPUTE_COPIES : MAX_COPIES;

   if (!nir_progress(unroll_loops_in(&impl->body, most), impl,
                     nir_metadata_none))
      return false;

   nir_lower_reg_intrinsics_to_ssa_impl(impl);
   return true;
}
