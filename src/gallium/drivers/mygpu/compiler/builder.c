/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "builder.h"

/* Instructions for which a constant's register is worth keeping. A kernel that
 * calls is short of registers.
 */
static uint32_t
constant_lifetime(const struct mgc_builder *b)
{
   return b->shader->has_calls ? 64 : 192;
}

struct mgc_builder
mgc_after(struct mgc_shader *s, struct mgc_block *block, struct mgc_instr *I)
{
   struct mgc_builder b = {.shader = s, .block = block, .cursor = I->link.next};

   while (mgc_phi_at(block, b.cursor))
      b.cursor = b.cursor->next;
   return b;
}

void
mgc_enter_block(struct mgc_builder *b, struct mgc_block *block)
{
   b->block = block;
   b->cursor = &block->instrs;

   if (b->shader->has_calls)
      mgc_forget_constants(b);
}

struct mgc_instr *
mgc_insert(struct mgc_builder *b, unsigned op, unsigned num_srcs)
{
   /* The optimiser may give a machine instruction a third source. */
   const unsigned room = MAX2(num_srcs, op < SM90_OP_COUNT ? 3 : 1);
   struct mgc_instr *I =
      mgc_alloc(&b->shader->code, sizeof(*I) + room * sizeof(I->src[0]));

   I->op = op;
   I->num_srcs = num_srcs;
   list_addtail(&I->link, b->cursor);
   b->clock++;
   return I;
}

struct mgc_instr *
mgc_emit(struct mgc_builder *b, const struct mgc_template *t)
{
   unsigned num_srcs = SM90_MAX_SRCS;
   while (num_srcs && t->src[num_srcs - 1].file == SM90_FILE_NONE)
      num_srcs--;

   struct mgc_instr *I = mgc_insert(b, t->op, num_srcs);
   memcpy(I->src, t->src, num_srcs * sizeof(I->src[0]));
   I->mod = t->mod;
   I->offset = t->offset;
   return I;
}

mgc_operand
mgc_define(struct mgc_builder *b, struct mgc_instr *I, unsigned dst,
           unsigned file, unsigned size)
{
   const struct mgc_value value = {.def = I, .block = b->block, .file = file};

   I->dst[dst] = (mgc_operand){.file = file, .size = size};
   for (unsigned i = 0; i < size; i++) {
      I->dst[dst].value[i] = mgc_num_values(b->shader);
      util_dynarray_append(&b->shader->values, value);
   }
   return I->dst[dst];
}

uint8_t
mgc_apply_lut(uint8_t lut, const uint8_t inputs[3])
{
   unsigned result = 0;

   for (unsigned bit = 0; bit < 8; bit++) {
      const unsigned row = (inputs[0] >> bit & 1) << 2 |
                           (inputs[1] >> bit & 1) << 1 | (inputs[2] >> bit & 1);
      result |= (lut >> row & 1) << bit;
   }
   return result;
}

static bool
is_at_hand(const struct mgc_builder *b, uint32_t value)
{
   const struct mgc_block *from = mgc_value(b->shader, value)->block;

   /* Selection has not yet come to the end of a level that it is in. */
   return from == b->block || (from->loop == b->block->loop &&
                               (!from->level->last_block ||
                                b->block->index <= from->level->last_block));
}

static uint32_t
load_constant(struct mgc_builder *b, unsigned file, uint32_t index)
{
   for (unsigned i = 0; i < MGC_CONSTANT_CACHE_SIZE; i++) {
      if (b->cached[i].expiry <= b->clock)
         continue;

      const mgc_operand held = mgc_constant_of(b->shader, b->cached[i].value);
      if (held.file == file && held.index == index &&
          is_at_hand(b, b->cached[i].value)) {
         b->cached[i].expiry = b->clock + constant_lifetime(b);
         return b->cached[i].value;
      }
   }

   const unsigned slot = b->next_cached++ % MGC_CONSTANT_CACHE_SIZE;
   const mgc_operand constant = {.file = file, .size = 1, .index = index};

   b->cached[slot].value = MGC_GPR(b, SM90_OP_MOV, {constant}).value[0];
   b->cached[slot].expiry = b->clock + constant_lifetime(b);
   return b->cached[slot].value;
}

mgc_operand
mgc_in_register(struct mgc_builder *b, mgc_operand o)
{
   if (o.file != SM90_FILE_IMM && o.file != SM90_FILE_CBUF)
      return o;

   for (unsigned i = 0; i < o.size; i++)
      o.value[i] = load_constant(b, o.file, o.index + 4 * i);

   o.file = SM90_FILE_GPR;
   o.index = 0;
   return o;
}

mgc_operand
mgc_vector(struct mgc_builder *b, const mgc_operand *words, unsigned count)
{
   mgc_operand vector = {.file = SM90_FILE_GPR, .size = count};

   if (count == 1 && mgc_is_imm(words[0], 0))
      return mgc_rz();

   for (unsigned i = 0; i < count; i++)
      vector.value[i] = mgc_in_register(b, words[i]).value[0];
   return vector;
}

void
mgc_forget_constants(struct mgc_builder *b)
{
   b->clock += constant_lifetime(b);
}
