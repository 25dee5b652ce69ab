/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A short if around loads and stores, such as a bounds check, becomes straight
 * code with guarded accesses, so that the scheduler can overlap them.
 */

#include "isel_flatten.h"

#include "isel.h"
#include "isel_int.h"

/* Instructions worth running for nothing, rather than branch. */
#define MAX_DIVERGENT 14
#define MAX_UNIFORM   4

static unsigned
cost_of_instr(const nir_instr *instr)
{
   if (instr->type == nir_instr_type_load_const ||
       instr->type == nir_instr_type_undef)
      return 0;
   if (instr->type == nir_instr_type_alu) {
      const nir_op op = nir_instr_as_alu(instr)->op;
      return !nir_op_is_vec_or_mov(op) && op != nir_op_u2u64;
   }
   if (instr->type != nir_instr_type_intrinsic)
      return UINT16_MAX;

   switch (nir_instr_as_intrinsic(instr)->intrinsic) {
   case nir_intrinsic_load_global:
   case nir_intrinsic_load_shared:
   case nir_intrinsic_store_global:
   case nir_intrinsic_store_shared:
   case nir_intrinsic_global_atomic:
   case nir_intrinsic_shared_atomic:
      return 1;
   default:
      return UINT16_MAX;
   }
}

bool
isel_should_flatten(nir_if *nif)
{
   if (!nif || !exec_list_is_singular(&nif->then_list) ||
       !exec_list_is_singular(&nif->else_list))
      return false;

   const unsigned limit =
      nir_src_is_divergent(&nif->condition) ? MAX_DIVERGENT : MAX_UNIFORM;
   unsigned cost = 0;

   nir_foreach_block_in_cf_node(block, &nif->cf_node) {
      nir_foreach_instr(instr, block) {
         if ((cost += cost_of_instr(instr)) > limit)
            return false;
      }
   }
   return true;
}

static void
select_side(struct isel *ctx, nir_block *block, mgc_operand guard)
{
   ctx->guard = guard;
   nir_foreach_instr(instr, block)
      isel_instr(ctx, instr);
   ctx->guard = (mgc_operand){0};
}

void
isel_flatten(struct isel *ctx, nir_if *nif)
{
   const mgc_operand condition = isel_src(ctx, nif->condition);
   nir_block *sides[] = {nir_if_first_then_block(nif),
                         nir_if_first_else_block(nif)};

   select_side(ctx, sides[0], condition);
   select_side(ctx, sides[1], mgc_not(condition));

   nir_foreach_phi(phi, nir_cf_node_cf_tree_next(&nif->cf_node)) {
      const mgc_operand *x =
         ctx->words[nir_phi_get_src_from_block(phi, sides[0])->src.ssa->index];
      const mgc_operand *y =
         ctx->words[nir_phi_get_src_from_block(phi, sides[1])->src.ssa->index];
      mgc_operand *words = isel_define(ctx, &phi->def);

      for (unsigned i = 0; i < isel_num_words(&phi->def); i++)
         words[i] = isel_select(ctx, condition, x[i], y[i]);
   }
}
