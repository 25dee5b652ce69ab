/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Instructions with no fixed latency count on one of six scoreboards, and what
 * depends on them waits for it to drain. Scoreboards are chosen as if no jump
 * were taken, and then the waits follow from a forward analysis of the whole
 * program.
 */

#include "scoreboards.h"

#define NEVER           UINT32_MAX
#define ALL_SCOREBOARDS BITFIELD_MASK(SM90_SCOREBOARD_COUNT)

/* When the code first needs an instruction's results, and its sources back. */
struct deadline {
   uint32_t results;
   uint32_t sources;
};

struct chooser {
   struct util_dynarray deadlines;
   /* For each scoreboard, its first wait and its last use. */
   uint32_t needed_at[SM90_SCOREBOARD_COUNT];
   uint32_t used_at[SM90_SCOREBOARD_COUNT];
};

/* For each register, masks of scoreboards. */
struct pending {
   uint8_t write[MGC_UNIT_COUNT];
   uint8_t read[MGC_UNIT_COUNT];
};

static bool
has_scoreboard(const struct mgc_instr *I)
{
   return I->op < SM90_OP_COUNT && sm90_needs_scoreboard(I->op);
}

static bool
drains(const struct mgc_instr *I)
{
   return I->op == SM90_OP_CALL || I->op == SM90_OP_RET;
}

/* Going backwards, the next position at which each register is touched. */
struct future {
   uint32_t access[MGC_UNIT_COUNT], write[MGC_UNIT_COUNT];
};

static struct deadline
step_back(struct future *next, const struct mgc_instr *I)
{
   struct deadline d = {NEVER, NEVER};

   mgc_foreach_src(I, src) {
      mgc_foreach_unit(src, unit)
         d.sources = MIN2(d.sources, next->write[unit]);
   }
   mgc_foreach_dst(I, dst) {
      mgc_foreach_unit(dst, unit) {
         d.results = MIN2(d.results, next->access[unit]);
         next->access[unit] = next->write[unit] = I->ip;
      }
   }
   mgc_foreach_src(I, src) {
      mgc_foreach_unit(src, unit)
         next->access[unit] = I->ip;
   }
   return d;
}

static void
find_deadlines(struct chooser *c, const struct mgc_shader *s)
{
   struct future next;

   memset(&next, 0xff, sizeof(next));
   mgc_foreach_block_rev(s, block) {
      mgc_foreach_instr_rev(block, I) {
         const struct deadline d = step_back(&next, I);

         if (has_scoreboard(I))
            util_dynarray_append(&c->deadlines, d);
      }
   }
}

/* Sharing makes the earlier of two waits cover both instructions. */
static uint64_t
sharing_cost(const struct chooser *c, unsigned i, uint32_t ip,
             uint32_t deadline)
{
   const uint64_t shared = UINT64_C(1) << 32;

   if (c->needed_at[i] == deadline)
      return 0;
   if (c->needed_at[i] <= ip)
      return 1 + c->used_at[i];
   if (c->needed_at[i] > deadline)
      return shared + c->needed_at[i] - deadline;
   return shared + UINT64_C(4) * (deadline - c->needed_at[i]);
}

static uint8_t
choose(struct chooser *c, uint32_t ip, uint32_t deadline)
{
   unsigned best = 0;

   for (unsigned i = 1; i < SM90_SCOREBOARD_COUNT; i++) {
      if (sharing_cost(c, i, ip, deadline) <
          sharing_cost(c, best, ip, deadline))
         best = i;
   }

   c->needed_at[best] =
      c->needed_at[best] <= ip ? deadline : MIN2(c->needed_at[best], deadline);
   c->used_at[best] = ip;
   return BITFIELD_BIT(best);
}

static bool
has_registers(const mgc_operand *operands, unsigned count)
{
   for (unsigned i = 0; i < count; i++) {
      if (mgc_num_units(&operands[i]))
         return true;
   }
   return false;
}

static void
assign_block(struct chooser *c, const struct mgc_block *block)
{
   mgc_foreach_instr(block, I) {
      if (!has_scoreboard(I))
         continue;

      const struct deadline d =
         util_dynarray_pop(&c->deadlines, struct deadline);

      if (has_registers(I->dst, MGC_MAX_DSTS))
         I->control.write = choose(c, I->ip, d.results);

      /* The results' scoreboard also frees the sources, only later. */
      if (has_registers(I->src, I->num_srcs) &&
          (!I->control.write || d.sources < d.results))
         I->control.read = choose(c, I->ip, d.sources);
      if (I->control.read == I->control.write)
         I->control.read = 0;
   }
}

static uint8_t
needed_waits(const struct pending *p, const struct mgc_instr *I)
{
   uint8_t wait = 0;

   mgc_foreach_unit(&I->guard, unit)
      wait |= p->write[unit];
   mgc_foreach_src(I, src) {
      mgc_foreach_unit(src, unit)
         wait |= p->write[unit];
   }
   mgc_foreach_dst(I, dst) {
      mgc_foreach_unit(dst, unit)
         wait |= p->write[unit] | p->read[unit];
   }
   return wait;
}

static void
step(struct pending *p, struct mgc_instr *I, bool wait_always)
{
   struct sm90_control *control = &I->control;

   control->wait =
      wait_always || drains(I) ? ALL_SCOREBOARDS : needed_waits(p, I);

   if (control->wait) {
      const uint8_t rest = ~control->wait;
      for (unsigned unit = 0; unit < MGC_UNIT_COUNT; unit++) {
         p->write[unit] &= rest;
         p->read[unit] &= rest;
      }
   }

   if (!control->read && !control->write)
      return;

   mgc_foreach_dst(I, dst) {
      mgc_foreach_unit(dst, unit)
         p->write[unit] |= control->write;
   }
   mgc_foreach_src(I, src) {
      mgc_foreach_unit(src, unit)
         p->read[unit] |= control->read ? control->read : control->write;
   }
}

static bool
merge(struct pending *into, const struct pending *from)
{
   uint8_t added = 0;

   for (unsigned unit = 0; unit < MGC_UNIT_COUNT; unit++) {
      added |= (from->write[unit] & ~into->write[unit]) |
               (from->read[unit] & ~into->read[unit]);
      into->write[unit] |= from->write[unit];
      into->read[unit] |= from->read[unit];
   }
   return added;
}

static void
insert_waits(struct mgc_shader *s)
{
   struct pending *entry = calloc(s->num_blocks, sizeof(*entry));
   bool *settled = calloc(s->num_blocks, sizeof(*settled));

   for (bool again = true; again;) {
      again = false;

      mgc_foreach_block(s, block) {
         if (settled[block->index])
            continue;
         settled[block->index] = true;

         struct pending p = entry[block->index];
         mgc_foreach_instr(block, I)
            step(&p, I, s->debug & MYGPU_COMPILER_DEBUG_STALL);

         for (unsigned i = 0; i < 2 && block->succ[i]; i++) {
            const unsigned index = block->succ[i]->index;
            if (merge(&entry[index], &p)) {
               settled[index] = false;
               again |= index <= block->index;
            }
         }
      }
   }

   free(entry);
   free(settled);
}

void
mgc_insert_scoreboards(struct mgc_shader *s)
{
   assert(s->phase == MGC_PHASE_JUMPS);

   struct chooser c = {0};
   uint32_t ip = 0;

   mgc_foreach_block(s, block) {
      block->start_ip = ip + 1;
      mgc_foreach_instr(block, I)
         I->ip = ++ip;
   }

   find_deadlines(&c, s);
   mgc_foreach_block(s, block)
      assign_block(&c, block);

   s->info.stats.instructions = ip;
   util_dynarray_fini(&c.deadlines);
   insert_waits(s);

   s->phase = MGC_PHASE_SCOREBOARDS;
}
