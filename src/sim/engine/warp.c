/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A warp's control flow. Lanes that part become splits, which run one after
 * another, and join again only at a BSYNC or WARPSYNC that names them. Without
 * YIELD nothing makes a split give way, so lanes must not spin on each other.
 */

#include "util/bitscan.h"
#include "engine.h"

static unsigned
first_lane(uint32_t mask)
{
   return __builtin_ctz(mask);
}

static uint32_t
last_instr(const struct sim_block *block)
{
   return block->first + block->count - 1;
}

static void
poison_rows(struct sim_warp *w, unsigned first, uint16_t *ready,
            uint16_t needed)
{
   if (likely(needed <= *ready))
      return;

   sim_poison(w->rows[first + *ready], (needed - *ready) * sizeof(w->rows[0]));
   *ready = needed;
}

/* General registers wait for a block that names them. */
static void
prepare_registers(struct sim_warp *w, const struct sim_program *program)
{
   const struct sim_registers *used = &program->registers;

   poison_rows(w, SIM_ROW_UGPR, &w->ready.ugprs, used->ugprs);
   poison_rows(w, SIM_ROW_BAR, &w->ready.barriers, used->barriers);
}

void
sim_warp_start(struct sim_warp *w, uint32_t lanes)
{
   for (unsigned i = 0; i < SIM_PRED_COUNT; i++)
      w->pred[i] = i % 2 ? ~SIM_POISON : SIM_POISON;
   w->pred[SIM_PRED_TRUE] = SIM_ALL_LANES;
   w->pred[SIM_PRED_FALSE] = 0;

   w->active = w->alive = lanes;
   w->block = w->worker->job->entry;
   w->instructions = 0;
   w->trace.lanes = lanes;
   util_dynarray_clear(&w->trace.bytes);
   w->at_barrier = false;
   w->split_count = 0;
   w->ready = (struct sim_registers){0};
   w->local_ready[0] = w->local_ready[1] = 0;
   prepare_registers(w, w->block->program);
}

static void
push_split(struct sim_warp *w, const struct sim_block *block, uint32_t mask,
           enum sim_wait wait)
{
   w->splits[w->split_count++] = (struct sim_split){block, mask, wait};
}

static struct sim_split
take_split(struct sim_warp *w, unsigned index)
{
   struct sim_split split = w->splits[index];

   w->split_count--;
   for (unsigned i = index; i < w->split_count; i++)
      w->splits[i] = w->splits[i + 1];
   return split;
}

/* The lanes that must be at the end of a block before `mask` may go on. */
static uint32_t
lanes_awaited(struct sim_warp *w, const struct sim_block *block, uint32_t mask)
{
   if (block->exit == SIM_EXIT_WARPSYNC &&
       sim_last_instr(block)->op == SM90_OP_WARPSYNC_ALL)
      return w->alive;
   return sim_row(w, block->row)[first_lane(mask)] & w->alive;
}

static bool
wait_together(struct sim_warp *w, const struct sim_split *a,
              const struct sim_split *b, uint32_t awaited)
{
   if (a->wait != b->wait || !(b->mask & awaited))
      return false;
   if (a->wait == SIM_WAIT_SYNC)
      return a->block->row == b->block->row;
   return lanes_awaited(w, b->block, b->mask) == awaited;
}

static bool
is_excused(enum sim_rule rule, const struct sim_block *first,
           const struct sim_block *second)
{
   return first->program == second->program &&
          sim_is_excused(first->program, rule, last_instr(first),
                         last_instr(second));
}

/* Whether two splits that waited for each other go on as one. */
static bool
joins(struct sim_warp *w, const struct sim_split *a, const struct sim_split *b)
{
   if (a->block == b->block || a->wait != SIM_WAIT_WARPSYNC)
      return a->block == b->block;
   if (is_excused(SIM_RULE_ONE_WARPSYNC, a->block, b->block))
      return true;

   /* ptxas has another form for that, so these may wait for ever. */
   w->block = a->block;
   sim_warp_fault(w, last_instr(a->block), (int)first_lane(a->mask),
                  "WARPSYNC at two addresses: lanes 0x%08x wait at %s", b->mask,
                  sim_describe(b->block->program, last_instr(b->block)).text);
}

/* Makes the splits within `lanes` ready. */
static void
release(struct sim_warp *w, uint32_t lanes)
{
   struct sim_split released[SIM_LANES];
   unsigned count = 0;

   for (unsigned i = w->split_count; i--;) {
      if (!(w->splits[i].mask & lanes))
         continue;

      struct sim_split split = take_split(w, i);
      unsigned same = 0;
      while (same < count && !joins(w, &released[same], &split))
         same++;
      if (same == count)
         released[count++] = split;
      else
         released[same].mask |= split.mask;
   }

   while (count--)
      push_split(w, released[count].block->next, released[count].mask,
                 SIM_READY);
}

/* The lanes that a split does not wait for, although it names them. */
static uint32_t
deserters(const struct sim_warp *w, const struct sim_split *split)
{
   uint32_t lanes = 0;

   for (unsigned i = 0; i < w->split_count; i++) {
      if (w->splits[i].wait != SIM_READY &&
          is_excused(SIM_RULE_NO_DESERTION, split->block, w->splits[i].block))
         lanes |= w->splits[i].mask;
   }
   return lanes;
}

/* When nothing else can run, it is `stuck`. */
static bool
try_release(struct sim_warp *w, const struct sim_split *split, bool stuck)
{
   uint32_t awaited = lanes_awaited(w, split->block, split->mask);
   uint32_t arrived = split->mask;

   for (unsigned i = 0; i < w->split_count; i++) {
      if (wait_together(w, split, &w->splits[i], awaited))
         arrived |= w->splits[i].mask;
   }
   if (awaited & ~arrived & ~(stuck ? deserters(w, split) : 0))
      return false;

   release(w, arrived);
   return true;
}

static void
resume(struct sim_warp *w, unsigned index)
{
   struct sim_split split = take_split(w, index);

   w->block = split.block;
   w->active = split.mask;
}

static void
stop_at_barrier(struct sim_warp *w)
{
   const struct sim_split *split = &w->splits[0];

   w->block = split->block;
   if (w->split_count == 1 && split->wait == SIM_WAIT_BARRIER) {
      resume(w, 0);
      w->at_barrier = true;
      return;
   }

   sim_warp_fault(w, last_instr(split->block), (int)first_lane(split->mask),
                  "%s: lanes 0x%08x wait here, and lanes 0x%08x elsewhere",
                  split->wait == SIM_WAIT_BARRIER
                     ? "barrier in a divergent warp"
                     : "deadlock",
                  split->mask, w->alive & ~split->mask);
}

static bool
resume_any(struct sim_warp *w, bool stuck)
{
   for (unsigned i = w->split_count; i--;) {
      const struct sim_split *split = &w->splits[i];

      if (split->wait == SIM_READY) {
         resume(w, i);
         return true;
      }
      if (split->wait != SIM_WAIT_BARRIER && try_release(w, split, stuck)) {
         resume(w, w->split_count - 1);
         return true;
      }
   }
   return false;
}

/* Picks lanes to run when the last have stopped. Returns false if none can. */
static bool
schedule(struct sim_warp *w)
{
   if (resume_any(w, false) ||
       (w->block->program->dialect && resume_any(w, true)))
      return true;

   if (w->split_count)
      stop_at_barrier(w);
   return false;
}

/* Sends the active lanes in `mask` to one block, and the rest to another. */
static void
diverge(struct sim_warp *w, uint32_t mask, const struct sim_block *to,
        const struct sim_block *rest)
{
   struct sim_device *dev = w->worker->job->dev;
   const bool shuffle =
      dev->options.seed && !is_excused(SIM_RULE_ANY_ORDER, w->block, w->block);

   push_split(w, to, mask, SIM_READY);
   push_split(w, rest, w->active & ~mask, SIM_READY);
   resume(w, w->split_count - 1 - (shuffle ? sim_random(dev, 2) : 0));
}

static const struct sim_block *
find_jump_target(struct sim_warp *w, unsigned lane, uint64_t va)
{
   struct sim_worker *worker = w->worker;
   unsigned slot = (va >> 4 ^ va >> 10) % SIM_JUMP_CACHE_SIZE;

   if (worker->jumps[slot].va != va || !worker->jumps[slot].block) {
      struct sim_error error = {0};

      worker->jumps[slot].va = va;
      worker->jumps[slot].block = sim_find_code(worker->job, va, &error);
      if (!worker->jumps[slot].block)
         sim_warp_fault(w, last_instr(w->block), (int)lane, "%s", error.text);
      if (w->block == worker->job->entry && worker->index == 0)
         worker->job->kernel = worker->jumps[slot].block->program;
   }
   return worker->jumps[slot].block;
}

static void
jump(struct sim_warp *w, uint32_t mask)
{
   const uint32_t *low = sim_row(w, w->block->row), *high = low + SIM_LANES;

   while (mask) {
      unsigned lane = first_lane(mask);
      uint32_t together = mask, differences = 0;

      for (unsigned i = 0; i < SIM_LANES; i++)
         differences |= (low[i] ^ low[lane]) | (high[i] ^ high[lane]);
      for (unsigned i = 0; differences && i < SIM_LANES; i++)
         together &=
            ~((uint32_t)(low[i] != low[lane] || high[i] != high[lane]) << i);

      const struct sim_block *to =
         find_jump_target(w, lane, (uint64_t)high[lane] << 32 | low[lane]);
      prepare_registers(w, to->program);
      push_split(w, to, together, SIM_READY);
      mask &= ~together;
   }
}

/* The lanes of `mask` that give a WARPSYNC the same mask as the first does. */
static uint32_t
lanes_that_agree(struct sim_warp *w, uint32_t mask)
{
   const uint32_t *masks = sim_row(w, w->block->row);
   uint32_t lanes = 0;

   u_foreach_bit(lane, mask)
      lanes |= (uint32_t)(masks[lane] == masks[first_lane(mask)]) << lane;
   return lanes;
}

static void
wait_at_warpsync(struct sim_warp *w, uint32_t mask)
{
   const bool may_differ = is_excused(SIM_RULE_ONE_MASK, w->block, w->block);

   while (mask) {
      const uint32_t group = may_differ ? lanes_that_agree(w, mask) : mask;
      const uint32_t awaited = lanes_awaited(w, w->block, group);

      if (group & ~awaited) {
         sim_warp_fault(w, last_instr(w->block),
                        (int)first_lane(group & ~awaited),
                        "the lane is not in its own mask 0x%08x", awaited);
      }
      push_split(w, w->block, group, SIM_WAIT_WARPSYNC);
      mask &= ~group;
   }
}

/* Runs a block's last instruction. Returns false if the warp cannot go on. */
static bool
leave_block(struct sim_warp *w, uint32_t mask)
{
   const struct sim_block *block = w->block;

   if (mask != w->active)
      push_split(w, block->next, w->active & ~mask, SIM_READY);

   switch (block->exit) {
   case SIM_EXIT_SYNC:
      push_split(w, block, mask, SIM_WAIT_SYNC);
      break;
   case SIM_EXIT_WARPSYNC:
      wait_at_warpsync(w, mask);
      break;
   case SIM_EXIT_BARRIER:
      push_split(w, block, mask, SIM_WAIT_BARRIER);
      break;
   case SIM_EXIT_JUMP:
      jump(w, mask);
      break;
   default:
      w->alive &= ~mask;
   }
   return schedule(w);
}

static bool
follow(struct sim_warp *w, const struct sim_block *block)
{
   const uint32_t active = w->active;
   uint32_t mask = active & w->pred[block->guard] & w->pred[block->condition];

   if (block->exit == SIM_EXIT_BRANCH && mask) {
      if (mask == active)
         w->block = block->taken;
      else
         diverge(w, mask, block->taken, block->next);
      return true;
   }

   if (!mask || block->exit == SIM_EXIT_NEXT ||
       (block->exit == SIM_EXIT_SYNC && mask == active &&
        !(sim_row(w, block->row)[first_lane(mask)] & w->alive & ~mask))) {
      w->block = block->next;
      return true;
   }
   return leave_block(w, mask);
}

static void
count_block(struct sim_warp *w, const struct sim_block *block, uint32_t active)
{
   const struct sim_program *program = block->program;
   struct sim_block_count *count =
      &program->counts[(size_t)w->worker->index * program->block_count +
                       (block - program->blocks)];

   count->runs++;
   count->lanes += active == SIM_ALL_LANES ? SIM_LANES : util_bitcount(active);
}

static void
fault_divided(struct sim_warp *w, const struct sim_block *block)
{
   uint32_t index = block->first;

   while (!sim_needs_whole_warp(&block->program->instrs[index].sm90))
      index++;
   sim_warp_fault(w, index, (int)first_lane(w->active),
                  "uniform instruction in a divergent warp");
}

void
sim_warp_run(struct sim_warp *w, unsigned blocks)
{
   const bool profile = w->worker->job->dev->options.profile;
   const bool timed = w->worker->job->timing;
   uint64_t instructions = 0;
   bool running = true;

   for (; running && blocks; blocks--) {
      const struct sim_block *block = w->block;
      const unsigned traced = w->trace.bytes.size;
      const uint32_t traced_lanes = w->trace.lanes, active = w->active;

      if (timed)
         sim_trace_block(w, block);

      if (unlikely(block->needs_whole_warp && w->active != w->alive))
         fault_divided(w, block);

      poison_rows(w, SIM_ROW_GPR, &w->ready.gprs, block->gprs);
      block->uops->fn(w, block->uops, w->active);
      running = follow(w, block);

      /* How long one CTA waits for another depends on the host's threads. */
      if (unlikely(block->polls) && running && w->block == block) {
         w->trace.bytes.size = traced;
         w->trace.lanes = traced_lanes;
         continue;
      }

      instructions += block->count;
      if (profile)
         count_block(w, block, active);
   }

   w->instructions += instructions;
   w->worker->counts.instructions += instructions;
}

void
sim_warp_pass_barrier(struct sim_warp *w)
{
   w->at_barrier = false;
   w->block = w->block->next;
}
