/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "ir.h"

static void
free_arenas(void *shader)
{
   struct mgc_shader *s = shader;

   mgc_arena_free(&s->code);
   mgc_arena_free(&s->arena);
}

struct mgc_shader *
mgc_create_shader(enum mygpu_entry entry, unsigned debug)
{
   struct mgc_shader *s = rzalloc(NULL, struct mgc_shader);
   const struct mgc_value no_value = {0};

   ralloc_set_destructor(s, free_arenas);
   s->entry = entry;
   s->debug = debug;
   list_inithead(&s->blocks);
   util_dynarray_init(&s->values, ralloc_context(s));
   util_dynarray_append(&s->values, no_value);
   return s;
}

struct mgc_block *
mgc_create_block(struct mgc_shader *s)
{
   struct mgc_block *block = mgc_alloc(&s->arena, sizeof(*block));

   list_inithead(&block->instrs);
   util_dynarray_init(&block->preds, s);
   util_dynarray_init(&block->live_in, s);
   return block;
}

void
mgc_append_block(struct mgc_shader *s, struct mgc_block *block)
{
   block->index = s->num_blocks++;
   list_addtail(&block->link, &s->blocks);
}

void
mgc_link_blocks(struct mgc_block *from, struct mgc_block *to)
{
   from->succ[from->succ[0] != NULL] = to;
   from->pred_index = mgc_num_preds(to);
   util_dynarray_append(&to->preds, from);
}

struct mgc_instr *
mgc_last_instr(const struct mgc_block *block)
{
   return list_is_empty(&block->instrs)
             ? NULL
             : list_last_entry(&block->instrs, struct mgc_instr, link);
}

static struct mgc_effects
load_effects(const struct mgc_instr *I, enum mgc_memory memory)
{
   /* Coherent loads keep their order among themselves. */
   if (I->mod.order != SM90_ORDER_WEAK)
      return (struct mgc_effects){.writes = memory};

   return (struct mgc_effects){.reads = I->reorderable ? 0 : memory};
}

struct mgc_effects
mgc_special_effects(const struct mgc_instr *I)
{
   switch (I->op) {
   case SM90_OP_LDG:
      return load_effects(I, MGC_MEMORY_GLOBAL);
   case SM90_OP_LDS:
      return load_effects(I, MGC_MEMORY_SHARED);
   case SM90_OP_LDL:
      return load_effects(I, MGC_MEMORY_LOCAL);

   case SM90_OP_STG:
   case SM90_OP_ATOMG:
   case SM90_OP_ATOMG_CAS:
   case SM90_OP_ATOMG_FADD:
   case SM90_OP_REDG:
      return (struct mgc_effects){.writes = MGC_MEMORY_GLOBAL};
   case SM90_OP_STS:
   case SM90_OP_ATOMS:
   case SM90_OP_ATOMS_CAS:
      return (struct mgc_effects){.writes = MGC_MEMORY_SHARED};
   case SM90_OP_STL:
      return (struct mgc_effects){.writes = MGC_MEMORY_LOCAL};
   case MGC_OP_FENCE:
      return (struct mgc_effects){
         .writes = MGC_MEMORY_GLOBAL | MGC_MEMORY_SHARED,
      };

   case SM90_OP_SHFL:
   case SM90_OP_FSWZADD:
   case SM90_OP_VOTE:
   case SM90_OP_MATCH:
   case SM90_OP_REDUX:
      return (struct mgc_effects){.is_collective = true};

   case SM90_OP_CS2R:
   case SM90_OP_MEMBAR:
   case SM90_OP_CCTL_IVALL:
   case SM90_OP_LEPC_REL:
   case MGC_OP_PHI:
   case MGC_OP_INPUT:
   case MGC_OP_CALL:
   case MGC_OP_RETURN:
   case MGC_OP_BRANCH:
   case MGC_OP_BOUNDARY:
   case MGC_OP_SPILL_BASE:
      return (struct mgc_effects){.is_boundary = true};

   default:
      return (struct mgc_effects){
         .is_boundary = I->op < SM90_OP_COUNT &&
                        sm90_op_infos[I->op].pipe == SM90_PIPE_CONTROL,
      };
   }
}

mgc_operand
mgc_constant_of(const struct mgc_shader *s, uint32_t value)
{
   const struct mgc_instr *def = mgc_value(s, value)->def;

   if (def->op == SM90_OP_MOV && mgc_is_constant(def->src[0]))
      return def->src[0];
   return (mgc_operand){0};
}

mgc_operand
mgc_as_constant(const struct mgc_shader *s, mgc_operand o)
{
   if (!o.value[0])
      return mgc_is_constant(o) ? o : (mgc_operand){0};

   mgc_operand low = mgc_constant_of(s, o.value[0]);
   if (o.size == 1)
      return low;

   const mgc_operand high = mgc_constant_of(s, o.value[1]);
   if (o.size > 2 || low.file != SM90_FILE_CBUF ||
       high.file != SM90_FILE_CBUF || low.index % 8 ||
       high.index != low.index + 4)
      return (mgc_operand){0};

   low.size = 2;
   return low;
}

uint32_t
mgc_stack_limit(const struct mgc_shader *s)
{
   if (s->entry == MYGPU_ENTRY_FUNCTION)
      return MYGPU_STACK_SIZE - MYGPU_CALLER_STACK;
   return s->has_calls ? MYGPU_CALLER_STACK : MYGPU_STACK_SIZE;
}

int32_t
mgc_frame_offset(const struct mgc_shader *s, bool in_scratch, uint32_t offset,
                 uint32_t size)
{
   if (s->entry == MYGPU_ENTRY_KERNEL)
      return -(int32_t)(offset + size);

   return in_scratch ? (int32_t)offset
                     : -(int32_t)(MYGPU_CALLER_STACK + offset + size);
}

static void
operand_to_isa(struct sm90_operand *out, const mgc_operand *o)
{
   out->file = o->file;
   out->neg = o->neg;
   out->abs = o->abs;
   out->value = o->index;
}

void
mgc_to_isa(const struct mgc_instr *I, struct sm90_instr *out)
{
   static const mgc_operand absent;

   out->op = I->op;
   out->offset = I->offset;
   out->mod = I->mod;
   out->control = I->control;

   operand_to_isa(&out->guard, &I->guard);
   for (unsigned i = 0; i < SM90_MAX_DSTS; i++)
      operand_to_isa(&out->dst[i], i < MGC_MAX_DSTS ? &I->dst[i] : &absent);
   for (unsigned i = 0; i < SM90_MAX_SRCS; i++)
      operand_to_isa(&out->src[i], i < I->num_srcs ? &I->src[i] : &absent);
}
