/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Liveness, by walking from each use up to its definition, which takes time in
 * proportion to the size of the result.
 */

#include "ir.h"

/* Makes uses beyond a loop look further off than any inside it. */
#define LOOP_EXIT_DISTANCE (1u << 20)

void
mgc_number_instructions(struct mgc_shader *s)
{
   uint32_t ip = 0;

   mgc_foreach_block(s, block) {
      block->start_ip = ++ip;
      mgc_foreach_instr(block, I)
         I->ip = I->op == MGC_OP_PHI ? block->start_ip : ++ip;
      block->end_ip = ++ip;

      util_dynarray_clear(&block->live_in);
      for (struct mgc_loop *loop = block->loop; loop; loop = loop->parent) {
         loop->end_ip = block->end_ip;
         loop->demand = (struct mgc_demand){0};
      }
   }
}

static void
record_use(struct mgc_shader *s, uint32_t index, struct mgc_use use)
{
   struct mgc_value *value = mgc_value(s, index);

   if (value->uses)
      value->uses[value->num_uses] = use;
   value->num_uses++;
}

static void
record_uses(struct mgc_shader *s)
{
   mgc_foreach_block(s, block) {
      mgc_foreach_instr(block, I) {
         if (I->op == MGC_OP_PHI)
            continue;
         mgc_foreach_src_value(I, src, i)
            record_use(s, src->value[i], (struct mgc_use){I->ip, block});
      }

      if (!block->succ[0])
         continue;

      mgc_foreach_phi(block->succ[0], phi) {
         const uint32_t value = phi->src[block->pred_index].value[0];
         if (value)
            record_use(s, value, (struct mgc_use){block->end_ip, block});
      }
   }
}

static void
collect_uses(struct mgc_shader *s)
{
   size_t total = 0;

   util_dynarray_foreach(&s->values, struct mgc_value, value) {
      value->num_uses = 0;
      value->uses = NULL;
   }
   record_uses(s);

   util_dynarray_foreach(&s->values, struct mgc_value, value)
      total += value->num_uses;
   s->uses = reralloc(s, s->uses, struct mgc_use, total + 1);

   struct mgc_use *next = s->uses;
   util_dynarray_foreach(&s->values, struct mgc_value, value) {
      value->uses = next;
      next += value->num_uses;
      value->num_uses = 0;
   }
   record_uses(s);
}

static void
mark_live_in(const struct mgc_shader *s, struct mgc_block *block,
             uint32_t value, struct util_dynarray *worklist)
{
   if (block == mgc_value(s, value)->block ||
       (block->live_in.size &&
        util_dynarray_top(&block->live_in, uint32_t) == value))
      return;

   util_dynarray_append(&block->live_in, value);
   util_dynarray_append(worklist, block);
}

static void
compute_live_in(struct mgc_shader *s)
{
   struct util_dynarray worklist = UTIL_DYNARRAY_INIT;

   for (uint32_t v = 1; v < mgc_num_values(s); v++) {
      const struct mgc_value *value = mgc_value(s, v);

      for (unsigned i = 0; i < value->num_uses; i++)
         mark_live_in(s, value->uses[i].block, v, &worklist);

      while (worklist.size) {
         const struct mgc_block *block =
            util_dynarray_pop(&worklist, struct mgc_block *);
         mgc_foreach_pred(block, pred)
            mark_live_in(s, *pred, v, &worklist);
      }
   }

   util_dynarray_fini(&worklist);
}

struct live_set {
   const struct mgc_shader *shader;
   /* A value is in the set if its entry is the current mark. */
   uint32_t *marks;
   uint32_t mark;
   uint32_t count[SM90_FILE_COUNT];
};

static bool
is_live(const struct live_set *live, uint32_t value)
{
   return live->marks[value] == live->mark;
}

static void
set_live(struct live_set *live, uint32_t value, bool state)
{
   if (value && is_live(live, value) != state) {
      live->marks[value] = state ? live->mark : 0;
      live->count[mgc_value(live->shader, value)->file] += state ? 1 : -1;
   }
}

static void
flag_last_uses(const struct live_set *live, mgc_operand *o)
{
   o->last = 0;
   mgc_foreach_value(o, i)
      o->last |= !is_live(live, o->value[i]) << i;
}

static void
raise_demand(struct mgc_demand *demand, struct mgc_demand other)
{
   demand->gprs = MAX2(demand->gprs, other.gprs);
   demand->preds = MAX2(demand->preds, other.preds);
   demand->gprs_across_call =
      MAX2(demand->gprs_across_call, other.gprs_across_call);
   demand->preds_across_call =
      MAX2(demand->preds_across_call, other.preds_across_call);
}

static struct mgc_demand
demand_now(const struct live_set *live)
{
   return (struct mgc_demand){.gprs = live->count[SM90_FILE_GPR],
                              .preds = live->count[SM90_FILE_PRED]};
}

static void
step_back(struct live_set *live, struct mgc_instr *I, struct mgc_demand *demand)
{
   mgc_foreach_dst(I, dst)
      flag_last_uses(live, dst);
   mgc_foreach_dst_value(I, dst, i)
      set_live(live, dst->value[i], true);
   raise_demand(demand, demand_now(live));

   mgc_foreach_dst_value(I, dst, i)
      set_live(live, dst->value[i], false);

   if (I->op == MGC_OP_PHI)
      return;

   if (I->op == MGC_OP_CALL) {
      raise_demand(demand, (struct mgc_demand){
                              .gprs_across_call = live->count[SM90_FILE_GPR],
                              .preds_across_call = live->count[SM90_FILE_PRED],
                           });
   }

   mgc_foreach_src(I, src)
      flag_last_uses(live, src);
   mgc_foreach_src_value(I, src, i)
      set_live(live, src->value[i], true);

   /* A vector result may not fit where the sources were. */
   struct mgc_demand before = demand_now(live);
   before.gprs += I->dst[0].size > 1 ? I->dst[0].size : 0;
   raise_demand(demand, before);
}

static void
walk_block(struct live_set *live, struct mgc_block *block)
{
   live->mark++;
   memset(live->count, 0, sizeof(live->count));

   for (unsigned i = 0; i < 2 && block->succ[i]; i++) {
      mgc_foreach_live_in(block->succ[i], value)
         set_live(live, *value, true);
      mgc_foreach_phi(block->succ[i], phi)
         set_live(live, phi->src[block->pred_index].value[0], true);
   }

   block->demand = demand_now(live);
   mgc_foreach_instr_rev(block, I)
      step_back(live, I, &block->demand);
}

void
mgc_compute_liveness(struct mgc_shader *s)
{
   struct live_set live = {
      .shader = s,
      .marks = calloc(mgc_num_values(s), sizeof(uint32_t)),
   };

   mgc_number_instructions(s);
   collect_uses(s);
   compute_live_in(s);

   s->demand = (struct mgc_demand){0};
   mgc_foreach_block(s, block) {
      walk_block(&live, block);
      raise_demand(&s->demand, block->demand);
      for (struct mgc_loop *loop = block->loop; loop; loop = loop->parent)
         raise_demand(&loop->demand, block->demand);
   }

   free(live.marks);
}

static uint32_t
first_use_from(const struct mgc_value *value, uint32_t ip)
{
   unsigned low = 0, high = value->num_uses;

   while (low < high) {
      const unsigned middle = (low + high) / 2;
      if (value->uses[middle].ip < ip)
         low = middle + 1;
      else
         high = middle;
   }
   return low < value->num_uses ? value->uses[low].ip : UINT32_MAX;
}

bool
mgc_is_used_in(const struct mgc_shader *s, uint32_t value,
               const struct mgc_loop *loop)
{
   return first_use_from(mgc_value(s, value), loop->header->start_ip) <=
          loop->end_ip;
}

uint32_t
mgc_next_use(const struct mgc_shader *s, uint32_t index,
             const struct mgc_loop *loop, uint32_t ip)
{
   const struct mgc_value *value = mgc_value(s, index);
   const uint32_t ahead = first_use_from(value, ip);
   uint32_t distance = 0;

   for (; loop && ahead > loop->end_ip; loop = loop->parent) {
      const uint32_t start = loop->header->start_ip;

      if (value->block->start_ip < start && mgc_is_used_in(s, index, loop))
         return distance + loop->end_ip - ip + first_use_from(value, start) -
                start;
      distance += LOOP_EXIT_DISTANCE;
   }

   return ahead == UINT32_MAX ? distance : distance + ahead - ip;
}
