/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* After allocation, turns pseudo-operations into machine instructions. */

#include "lower_pseudo.h"

#include "builder.h"

/* In instructions. */
#define LOOK_BACK 8

static mgc_operand
descriptor(void)
{
   return (mgc_operand){
      .file = SM90_FILE_UGPR, .size = 2, .index = MGC_UGPR_DESCRIPTOR};
}

static struct mgc_instr *
access_slot(struct mgc_builder *b, mgc_operand slot, bool is_store)
{
   const struct mgc_shader *s = b->shader;
   const bool scratch = s->frame.spills_in_scratch;
   const uint32_t start =
      scratch == s->frame.arrays_in_scratch ? s->frame.arrays_size : 0;
   const enum sm90_op load = scratch ? SM90_OP_LDG : SM90_OP_LDL;
   const enum sm90_op store = scratch ? SM90_OP_STG : SM90_OP_STL;
   struct mgc_instr *I =
      mgc_insert(b, is_store ? store : load, is_store ? 3 : 1);

   I->src[0] = s->spill_base;
   I->mod.size = SM90_SIZE_32;
   I->offset = mgc_frame_offset(s, scratch, start + slot.index * MGC_SLOT_SIZE,
                                MGC_SLOT_SIZE);
   return I;
}

static bool
touches(const mgc_operand *operands, unsigned count, unsigned reg)
{
   for (const mgc_operand *o = operands; o < operands + count; o++) {
      if (o->file == SM90_FILE_GPR && reg - o->index < o->size)
         return true;
   }
   return false;
}

/* A load of one word shortly before the cursor, if it can take this too. */
static struct mgc_instr *
load_of_low_word(const struct mgc_builder *b, mgc_operand dst, mgc_operand src)
{
   struct list_head *link = b->cursor->prev;

   if (dst.index % 2 != 1 || src.index % 8 != 4)
      return NULL;

   for (unsigned i = 0; i < LOOK_BACK && link != &b->block->instrs; i++) {
      struct mgc_instr *I = list_entry(link, struct mgc_instr, link);

      if (I->op == SM90_OP_LDC && I->num_srcs == 1 && I->dst[0].size == 1 &&
          I->dst[0].index + 1 == dst.index && I->src[0].index + 4 == src.index)
         return I;
      if (touches(I->src, I->num_srcs, dst.index) ||
          touches(I->dst, MGC_MAX_DSTS, dst.index) || I->op == SM90_OP_CALL)
         break;
      link = link->prev;
   }
   return NULL;
}

static void
load_parameter(struct mgc_builder *b, mgc_operand dst, mgc_operand src)
{
   struct mgc_instr *low = load_of_low_word(b, dst, src);

   if (low) {
      low->dst[0].size = 2;
      low->mod.size = SM90_SIZE_64;
   } else {
      MGC_EMIT(b, SM90_OP_LDC, {src}, .mod.size = SM90_SIZE_32)->dst[0] = dst;
   }
}

/* ptxas puts no negation on a source that the truth table can hold. */
static void
absorb_negations(struct mgc_instr *I)
{
   uint8_t inputs[3] = {MGC_LUT_A, MGC_LUT_B, MGC_LUT_C};

   for (unsigned i = 0; i < I->num_srcs; i++) {
      inputs[i] ^= I->src[i].neg ? 0xff : 0;
      I->src[i].neg = false;
   }
   I->mod.lut = mgc_apply_lut(I->mod.lut, inputs);
}

static void
lower_copy(struct mgc_builder *b, mgc_operand dst, mgc_operand src)
{
   if (dst.file == MGC_FILE_SLOT) {
      access_slot(b, dst, true)->src[2] = src;
      b->shader->info.stats.spills++;
   } else if (src.file == MGC_FILE_SLOT) {
      access_slot(b, src, false)->dst[0] = dst;
      b->shader->info.stats.fills++;
   } else if (dst.file == SM90_FILE_PRED) {
      struct mgc_instr *I =
         MGC_EMIT(b, SM90_OP_PLOP3, {src}, .mod.lut = MGC_LUT_A);

      I->dst[0] = dst;
      absorb_negations(I);
   } else if (src.file == SM90_FILE_CBUF) {
      load_parameter(b, dst, src);
   } else {
      MGC_EMIT(b, SM90_OP_MOV, {src})->dst[0] = dst;
   }
}

static void
lower_swap(struct mgc_builder *b, mgc_operand x, mgc_operand y)
{
   const enum sm90_op op =
      x.file == SM90_FILE_PRED ? SM90_OP_PLOP3 : SM90_OP_LOP3;

   for (unsigned i = 0; i < 3; i++)
      MGC_EMIT(b, op, {x, y}, .mod.lut = MGC_LUT_A ^ MGC_LUT_B)->dst[0] =
         i == 1 ? y : x;
}

static void
lower_call(struct mgc_builder *b, const struct mgc_instr *I)
{
   struct mgc_instr *link =
      MGC_EMIT(b, SM90_OP_LEPC_REL, .offset = SM90_INSTR_SIZE);

   link->dst[0] = mgc_reg(SM90_FILE_GPR, MGC_REG_RETURN);
   link->dst[0].size = 2;
   MGC_EMIT(b, SM90_OP_CALL, {I->src[0]});
}

static void
lower_spill_base(struct mgc_builder *b, const struct mgc_instr *I)
{
   for (unsigned i = 0; i < 2; i++) {
      lower_copy(b, mgc_reg(SM90_FILE_GPR, b->shader->spill_base.index + i),
                 mgc_reg(SM90_FILE_GPR, I->src[0].index + i));
   }
}

/* The encoding names the two halves of the vector separately. */
static void
split_compare_and_swap(struct mgc_builder *b, const struct mgc_instr *I)
{
   mgc_operand expected = I->src[2], desired;

   expected.size /= 2;
   desired = expected;
   desired.index += expected.size;

   struct mgc_instr *split =
      MGC_EMIT(b, I->op, {I->src[0], {0}, expected, desired}, .mod = I->mod,
               .offset = I->offset);
   split->dst[0] = I->dst[0];
}

static void
lower_guard(struct mgc_builder *b, struct mgc_instr *I)
{
   const mgc_operand kept = I->src[MGC_KEPT_SRC];

   I->guard = I->src[MGC_GUARD_SRC];
   I->num_srcs = MGC_KEPT_SRC;

   if (kept.file == SM90_FILE_GPR && kept.index != I->dst[0].index) {
      struct mgc_instr *move = MGC_EMIT(b, SM90_OP_MOV, {kept});

      move->dst[0] = I->dst[0];
      move->guard = mgc_not(I->guard);
   }
}

static void
add_descriptor(struct mgc_builder *b, const struct mgc_instr *I)
{
   struct mgc_instr *described = mgc_insert(b, I->op, SM90_SRC_DESCRIPTOR + 1);

   memcpy(described->src, I->src, I->num_srcs * sizeof(I->src[0]));
   described->src[SM90_SRC_DESCRIPTOR] = descriptor();
   described->dst[0] = I->dst[0];
   described->guard = I->guard;
   described->mod = I->mod;
   described->offset = I->offset;
}

/* Returns whether the instruction has been replaced. */
static bool
lower(struct mgc_builder *b, struct mgc_instr *I)
{
   switch (I->op) {
   case MGC_OP_PHI:
   case MGC_OP_INPUT:
   case MGC_OP_BOUNDARY:
      return true;
   case MGC_OP_COPY:
      lower_copy(b, I->dst[0], I->src[0]);
      return true;
   case MGC_OP_SWAP:
      lower_swap(b, I->dst[0], I->dst[1]);
      return true;
   case MGC_OP_CALL:
      lower_call(b, I);
      return true;
   case MGC_OP_RETURN:
      MGC_EMIT(b, SM90_OP_RET, {I->src[0]});
      return true;
   case MGC_OP_CONSTANT_DATA:
      /* The encoder fills in the offset. */
      MGC_EMIT(b, SM90_OP_LEPC_REL)->dst[0] = I->dst[0];
      return true;
   case MGC_OP_SPILL_BASE:
      lower_spill_base(b, I);
      return true;
   case SM90_OP_ATOMG_CAS:
   case SM90_OP_ATOMS_CAS:
      split_compare_and_swap(b, I);
      return true;
   case SM90_OP_PLOP3:
      absorb_negations(I);
      return false;
   case SM90_OP_MOV:
      if (I->src[0].file == SM90_FILE_CBUF) {
         load_parameter(b, I->dst[0], I->src[0]);
         return true;
      }
      return I->src[0].file == SM90_FILE_GPR &&
             I->src[0].index == I->dst[0].index;
   default:
      return false;
   }
}

static void
insert_prologue(struct mgc_shader *s, bool needs_descriptor)
{
   struct mgc_block *first =
      list_first_entry(&s->blocks, struct mgc_block, link);
   struct mgc_builder b = mgc_at_end(s, first);

   b.cursor = first->instrs.next;
   if (s->frame.spills_size && !s->frame.spills_in_scratch)
      lower_copy(&b, s->spill_base, mgc_cbuf(MYGPU_CBUF_STACK_POINTER));
   if (needs_descriptor) {
      MGC_EMIT(&b, SM90_OP_ULDC, {mgc_cbuf(SM90_CBUF_DESCRIPTOR)},
               .mod.size = SM90_SIZE_64)
         ->dst[0] = descriptor();
   }
}

void
mgc_lower_pseudo_ops(struct mgc_shader *s)
{
   assert(s->phase == MGC_PHASE_ALLOCATED);

   bool needs_descriptor = false;

   mgc_foreach_block(s, block) {
      mgc_foreach_instr_safe(block, I) {
         struct mgc_builder b = mgc_before(s, block, I);

         if (I->op < SM90_OP_COUNT && I->num_srcs > MGC_GUARD_SRC)
            lower_guard(&b, I);

         if (mgc_takes_descriptor(I)) {
            add_descriptor(&b, I);
            needs_descriptor = true;
            list_del(&I->link);
         } else if (lower(&b, I)) {
            list_del(&I->link);
         }
      }
   }

   insert_prologue(s, needs_descriptor);

   s->phase = MGC_PHASE_MACHINE;
}
