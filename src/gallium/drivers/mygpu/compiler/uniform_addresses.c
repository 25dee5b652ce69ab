/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A memory access can add a uniform register to its address. */

#include "uniform_addresses.h"

#include "uniform.h"
#include "uniform_registers.h"

/* Copying a base from general registers takes two instructions. */
#define WORTH_COPYING 3

bool
uniform_will_fold(const struct uniform_state *u, const struct mgc_instr *I)
{
   return I->op == SM90_OP_IMAD_WIDE && !I->mod.is_signed &&
          I->src[0].value[0] && I->src[2].size == 2 &&
          I->src[2].file != SM90_FILE_UGPR &&
          mgc_is_imm(mgc_as_constant(u->shader, I->src[1]), 1) &&
          !u->values[I->dst[0].value[0]].needs_gpr;
}

void
uniform_count_saving(struct uniform_state *u, const struct mgc_block *block,
                     const struct mgc_instr *I)
{
   const uint32_t base = I->src[2].value[0];

   if (!base)
      return;

   const bool repeats = block->loop != mgc_value(u->shader, base)->block->loop;
   u->values[base].savings = MIN2(
      u->values[base].savings + (repeats ? WORTH_COPYING : 1), WORTH_COPYING);
}

bool
uniform_takes_address(const struct mgc_instr *I)
{
   /* Whether a negative offset wraps at 32 bits is not known. */
   if (I->op == SM90_OP_LDG || I->op == SM90_OP_STG)
      return I->offset >= 0 && !mgc_takes_descriptor(I);
   return I->op == SM90_OP_LDS || I->op == SM90_OP_STS;
}

static mgc_operand
copy_base(struct uniform_state *u, mgc_operand base)
{
   struct uniform_place place = uniform_anchor(u);

   mgc_foreach_value(&base, i) {
      if (mgc_value(u->shader, base.value[i])->block->index >
          place.block->index)
         place = u->here;
   }

   const mgc_operand copy = uniform_allocate(u, base, place);
   struct mgc_builder b = uniform_builder(u, place);

   for (unsigned i = 0; i < copy.size; i++) {
      MGC_EMIT(&b, SM90_OP_R2UR, {mgc_component(base, i)})->dst[0] =
         mgc_reg(SM90_FILE_UGPR, copy.index + i);
   }
   return uniform_find(u, base, u->here);
}

static bool
set_address(struct mgc_instr *I, mgc_operand each, mgc_operand common)
{
   if (common.file == SM90_FILE_NONE)
      return false;

   I->src[0] = each;
   I->src[1] = common;
   I->num_srcs = MAX2(I->num_srcs, 2);
   return true;
}

static bool
fold_global_sum(struct uniform_state *u, struct mgc_instr *I,
                const struct mgc_instr *sum)
{
   const mgc_operand base = sum->src[2];

   if (!uniform_will_fold(u, sum) ||
       memcmp(sum->dst[0].value, I->src[0].value, sizeof(base.value)))
      return false;

   mgc_operand copy = uniform_obtain(u, base, u->here);
   if (copy.file == SM90_FILE_NONE && sum->uniform &&
       u->values[base.value[0]].savings == WORTH_COPYING)
      copy = copy_base(u, base);
   return set_address(I, sum->src[0], copy);
}

static bool
fold_shared_sum(struct uniform_state *u, struct mgc_instr *I,
                const struct mgc_instr *sum)
{
   return sum->op == SM90_OP_IADD3 && sum->src[0].value[0] &&
          sum->src[1].file == SM90_FILE_CBUF && !sum->src[2].size &&
          !sum->src[0].neg && !sum->src[1].neg &&
          set_address(I, sum->src[0], uniform_obtain(u, sum->src[1], u->here));
}

bool
uniform_fold_address(struct uniform_state *u, struct mgc_instr *I)
{
   const mgc_operand address = I->src[0];

   if (!uniform_takes_address(I) || !address.value[0])
      return false;
   if (set_address(I, mgc_rz(), uniform_obtain(u, address, u->here)))
      return true;
   if (u->values[address.value[0]].needs_gpr)
      return false;

   const struct mgc_instr *sum = mgc_value(u->shader, address.value[0])->def;
   return address.size == 2 ? fold_global_sum(u, I, sum)
                            : fold_shared_sum(u, I, sum);
}
