/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Liveness, by walking from each use up to its definition, which takes time in
 * proportion to the size of the result.
 */

#include "liveness.h"

/* Makes uses beyond a loop look further off than any inside it. */
#define LOOP_EXIT_DISTANCE (1u << 20)

/* A use in another block than the definition's. */
struct far_use {
   struct mgc_block *block;
   /* One more than the index of the value's previous one. */
   uint32_t previous;
};

struct far_uses {
   struct util_dynarray all;
   /* By value, as in far_use::previous. */
   uint32_t *latest;
};

void
mgc_end_block(struct mgc_block *block, uint32_t ip)
{
   block->end_ip = ip;
   for (struct mgc_loop *loop = block->loop; loop; loop = loop->parent)
      loop->end_ip = ip;
}

static void
count_uses(struct mgc_shader *s, struct mgc_block *block,
           const struct mgc_instr *I, struct far_uses *far)
{
   mgc_foreach_src_value(I, src, i) {
      struct mgc_value *value = mgc_value(s, src->value[i]);
      const struct far_use use = {
         I->op == MGC_OP_PHI ? mgc_pred(block, src - I->src) : block,
         far->latest[src->value[i]]};

      value->num_uses++;
      if (use.block != value->block) {
         util_dynarray_append(&far->all, use);
         far->latest[src->value[i]] =
            util_dynarray_num_elements(&far->all, struct far_use);
      }
   }
}

/* Gives blocks their positions, and values the room for their uses. */
static void
survey(struct mgc_shader *s, struct far_uses *far)
{
   uint32_t ip = 0, total = 0;

   util_dynarray_foreach(&s->values, struct mgc_value, value)
      value->num_uses = 0;

   mgc_foreach_block(s, block) {
      block->start_ip = ++ip;
      util_dynarray_clear(&block->live_in);
      mgc_foreach_instr(block, I) {
         ip += I->op != MGC_OP_PHI;
         count_uses(s, block, I, far);
      }
      mgc_end_block(block, ++ip);
   }

   util_dynarray_foreach(&s->values, struct mgc_value, value) {
      value->first_use = total;
      total += value->num_uses;
   }
   s->uses = reralloc(s, s->uses, uint32_t, total + 1);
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
compute_live_in(struct mgc_shader *s, const struct far_uses *far)
{
   struct util_dynarray worklist = UTIL_DYNARRAY_INIT;
   const struct far_use *uses = far->all.data;

   for (uint32_t v = 1; v < mgc_num_values(s); v++) {
      for (uint32_t i = far->latest[v]; i; i = uses[i - 1].previous)
         mark_live_in(s, uses[i - 1].block, v, &worklist);

      while (worklist.size) {
         const struct mgc_block *block =
            util_dynarray_pop(&worklist, struct mgc_block *);
         mgc_foreach_pred(block, pred)
            mark_live_in(s, *pred, v, &worklist);
      }
   }

   util_dynarray_fini(&worklist);
}

struct tracked_value {
   /* It is live if this is the present mark. */
   uint32_t mark;
   /* Uses are recorded from the last, and this is where the latest went. */
   uint32_t use;
};

struct live_set {
   const struct mgc_shader *shader;
   struct tracked_value *values;
   uint32_t mark;
   struct mgc_demand now;
};

static bool
is_live(const struct live_set *live, uint32_t value)
{
   return live->values[value].mark == live->mark;
}

static void
count(struct live_set *live, unsigned file, int change)
{
   live->now.gprs += file == SM90_FILE_GPR ? change : 0;
   live->now.preds += file == SM90_FILE_GPR ? 0 : change;
}

static void
revive(struct live_set *live, uint32_t value, unsigned file)
{
   count(live, file, !is_live(live, value));
   live->values[value].mark = live->mark;
}

static void
use(struct live_set *live, uint32_t value, unsigned file, uint32_t ip)
{
   live->shader->uses[--live->values[value].use] = ip;
   revive(live, value, file);
}

static void
flag_last_uses(const struct live_set *live, mgc_operand *o)
{
   unsigned last = 0;

   mgc_foreach_value(o, i)
      last |= !is_live(live, o->value[i]) << i;
   o->last = last;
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

static void
step_back(struct live_set *live, struct mgc_instr *I, struct mgc_demand *demand)
{
   mgc_foreach_dst(I, dst)
      flag_last_uses(live, dst);
   mgc_foreach_dst_value(I, dst, i)
      revive(live, dst->value[i], dst->file);
   raise_demand(demand, live->now);

   mgc_foreach_dst_value(I, dst, i) {
      live->values[dst->value[i]].mark = 0;
      count(live, dst->file, -1);
   }

   if (I->op == MGC_OP_PHI)
      return;

   if (I->op == MGC_OP_CALL) {
      raise_demand(demand, (struct mgc_demand){
                              .gprs_across_call = live->now.gprs,
                              .preds_across_call = live->now.preds,
                           });
   }

   mgc_foreach_src(I, src)
      flag_last_uses(live, src);
   mgc_foreach_src_value(I, src, i)
      use(live, src->value[i], src->file, I->ip);

   /* A vector result may not fit where the sources were. */
   struct mgc_demand before = live->now;
   before.gprs += I->dst[0].value[1] ? I->dst[0].size : 0;
   raise_demand(demand, before);
}

static void
walk_block(struct live_set *live, struct mgc_block *block)
{
   uint32_t ip = block->end_ip;

   live->mark++;
   live->now = (struct mgc_demand){0};

   for (unsigned i = 0; i < 2 && block->succ[i]; i++) {
      mgc_foreach_live_in(block->succ[i], value)
         revive(live, *value, mgc_value(live->shader, *value)->file);
      mgc_foreach_phi(block->succ[i], phi) {
         const mgc_operand *src = &phi->src[block->pred_index];
         if (src->value[0])
            use(live, src->value[0], src->file, ip);
      }
   }

   struct mgc_demand demand = live->now;
   mgc_foreach_instr_rev(block, I) {
      I->ip = I->op == MGC_OP_PHI ? block->start_ip : --ip;
      step_back(live, I, &demand);
   }
   block->demand = demand;
}

void
mgc_update_liveness(struct mgc_shader *s)
{
   assert(s->known & MGC_KNOWN_LIVE_IN);

   struct live_set live = {
      .shader = s,
      .values = malloc(mgc_num_values(s) * sizeof(*live.values)),
   };

   for (uint32_t v = 0; v < mgc_num_values(s); v++) {
      const struct mgc_value *value = mgc_value(s, v);
      live.values[v] =
         (struct tracked_value){.use = value->first_use + value->num_uses};
   }

   s->demand = (struct mgc_demand){0};
   mgc_foreach_block_rev(s, block) {
      walk_block(&live, block);
      raise_demand(&s->demand, block->demand);

      for (struct mgc_loop *loop = block->loop; loop; loop = loop->parent) {
         if (loop->end_ip == block->end_ip)
            loop->demand = block->demand;
         raise_demand(&loop->demand, block->demand);
      }
   }

   free(live.values);

   s->known |= MGC_KNOWN_LIVENESS;
}

void
mgc_compute_liveness(struct mgc_shader *s)
{
   assert(s->phase <= MGC_PHASE_LEGAL);

   struct far_uses far = {.latest =
                             calloc(mgc_num_values(s), sizeof(uint32_t))};

   survey(s, &far);
   compute_live_in(s, &far);
   util_dynarray_fini(&far.all);
   free(far.latest);

   s->known = MGC_KNOWN_USES | MGC_KNOWN_LIVE_IN;
   mgc_update_liveness(s);
}

static uint32_t
first_use_from(const struct mgc_shader *s, const struct mgc_value *value,
               uint32_t ip)
{
   const uint32_t *uses = &s->uses[value->first_use];
   unsigned low = 0, high = value->num_uses;

   while (low < high) {
      const unsigned middle = (low + high) / 2;
      if (uses[middle] < ip)
         low = middle + 1;
      else
         high = middle;
   }
   return low < value->num_uses ? uses[low] : UINT32_MAX;
}

bool
mgc_is_used_in(const struct mgc_shader *s, uint32_t value,
               const struct mgc_loop *loop)
{
   return first_use_from(s, mgc_value(s, value), loop->header->start_ip) <=
          loop->end_ip;
}

uint32_t
mgc_next_use(const struct mgc_shader *s, uint32_t index,
             const struct mgc_loop *loop, uint32_t ip)
{
   const struct mgc_value *value = mgc_value(s, index);
   const uint32_t ahead = first_use_from(s, value, ip);
   uint32_t distance = 0;

   for (; loop && ahead > loop->end_ip; loop = loop->parent) {
      const uint32_t start = loop->header->start_ip;

      if (value->block->start_ip < start && mgc_is_used_in(s, index, loop))
         return distance + loop->end_ip - ip + first_use_from(s, value, start) -
                start;
      distance += LOOP_EXIT_DISTANCE;
   }

   return ahead == UINT32_MAX ? distance : distance + ahead - ip;
}
