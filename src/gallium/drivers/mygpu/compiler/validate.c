/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Checks the form of the SSA program, using none of the passes' results. */

#include "validate.h"

#include "print.h"

struct validator {
   const struct mgc_shader *shader;
   const char *after;
   /* By block, its immediate dominator; by value, its block once defined. */
   const struct mgc_block **idom;
   const struct mgc_block **defined_in;
};

static void
check(const struct validator *v, const struct mgc_instr *I, bool condition,
      const char *message)
{
   if (!condition) {
      fprintf(stderr, "mygpu: after %s:\n", v->after);
      mgc_fail(v->shader, I, message);
   }
}

/* Back edges cannot change the answer in a structured program. */
static void
find_dominator(struct validator *v, const struct mgc_block *block)
{
   const struct mgc_block *idom = NULL;

   mgc_foreach_pred(block, pred) {
      const struct mgc_block *other = *pred;
      if (other->index >= block->index)
         continue;

      while (idom && idom != other) {
         if (idom->index > other->index)
            idom = v->idom[idom->index];
         else
            other = v->idom[other->index];
      }
      idom = other;
   }
   v->idom[block->index] = idom;
}

static void
check_use(const struct validator *v, const struct mgc_instr *I,
          const mgc_operand *src, const struct mgc_block *block)
{
   mgc_foreach_value(src, i) {
      const struct mgc_block *def = v->defined_in[src->value[i]];
      const struct mgc_block *above = block;

      check(v, I, def, "use before definition");
      while (above->index > def->index)
         above = v->idom[above->index];

      check(v, I, above == def, "definition does not dominate use");
      check(v, I, mgc_value(v->shader, src->value[i])->file == src->file,
            "source in the wrong file");
      check(v, I, i < src->size, "more values than registers");
   }
}

static void
check_block(struct validator *v, const struct mgc_block *block)
{
   bool past_phis = false;

   mgc_foreach_instr(block, I) {
      if (I->op == MGC_OP_PHI) {
         check(v, I, !past_phis, "phi after other instructions");
         check(v, I, I->num_srcs == mgc_num_preds(block), "wrong source count");
      } else {
         past_phis = true;
         mgc_foreach_src(I, src)
            check_use(v, I, src, block);
      }

      check(v, I,
            (I->op == MGC_OP_BRANCH) ==
               (block->succ[1] && I == mgc_last_instr(block)),
            "branch does not match successors");

      mgc_foreach_dst_value(I, dst, i) {
         const struct mgc_value *value = mgc_value(v->shader, dst->value[i]);

         check(v, I, !v->defined_in[dst->value[i]], "second definition");
         check(v, I, value->def == I && value->block == block, "stale value");
         v->defined_in[dst->value[i]] = block;
      }
   }

   for (unsigned i = 0; i < 2 && block->succ[i]; i++) {
      mgc_foreach_phi(block->succ[i], phi) {
         const mgc_operand *src = &phi->src[block->pred_index];

         check(v, phi, !block->succ[1], "critical edge");
         check(v, phi, src->file != SM90_FILE_NONE || block->pred_index == 1,
               "missing source");
         check_use(v, phi, src, block);
      }
   }
}

void
mgc_validate(const struct mgc_shader *s, const char *after)
{
   assert(s->phase <= MGC_PHASE_LEGAL);

   struct validator v = {
      .shader = s,
      .after = after,
      .idom = calloc(s->num_blocks, sizeof(*v.idom)),
      .defined_in = calloc(mgc_num_values(s), sizeof(*v.defined_in)),
   };

   mgc_foreach_block(s, block) {
      find_dominator(&v, block);
      check_block(&v, block);
   }

   free(v.idom);
   free(v.defined_in);
}
