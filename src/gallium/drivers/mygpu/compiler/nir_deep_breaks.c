/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Where convergence barriers run out, lanes meet at a WARPSYNC with a mask. No
 * lane can leave a mask early, and all must come to the same WARPSYNC. So a
 * break in such an if only sets a flag: its lanes skip the rest of the if, and
 * leave the loop after it.
 */

#include "nir_deep_breaks.h"

#include "isa/sm90.h"
#include "nir_builder.h"
#include "nir_control_flow.h"

/* The barriers that keep their values in a call. */
#define CALLER_BARRIERS 6

bool
mgc_nir_contains_call(nir_cf_node *node)
{
   nir_foreach_block_in_cf_node(block, node) {
      nir_foreach_instr(instr, block) {
         if (instr->type == nir_instr_type_intrinsic &&
             nir_instr_as_intrinsic(instr)->intrinsic ==
                nir_intrinsic_call_mygpu)
            return true;
      }
   }
   return false;
}

int
mgc_nir_barrier_for(nir_cf_node *node, unsigned depth, enum mygpu_entry entry)
{
   const bool is_kernel = entry == MYGPU_ENTRY_KERNEL;
   const unsigned barrier = depth + (is_kernel ? 0 : CALLER_BARRIERS);

   if (barrier >= SM90_BARRIER_COUNT ||
       (is_kernel && barrier >= CALLER_BARRIERS && mgc_nir_contains_call(node)))
      return MGC_NO_BARRIER;
   return (int)barrier;
}

/* Whether a break in it leaves the loop that is around it. */
static bool
breaks_out(nir_cf_node *node)
{
   if (node->type == nir_cf_node_block)
      return nir_block_ends_in_break(nir_cf_node_as_block(node));
   if (node->type != nir_cf_node_if)
      return false;

   nir_if *nif = nir_cf_node_as_if(node);
   struct exec_list *sides[] = {&nif->then_list, &nif->else_list};

   for (unsigned i = 0; i < 2; i++) {
      foreach_list_typed(nir_cf_node, child, node, sides[i]) {
         if (breaks_out(child))
            return true;
      }
   }
   return false;
}

/* True of every construct that instruction selection brackets, and a few more.
 */
static bool
may_need_barrier(nir_cf_node *node)
{
   if (node->type == nir_cf_node_loop)
      return nir_loop_is_divergent(nir_cf_node_as_loop(node));

   nir_if *nif = nir_cf_node_as_if(node);
   return nir_src_is_divergent(&nif->condition) &&
          !nir_block_ends_in_jump(nir_if_last_then_block(nif)) &&
          !nir_block_ends_in_jump(nir_if_last_else_block(nif));
}

static void
find_deep_ifs(struct exec_list *list, unsigned depth, enum mygpu_entry entry,
              struct util_dynarray *found)
{
   foreach_list_typed(nir_cf_node, node, node, list) {
      if (node->type == nir_cf_node_block)
         continue;

      const bool bracketed = may_need_barrier(node);

      if (node->type == nir_cf_node_loop) {
         find_deep_ifs(&nir_cf_node_as_loop(node)->body, depth + bracketed,
                       entry, found);
         continue;
      }

      nir_if *nif = nir_cf_node_as_if(node);
      if (bracketed &&
          mgc_nir_barrier_for(node, depth, entry) == MGC_NO_BARRIER &&
          breaks_out(node)) {
         util_dynarray_append(found, nif);
      } else {
         find_deep_ifs(&nif->then_list, depth + bracketed, entry, found);
         find_deep_ifs(&nif->else_list, depth + bracketed, entry, found);
      }
   }
}

/* Puts what follows the node in its list under the condition that the flag is
 * clear.
 */
static void
skip_the_rest(nir_builder *b, nir_cf_node *node, struct exec_list *list,
              nir_def *flag)
{
   nir_cf_list rest;

   nir_cf_extract(&rest, nir_after_cf_node(node), nir_after_cf_list(list));
   b->cursor = nir_after_cf_node(node);
   nir_push_if(b, nir_inot(b, nir_load_reg(b, flag)));
   nir_cf_reinsert(&rest, b->cursor);
}

/* Returns whether there were any. Going backwards, what is moved is finished.
 */
static bool
replace_breaks(nir_builder *b, struct exec_list *list, nir_def *flag)
{
   nir_cf_node *node =
      exec_node_data(nir_cf_node, exec_list_get_tail(list), node);
   nir_block *last = nir_cf_node_as_block(node);
   bool any = nir_block_ends_in_break(last);

   if (any) {
      b->cursor = nir_instr_remove(nir_block_last_instr(last));
      nir_store_reg(b, nir_imm_true(b), flag);
   }

   while ((node = nir_cf_node_prev(node))) {
      if (node->type != nir_cf_node_if)
         continue;

      nir_if *nif = nir_cf_node_as_if(node);
      const bool in_then = replace_breaks(b, &nif->then_list, flag);

      if (replace_breaks(b, &nif->else_list, flag) || in_then) {
         skip_the_rest(b, node, list, flag);
         any = true;
      }
   }
   return any;
}

static void
break_afterwards(nir_if *nif)
{
   nir_builder b = nir_builder_at(nir_before_cf_node(&nif->cf_node));
   nir_def *flag = nir_decl_reg(&b, 1, 1, 0);

   nir_store_reg(&b, nir_imm_false(&b), flag);
   replace_breaks(&b, &nif->then_list, flag);
   replace_breaks(&b, &nif->else_list, flag);

   b.cursor = nir_after_cf_node(&nif->cf_node);
   nir_break_if(&b, nir_load_reg(&b, flag));
}

bool
mgc_nir_lower_deep_breaks(nir_shader *nir, enum mygpu_entry entry)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   struct util_dynarray found = UTIL_DYNARRAY_INIT;

   find_deep_ifs(&impl->body, 0, entry, &found);
   if (!found.size)
      return nir_no_progress(impl);

   /* Edges are about to change, and definitions to stop dominating. */
   nir_foreach_block(block, impl)
      nir_lower_phis_to_regs_block(block, true);
   util_dynarray_foreach(&found, nir_if *, nif)
      break_afterwards(*nif);
   util_dynarray_fini(&found);

   nir_progress(true, impl, nir_metadata_none);
   nir_repair_ssa_impl(impl);
   nir_lower_reg_intrinsics_to_ssa_impl(impl);
   return true;
}
