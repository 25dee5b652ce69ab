/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * An instruction can leave a source in its port's cache for the next one, which
 * then spares the register's bank a read.
 */

#include "reuse.h"

static bool
is_one_register(const mgc_operand *o)
{
   return o->file == SM90_FILE_GPR && o->size == 1;
}

static bool
overwrites(const struct mgc_instr *I, unsigned reg)
{
   return I->dst[0].file == SM90_FILE_GPR && I->dst[0].index == reg;
}

void
mgc_flag_reuse(struct mgc_instr *I, const struct mgc_instr *next)
{
   const struct sm90_op_info *first = &sm90_op_infos[I->op];
   const struct sm90_op_info *second = &sm90_op_infos[next->op];

   if (!I->control.keep || next->control.wait || first->pipe != second->pipe ||
       I->guard.file != SM90_FILE_NONE || next->guard.file != SM90_FILE_NONE)
      return;

   for (unsigned i = 0; i < SM90_PORT_COUNT; i++) {
      if (!first->ports[i] || !is_one_register(&I->src[i]) ||
          overwrites(I, I->src[i].index))
         continue;

      for (unsigned j = 0; j < SM90_PORT_COUNT; j++) {
         if (first->ports[i] == second->ports[j] &&
             is_one_register(&next->src[j]) &&
             I->src[i].index == next->src[j].index)
            I->control.reuse |= first->ports[i];
      }
   }
}
