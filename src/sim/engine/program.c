/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Finds the code that an entry point reaches, and cuts it into blocks. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sim/timing/timing.h"
#include "util/u_dynarray.h"
#include "dialect.h"

#define MAX_INSTRUCTIONS (1u << 22)

bool
sim_is_register(struct sm90_operand operand)
{
   switch (operand.file) {
   case SM90_FILE_GPR:
      return operand.value != SM90_RZ;
   case SM90_FILE_UGPR:
      return operand.value != SM90_URZ;
   case SM90_FILE_PRED:
   case SM90_FILE_UPRED:
      return operand.value != SM90_PT;
   default:
      return operand.file == SM90_FILE_BAR;
   }
}

static enum sim_exit
exit_of(enum sm90_op op)
{
   switch (op) {
   case SM90_OP_BRA:
      return SIM_EXIT_BRANCH;
   case SM90_OP_BSYNC:
      return SIM_EXIT_SYNC;
   case SM90_OP_WARPSYNC:
   case SM90_OP_WARPSYNC_ALL:
      return SIM_EXIT_WARPSYNC;
   case SM90_OP_BAR:
      return SIM_EXIT_BARRIER;
   case SM90_OP_CALL:
   case SM90_OP_RET:
      return SIM_EXIT_JUMP;
   case SM90_OP_EXIT:
      return SIM_EXIT_END;
   default:
      return SIM_EXIT_NEXT;
   }
}

bool
sim_has_descriptor(const struct sm90_instr *instr)
{
   return instr->src[SM90_SRC_DESCRIPTOR].file == SM90_FILE_UGPR;
}

bool
sim_needs_whole_warp(const struct sm90_instr *instr)
{
   /* ptxas too lets a part of a warp reduce, as REDUX has no other form. */
   return instr->op != SM90_OP_REDUX && (instr->dst[0].file == SM90_FILE_UGPR ||
                                         instr->dst[0].file == SM90_FILE_UPRED);
}

static bool
may_be_false(struct sm90_operand pred)
{
   return sim_is_register(pred) || pred.neg;
}

static bool
falls_through(const struct sm90_instr *instr)
{
   if (may_be_false(instr->guard))
      return true;
   if (instr->op == SM90_OP_BRA)
      return may_be_false(instr->src[0]);
   return instr->op != SM90_OP_EXIT && instr->op != SM90_OP_RET;
}

unsigned
sim_steps(const struct sim_program *program, uint32_t index,
          struct sm90_instr steps[SIM_MAX_STEPS])
{
   const struct sm90_instr *instr = &program->instrs[index].sm90;

   if (program->dialect)
      return program->dialect->expand(instr, steps);
   steps[0] = *instr;
   return 1;
}

bool
sim_is_excused(const struct sim_program *program, enum sim_rule rule,
               uint32_t first, uint32_t second)
{
   return program->dialect &&
          program->dialect->excuses(rule, &program->instrs[first].sm90,
                                    &program->instrs[second].sm90);
}

static int64_t
branch_target(const struct sim_program *program, uint32_t index)
{
   return (int64_t)index + 1 +
          program->instrs[index].sm90.offset / SM90_INSTR_SIZE;
}

unsigned
sim_successors(const struct sim_program *program, uint32_t index,
               int64_t next[2])
{
   const struct sim_instr *instr = &program->instrs[index];
   unsigned count = 0;

   if (instr->exit == SIM_EXIT_BRANCH)
      next[count++] = branch_target(program, index);
   if (instr->falls_through)
      next[count++] = (int64_t)index + 1;
   return count;
}

struct sim_text
sim_describe(const struct sim_program *program, uint32_t index)
{
   uint32_t offset = index * SM90_INSTR_SIZE;
   char text[SM90_TEXT_SIZE];
   struct sim_text out;

   sm90_format(&program->instrs[index].sm90, offset, text);
   snprintf(out.text, sizeof(out.text), "+0x%x '%s'", offset, text);
   return out;
}

static void
count_operand(struct sim_program *program, struct sim_instr *instr,
              struct sm90_operand operand)
{
   struct sim_registers *used = &program->registers;
   unsigned end = operand.value + operand.regs;

   if (!sim_is_register(operand))
      return;

   if (operand.file == SM90_FILE_GPR)
      instr->gprs = MAX2(instr->gprs, end);
   else if (operand.file == SM90_FILE_UGPR)
      used->ugprs = MAX2(used->ugprs, end);
   else if (operand.file == SM90_FILE_BAR)
      used->barriers = MAX2(used->barriers, end);
}

static void
count_operands(struct sim_program *program, struct sim_instr *instr)
{
   for (unsigned i = 0; i < SM90_MAX_DSTS; i++)
      count_operand(program, instr, instr->sm90.dst[i]);
   for (unsigned i = 0; i < SM90_MAX_SRCS; i++)
      count_operand(program, instr, instr->sm90.src[i]);
   program->registers.gprs = MAX2(program->registers.gprs, instr->gprs);
}

struct decoder {
   struct sim_program *program;
   const uint8_t *code;
   uint32_t limit;
   struct util_dynarray instrs;
   struct util_dynarray work;
   struct sim_error *error;
};

static void
reach(struct decoder *d, uint32_t index, bool starts_block)
{
   struct sim_program *program = d->program;

   if (index >= program->instr_count) {
      size_t more = index + 1 - program->instr_count;
      memset(util_dynarray_grow(&d->instrs, struct sim_instr, more), 0,
             more * sizeof(struct sim_instr));
      program->instrs = d->instrs.data;
      program->instr_count = index + 1;
   }

   if (!program->instrs[index].reachable)
      util_dynarray_append(&d->work, index);
   program->instrs[index].reachable = true;
   program->instrs[index].starts_block |= starts_block;
}

static bool
decode_words(struct sim_program *program, uint32_t index,
             const uint64_t words[2])
{
   struct sim_instr *instr = &program->instrs[index];
   struct sm90_instr steps[SIM_MAX_STEPS];

   if (!sm90_decode(words, &instr->sm90) ||
       (instr->sm90.op >= SM90_OP_COUNT && !program->dialect))
      return false;

   const struct sm90_instr *last = &steps[sim_steps(program, index, steps) - 1];
   instr->exit = exit_of(last->op);
   instr->falls_through = falls_through(last);
   count_operands(program, instr);
   return instr->exit != SIM_EXIT_BRANCH || last->offset % SM90_INSTR_SIZE == 0;
}

static bool
decode_one(struct decoder *d, uint32_t index)
{
   struct sim_program *program = d->program;
   uint64_t words[2];
   int64_t next[2];

   memcpy(words, d->code + (size_t)index * SM90_INSTR_SIZE, sizeof(words));
   if (!decode_words(program, index, words)) {
      return sim_fail(
         d->error, "illegal instruction at +0x%x: 0x%016" PRIx64 "%016" PRIx64,
         index * SM90_INSTR_SIZE, words[1], words[0]);
   }

   const enum sim_exit exit = program->instrs[index].exit;
   unsigned count = sim_successors(program, index, next);
   for (unsigned i = 0; i < count; i++) {
      if (next[i] < 0 || next[i] >= d->limit) {
         return sim_fail(d->error, "control leaves the code after %s",
                         sim_describe(program, index).text);
      }
      reach(d, next[i], exit != SIM_EXIT_NEXT);
      program->instrs[next[i]].is_entry |= exit == SIM_EXIT_JUMP;
   }
   return true;
}

static bool
add_entry(struct decoder *d, uint32_t offset)
{
   const uint32_t index = offset / SM90_INSTR_SIZE;

   if (index >= d->limit)
      return sim_fail(d->error, "code is cut off by its mapping");

   reach(d, index, true);
   d->program->instrs[index].is_entry = true;
   return true;
}

static bool
decode(struct sim_program *program, const struct sim_code *code,
       struct sim_error *error)
{
   struct decoder d = {
      .program = program,
      .code = code->bytes,
      .limit = MIN2(code->size / SM90_INSTR_SIZE, MAX_INSTRUCTIONS),
      .error = error,
   };
   bool ok = add_entry(&d, 0);

   for (uint32_t i = 0; ok && i < code->foreign.entry_count; i++)
      ok = add_entry(&d, code->foreign.entries[i]);
   while (ok && d.work.size)
      ok = decode_one(&d, util_dynarray_pop(&d.work, uint32_t));

   util_dynarray_fini(&d.work);
   return ok;
}

static bool
is_poll(const struct sm90_instr *instr)
{
   return instr->op == SM90_OP_ATOMG && instr->mod.atom == SM90_ATOM_OR &&
          instr->src[2].file == SM90_FILE_GPR && instr->src[2].value == SM90_RZ;
}

static void
build_blocks(struct sim_program *program)
{
   for (uint32_t i = 0; i < program->instr_count; i++) {
      program->block_count += program->instrs[i].starts_block;
      program->instrs[i].block = program->block_count - 1;
   }
   program->blocks = sim_alloc(program->block_count, sizeof(struct sim_block));

   for (uint32_t i = 0; i < program->instr_count; i++) {
      const struct sim_instr *instr = &program->instrs[i];
      struct sim_block *block = &program->blocks[instr->block];

      if (!instr->reachable)
         continue;
      if (instr->starts_block)
         *block = (struct sim_block){.program = program, .first = i};

      block->count++;
      block->gprs = MAX2(block->gprs, instr->gprs);
      block->needs_whole_warp |=
         sim_needs_whole_warp(&instr->sm90) &&
         !sim_is_excused(program, SIM_RULE_WHOLE_WARP, i, i);
      block->polls |= is_poll(&instr->sm90);
      block->exit = instr->exit;
      block->next = instr->falls_through ? block + 1 : NULL;
      if (block->exit == SIM_EXIT_BRANCH) {
         block->taken =
            &program->blocks[program->instrs[branch_target(program, i)].block];
      }
   }
}

struct sim_program *
sim_program_create(const struct sim_target *target, const struct sim_code *code,
                   bool timed, struct sim_error *error)
{
   struct sim_program *program = sim_alloc(1, sizeof(*program));

   program->va = code->va;
   program->dialect = code->foreign.dialect;
   if (!decode(program, code, error) ||
       !sim_check_conventions(program, error) ||
       !sim_check_hazards(program, error)) {
      sim_program_destroy(program);
      return NULL;
   }

   build_blocks(program);
   if (timed)
      program->timed = sim_timing_decode(program);
   sim_translate_program(program, target);
   return program;
}

void
sim_program_destroy(struct sim_program *program)
{
   free(program->timed);
   free(program->counts);
   free(program->fetched);
   free(program->uop_instr);
   free(program->uops);
   free(program->blocks);
   free(program->instrs);
   free(program);
}
