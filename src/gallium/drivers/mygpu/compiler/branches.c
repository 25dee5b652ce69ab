/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Tidies the control flow after allocation, when the copies on the edges are
 * known: predicates short blocks, joins straight lines, and then adds the
 * jumps.
 */

#include "branches.h"

#include "builder.h"

/* Instructions worth predicating to remove a divergent if, a uniform one, and
 * a single jump.
 */
#define MAX_DIVERGENT 14
#define MAX_UNIFORM   4
#define MAX_HOISTED   3

/* Instructions of a loop's test that are worth repeating at its end. */
#define MAX_REPEATED 4

static struct mgc_instr *
branch_of(const struct mgc_block *block)
{
   return block->succ[1] ? mgc_last_instr(block) : NULL;
}

static struct mgc_block *
next_block(const struct mgc_shader *s, const struct mgc_block *block)
{
   return block->link.next == &s->blocks
             ? NULL
             : list_entry(block->link.next, struct mgc_block, link);
}

static void
replace_pred(struct mgc_block *block, const struct mgc_block *old,
             struct mgc_block *replacement)
{
   mgc_foreach_pred(block, pred) {
      if (*pred == old)
         *pred = replacement;
   }
}

static bool
can_predicate(const struct mgc_instr *I, mgc_operand condition)
{
   const struct mgc_effects effects = mgc_effects(I);

   mgc_foreach_dst(I, dst) {
      if (dst->file == SM90_FILE_UGPR ||
          (dst->file == SM90_FILE_PRED && dst->index == condition.index))
         return false;
   }

   if (I->guard.file != SM90_FILE_NONE || effects.is_collective ||
       (effects.is_boundary && I->op != SM90_OP_BREAK))
      return false;

   /* ptxas branches around arithmetic on doubles. */
   return I->op >= SM90_OP_COUNT || sm90_op_infos[I->op].pipe != SM90_PIPE_FP64;
}

static bool
is_short(const struct mgc_block *block, mgc_operand condition, unsigned limit)
{
   if (mgc_num_preds(block) != 1 || !block->succ[0] || block->succ[1])
      return false;

   mgc_foreach_instr(block, I) {
      if (limit-- == 0 || !can_predicate(I, condition))
         return false;
   }
   return true;
}

/* Moves a successor's instructions above the branch, and goes past it. */
static void
absorb(struct mgc_block *block, unsigned side)
{
   struct mgc_instr *branch = branch_of(block);
   struct mgc_block *succ = block->succ[side];

   mgc_foreach_instr(succ, I)
      I->guard = side ? mgc_not(branch->src[0]) : branch->src[0];

   list_splicetail(&succ->instrs, &branch->link);
   list_del(&succ->link);
   block->succ[side] = succ->succ[0];
   replace_pred(succ->succ[0], succ, block);
}

static void
remove_branch(struct mgc_block *block)
{
   struct mgc_instr *branch = branch_of(block);

   if (branch->partner) {
      list_del(&branch->partner->partner->link);
      list_del(&branch->partner->link);
   }

   list_del(&branch->link);
   util_dynarray_delete_unordered(&block->succ[1]->preds, struct mgc_block *,
                                  block);
   block->succ[1] = NULL;
}

static bool
has_slow_instr(const struct mgc_block *block)
{
   mgc_foreach_instr(block, I) {
      if (I->op < SM90_OP_COUNT && sm90_needs_scoreboard(I->op))
         return true;
   }
   return false;
}

static bool
predicate(struct mgc_block *block)
{
   const mgc_operand condition = branch_of(block)->src[0];
   const unsigned limit =
      branch_of(block)->uniform ? MAX_UNIFORM : MAX_DIVERGENT;
   struct mgc_block **succ = block->succ;

   if (succ[0] == succ[1]) {
      remove_branch(block);
      return true;
   }

   if (succ[0]->succ[0] == succ[1]->succ[0] &&
       is_short(succ[0], condition, limit) &&
       is_short(succ[1], condition, limit)) {
      /* A write after a load's would wait for it, whatever the guards. */
      const bool second = has_slow_instr(succ[1]);
      absorb(block, !second);
      absorb(block, second);
      return true;
   }

   for (unsigned side = 0; side < 2; side++) {
      if (is_short(succ[side], condition, MAX_HOISTED)) {
         absorb(block, side);
         return true;
      }
   }
   return false;
}

static bool
join(const struct mgc_shader *s, struct mgc_block *block)
{
   struct mgc_block *succ = block->succ[0];

   if (!succ || succ != next_block(s, block) || mgc_num_preds(succ) != 1)
      return false;

   list_splicetail(&succ->instrs, &block->instrs);
   list_del(&succ->link);

   for (unsigned i = 0; i < 2; i++) {
      block->succ[i] = succ->succ[i];
      if (succ->succ[i])
         replace_pred(succ->succ[i], succ, block);
   }
   return true;
}

static bool
is_short_test(const struct mgc_block *block)
{
   const struct mgc_instr *branch = branch_of(block);
   unsigned count = 0;

   mgc_foreach_instr(block, I) {
      if (I != branch && (++count > MAX_REPEATED || mgc_effects(I).is_boundary))
         return false;
   }
   return branch;
}

/* Saves a jump in each pass, and lets the test start early. */
static void
repeat_loop_test(struct mgc_shader *s, struct mgc_block *block)
{
   struct mgc_block *header = block->succ[0];
   struct mgc_builder b = mgc_at_end(s, block);

   if (!header || block->succ[1] || header->index >= block->index ||
       !is_short_test(header))
      return;

   mgc_foreach_instr(header, I) {
      struct mgc_instr *copy = mgc_insert(&b, I->op, I->num_srcs);
      const struct list_head link = copy->link;

      memcpy(copy, I, sizeof(*I) + I->num_srcs * sizeof(I->src[0]));
      copy->link = link;
   }

   util_dynarray_delete_unordered(&header->preds, struct mgc_block *, block);
   block->succ[0] = NULL;
   for (unsigned i = 0; i < 2; i++)
      mgc_link_blocks(block, header->succ[i]);
}

void
mgc_simplify_branches(struct mgc_shader *s)
{
   assert(s->phase == MGC_PHASE_MACHINE);

   mgc_foreach_block_rev(s, block) {
      while (branch_of(block) ? predicate(block) : join(s, block))
         ;
   }

   mgc_foreach_block(s, block)
      repeat_loop_test(s, block);
}

static void
jump(struct mgc_builder *b, struct mgc_block *target, mgc_operand guard)
{
   struct mgc_instr *I = MGC_EMIT(b, SM90_OP_BRA);

   I->target = target;
   I->guard = guard;
}

static void
remove_fences(struct mgc_block *block)
{
   mgc_foreach_instr_safe(block, I) {
      if (I->op == MGC_OP_FENCE)
         list_del(&I->link);
   }
}

void
mgc_insert_branches(struct mgc_shader *s)
{
   assert(s->phase == MGC_PHASE_MACHINE);

   mgc_foreach_block(s, block) {
      struct mgc_builder b = mgc_at_end(s, block);
      struct mgc_instr *branch = branch_of(block);
      const struct mgc_block *next = next_block(s, block);
      unsigned otherwise = 0;

      if (s->has_fences)
         remove_fences(block);

      if (branch) {
         list_del(&branch->link);
         otherwise = block->succ[0] != next;
         jump(&b, block->succ[!otherwise],
              otherwise ? branch->src[0] : mgc_not(branch->src[0]));
      }

      if (block->succ[otherwise] && block->succ[otherwise] != next)
         jump(&b, block->succ[otherwise], (mgc_operand){0});
   }

   s->phase = MGC_PHASE_JUMPS;
}
