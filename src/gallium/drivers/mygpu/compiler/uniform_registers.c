/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Where copies are, and which register the next one gets. */

#include "uniform_registers.h"

#include "uniform.h"

struct uniform_place
uniform_anchor(const struct uniform_state *u)
{
   struct mgc_block *block = u->here.block->level->anchor;

   if (!block)
      return u->here;

   struct list_head *end = block->succ[1] ? block->instrs.prev : &block->instrs;
   return (struct uniform_place){block, end, block->end_ip};
}

struct mgc_builder
uniform_builder(const struct uniform_state *u, struct uniform_place place)
{
   return (struct mgc_builder){
      .shader = u->shader, .block = place.block, .cursor = place.cursor};
}

static mgc_operand
registers(unsigned first, unsigned size)
{
   return (mgc_operand){.file = SM90_FILE_UGPR, .size = size, .index = first};
}

/* Takes those that were used longest ago. */
static struct uniform_copy
take_registers(struct uniform_state *u, unsigned size,
               struct uniform_place writer)
{
   struct uniform_copy copy = {.block = writer.block};
   uint32_t oldest = writer.ip;

   for (unsigned reg = u->first_reg; oldest && reg + size <= u->end_reg;
        reg += size) {
      const uint32_t busy_until =
         MAX2(u->regs[reg].busy_until, u->regs[reg + size - 1].busy_until);

      if (busy_until < oldest) {
         oldest = busy_until;
         copy.reg = reg;
      }
   }

   if (oldest == writer.ip || !writer.block->level->converged)
      return copy;

   copy.ticket = ++u->last_ticket;
   for (unsigned i = 0; i < size; i++) {
      u->regs[copy.reg + i].ticket = copy.ticket;
      u->regs[copy.reg + i].busy_until = writer.ip;
   }
   return copy;
}

mgc_operand
uniform_allocate(struct uniform_state *u, mgc_operand values,
                 struct uniform_place writer)
{
   const struct uniform_copy copy = take_registers(u, values.size, writer);

   if (!copy.ticket)
      return (mgc_operand){0};

   mgc_foreach_value(&values, i) {
      u->values[values.value[i]].copy = copy;
      u->values[values.value[i]].copy.reg += i;
   }
   return registers(copy.reg, values.size);
}

static mgc_operand
read_copy(struct uniform_state *u, struct uniform_copy copy, unsigned size,
          struct uniform_place reader)
{
   const uint32_t block = reader.block->index;
   uint32_t until = reader.ip;

   if (!copy.ticket || copy.reg % size ||
       u->regs[copy.reg].ticket != copy.ticket ||
       u->regs[copy.reg + size - 1].ticket != copy.ticket ||
       block < copy.block->index || block > copy.block->level->last_block)
      return (mgc_operand){0};

   for (const struct mgc_loop *loop = reader.block->loop;
        loop && loop->header->index > copy.block->index; loop = loop->parent)
      until = loop->end_ip;

   for (unsigned reg = copy.reg; reg < copy.reg + size; reg++)
      u->regs[reg].busy_until = MAX2(u->regs[reg].busy_until, until);
   return registers(copy.reg, size);
}

static mgc_operand
with_modifiers_of(mgc_operand o, mgc_operand model)
{
   o.neg = model.neg;
   o.abs = model.abs;
   return o;
}

mgc_operand
uniform_find(struct uniform_state *u, mgc_operand o,
             struct uniform_place reader)
{
   const struct uniform_copy low = u->values[o.value[0]].copy;
   const struct uniform_copy high = u->values[o.value[1]].copy;

   if (o.size > 2 ||
       (o.size == 2 && (high.ticket != low.ticket || high.reg != low.reg + 1)))
      return (mgc_operand){0};
   return with_modifiers_of(read_copy(u, low, o.size, reader), o);
}

static mgc_operand
load_constant(struct uniform_state *u, mgc_operand constant,
              struct uniform_place reader)
{
   __typeof__(&u->constants[0]) entry =
      &u->constants[(constant.index + constant.size) %
                    ARRAY_SIZE(u->constants)];

   if (entry->constant.file == constant.file &&
       entry->constant.index == constant.index &&
       entry->constant.size == constant.size) {
      const mgc_operand held = read_copy(u, entry->copy, constant.size, reader);
      if (held.file != SM90_FILE_NONE)
         return held;
   }

   const struct uniform_place anchor = uniform_anchor(u);
   struct mgc_builder b = uniform_builder(u, anchor);

   entry->constant = with_modifiers_of(constant, (mgc_operand){0});
   entry->copy = take_registers(u, constant.size, anchor);
   if (!entry->copy.ticket)
      return (mgc_operand){0};

   struct mgc_instr *I = MGC_EMIT(&b, SM90_OP_UMOV, {entry->constant});
   I->dst[0] = registers(entry->copy.reg, constant.size);
   if (constant.file == SM90_FILE_CBUF) {
      I->op = SM90_OP_ULDC;
      I->mod.size = constant.size == 2 ? SM90_SIZE_64 : SM90_SIZE_32;
   }
   return read_copy(u, entry->copy, constant.size, reader);
}

mgc_operand
uniform_obtain(struct uniform_state *u, mgc_operand o,
               struct uniform_place reader)
{
   const mgc_operand constant = mgc_as_constant(u->shader, o);

   if (constant.file == SM90_FILE_NONE)
      return uniform_find(u, o, reader);
   return with_modifiers_of(load_constant(u, constant, reader), o);
}
