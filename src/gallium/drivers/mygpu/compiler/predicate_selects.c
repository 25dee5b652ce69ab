/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A select between a value and the result of one instruction becomes that
 * instruction with a guard, writing the value's register. Where the allocator
 * cannot arrange that, a move takes the select's place and nothing is lost.
 */

#include "predicate_selects.h"

#include "builder.h"
#include "legalize.h"

static struct mgc_instr *
guardable_def(const struct mgc_shader *s, const struct mgc_block *block,
              mgc_operand src)
{
   const struct mgc_value *value = mgc_value(s, src.value[0]);
   struct mgc_instr *def = value->def;

   if (!src.value[0] || value->num_uses != 1 || value->block != block ||
       !mgc_is_arithmetic(def->op) || !sm90_op_infos[def->op].ports[0] ||
       def->num_srcs > MGC_KEPT_SRC || def->dst[1].file != SM90_FILE_NONE)
      return NULL;

   /* A uniform register may not last until the select. */
   mgc_foreach_src(def, o) {
      if (o->file == SM90_FILE_UGPR || o->file == SM90_FILE_PRED)
         return NULL;
   }
   return def;
}

/* Whether the select is the last to read the value, given the reads so far. */
static bool
ends_here(const struct mgc_shader *s, const uint32_t *reads, mgc_operand kept)
{
   return kept.value[0] &&
          mgc_value(s, kept.value[0])->num_uses == reads[kept.value[0]];
}

static void
fuse(struct mgc_shader *s, struct mgc_block *block, struct mgc_instr *select,
     const uint32_t *reads)
{
   for (unsigned side = 0; side < 2; side++) {
      struct mgc_instr *def = guardable_def(s, block, select->src[side]);

      if (!def || !ends_here(s, reads, select->src[!side]))
         continue;

      struct mgc_builder b = mgc_before(s, block, select);
      struct mgc_instr *I = mgc_insert(&b, def->op, MGC_GUARD_SRC + 1);

      memcpy(I->src, def->src, def->num_srcs * sizeof(I->src[0]));
      I->src[MGC_KEPT_SRC] = select->src[!side];
      I->src[MGC_GUARD_SRC] = side ? mgc_not(select->src[2]) : select->src[2];
      I->mod = def->mod;
      I->dst[0] = select->dst[0];
      mgc_value(s, I->dst[0].value[0])->def = I;

      list_del(&def->link);
      list_del(&select->link);
      return;
   }
}

void
mgc_predicate_selects(struct mgc_shader *s)
{
   assert(s->phase == MGC_PHASE_LEGAL);
   assert(s->known & MGC_KNOWN_USES);

   uint32_t *reads = calloc(mgc_num_values(s), sizeof(*reads));

   mgc_foreach_block(s, block) {
      mgc_foreach_instr_safe(block, I) {
         mgc_foreach_src_value(I, src, i)
            reads[src->value[i]] += I->op != MGC_OP_PHI;

         if (I->op == SM90_OP_SEL && I->src[2].value[0])
            fuse(s, block, I, reads);
      }
   }

   free(reads);
   s->known = 0;
}
