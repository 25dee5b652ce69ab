/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Removes what no side effect depends on, and counts the uses of the rest. */

#include "ir.h"

static bool
has_side_effects(const struct mgc_instr *I)
{
   const struct mgc_effects effects = mgc_effects(I);

   return effects.writes || I->dst[0].file == SM90_FILE_UGPR ||
          (effects.is_boundary && I->op != MGC_OP_PHI && I->op != MGC_OP_INPUT);
}

static void
keep(struct util_dynarray *worklist, struct mgc_instr *I)
{
   if (!I->ip) {
      I->ip = 1;
      util_dynarray_append(worklist, I);
   }
}

/* Leaves ip nonzero in the instructions that are needed. */
static void
mark(struct mgc_shader *s)
{
   struct util_dynarray worklist = UTIL_DYNARRAY_INIT;

   util_dynarray_foreach(&s->values, struct mgc_value, value)
      value->num_uses = 0;

   mgc_foreach_block(s, block) {
      mgc_foreach_instr(block, I) {
         I->ip = 0;
         if (has_side_effects(I))
            keep(&worklist, I);
      }
   }

   while (worklist.size) {
      const struct mgc_instr *I =
         util_dynarray_pop(&worklist, struct mgc_instr *);

      mgc_foreach_src_value(I, src, i) {
         struct mgc_value *value = mgc_value(s, src->value[i]);
         value->num_uses++;
         keep(&worklist, value->def);
      }
   }

   util_dynarray_fini(&worklist);
}

void
mgc_eliminate_dead_code(struct mgc_shader *s)
{
   mark(s);

   mgc_foreach_block(s, block) {
      mgc_foreach_instr_safe(block, I) {
         if (!I->ip)
            list_del(&I->link);

         mgc_foreach_dst(I, dst) {
            if (dst->size == 1 && dst->value[0] &&
                !mgc_value(s, dst->value[0])->num_uses)
               *dst = (mgc_operand){0};
         }
      }
   }
}
