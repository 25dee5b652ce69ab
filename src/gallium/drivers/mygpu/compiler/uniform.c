/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Moves integer work to the uniform datapath where that adds no instruction, or
 * takes the work out of a loop. Loop counters stay where they are, as a branch
 * on a uniform comparison takes one instruction more.
 */

#include "uniform.h"

#include "forms.h"
#include "legalize.h"
#include "liveness.h"
#include "uniform_addresses.h"
#include "uniform_registers.h"

static const uint16_t twins[SM90_OP_COUNT] = {
   [SM90_OP_IADD3] = SM90_OP_UIADD3,
   [SM90_OP_IMAD] = SM90_OP_UIMAD,
   [SM90_OP_IMAD_WIDE] = SM90_OP_UIMAD_WIDE,
   [SM90_OP_LEA] = SM90_OP_ULEA,
   [SM90_OP_LEA_HI] = SM90_OP_ULEA_HI,
   [SM90_OP_LOP3] = SM90_OP_ULOP3,
   [SM90_OP_SHF] = SM90_OP_USHF,
   [SM90_OP_PRMT] = SM90_OP_UPRMT,
   [SM90_OP_BREV] = SM90_OP_UBREV,
   [SM90_OP_POPC] = SM90_OP_UPOPC,
   [SM90_OP_FLO] = SM90_OP_UFLO,
   [SM90_OP_S2R] = SM90_OP_S2UR,
   [SM90_OP_REDUX] = SM90_OP_REDUX,
};

static enum uniform_kind
classify(const struct uniform_state *u, const struct mgc_block *block,
         const struct mgc_instr *I)
{
   enum uniform_kind kind = UNIFORM_ANYWHERE;

   if (I->op >= SM90_OP_COUNT || !twins[I->op] ||
       I->dst[1].file != SM90_FILE_NONE)
      return UNIFORM_NO;
   if (I->op == SM90_OP_S2R &&
       (I->mod.sr < SM90_SR_CTAID_X || I->mod.sr > SM90_SR_CTAID_Z))
      return UNIFORM_NO;
   if (I->op == SM90_OP_REDUX)
      return block->level->converged ? UNIFORM_HERE : UNIFORM_NO;

   mgc_foreach_src(I, src) {
      if (mgc_as_constant(u->shader, *src).file != SM90_FILE_NONE)
         continue;
      mgc_foreach_value(src, i)
         kind = MIN2(kind, u->values[src->value[i]].kind);
      if (kind == UNIFORM_NO)
         break;
   }

   if (kind == UNIFORM_NO || (kind == UNIFORM_HERE && !block->level->converged))
      return UNIFORM_NO;
   return mgc_can_encode_twin(I, twins[I->op]) ? kind : UNIFORM_NO;
}

static enum uniform_kind
kind_of(const struct uniform_state *u, const mgc_operand *o)
{
   return u->values[o->value[0]].kind;
}

/* Leaves the instruction as it was if that fails, or is not to be kept. */
static bool
substitute(struct mgc_instr *I, unsigned index, mgc_operand copy, bool keep)
{
   mgc_operand old[3];

   if (I->op >= SM90_OP_COUNT || copy.file == SM90_FILE_NONE ||
       sm90_op_infos[I->op].pipe == SM90_PIPE_MEMORY)
      return false;

   const struct sm90_mods old_mod = I->mod;
   memcpy(old, I->src, sizeof(old));

   assert(index < ARRAY_SIZE(old));
   I->src[index] = copy;
   const bool fits = mgc_can_encode(I) ||
                     (index != 1 && mgc_commute(I, index) && mgc_can_encode(I));

   if (!fits || !keep) {
      memcpy(I->src, old, sizeof(old));
      I->mod = old_mod;
   }
   return fits;
}

static bool
is_wanted(const struct uniform_state *u, const struct mgc_block *block,
          const struct mgc_instr *I)
{
   if (I->op == SM90_OP_REDUX ||
       (block->loop && kind_of(u, &I->dst[0]) == UNIFORM_ANYWHERE))
      return true;

   mgc_foreach_dst_value(I, dst, i) {
      if (u->values[dst->value[i]].needs_gpr)
         return false;
   }
   return true;
}

static void
note_uses(struct uniform_state *u, const struct mgc_block *block,
          struct mgc_instr *I)
{
   if (kind_of(u, &I->dst[0]) && !is_wanted(u, block, I)) {
      mgc_foreach_dst_value(I, dst, i)
         u->values[dst->value[i]].kind = UNIFORM_NO;
   }
   if (kind_of(u, &I->dst[0]) && I->op != SM90_OP_REDUX)
      return;

   /* An instruction has room for one uniform source. */
   int taken = uniform_takes_address(I) ? 0 : -1;

   if (uniform_will_fold(u, I)) {
      uniform_count_saving(u, block, I);
      taken = 2;
   }

   for (int index = 0; index < I->num_srcs; index++) {
      const mgc_operand src = I->src[index];
      const mgc_operand copy = {.file = SM90_FILE_UGPR, .neg = src.neg};

      if (taken < 0 && kind_of(u, &src) && substitute(I, index, copy, false))
         taken = index;
      mgc_foreach_value(&src, i)
         u->values[src.value[i]].needs_gpr |= index != taken;
   }
}

static void
choose(struct uniform_state *u)
{
   uint32_t ip = 0;

   mgc_foreach_block(u->shader, block) {
      mgc_foreach_instr(block, I) {
         const enum uniform_kind kind = classify(u, block, I);

         for (unsigned i = 0; kind && i < I->dst[0].size; i++)
            u->values[I->dst[0].value[i]].kind = kind;
         I->ip = ++ip;
      }
      mgc_end_block(block, ++ip);

      mgc_foreach_phi(block, phi) {
         mgc_foreach_src_value(phi, src, i)
            u->values[src->value[i]].needs_gpr = true;
      }
   }

   mgc_foreach_block_rev(u->shader, block) {
      mgc_foreach_instr_rev(block, I)
         note_uses(u, block, I);
   }
}

static void
define_by_moves(struct mgc_builder b, const struct mgc_instr *I,
                mgc_operand copy)
{
   mgc_foreach_value(&I->dst[0], i) {
      struct mgc_instr *move =
         MGC_EMIT(&b, SM90_OP_MOV, {mgc_reg(SM90_FILE_UGPR, copy.index + i)});

      move->dst[0] = mgc_component(I->dst[0], i);
      mgc_value(b.shader, I->dst[0].value[i])->def = move;
   }
}

static bool
convert(struct uniform_state *u, struct mgc_instr *I)
{
   const struct uniform_place place =
      kind_of(u, &I->dst[0]) == UNIFORM_ANYWHERE ? uniform_anchor(u) : u->here;
   struct mgc_template t = {.op = twins[I->op], .mod = I->mod};

   for (unsigned i = 0; i < I->num_srcs; i++) {
      const mgc_operand src = I->src[i];

      if (I->op == SM90_OP_REDUX || src.file == SM90_FILE_IMM)
         t.src[i] = src;
      else if (src.size && (t.src[i] = uniform_obtain(u, src, place)).file ==
                              SM90_FILE_NONE)
         return false;
   }

   const mgc_operand copy = uniform_allocate(u, I->dst[0], place);
   struct mgc_builder b = uniform_builder(u, place);

   if (copy.file == SM90_FILE_NONE)
      return false;

   mgc_emit(&b, &t)->dst[0] = copy;
   define_by_moves(uniform_builder(u, u->here), I,
                   uniform_find(u, I->dst[0], u->here));
   list_del(&I->link);
   return true;
}

/* Those that get no uniform register are left to mgc_load_parameters. */
static void
copy_parameter(struct uniform_state *u, struct mgc_instr *I)
{
   /* A sum that only addresses memory is about to be folded away. */
   if (!mgc_is_arithmetic(I->op) ||
       (I->op == SM90_OP_IADD3 && I->dst[1].file == SM90_FILE_NONE &&
        !u->values[I->dst[0].value[0]].needs_gpr))
      return;

   for (unsigned index = 0; index < I->num_srcs; index++) {
      if (I->src[index].file == SM90_FILE_CBUF)
         substitute(I, index, uniform_obtain(u, I->src[index], u->here), true);
   }
}

static void
use_copy(struct uniform_state *u, struct mgc_instr *I)
{
   copy_parameter(u, I);

   for (unsigned index = 0; index < I->num_srcs; index++) {
      const mgc_operand src = I->src[index];

      if (u->values[src.value[0]].copy.ticket &&
          substitute(I, index, uniform_find(u, src, u->here), true))
         return;
   }
}

static void
rewrite(struct uniform_state *u, struct mgc_block *block)
{
   mgc_foreach_instr_safe(block, I) {
      u->here = (struct uniform_place){block, &I->link, I->ip};

      if (!(kind_of(u, &I->dst[0]) && convert(u, I)) &&
          !uniform_will_fold(u, I) && !uniform_fold_address(u, I))
         use_copy(u, I);
   }
}

void
mgc_use_uniform_datapath(struct mgc_shader *s)
{
   assert(s->phase == MGC_PHASE_LEGAL);

   const bool callee = s->entry == MYGPU_ENTRY_FUNCTION;
   struct uniform_state u = {
      .shader = s,
      .values = calloc(mgc_num_values(s), sizeof(*u.values)),
      .first_reg = callee ? MGC_CALLER_UGPRS : MGC_UGPR_FIRST_FREE,
      .end_reg = s->has_calls ? MGC_CALLER_UGPRS : SM90_URZ,
   };

   choose(&u);
   mgc_foreach_block(s, block)
      rewrite(&u, block);
   free(u.values);

   s->known = 0;
}

/* REDUX has no other form, so those that are left write one even where the warp
 * is divided, and it is read at once.
 */
void
mgc_lower_reductions(struct mgc_shader *s)
{
   assert(s->phase == MGC_PHASE_LEGAL);

   const unsigned count = MGC_UGPR_DESCRIPTOR - MGC_UGPR_REDUCTIONS;
   unsigned turn = 0;

   if (!s->has_reductions)
      return;

   mgc_foreach_block(s, block) {
      mgc_foreach_instr(block, I) {
         if (I->op != SM90_OP_REDUX || !I->dst[0].value[0])
            continue;

         const mgc_operand copy =
            mgc_reg(SM90_FILE_UGPR, MGC_UGPR_REDUCTIONS + turn++ % count);

         define_by_moves(mgc_after(s, block, I), I, copy);
         I->dst[0] = copy;
      }
   }

   s->known = 0;
}
