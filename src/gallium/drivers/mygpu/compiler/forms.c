/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Keeps the compiler to the forms that forms.py lists. */

#include "forms.h"

#include "ir.h"
#include "legalize.h"

const struct mgc_form *
mgc_find_form(const uint64_t words[2])
{
   const uint16_t *first = &mgc_first_form[words[0] % MGC_OPCODE_COUNT];

   for (unsigned i = first[0]; i < first[1]; i++) {
      const struct mgc_form *form = &mgc_forms[i];

      if ((words[1] & form->mask[1]) == form->bits[1] &&
          (words[0] & form->mask[0]) == form->bits[0])
         return form;
   }
   return NULL;
}

bool
mygpu_compiler_may_emit(const uint64_t words[2])
{
   return mgc_find_form(words);
}

static bool
is_listed(const struct sm90_instr *isa)
{
   uint64_t words[2];

   return sm90_encode(isa, words) && mgc_find_form(words);
}

static void
make_uniform(struct sm90_operand *o, enum sm90_file file)
{
   if (o->file == file) {
      o->file = SM90_FILE_UGPR;
      o->value = 0;
   }
}

bool
mgc_can_encode(const struct mgc_instr *I)
{
   struct sm90_instr isa;

   mgc_to_isa(I, &isa);
   for (unsigned i = 0; mgc_is_arithmetic(I->op) && i < I->num_srcs; i++)
      make_uniform(&isa.src[i], SM90_FILE_CBUF);
   return is_listed(&isa);
}

bool
mgc_can_encode_twin(const struct mgc_instr *I, enum sm90_op twin)
{
   struct sm90_instr isa;

   mgc_to_isa(I, &isa);
   isa.op = twin;
   make_uniform(&isa.dst[0], SM90_FILE_GPR);
   for (unsigned i = 0; i < I->num_srcs; i++) {
      make_uniform(&isa.src[i], SM90_FILE_GPR);
      make_uniform(&isa.src[i], SM90_FILE_CBUF);
   }
   return is_listed(&isa);
}
