/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Greedy scheduling from the bottom, which takes whatever leaves the fewest
 * values live. A region keeps its order unless the new one is better.
 */

#include "schedule_pressure.h"

#include "dag.h"

/* Only the latest instructions to become ready compete. */
#define MAX_CANDIDATES 64

/* A predicate is scarcer than a register. */
#define PRED_WEIGHT 2

struct scheduler {
   struct mgc_dag *dag;
   /* By value, at the point reached. */
   bool *live;
   struct util_dynarray ready;
   struct util_dynarray order;
};

static int
weight(const mgc_operand *o)
{
   return o->file == SM90_FILE_PRED ? PRED_WEIGHT : 1;
}

static void
start_at_bottom(struct scheduler *s)
{
   for (uint32_t n = 0; n < s->dag->num_nodes; n++) {
      const struct mgc_instr *I = s->dag->nodes[n].instr;

      mgc_foreach_src_value(I, src, i)
         s->live[src->value[i]] = !(src->last & BITFIELD_BIT(i));
      mgc_foreach_dst_value(I, dst, i)
         s->live[dst->value[i]] = !(dst->last & BITFIELD_BIT(i));
   }
}

static int
growth(const struct scheduler *s, const struct mgc_instr *I)
{
   int change = 0;

   mgc_foreach_dst_value(I, dst, i)
      change -= s->live[dst->value[i]] * weight(dst);
   mgc_foreach_src_value(I, src, i)
      change += !s->live[src->value[i]] * weight(src);
   return change;
}

static int
step_up(struct scheduler *s, const struct mgc_instr *I)
{
   int change = 0;

   mgc_foreach_dst_value(I, dst, i) {
      change -= s->live[dst->value[i]] * weight(dst);
      s->live[dst->value[i]] = false;
   }
   mgc_foreach_src_value(I, src, i) {
      change += !s->live[src->value[i]] * weight(src);
      s->live[src->value[i]] = true;
   }
   return change;
}

static uint32_t
take_best(struct scheduler *s)
{
   const unsigned count = util_dynarray_num_elements(&s->ready, uint32_t);
   uint32_t *ready = s->ready.data;
   unsigned best = 0;
   int least = INT_MAX;

   for (unsigned i = count - MIN2(count, MAX_CANDIDATES); i < count; i++) {
      const int change = growth(s, s->dag->nodes[ready[i]].instr);

      if (change < least || (change == least && ready[i] > ready[best])) {
         least = change;
         best = i;
      }
   }

   const uint32_t node = ready[best];
   memmove(&ready[best], &ready[best + 1], (count - best - 1) * sizeof(*ready));
   s->ready.size -= sizeof(*ready);
   return node;
}

static int
present_peak(struct scheduler *s)
{
   int pressure = 0, peak = 0;

   start_at_bottom(s);
   for (uint32_t n = s->dag->num_nodes; n-- > 0;) {
      pressure += step_up(s, s->dag->nodes[n].instr);
      peak = MAX2(peak, pressure);
   }
   return peak;
}

/* Leaves the order, last first, in scheduler::order. */
static int
greedy_peak(struct scheduler *s)
{
   struct mgc_dag *dag = s->dag;
   int pressure = 0, peak = 0;

   start_at_bottom(s);
   util_dynarray_clear(&s->order);
   for (uint32_t n = 0; n < dag->num_nodes; n++) {
      if (!dag->nodes[n].num_out)
         util_dynarray_append(&s->ready, n);
   }

   while (s->ready.size) {
      const uint32_t node = take_best(s);

      util_dynarray_append(&s->order, dag->nodes[node].instr);
      pressure += step_up(s, dag->nodes[node].instr);
      peak = MAX2(peak, pressure);

      mgc_dag_foreach_in(dag, node, edge) {
         if (--dag->nodes[edge->from].num_out == 0)
            util_dynarray_append(&s->ready, edge->from);
      }
   }
   return peak;
}

static bool
schedule_block(struct scheduler *s, struct mgc_block *block)
{
   bool progress = false;

   for (struct list_head *start = block->instrs.next; start != &block->instrs;
        start = s->dag->end->next) {
      mgc_dag_build(s->dag, block, start);

      if (greedy_peak(s) < present_peak(s)) {
         util_dynarray_foreach_reverse(&s->order, struct mgc_instr *, I) {
            list_del(&(*I)->link);
            list_addtail(&(*I)->link, s->dag->end);
         }
         progress = true;
      }

      if (s->dag->end == &block->instrs)
         break;
   }
   return progress;
}

bool
mgc_schedule_for_pressure(struct mgc_shader *shader, unsigned gprs)
{
   assert(shader->phase == MGC_PHASE_LEGAL);
   assert(shader->known & MGC_KNOWN_LIVENESS);

   if (shader->demand.gprs <= gprs && shader->demand.preds <= MGC_PRED_COUNT)
      return false;

   struct scheduler s = {.dag = mgc_dag_create(shader, false)};
   bool progress = false;

   s.live = rzalloc_array(s.dag, bool, mgc_num_values(shader));
   util_dynarray_init(&s.ready, s.dag);
   util_dynarray_init(&s.order, s.dag);

   mgc_foreach_block(shader, block) {
      if (block->demand.gprs > gprs || block->demand.preds > MGC_PRED_COUNT)
         progress |= schedule_block(&s, block);
   }

   ralloc_free(s.dag);
   if (progress)
      shader->known &= ~MGC_KNOWN_LIVENESS;
   return progress;
}
