/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Lays out the code, followed by its constant data. */

#include "encode.h"

#include "forms.h"
#include "print.h"

static uint32_t
address_of(uint32_t ip)
{
   return (ip - 1) * SM90_INSTR_SIZE;
}

static unsigned
registers_used(const struct mgc_instr *I)
{
   unsigned count = 0;

   mgc_foreach_dst(I, dst) {
      if (dst->file == SM90_FILE_GPR && dst->size)
         count = MAX2(count, dst->index + dst->size);
   }
   return count;
}

static void
encode(struct mgc_shader *s, const struct mgc_instr *I,
       const struct sm90_instr *isa, uint64_t words[2])
{
   if (!sm90_encode(isa, words))
      mgc_fail(s, I, "no encoding");

   const struct mgc_form *form = mgc_find_form(words);
   if (!form)
      mgc_fail(s, I, "a form that forms.py does not list");
   s->info.stats.exceptions += form->is_exception;
}

void *
mgc_encode(struct mgc_shader *s, const void *data, uint32_t data_size)
{
   assert(s->phase == MGC_PHASE_FINISHED);

   const uint32_t code_size = s->info.stats.instructions * SM90_INSTR_SIZE;

   /* Calls and returns touch the convention's registers in any case. */
   unsigned registers =
      s->entry == MYGPU_ENTRY_FUNCTION || s->has_calls ? MGC_REG_CALLEE + 2 : 1;

   s->info.code_size = code_size + align(data_size, SM90_INSTR_SIZE);

   uint64_t *code = calloc(1, s->info.code_size);
   if (data_size)
      memcpy((char *)code + code_size, data, data_size);

   mgc_foreach_block(s, block) {
      mgc_foreach_instr(block, I) {
         const uint32_t next = address_of(I->ip + 1);
         struct sm90_instr isa;

         mgc_to_isa(I, &isa);
         if (I->op == SM90_OP_BRA)
            isa.offset = (int32_t)(address_of(I->target->start_ip) - next);
         else if (I->op == SM90_OP_BSSY)
            isa.offset = (int32_t)(address_of(I->partner->ip + 1) - next);
         else if (I->op == SM90_OP_LEPC_REL && !I->offset)
            isa.offset = (int32_t)(code_size - next);

         encode(s, I, &isa, &code[address_of(I->ip) / sizeof(*code)]);
         registers = MAX2(registers, registers_used(I));
      }
   }

   s->info.registers = registers + SM90_RESERVED_REGS;
   return code;
}
