/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The integer ALU takes two cycles for a warp, and is often the busiest pipe.
 * The multiplier can do some of its work, which is how ptxas evens them out.
 */

#include "balance_pipes.h"

static bool
is_zero(mgc_operand o)
{
   return o.file == SM90_FILE_NONE || (o.file == SM90_FILE_GPR && !o.size);
}

static bool
is_plain_register(mgc_operand o)
{
   return o.file == SM90_FILE_GPR && !o.neg;
}

/* Finds the three sources of an IMAD that does the same. */
static bool
as_multiply_add(const struct mgc_instr *I, mgc_operand out[3])
{
   const mgc_operand *src = I->src;

   if (I->dst[0].file != SM90_FILE_GPR || I->dst[1].file != SM90_FILE_NONE)
      return false;

   switch (I->op) {
   case SM90_OP_MOV:
      out[0] = out[1] = mgc_rz();
      out[2] = src[0];
      return src[0].file != SM90_FILE_UGPR;

   case SM90_OP_IADD3:
      out[0] = src[src[0].neg];
      out[1] = mgc_imm(1);
      out[2] = src[!src[0].neg];
      return is_zero(src[2]) && is_plain_register(out[0]) &&
             out[2].file == SM90_FILE_GPR;

   case SM90_OP_LEA:
      out[0] = src[0];
      out[1] = mgc_imm(1u << I->mod.shift);
      out[2] = src[1];
      return src[1].file == SM90_FILE_GPR;

   case SM90_OP_SHF:
      out[0] = src[0];
      out[1] = mgc_imm(1u << src[1].index % 32);
      out[2] = mgc_rz();
      return !I->mod.right && !I->mod.hi && I->mod.mode == SM90_SHF_U32 &&
             src[1].file == SM90_FILE_IMM;

   default:
      return false;
   }
}

static void
balance_block(struct mgc_block *block)
{
   int excess = 0, candidates = 0;
   mgc_operand src[3];

   mgc_foreach_instr(block, I) {
      if (I->op >= SM90_OP_COUNT)
         continue;

      const enum sm90_pipe pipe = sm90_op_infos[I->op].pipe;
      const int cycles = (int)sm90_issue_cycles(I->op);

      if (pipe == SM90_PIPE_ALU)
         excess += cycles;
      else if (pipe == SM90_PIPE_FMA || pipe == SM90_PIPE_WIDE)
         excess -= cycles;
      candidates += as_multiply_add(I, src);
   }

   /* Each change takes from one pipe and gives to the other. They are spread
    * evenly, as a line is drawn on a grid.
    */
   const int changes = excess / (2 * (int)sm90_issue_cycles(SM90_OP_IMAD));
   int error = candidates / 2;

   mgc_foreach_instr(block, I) {
      if (changes <= 0 || !as_multiply_add(I, src) ||
          (error += changes) < candidates)
         continue;

      error -= candidates;
      I->op = SM90_OP_IMAD;
      /* As ptxas does. It makes no difference to the low word. */
      I->mod = (struct sm90_mods){.is_signed = src[2].neg};
      I->num_srcs = 3;
      memcpy(I->src, src, sizeof(src));
   }
}

void
mgc_balance_pipes(struct mgc_shader *s)
{
   assert(s->phase == MGC_PHASE_MACHINE);

   mgc_foreach_block(s, block)
      balance_block(block);
}
