/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Where there are too many predicates, or a call would lose them, keeps some in
 * general registers: a select after the definition, and a comparison before
 * each use.
 */

#include "demote_predicates.h"

#include "builder.h"
#include "liveness.h"

struct demotion {
   struct mgc_shader *shader;
   /* By value: whether it is demoted, and then the register that holds it. */
   bool *demoted;
   uint32_t *holder;
   struct util_dynarray live;
};

static bool
is_pred(const mgc_operand *o)
{
   return o->file == SM90_FILE_PRED && o->value[0];
}

static void
add_live(struct demotion *d, uint32_t value)
{
   if (mgc_value(d->shader, value)->file == SM90_FILE_PRED &&
       !d->demoted[value])
      util_dynarray_append(&d->live, value);
}

static void
remove_live(struct demotion *d, uint32_t value)
{
   util_dynarray_delete_unordered(&d->live, uint32_t, value);
}

static void
limit_live(struct demotion *d, unsigned limit, const struct mgc_block *block,
           uint32_t ip)
{
   while (util_dynarray_num_elements(&d->live, uint32_t) > limit) {
      uint32_t victim = 0, furthest = 0;

      util_dynarray_foreach(&d->live, uint32_t, value) {
         const uint32_t distance =
            mgc_next_use(d->shader, *value, block->loop, ip);
         if (distance >= furthest) {
            furthest = distance;
            victim = *value;
         }
      }

      d->demoted[victim] = true;
      remove_live(d, victim);
   }
}

static void
choose_at(struct demotion *d, const struct mgc_block *block,
          const struct mgc_instr *I)
{
   unsigned operands = 0;

   mgc_foreach_dst(I, dst)
      operands += is_pred(dst);
   mgc_foreach_src(I, src) {
      if (is_pred(src)) {
         operands++;
         remove_live(d, src->value[0]);
      }
   }

   limit_live(d, I->op == MGC_OP_CALL ? 0 : MGC_PRED_COUNT - operands, block,
              I->ip);

   mgc_foreach_src(I, src) {
      if (is_pred(src) && !src->last) {
         remove_live(d, src->value[0]);
         add_live(d, src->value[0]);
      }
   }
   mgc_foreach_dst(I, dst) {
      if (is_pred(dst) && !dst->last)
         add_live(d, dst->value[0]);
   }
}

static void
choose(struct demotion *d, const struct mgc_block *block)
{
   util_dynarray_clear(&d->live);
   mgc_foreach_live_in(block, value)
      add_live(d, *value);
   mgc_foreach_phi(block, phi)
      add_live(d, phi->dst[0].value[0]);
   limit_live(d, MGC_PRED_COUNT, block, block->start_ip);

   mgc_foreach_instr(block, I) {
      if (I->op != MGC_OP_PHI)
         choose_at(d, block, I);
   }
}

static mgc_operand
to_register(const struct demotion *d, struct mgc_builder *b, mgc_operand pred)
{
   if (!pred.value[0])
      return mgc_imm(!pred.neg);
   if (d->holder[pred.value[0]])
      return mgc_ssa(SM90_FILE_GPR, d->holder[pred.value[0]]);

   return MGC_GPR(b, SM90_OP_SEL, {mgc_rz(), mgc_imm(1), mgc_not(pred)});
}

static void
restore(const struct demotion *d, struct mgc_builder *b, mgc_operand *src)
{
   if (is_pred(src) && d->demoted[src->value[0]]) {
      src->value[0] =
         MGC_PRED(b, SM90_OP_ISETP, {to_register(d, b, *src), mgc_rz()},
                  .mod.cmp = SM90_CMP_NE)
            .value[0];
   }
}

static void
define_holder(struct demotion *d, uint32_t index)
{
   const struct mgc_value value = *mgc_value(d->shader, index);
   struct mgc_builder b = mgc_after(d->shader, value.block, value.def);

   const mgc_operand holder =
      value.def->op == MGC_OP_PHI
         ? mgc_define(&b, value.def, 0, SM90_FILE_GPR, 1)
         : to_register(d, &b, mgc_ssa(SM90_FILE_PRED, index));

   d->holder[index] = holder.value[0];
}

static void
rewrite_block(const struct demotion *d, struct mgc_block *block)
{
   struct mgc_builder b = mgc_at_end(d->shader, block);

   /* The selects that fill the holders are new, and have no position. */
   mgc_foreach_instr(block, I) {
      if (I->op == MGC_OP_PHI || !I->ip)
         continue;

      b.cursor = &I->link;
      mgc_foreach_src(I, src)
         restore(d, &b, src);
   }

   if (!block->succ[0])
      return;

   /* Free predicates before making any. */
   b.cursor = &block->instrs;
   mgc_foreach_phi(block->succ[0], phi) {
      mgc_operand *src = &phi->src[block->pred_index];
      if (src->file == SM90_FILE_PRED && phi->dst[0].file == SM90_FILE_GPR)
         *src = to_register(d, &b, *src);
   }
   mgc_foreach_phi(block->succ[0], phi)
      restore(d, &b, &phi->src[block->pred_index]);
}

bool
mgc_demote_predicates(struct mgc_shader *s)
{
   assert(s->phase == MGC_PHASE_LEGAL);
   assert(s->known & MGC_KNOWN_LIVENESS);

   if (s->demand.preds <= MGC_PRED_COUNT && !s->demand.preds_across_call)
      return false;

   const unsigned num_values = mgc_num_values(s);
   struct demotion d = {
      .shader = s,
      .demoted = calloc(num_values, sizeof(bool)),
      .holder = calloc(num_values, sizeof(uint32_t)),
   };

   mgc_foreach_block(s, block)
      choose(&d, block);

   for (uint32_t value = 1; value < num_values; value++) {
      if (d.demoted[value])
         define_holder(&d, value);
   }

   mgc_foreach_block(s, block)
      rewrite_block(&d, block);

   util_dynarray_fini(&d.live);
   free(d.demoted);
   free(d.holder);
   s->known = 0;
   return true;
}
