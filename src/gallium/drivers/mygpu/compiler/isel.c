/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Control flow. Lanes that part at a divergent if or loop meet again at its
 * end, at a convergence barrier. A break first takes its lanes out of the
 * barriers of the ifs that it leaves.
 */

#include "isel.h"

#include "isel_flatten.h"
#include "isel_int.h"
#include "isel_intrinsic.h"
#include "isel_memory.h"
#include "nir_deep_breaks.h"
#include "print.h"

struct isel_scope {
   struct isel_scope *outer;
   const nir_cf_node *node;
   unsigned depth;

   /* A barrier, or where they have run out, the mask of the lanes. */
   struct mgc_instr *bssy;
   mgc_operand mask;
};

static void select_list(struct isel *ctx, struct exec_list *list);

mgc_operand *
isel_define(struct isel *ctx, const nir_def *def)
{
   return ctx->words[def->index] = mgc_alloc(
             &ctx->b.shader->arena, isel_num_words(def) * sizeof(mgc_operand));
}

void
isel_define_vector(struct isel *ctx, const nir_def *def, mgc_operand vector)
{
   const unsigned count = isel_num_words(def);
   mgc_operand *words = isel_define(ctx, def);

   for (unsigned i = 0; i < count; i++)
      words[i] = count == 1 ? vector : mgc_component(vector, i);
}

mgc_operand
isel_join(struct isel *ctx, struct isel_pair pair)
{
   if (mgc_is_imm(pair.lo, 0) && mgc_is_imm(pair.hi, 0))
      return mgc_rz();

   if (pair.lo.file == SM90_FILE_CBUF && pair.hi.file == SM90_FILE_CBUF &&
       pair.lo.index % 8 == 0 && pair.hi.index == pair.lo.index + 4) {
      pair.lo.size = 2;
      return pair.lo;
   }

   return mgc_vector(&ctx->b, (mgc_operand[]){pair.lo, pair.hi}, 2);
}

/* Undefined values are zero, so that nothing depends on a stale register. */
static void
select_constant(struct isel *ctx, const nir_def *def,
                const nir_const_value *values)
{
   mgc_operand *word = isel_define(ctx, def);

   for (unsigned i = 0; i < def->num_components; i++) {
      const uint64_t bits =
         values ? nir_const_value_as_uint(values[i], def->bit_size) : 0;

      *word++ = def->bit_size == 1 ? mgc_bool(bits) : mgc_imm(bits);
      if (def->bit_size == 64)
         *word++ = mgc_imm(bits >> 32);
   }
}

static bool
is_reachable(const nir_block *block)
{
   return block->index == 0 || block->imm_dom;
}

static unsigned
count_reachable_preds(nir_block *block)
{
   unsigned count = 0;

   nir_foreach_pred(pred, block)
      count += is_reachable(pred);
   return count;
}

static void
select_phi(struct isel *ctx, nir_phi_instr *phi)
{
   const unsigned num_preds = count_reachable_preds(phi->instr.block);

   if (num_preds == 1) {
      nir_foreach_phi_src(src, phi) {
         if (is_reachable(src->pred))
            ctx->words[phi->def.index] = ctx->words[src->src.ssa->index];
      }
      return;
   }

   const unsigned file =
      phi->def.bit_size == 1 ? SM90_FILE_PRED : SM90_FILE_GPR;
   const unsigned count = isel_num_words(&phi->def);
   mgc_operand *words = isel_define(ctx, &phi->def);

   for (unsigned i = 0; i < count; i++) {
      words[i] = mgc_define(&ctx->b, mgc_insert(&ctx->b, MGC_OP_PHI, num_preds),
                            0, file, 1);
   }
}

/* Whether a phi is read only where the if before it has taken its first side.
 */
static bool
is_read_only_if_taken(nir_phi_instr *phi)
{
   nir_cf_node *before = nir_cf_node_prev(&phi->instr.block->cf_node);

   if (!before || before->type != nir_cf_node_if)
      return false;

   nir_foreach_use_including_if(use, &phi->def)
   {
      nir_block *block = nir_src_get_block(use);
      nir_cf_node *parent = block->cf_node.parent;

      if (parent->type != nir_cf_node_if ||
          block != nir_if_first_then_block(nir_cf_node_as_if(parent)) ||
          nir_cf_node_as_if(parent)->condition.ssa !=
             nir_cf_node_as_if(before)->condition.ssa)
         return false;
   }
   return true;
}

static void
fill_phi(struct isel *ctx, nir_phi_instr *phi)
{
   struct mgc_shader *s = ctx->b.shader;
   const unsigned count = isel_num_words(&phi->def);

   /* A source that is left out needs no copy. */
   const nir_block *unread =
      is_read_only_if_taken(phi)
         ? nir_if_last_else_block(
              nir_cf_node_as_if(nir_cf_node_prev(&phi->instr.block->cf_node)))
         : NULL;

   nir_foreach_phi_src(src, phi) {
      if (!is_reachable(src->pred) || src->pred == unread)
         continue;

      struct mgc_block *pred = ctx->blocks[src->pred->index];
      struct mgc_builder b = mgc_at_end(s, pred);

      for (unsigned i = 0; i < count; i++) {
         mgc_operand word = ctx->words[src->src.ssa->index][i];
         if (word.neg && word.value[0])
            word = MGC_PRED(&b, SM90_OP_PLOP3, {word}, .mod.lut = MGC_LUT_A);

         const uint32_t result = ctx->words[phi->def.index][i].value[0];
         mgc_value(s, result)->def->src[pred->pred_index] = word;
      }
   }
}

static void
open_scope(struct isel *ctx, struct isel_scope *scope, nir_cf_node *node)
{
   const unsigned depth = ctx->scope ? ctx->scope->depth + 1 : 0;
   const int barrier = mgc_nir_barrier_for(node, depth, ctx->b.shader->entry);

   *scope =
      (struct isel_scope){.outer = ctx->scope, .node = node, .depth = depth};
   ctx->scope = scope;

   if (barrier != MGC_NO_BARRIER) {
      scope->bssy = mgc_insert(&ctx->b, SM90_OP_BSSY, 0);
      scope->bssy->dst[0] = mgc_reg(SM90_FILE_BAR, barrier);
   } else {
      scope->mask = MGC_GPR(&ctx->b, SM90_OP_VOTE, {mgc_bool(true)},
                            .mod.mode = SM90_VOTE_ANY);
   }
}

/* Phis go in before the instruction that this returns. */
static struct mgc_instr *
close_scope(struct isel *ctx, const nir_block *after)
{
   const struct isel_scope *scope = ctx->scope;
   struct mgc_builder b = mgc_at_end(ctx->b.shader, ctx->blocks[after->index]);

   ctx->scope = scope->outer;
   if (!scope->bssy) {
      MGC_EMIT(&b, SM90_OP_WARPSYNC, {scope->mask});
      return NULL;
   }

   struct mgc_instr *bsync = MGC_EMIT(&b, SM90_OP_BSYNC, {scope->bssy->dst[0]});
   bsync->partner = scope->bssy;
   scope->bssy->partner = bsync;

   /* After a BREAK, ptxas does not trust barriers alone to join the warp. */
   if (ctx->left_a_barrier && ctx->level->converged) {
      MGC_EMIT(&b, SM90_OP_WARPSYNC_ALL);
      ctx->left_a_barrier = false;
   }
   return bsync;
}

static void
select_break(struct isel *ctx, nir_block *block)
{
   for (const nir_cf_node *node = block->cf_node.parent;
        node->type == nir_cf_node_if; node = node->parent) {
      const struct isel_scope *scope = ctx->scope;
      while (scope && scope->node != node)
         scope = scope->outer;

      if (scope) {
         assert(scope->bssy && "mgc_nir_lower_deep_breaks has run");
         MGC_EMIT(&ctx->b, SM90_OP_BREAK, {scope->bssy->dst[0]});
         ctx->left_a_barrier = true;
      }
   }
}

void
isel_instr(struct isel *ctx, nir_instr *instr)
{
   switch (instr->type) {
   case nir_instr_type_phi:
      break;
   case nir_instr_type_alu:
      isel_alu(ctx, nir_instr_as_alu(instr));
      break;
   case nir_instr_type_intrinsic:
      isel_intrinsic(ctx, nir_instr_as_intrinsic(instr));
      break;
   case nir_instr_type_load_const:
      select_constant(ctx, nir_instr_def(instr),
                      nir_instr_as_load_const(instr)->value);
      break;
   case nir_instr_type_undef:
      select_constant(ctx, nir_instr_def(instr), NULL);
      break;
   case nir_instr_type_jump:
      if (nir_instr_as_jump(instr)->type != nir_jump_break)
         mgc_unsupported(instr);
      select_break(ctx, instr->block);
      break;
   default:
      mgc_unsupported(instr);
   }
}

static void
select_exit(struct isel *ctx)
{
   if (ctx->b.shader->entry == MYGPU_ENTRY_KERNEL) {
      mgc_insert(&ctx->b, SM90_OP_EXIT, 0);
      return;
   }

   MGC_EMIT(&ctx->b, MGC_OP_RETURN, {ctx->return_address, ctx->result});
}

/* Takes in the ifs that can be flattened, and returns the last NIR block. */
static nir_block *
select_block(struct isel *ctx, nir_block *nir_block)
{
   struct mgc_block *block = ctx->blocks[nir_block->index];

   block->loop = ctx->loop;
   block->level = ctx->level;
   mgc_append_block(ctx->b.shader, block);

   mgc_enter_block(&ctx->b, block);
   ctx->b.cursor = block->instrs.next;
   nir_foreach_phi(phi, nir_block)
      select_phi(ctx, phi);
   ctx->b.cursor = &block->instrs;

   for (;;) {
      nir_if *nif = nir_block_get_following_if(nir_block);

      nir_foreach_instr(instr, nir_block)
         isel_instr(ctx, instr);
      if (!isel_should_flatten(nif))
         break;

      isel_flatten(ctx, nif);
      nir_block = nir_cf_node_cf_tree_next(&nif->cf_node);
      ctx->blocks[nir_block->index] = block;
   }

   for (unsigned i = 0; i < 2 && nir_block->successors[i]; i++) {
      if (nir_block->successors[i]->successors[0])
         mgc_link_blocks(block, ctx->blocks[nir_block->successors[i]->index]);
      else
         select_exit(ctx);
   }
   return nir_block;
}

static bool
falls_through(nir_block *block)
{
   return is_reachable(block) && !nir_block_ends_in_jump(block);
}

static bool
needs_barrier(const struct isel *ctx, nir_if *nif, nir_block *after)
{
   if (!nir_src_is_divergent(&nif->condition) ||
       !falls_through(nir_if_last_then_block(nif)) ||
       !falls_through(nir_if_last_else_block(nif)))
      return false;

   const nir_cf_node *parent = nif->cf_node.parent;
   const nir_instr *last = nir_block_last_instr(after);

   if (!nir_cf_node_is_last(&after->cf_node) ||
       (last && last->type != nir_instr_type_phi))
      return true;

   /* With nothing left to do, lanes can exit, or meet at the enclosing if. */
   if (parent->type == nir_cf_node_function)
      return ctx->b.shader->entry == MYGPU_ENTRY_FUNCTION;
   return parent->type != nir_cf_node_if || !ctx->scope ||
          ctx->scope->node != parent;
}

/* `before` is the block before a loop or a divergent if, and otherwise NULL. */
static void
select_level(struct isel *ctx, struct exec_list *list, struct mgc_block *before,
             bool divergent)
{
   struct mgc_shader *s = ctx->b.shader;
   struct mgc_level *outer = ctx->level;

   ctx->level = mgc_alloc(&s->arena, sizeof(*ctx->level));
   ctx->level->converged = outer->converged && !divergent;
   ctx->level->anchor = outer->anchor ? outer->anchor : before;

   select_list(ctx, list);
   ctx->level->last_block = s->num_blocks - 1;
   ctx->level = outer;
}

static void
select_if(struct isel *ctx, nir_if *nif)
{
   nir_block *after = nir_cf_node_cf_tree_next(&nif->cf_node);
   const bool reconverge = needs_barrier(ctx, nif, after);
   struct isel_scope scope;

   if (reconverge)
      open_scope(ctx, &scope, &nif->cf_node);

   struct mgc_instr *branch =
      MGC_EMIT(&ctx->b, MGC_OP_BRANCH, {isel_src(ctx, nif->condition)});
   branch->uniform = !nir_src_is_divergent(&nif->condition);

   struct mgc_block *before = branch->uniform ? NULL : ctx->b.block;
   select_level(ctx, &nif->then_list, before, !branch->uniform);
   select_level(ctx, &nif->else_list, before, !branch->uniform);

   if (reconverge)
      branch->partner = close_scope(ctx, after);
}

static void
select_loop(struct isel *ctx, nir_loop *nir_loop)
{
   struct mgc_shader *s = ctx->b.shader;
   nir_block *after = nir_cf_node_cf_tree_next(&nir_loop->cf_node);
   const bool reconverge =
      nir_loop_is_divergent(nir_loop) && is_reachable(after);
   struct isel_scope scope;

   if (reconverge)
      open_scope(ctx, &scope, &nir_loop->cf_node);

   struct mgc_loop *loop = mgc_alloc(&s->arena, sizeof(*loop));
   loop->parent = ctx->loop;
   loop->header = ctx->blocks[nir_loop_first_block(nir_loop)->index];
   s->info.stats.loops++;

   ctx->loop = loop;
   select_level(ctx, &nir_loop->body, ctx->b.block,
                nir_loop_is_divergent(nir_loop));
   ctx->loop = loop->parent;

   if (reconverge)
      close_scope(ctx, after);
}

static void
select_list(struct isel *ctx, struct exec_list *list)
{
   foreach_list_typed(nir_cf_node, node, node, list) {
      if (node->type == nir_cf_node_if)
         select_if(ctx, nir_cf_node_as_if(node));
      else if (node->type == nir_cf_node_loop)
         select_loop(ctx, nir_cf_node_as_loop(node));
      else if (is_reachable(nir_cf_node_as_block(node)))
         node = &select_block(ctx, nir_cf_node_as_block(node))->cf_node;
      else
         return;
   }
}

static mgc_operand
input(struct isel *ctx, unsigned reg, unsigned size)
{
   struct mgc_instr *I = mgc_insert(&ctx->b, MGC_OP_INPUT, 0);
   const mgc_operand value = mgc_define(&ctx->b, I, 0, SM90_FILE_GPR, size);

   I->dst[0].index = reg;
   return value;
}

static void
redefine(struct isel *ctx, mgc_operand *o)
{
   mgc_foreach_value(o, i)
      o->value[i] =
         MGC_GPR(&ctx->b, SM90_OP_MOV, {mgc_component(*o, i)}).value[0];
}

/* Spills follow definitions, so no value from before this may live long. */
static void
select_spill_base(struct isel *ctx)
{
   MGC_EMIT(&ctx->b, MGC_OP_SPILL_BASE, {ctx->scratch_base});

   redefine(ctx, &ctx->scratch_base);
   redefine(ctx, &ctx->return_address);
   for (unsigned i = 0; i < MYGPU_CALL_ARGS; i++)
      redefine(ctx, &ctx->arguments[i]);

   MGC_EMIT(&ctx->b, MGC_OP_BOUNDARY);
   mgc_forget_constants(&ctx->b);
}

static void
select_prologue(struct isel *ctx)
{
   struct mgc_shader *s = ctx->b.shader;

   if (s->entry == MYGPU_ENTRY_FUNCTION) {
      for (unsigned i = 0; i < MYGPU_CALL_ARGS; i++)
         ctx->arguments[i] = input(ctx, MGC_REG_ARGS + i, 1);
      ctx->return_address = input(ctx, MGC_REG_RETURN, 2);
   }

   s->frame.arrays_size = align(ctx->nir->scratch_size, 16);
   s->frame.arrays_in_scratch = s->frame.arrays_size > mgc_stack_limit(s);

   if (s->frame.arrays_in_scratch || s->frame.spills_in_scratch)
      isel_scratch_base(ctx);
   if (s->frame.spills_in_scratch)
      select_spill_base(ctx);
}

void
mgc_select_instructions(struct mgc_shader *s, nir_shader *nir)
{
   assert(list_is_empty(&s->blocks));

   nir_function_impl *impl = nir_shader_get_entrypoint(nir);

   nir_metadata_require(impl, nir_metadata_control_flow);
   s->has_calls =
      s->entry == MYGPU_ENTRY_KERNEL && mgc_nir_contains_call(&impl->cf_node);

   struct isel ctx = {
      .nir = nir,
      .level = &(struct mgc_level){.converged = true},
      .words = mgc_alloc(&s->arena, impl->ssa_alloc * sizeof(void *)),
      .blocks = mgc_alloc(&s->arena, impl->num_blocks * sizeof(void *)),
   };

   nir_foreach_block(block, impl)
      ctx.blocks[block->index] = mgc_create_block(s);

   util_dynarray_init(&ctx.byte_maps, s);
   ctx.b = mgc_at_end(s, ctx.blocks[0]);
   select_prologue(&ctx);
   select_level(&ctx, &impl->body, NULL, false);

   nir_foreach_block(block, impl) {
      nir_cf_node *before = nir_cf_node_prev(&block->cf_node);
      const bool flattened = before && before->type == nir_cf_node_if &&
                             isel_should_flatten(nir_cf_node_as_if(before));

      if (!flattened && count_reachable_preds(block) > 1) {
         nir_foreach_phi(phi, block)
            fill_phi(&ctx, phi);
      }
   }
}
