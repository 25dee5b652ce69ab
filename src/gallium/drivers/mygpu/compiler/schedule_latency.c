/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * List scheduling from the top, by critical path. An instruction may overtake
 * others only if each of them still fits the register budget, so the result
 * never needs more registers than the budget or the order it started from.
 */

#include "schedule_latency.h"

#include "dag.h"

/* How far past the first instruction that is left to look, which keeps the time
 * linear. After allocation little can move far.
 */
#define WINDOW           128
#define WINDOW_ALLOCATED 48

/* The need of an instruction that has been issued. */
#define NO_NEED (INT32_MIN / 2)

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
   bool issued;
   /* What its results add to the registers in use, if no source dies. */
   uint8_t results[NUM_FILES];
   /* The registers in use if it is issued in its turn. */
   int32_t need[NUM_FILES];
};

/* A value's reads to come in this region, and whether they end it. */
struct reads {
   uint32_t left : 31;
   uint32_t dies : 1;
};

struct scheduler {
   struct mgc_dag *dag;
   struct util_dynarray storage;
   struct candidate *nodes;

   /* The first node that is left, and the end of the window. */
   uint32_t head, end;
   /* Those in the window that wait for no other, in order. */
   uint32_t ready[WINDOW];
   uint32_t num_ready;

   uint32_t cycle;
   uint32_t pipe_free_at[SM90_PIPE_COUNT];

   /* The rest is only for scheduling before allocation. */
   int32_t budget[NUM_FILES];
   int32_t live[NUM_FILES];
   struct reads *reads;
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

static void
add_results(struct change *c, const struct mgc_instr *I)
{
   memcpy(c->during, c->after, sizeof(c->during));
   mgc_foreach_dst_value(I, dst, i) {
      c->during[file_of(dst)]++;
      c->after[file_of(dst)] += !(dst->last & BITFIELD_BIT(i));
   }

   if (I->dst[0].value[1])
      c->during[GPRS] = I->dst[0].size;
}

/* Takes an instruction's reads off the counts. */
static struct change
consume(struct scheduler *s, const struct mgc_instr *I)
{
   struct change c = {0};

   mgc_foreach_src_value(I, src, i) {
      struct reads *reads = &s->reads[src->value[i]];
      c.after[file_of(src)] -= --reads->left == 0 && reads->dies;
   }

   add_results(&c, I);
   return c;
}

static void
put_back_reads(struct scheduler *s, const struct mgc_instr *I)
{
   mgc_foreach_src_value(I, src, i)
      s->reads[src->value[i]].left++;
}

static void
measure_region(struct scheduler *s)
{
   const struct mgc_dag *dag = s->dag;
   int32_t live[NUM_FILES] = {s->live[GPRS], s->live[PREDS]};

   for (uint32_t n = 0; n < dag->num_nodes; n++) {
      const struct mgc_instr *I = dag->nodes[n].instr;
      struct candidate *c = &s->nodes[n];
      struct change change = {0};

      /* In its turn, the flags say what dies. A value may be read twice. */
      mgc_foreach_src_value(I, src, i) {
         struct reads *reads = &s->reads[src->value[i]];
         const bool last = src->last >> i & 1;

         change.after[file_of(src)] -= last && !(reads->left && reads->dies);
         reads->left++;
         reads->dies = last;
      }
      add_results(&change, I);

      mgc_foreach_dst_value(I, dst, i)
         c->results[file_of(dst)]++;
      for (unsigned f = 0; f < NUM_FILES; f++) {
         c->need[f] = live[f] + MAX2(change.during[f], 0);
         live[f] += change.after[f];
      }
   }
}

/* The most that the instructions before a node need. */
struct overtaken {
   uint32_t node;
   int32_t need[NUM_FILES];
};

static bool
fits(struct scheduler *s, uint32_t node, struct overtaken *overtaken)
{
   const uint8_t *results = s->nodes[node].results;
   const struct mgc_instr *I = s->dag->nodes[node].instr;

   for (; overtaken->node < node; overtaken->node++) {
      for (unsigned f = 0; f < NUM_FILES; f++)
         overtaken->need[f] =
            MAX2(overtaken->need[f], s->nodes[overtaken->node].need[f]);
   }

   /* The last free registers are seldom an aligned four, and making them so
    * would cost moves. A wide load goes early only with as many to spare.
    */
   if (results[GPRS] == MGC_MAX_VECTOR &&
       overtaken->need[GPRS] + 2 * MGC_MAX_VECTOR > s->budget[GPRS])
      return false;

   if (overtaken->need[GPRS] + results[GPRS] <= s->budget[GPRS] &&
       overtaken->need[PREDS] + results[PREDS] <= s->budget[PREDS])
      return true;

   const struct change c = consume(s, I);
   put_back_reads(s, I);

   for (unsigned f = 0; f < NUM_FILES; f++) {
      if ((c.during[f] > 0 && s->live[f] + c.during[f] > s->budget[f]) ||
          (c.after[f] > 0 && overtaken->need[f] + c.after[f] > s->budget[f]))
         return false;
   }
   return true;
}

static uint32_t
issue_time(const struct scheduler *s, const struct candidate *c)
{
   return MAX3(s->cycle, c->ready_at, s->pipe_free_at[c->pipe]);
}

/* Lower is sooner, and then more critical. */
static uint64_t
rank(const struct scheduler *s, uint32_t node)
{
   return (uint64_t)issue_time(s, &s->nodes[node]) << 32 |
          ~s->nodes[node].height;
}

/* Returns a place in the ready list. The first is always possible. */
static unsigned
choose(struct scheduler *s)
{
   const bool allocated = s->dag->allocated;
   struct overtaken overtaken = {.node = s->head};
   uint64_t least = rank(s, s->head);
   unsigned best = 0;

   for (unsigned place = 1; place < s->num_ready; place++) {
      const uint32_t node = s->ready[place];

      if (rank(s, node) < least && (allocated || fits(s, node, &overtaken))) {
         least = rank(s, node);
         best = place;
      }
   }
   return best;
}

/* Its results are live, and its sources dead, for all that it overtakes. */
static void
account(struct scheduler *s, const struct mgc_instr *I, uint32_t node)
{
   const struct change c = consume(s, I);

   for (unsigned f = 0; f < NUM_FILES; f++) {
      s->live[f] += c.after[f];
      for (uint32_t n = s->head; c.after[f] && n < node; n++)
         s->nodes[n].need[f] += c.after[f];
   }
}

static void
make_ready(struct scheduler *s, uint32_t node)
{
   unsigned place = s->num_ready++;

   for (; place && s->ready[place - 1] > node; place--)
      s->ready[place] = s->ready[place - 1];
   s->ready[place] = node;
}

static void
issue(struct scheduler *s, unsigned place)
{
   const uint32_t node = s->ready[place];
   struct candidate *c = &s->nodes[node];
   struct mgc_instr *I = s->dag->nodes[node].instr;
   const uint32_t time = issue_time(s, c);

   s->num_ready--;
   memmove(&s->ready[place], &s->ready[place + 1],
           (s->num_ready - place) * sizeof(s->ready[0]));

   if (!s->dag->allocated)
      account(s, I, node);

   c->issued = true;
   c->need[GPRS] = c->need[PREDS] = NO_NEED;
   s->cycle = time + 1;
   if (I->op < SM90_OP_COUNT)
      s->pipe_free_at[c->pipe] = time + sm90_issue_cycles(I->op);

   mgc_dag_foreach_out(s->dag, node, edge) {
      struct candidate *next = &s->nodes[edge->to];

      next->ready_at = MAX2(next->ready_at, time + edge->latency);
      if (--next->waiting_for == 0 && edge->to < s->end)
         make_ready(s, edge->to);
   }

   list_del(&I->link);
   list_addtail(&I->link, s->dag->end);
}

static void
slide_window(struct scheduler *s)
{
   const uint32_t size = s->dag->allocated ? WINDOW_ALLOCATED : WINDOW;

   while (s->nodes[s->head].issued)
      s->head++;

   for (; s->end < MIN2(s->head + size, s->dag->num_nodes); s->end++) {
      if (!s->nodes[s->end].waiting_for)
         make_ready(s, s->end);
   }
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

   s->head = s->end = 0;
   for (uint32_t left = dag->num_nodes; left > 0; left--) {
      slide_window(s);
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
      s->reads[src->value[i]].dies = src->last >> i & 1;
   put_back_reads(s, I);
   account(s, I, 0);
}

static void
schedule_block(struct scheduler *s, struct mgc_block *block)
{
   struct mgc_dag *dag = s->dag;

   s->live[GPRS] = s->live[PREDS] = 0;
   if (!dag->allocated) {
      mgc_foreach_live_in(block, value)
         s->live[mgc_value(dag->shader, *value)->file == SM90_FILE_PRED]++;
   }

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
   assert(shader->phase == MGC_PHASE_LEGAL);
   assert(shader->known & MGC_KNOWN_LIVENESS);

   struct scheduler s = {
      .dag = mgc_dag_create(shader, false),
      .budget = {(int32_t)gprs, MGC_PRED_COUNT},
   };

   s.reads = rzalloc_array(s.dag, struct reads, mgc_num_values(shader));
   schedule(shader, &s);

   shader->known &= ~MGC_KNOWN_LIVENESS;
}

void
mgc_schedule_allocated(struct mgc_shader *shader)
{
   assert(shader->phase == MGC_PHASE_MACHINE);

   schedule(shader, &(struct scheduler){.dag = mgc_dag_create(shader, true)});
}
