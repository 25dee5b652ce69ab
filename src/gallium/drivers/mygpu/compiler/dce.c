/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Removes what no side effect depends on, and counts the uses of the rest. */

#include "dce.h"

static bool
has_side_effects(const struct mgc_instr *I)
{
   const struct mgc_effects effects = mgc_effects(I);

   return effects.writes || I->dst[0].file == SM90_FILE_UGPR ||
          (effects.is_boundary && I->op != MGC_OP_PHI && I->op != MGC_OP_INPUT);
}

static void
count_uses(struct mgc_shader *s, const mgc_operand *src)
{
   mgc_foreach_value(src, i)
      mgc_value(s, src->value[i])->num_uses++;
}

/* Forgets results that nothing reads, and returns whether any is left. */
static bool
trim_results(const struct mgc_shader *s, struct mgc_instr *I)
{
   bool any = false;

   mgc_foreach_dst(I, dst) {
      bool used = false;

      mgc_foreach_value(dst, i)
         used |= mgc_value(s, dst->value[i])->num_uses > 0;
      if (!used && dst->size == 1 && dst->value[0])
         *dst = (mgc_operand){0};
      any |= used;
   }
   return any;
}

/* Going backwards meets each use before its definition, if what goes round a
 * loop is taken to be used. NIR has removed the cycles that are dead.
 */
void
mgc_eliminate_dead_code(struct mgc_shader *s)
{
   assert(s->phase <= MGC_PHASE_LEGAL);

   util_dynarray_foreach(&s->values, struct mgc_value, value)
      value->num_uses = 0;

   mgc_foreach_block_rev(s, block) {
      const struct mgc_block *next = block->succ[0];

      if (next && next->index <= block->index) {
         mgc_foreach_phi(next, phi)
            count_uses(s, &phi->src[block->pred_index]);
      }

      list_for_each_entry_safe_rev(struct mgc_instr, I, &block->instrs, link)
      {
         mgc_prefetch(I, -1);
         if (!trim_results(s, I) && !has_side_effects(I)) {
            list_del(&I->link);
            continue;
         }

         for (unsigned i = 0; i < I->num_srcs; i++) {
            if (I->op != MGC_OP_PHI || mgc_pred(block, i)->index < block->index)
               count_uses(s, &I->src[i]);
         }
      }
   }

   s->known = MGC_KNOWN_USES;
}
