/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Puts each constant where its instruction can take it, or else in a register,
 * and gives each place in a vector a value of its own.
 *
 * ptxas never gives arithmetic an operand in the constant bank. Until
 * mgc_load_parameters, such an operand keeps a place for a uniform register.
 */

#include "legalize.h"

#include "builder.h"
#include "forms.h"

bool
mgc_is_arithmetic(unsigned op)
{
   if (op >= SM90_OP_COUNT || op == SM90_OP_MOV || op == SM90_OP_LDC ||
       op == SM90_OP_ULDC)
      return false;

   return sm90_op_infos[op].pipe != SM90_PIPE_MEMORY;
}

static bool
is_inline(mgc_operand o)
{
   return o.file == SM90_FILE_IMM || o.file == SM90_FILE_CBUF;
}

/* ptxas negates only the second factor of a product. */
static void
move_sign_of_product(struct mgc_instr *I)
{
   if ((I->op != SM90_OP_FMUL && I->op != SM90_OP_DMUL) || !I->src[0].neg)
      return;

   I->src[0].neg = false;
   if (I->src[1].file == SM90_FILE_IMM)
      I->src[1] = mgc_imm(I->src[1].index ^ BITFIELD_BIT(31));
   else
      I->src[1] = mgc_not(I->src[1]);
}

static enum sm90_cmp
mirrored(enum sm90_cmp cmp)
{
   const unsigned ordering = SM90_CMP_LT | SM90_CMP_GT;

   return util_bitcount(cmp & ordering) == 1 ? cmp ^ ordering : cmp;
}

bool
mgc_commute(struct mgc_instr *I, unsigned index)
{
   if (index == 2 && I->op != SM90_OP_LOP3 && I->op != SM90_OP_IADD3)
      return false;

   switch (I->op) {
   case SM90_OP_LOP3: {
      uint8_t inputs[3] = {MGC_LUT_A, MGC_LUT_B, MGC_LUT_C};
      SWAP(inputs[index], inputs[1]);
      I->mod.lut = mgc_apply_lut(I->mod.lut, inputs);
      break;
   }
   case SM90_OP_ISETP:
   case SM90_OP_ISETP_EX:
   case SM90_OP_FSETP:
   case SM90_OP_DSETP:
      I->mod.cmp = mirrored(I->mod.cmp);
      break;
   case SM90_OP_SEL:
      I->src[2] = mgc_not(I->src[2]);
      break;
   case SM90_OP_FADD:
   case SM90_OP_FMUL:
   case SM90_OP_FFMA:
   case SM90_OP_FMNMX:
   case SM90_OP_DADD:
   case SM90_OP_DMUL:
   case SM90_OP_DFMA:
   case SM90_OP_IADD3:
   case SM90_OP_IADD3_X:
   case SM90_OP_IMAD:
   case SM90_OP_IMAD_WIDE:
   case SM90_OP_IMAD_HI:
   case SM90_OP_VIMNMX:
      break;
   default:
      return false;
   }

   SWAP(I->src[index], I->src[1]);
   I->num_srcs = MAX2(I->num_srcs, 2);
   move_sign_of_product(I);
   return true;
}

/* With registers alone, only the second source of a sum can be inverted. */
static void
move_inversion(struct mgc_instr *I)
{
   if (I->op == SM90_OP_IADD3_X && I->src[0].neg && !is_inline(I->src[1]) &&
       I->src[1].file != SM90_FILE_UGPR)
      mgc_commute(I, 0);
}

static void
place_constants(struct mgc_builder *b, struct mgc_instr *I)
{
   /* The low word of a product is the same either way. */
   if (I->op == SM90_OP_IMAD)
      I->mod.is_signed = true;

   move_sign_of_product(I);
   mgc_foreach_src(I, src) {
      if (mgc_is_imm(*src, 0))
         *src = mgc_rz();
   }

   if (!is_inline(I->src[1]) && !(is_inline(I->src[0]) && mgc_commute(I, 0)) &&
       is_inline(I->src[2]))
      mgc_commute(I, 2);

   /* The first two sources cannot both be negated. */
   if (I->op == SM90_OP_IADD3 && I->src[0].neg && I->src[1].neg) {
      SWAP(I->src[0], I->src[2]);
      I->num_srcs = 3;
   }

   /* The second source takes the most files, so it is the last to go. */
   static const unsigned order[] = {0, 2, 1};
   for (unsigned i = 0; i < ARRAY_SIZE(order); i++) {
      mgc_operand *src = &I->src[order[i]];
      if (is_inline(*src) && !mgc_can_encode(I))
         *src = mgc_in_register(b, *src);
   }
   move_inversion(I);
}

static bool
is_in_earlier_vector(const struct mgc_instr *I, const mgc_operand *vector,
                     unsigned place)
{
   for (const mgc_operand *src = I->src; src <= vector; src++) {
      if (src->size < 2)
         continue;
      if (src < vector &&
          !memcmp(src->value, vector->value, sizeof(src->value)))
         return false;

      for (unsigned i = 0; i < (src == vector ? place : src->size); i++) {
         if (src->value[i] == vector->value[place])
            return true;
      }
   }
   return false;
}

static void
separate_vectors(struct mgc_builder *b, struct mgc_instr *I)
{
   mgc_foreach_src_value(I, src, i) {
      if (src->size > 1 && is_in_earlier_vector(I, src, i)) {
         mgc_operand from = mgc_constant_of(b->shader, src->value[i]);
         if (from.file == SM90_FILE_NONE)
            from = mgc_component(*src, i);
         src->value[i] = MGC_GPR(b, SM90_OP_MOV, {from}).value[0];
      }
   }
}

static void
legalize(struct mgc_builder *b, struct mgc_instr *I)
{
   if (mgc_is_arithmetic(I->op))
      place_constants(b, I);
   separate_vectors(b, I);
}

static void
load_parameters(struct mgc_builder *b, struct mgc_instr *I)
{
   mgc_foreach_src(I, src) {
      if (src->file == SM90_FILE_CBUF && mgc_is_arithmetic(I->op)) {
         *src = mgc_in_register(b, *src);
         move_inversion(I);
      }
   }
}

/* The builder is before each instruction, and knows the recent constants. */
static void
visit(struct mgc_shader *s,
      void (*change)(struct mgc_builder *, struct mgc_instr *))
{
   struct mgc_builder b = {.shader = s};

   mgc_foreach_block(s, block) {
      mgc_enter_block(&b, block);

      mgc_foreach_instr(block, I) {
         b.cursor = &I->link;
         b.clock++;
         change(&b, I);

         if (I->op == MGC_OP_CALL)
            mgc_forget_constants(&b);
      }
   }
}

void
mgc_legalize(struct mgc_shader *s)
{
   assert(s->phase == MGC_PHASE_SELECTED);

   visit(s, legalize);

   s->phase = MGC_PHASE_LEGAL;
   s->known = 0;
}

void
mgc_load_parameters(struct mgc_shader *s)
{
   assert(s->phase == MGC_PHASE_LEGAL);

   visit(s, load_parameters);

   s->known = 0;
}
