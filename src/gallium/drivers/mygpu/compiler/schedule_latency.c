/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * List scheduling from the top, by critical path. An instruction may overtake
 * others only if each of them still fits the register budget, so the result
 * never needs more registers than the budget or the order it started from.
 */

#include "dag.h"

/* How far ahead to look, which keeps the time linear. */
#define WINDOW 96

enum {
   GPRS,
   PREDS,
   NUM_FILES
};

struct candidate {
   uint32_t waiting_for;
   uint32_t ready_at;
   uint32_t height;
   uint8_t pipe;
   /* The registers in use if it is issued in its turn. */
   int32_t need[NUM_FILES];
};

struct scheduler {
   struct mgc_dag *dag;
   struct util_dynarray storage;
   struct candidate *nodes;

   uint32_t window[WINDOW];
   uint32_t window_size;
   uint32_t next_node;

   uint32_t cycle;
   uint32_t pipe_free_at[SM90_PIPE_COUNT];

   /* The rest is only for scheduling before allocation. */
   int32_t budget[NUM_FILES];
   int32_t live[NUM_FILES];
   /* By value: the reads to come in this region, and whether they end it. */
   uint32_t *reads_left;
   bool *dies;
};

/* What issuing an instruction does to the registers in use. */
struct change {
   int32_t during[NUM_FILES];
   int32_t after[NUM_FILES];
};

static unsigned
file_of(const mgc_operand *o)
{
   return o->file == SM90_FILE_PRED ? PREDS : GPRS;
}

/* Takes an instruction's reads off the counts. */
static struct change
consume(struct scheduler *s, const struct mgc_instr *I)
{
   struct change c = {0};

   mgc_foreach_src_value(I, src, i) {
      if (--s->reads_left[src->value[i]] == 0 && s->dies[src->value[i]])
         c.after[file_of(src)]--;
   }

   memcpy(c.during, c.after, sizeof(c.during));
   mgc_foreach_dst_value(I, dst, i) {
      c.during[file_of(dst)]++;
      c.after[file_of(dst)] += !(dst->last & BITFIELD_BIT(i));
   }

   if (I->dst[0].size > 1)
      c.during[GPRS] = I->dst[0].size;
   return c;
}

static void
count_reads(struct scheduler *s, const struct mgc_instr *I)
{
   mgc_foreach_src_value(I, src, i) {
      s->reads_left[src->value[i]]++;
      s->dies[src->value[i]] |= src->last >> i & 1;
   }
}

static void
measure_region(struct scheduler *s)
{
   const struct mgc_dag *dag = s->dag;
   int32_t live[NUM_FILES] = {s->live[GPRS], s->live[PREDS]};

   for (uint32_t n = 0; n < dag->num_nodes; n++) {
      mgc_foreach_src_value(dag->nodes[n].instr, src, i)
         s->dies[src->value[i]] = false;
   }
   for (uint32_t n = 0; n < dag->num_nodes; n++)
      count_reads(s, dag->nodes[n].instr);

   for (uint32_t n = 0; n < dag->num_nodes; n++) {
      const struct change c = consume(s, dag->nodes[n].instr);

      for (unsigned f = 0; f < NUM_FILES; f++) {
         s->nodes[n].need[f] = live[f] + MAX2(c.during[f], 0);
         live[f] += c.after[f];
      }
   }

   for (uint32_t n = 0; n < dag->num_nodes; n++)
      count_reads(s, dag->nodes[n].instr);
}

/* `overtaken` is the most that any instruction ahead of it needs. */
static bool
fits(struct scheduler *s, const struct mgc_instr *I, const int32_t *overtaken)
{
   if (s->dag->allocated ||
       (overtaken[GPRS] + MGC_MAX_VECTOR <= s->budget[GPRS] &&
        overtaken[PREDS] < s->budget[PREDS]))
      return true;

   const struct change c = consume(s, I);
   count_reads(s, I);

   for (unsigned f = 0; f < NUM_FILES; f++) {
      if ((c.during[f] > 0 && s->live[f] + c.during[f] > s->budget[f]) ||
          (c.after[f] > 0 && overtaken[f] + c.after[f] > s->budget[f]))
         return false;
   }
   return true;
}

static uint32_t
issue_time(const struct scheduler *s, const struct candidate *c)
{
   return MAX3(s->cycle, c->ready_at, s->pipe_free_at[c->pipe]);
}

/* Returns a place in the window. The first is always possible. */
static unsigned
choose(struct scheduler *s)
{
   const struct candidate *best = &s->nodes[s->window[0]];
   int32_t overtaken[NUM_FILES] = {best->need[GPRS], best->need[PREDS]};
   uint32_t best_time = issue_time(s, best);
   unsigned best_place = 0;

   for (unsigned place = 1; place < s->window_size; place++) {
      const uint32_t node = s->window[place];
      const struct candidate *c = &s->nodes[node];

      if (!c->waiting_for) {
         const uint32_t time = issue_time(s, c);

         if ((time < best_time ||
              (time == best_time && c->height > best->height)) &&
             fits(s, s->dag->nodes[node].instr, overtaken)) {
            best = c;
            best_time = time;
            best_place = place;
         }
      }

      for (unsigned f = 0; f < NUM_FILES; f++)
         overtaken[f] = MAX2(overtaken[f], c->need[f]);
   }
   return best_place;
}

static void
account(struct scheduler *s, const struct mgc_instr *I, unsigned place)
{
   const struct change c = consume(s, I);

   for (unsigned f = 0; f < NUM_FILES; f++) {
      s->live[f] += c.after[f];
      for (unsigned i = 0; c.after[f] && i < place; i++)
         s->nodes[s->window[i]].need[f] += c.after[f];
   }
}

static void
issue(struct scheduler *s, unsigned place)
{
   const uint32_t node = s->window[place];
   struct mgc_instr *I = s->dag->nodes[node].instr;
   const uint32_t time = issue_time(s, &s->nodes[node]);

   if (!s->dag->allocated)
      account(s, I, place);

   s->cycle = time + 1;
   if (I->op < SM90_OP_COUNT)
      s->pipe_free_at[s->nodes[node].pipe] = time + sm90_issue_cycles(I->op);

   mgc_dag_foreach_out(s->dag, node, edge) {
      struct candidate *next = &s->nodes[edge->to];
      next->waiting_for--;
      next->ready_at = MAX2(next->ready_at, time + edge->latency);
   }

   list_del(&I->link);
   list_addtail(&I->link, s->dag->end);

   s->window_size--;
   memmove(&s->window[place], &s->window[place + 1],
           (s->window_size - place) * sizeof(s->window[0]));
}

/* How long a result would keep the code after the region waiting. */
static unsigned
final_latency(const struct mgc_instr *I)
{
   if (I->dst[0].file == SM90_FILE_PRED || I->dst[0].file == SM90_FILE_UGPR)
      return SM90_MAX_LATENCY;
   if (I->op >= SM90_OP_COUNT || I->dst[0].file == SM90_FILE_NONE)
      return 0;
   return sm90_typical_latency(I->op);
}

static void
schedule_region(struct scheduler *s)
{
   const struct mgc_dag *dag = s->dag;

   util_dynarray_clear(&s->storage);
   s->nodes = util_dynarray_grow(&s->storage, struct candidate, dag->num_nodes);

   for (uint32_t n = dag->num_nodes; n-- > 0;) {
      const struct mgc_instr *I = dag->nodes[n].instr;
      struct candidate *c = &s->nodes[n];

      *c = (struct candidate){
         .waiting_for = dag->nodes[n].num_in,
         .height = dag->nodes[n].num_out ? 0 : final_latency(I),
         .pipe = I->op < SM90_OP_COUNT ? sm90_op_infos[I->op].pipe
                                       : SM90_PIPE_CONTROL,
      };
      mgc_dag_foreach_out(dag, n, edge)
         c->height = MAX2(c->height, edge->latency + s->nodes[edge->to].height);
   }

   if (!dag->allocated)
      measure_region(s);

   s->next_node = 0;
   for (uint32_t left = dag->num_nodes; left > 0; left--) {
      while (s->window_size < WINDOW && s->next_node < dag->num_nodes)
         s->window[s->window_size++] = s->next_node++;
      issue(s, choose(s));
   }
}

static void
pass_boundary(struct scheduler *s, const struct mgc_instr *I)
{
   if (I->op == MGC_OP_PHI) {
      s->live[file_of(&I->dst[0])]++;
      return;
   }

   mgc_foreach_src_value(I, src, i)
      s->dies[src->value[i]] = false;
   count_reads(s, I);
   account(s, I, 0);
}

static void
schedule_block(struct scheduler *s, struct mgc_block *block)
{
   struct mgc_dag *dag = s->dag;

   s->live[GPRS] = s->live[PREDS] = 0;
   mgc_foreach_live_in(block, value)
      s->live[mgc_value(dag->shader, *value)->file == SM90_FILE_PRED]++;

   for (struct list_head *start = block->instrs.next; start != &block->instrs;
        start = dag->end->next) {
      mgc_dag_build(dag, block, start);
      schedule_region(s);

      if (dag->end == &block->instrs)
         break;
      if (!dag->allocated)
         pass_boundary(s, list_entry(dag->end, struct mgc_instr, link));
   }
}

static void
schedule(struct mgc_shader *shader, struct scheduler *s)
{
   util_dynarray_init(&s->storage, s->dag);
   mgc_foreach_block(shader, block)
      schedule_block(s, block);
   ralloc_free(s->dag);
}

void
mgc_schedule_for_latency(struct mgc_shader *shader, unsigned gprs)
{
   struct scheduler s = {
      .dag = mgc_dag_create(shader, false),
      .budget = {(int32_t)gprs, MGC_PRED_COUNT},
   };

   s.reads_left = rzalloc_array(s.dag, uint32_t, mgc_num_values(shader));
   s.dies = rzalloc_array(s.dag, bool, mgc_num_values(shader));
   schedule(shader, &s);
}

void
mgc_schedule_allocated(struct mgc_shader *shader)
{
   schedule(shader, &(struct scheduler){.dag = mgc_dag_create(shader, true)});
}
