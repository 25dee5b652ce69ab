/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * NIR's range analysis knows nothing of loop counters. This tells it their
 * bounds, as minimums that change no value and can be taken out again.
 */

#include "nir_counters.h"

#include "nir_builder.h"

/* Below this, a sum of two is neither negative nor wrapped. */
#define SMALL (1u << 30)

struct marker {
   nir_builder b;
   struct hash_table *bounds;
   struct util_dynarray *marks;
};

static uint32_t
upper_bound(const struct marker *m, nir_scalar s)
{
   return nir_unsigned_upper_bound(m->b.shader, m->bounds, s);
}

/* Finds x and y such that the loop goes on past the if only when x < y. */
static bool
match_exit(nir_if *nif, nir_scalar *x, nir_scalar *y)
{
   const nir_scalar test = nir_scalar_resolved(nif->condition.ssa, 0);

   if (!nir_scalar_is_alu(test))
      return false;

   const nir_op op = nir_scalar_alu_op(test);
   const bool less = op == nir_op_ilt || op == nir_op_ult;

   if ((!less && op != nir_op_ige && op != nir_op_uge) ||
       !nir_block_ends_in_break(less ? nir_if_last_else_block(nif)
                                     : nir_if_last_then_block(nif)))
      return false;

   *x = nir_scalar_chase_alu_src(test, 0);
   *y = nir_scalar_chase_alu_src(test, 1);
   return x->def->bit_size == 32;
}

static bool
counts_up(const struct marker *m, nir_scalar counter, nir_scalar next)
{
   if (!nir_scalar_is_alu(next) || nir_scalar_alu_op(next) != nir_op_iadd)
      return false;

   for (unsigned i = 0; i < 2; i++) {
      if (nir_scalar_equal(nir_scalar_chase_alu_src(next, i), counter))
         return upper_bound(m, nir_scalar_chase_alu_src(next, !i)) < SMALL;
   }
   return false;
}

/* For the uses from the start of a block to the end of the loop. */
static void
mark(struct marker *m, nir_def *counter, uint32_t bound, nir_block *first,
     const nir_block *last)
{
   m->b.cursor = nir_after_phis(first);
   nir_def *bounded = nir_umin(&m->b, counter, nir_imm_int(&m->b, (int)bound));

   nir_foreach_use_safe(use, counter)
   {
      const nir_instr *user = nir_src_parent_instr(use);
      const unsigned block = nir_src_get_block(use)->index;

      if (user != nir_def_instr(bounded) && block >= first->index &&
          block <= last->index)
         nir_src_rewrite(use, bounded);
   }

   util_dynarray_append(m->marks, bounded);
   _mesa_hash_table_clear(m->bounds, NULL);
}

static void
mark_counter(struct marker *m, nir_loop *loop, nir_if *exit)
{
   nir_block *header = nir_loop_first_block(loop);
   nir_block *last = nir_loop_last_block(loop);
   nir_block *before = nir_cf_node_cf_tree_prev(&loop->cf_node);
   nir_scalar tested, limit;

   if (!match_exit(exit, &tested, &limit))
      return;

   nir_foreach_phi(phi, header) {
      if (phi->def.num_components > 1 || phi->def.bit_size != 32 ||
          exec_list_length(&phi->srcs) != 2 || nir_block_ends_in_jump(last))
         continue;

      const nir_scalar counter = nir_get_scalar(&phi->def, 0);
      const nir_scalar next =
         nir_scalar_resolved(nir_phi_get_src_from_block(phi, last)->src.ssa, 0);
      const bool tests_next = nir_scalar_equal(tested, next);

      if ((!tests_next && !nir_scalar_equal(tested, counter)) ||
          !counts_up(m, counter, next))
         continue;

      const uint32_t end = upper_bound(m, limit);
      const uint32_t start = upper_bound(
         m,
         nir_get_scalar(nir_phi_get_src_from_block(phi, before)->src.ssa, 0));

      if (end == 0 || end > SMALL || start >= SMALL)
         continue;

      if (tests_next)
         mark(m, &phi->def, MAX2(start, end - 1), header, last);
      else
         mark(m, &phi->def, end - 1, nir_cf_node_cf_tree_next(&exit->cf_node),
              last);
   }
}

void
mgc_nir_mark_counters(nir_shader *nir, struct util_dynarray *marks)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   struct marker m = {nir_builder_create(impl),
                      _mesa_pointer_hash_table_create(NULL), marks};

   nir_metadata_require(impl, nir_metadata_block_index);
   nir_foreach_block(block, impl) {
      nir_if *nif = nir_block_get_following_if(block);

      if (nif && block->cf_node.parent->type == nir_cf_node_loop)
         mark_counter(&m, nir_cf_node_as_loop(block->cf_node.parent), nif);
   }

   ralloc_free(m.bounds);
   nir_progress(marks->size, impl, nir_metadata_control_flow);
}

void
mgc_nir_unmark_counters(struct util_dynarray *marks)
{
   util_dynarray_foreach(marks, nir_def *, bounded)
      nir_def_replace(*bounded, nir_def_as_alu(*bounded)->src[0].src.ssa);
   util_dynarray_fini(marks);
}
