/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "double_fault.h"

#include <stdlib.h>
#include <string.h>

#include "isa/sm90.h"

enum argument {
   NO_ARGUMENT,
   NUMBER,
   OPERATION
};

static const struct {
   const char *name;
   enum argument argument;
} kinds[] = {
   [DOUBLE_FAULT_NONE] = {"", NO_ARGUMENT},
   [DOUBLE_FAULT_STACK] = {"stack=", NUMBER},
   [DOUBLE_FAULT_SHARED] = {"shared=", NUMBER},
   [DOUBLE_FAULT_REGISTERS] = {"registers=", NUMBER},
   [DOUBLE_FAULT_SERIAL] = {"serial", NO_ARGUMENT},
   [DOUBLE_FAULT_PREFETCH] = {"prefetch=", NUMBER},
   [DOUBLE_FAULT_WRONG] = {"wrong=", OPERATION},
   [DOUBLE_FAULT_HANG] = {"hang=", OPERATION},
   [DOUBLE_FAULT_LATENCY] = {"latency=", NUMBER},
   [DOUBLE_FAULT_REUSE] = {"reuse", NO_ARGUMENT},
   [DOUBLE_FAULT_UNIFORM] = {"uniform", NO_ARGUMENT},
};

static bool
parse_argument(enum argument argument, const char *text, unsigned *value)
{
   if (argument == NO_ARGUMENT)
      return !text[0];

   if (argument == NUMBER) {
      *value = strtoul(text, NULL, 10);
      return text[0] && !text[strspn(text, "0123456789")];
   }

   for (*value = 0; *value < SM90_OP_COUNT; ++*value) {
      if (strcmp(text, sm90_op_infos[*value].name) == 0)
         return true;
   }
   return false;
}

bool
double_fault_init(struct double_fault *fault)
{
   const char *text = getenv("MYGPU_CUDA_DOUBLE_FAULT");

   *fault = (struct double_fault){0};
   for (; text && fault->kind < ARRAY_SIZE(kinds); fault->kind++) {
      const size_t length = strlen(kinds[fault->kind].name);

      if (strncmp(text, kinds[fault->kind].name, length) == 0 &&
          parse_argument(kinds[fault->kind].argument, text + length,
                         &fault->value))
         return true;
   }

   if (text)
      fprintf(
         stderr,
         "mygpu: MYGPU_CUDA_DOUBLE_FAULT is '%s', which is no fault of the double's\n",
         text);
   return !text;
}

void
double_fault_alter_launch(struct double_fault *fault, struct sim_launch *launch)
{
   if (fault->kind == DOUBLE_FAULT_STACK && fault->value < launch->local_size) {
      launch->local_base += launch->local_size - fault->value;
      launch->local_size = fault->value;
   } else if (fault->kind == DOUBLE_FAULT_SHARED) {
      launch->shared_size =
         MIN2(launch->shared_size, launch->shared_reserved + fault->value);
   } else if (fault->kind == DOUBLE_FAULT_REGISTERS) {
      launch->registers = MIN2(launch->registers, fault->value);
   }

   fault->fetched = util_dynarray_num_elements(&fault->code_ends, uint64_t);
}

/* Fresh memory was poison when it was fetched. */
static void
make_stale(struct double_fault *fault, uint64_t va, void *bytes, size_t size)
{
   for (unsigned i = 0; i < fault->fetched; i++) {
      const uint64_t end =
         *util_dynarray_element(&fault->code_ends, uint64_t, i);

      if (va >= end && va < end + fault->value)
         sim_poison(bytes, MIN2(size, end + fault->value - va));
   }
   util_dynarray_append(&fault->code_ends, (uint64_t)(va + size));
}

static void
read_zero(struct sm90_instr *instr, unsigned source)
{
   struct sm90_operand *operand = &instr->src[source];

   operand->value = operand->file == SM90_FILE_GPR ? SM90_RZ : SM90_URZ;
}

static void
zero_first_register(struct sm90_instr *instr)
{
   for (unsigned i = 0; i < SM90_MAX_SRCS; i++) {
      if (instr->src[i].file == SM90_FILE_GPR ||
          instr->src[i].file == SM90_FILE_UGPR) {
         read_zero(instr, i);
         return;
      }
   }
}

static void
zero_register(struct sm90_instr *instr, struct sm90_operand wanted)
{
   for (unsigned i = 0; i < SM90_MAX_SRCS; i++) {
      if (instr->src[i].file == SM90_FILE_GPR && wanted.file == SM90_FILE_GPR &&
          instr->src[i].value == wanted.value)
         read_zero(instr, i);
   }
}

/* Whoever reads the first instruction's result too soon gets zero. */
static void
delay_result(struct sm90_instr *instrs, size_t count, unsigned latency)
{
   unsigned cycles = instrs[0].control.stall;

   for (size_t i = 1; i < count && cycles < latency; i++) {
      zero_register(&instrs[i], instrs[0].dst[0]);
      cycles += instrs[i].control.stall;
   }
}

static void
lose_reused(struct sm90_instr *instrs, size_t count)
{
   for (unsigned i = 0; count > 1 && i < SM90_PORT_COUNT; i++) {
      if (instrs[0].control.reuse & sm90_op_infos[instrs[0].op].ports[i])
         zero_register(&instrs[1], instrs[0].src[i]);
   }
}

static void
alter_first(const struct double_fault *fault, struct sm90_instr *instrs,
            size_t count)
{
   const enum sm90_pipe pipe = sm90_op_infos[instrs->op].pipe;

   if ((fault->kind == DOUBLE_FAULT_WRONG && instrs->op == fault->value) ||
       (fault->kind == DOUBLE_FAULT_UNIFORM && pipe == SM90_PIPE_UNIFORM)) {
      zero_first_register(instrs);
   } else if (fault->kind == DOUBLE_FAULT_HANG && instrs->op == fault->value) {
      *instrs = (struct sm90_instr){.op = SM90_OP_BRA,
                                    .offset = -SM90_INSTR_SIZE,
                                    .control.stall = SM90_MAX_STALL};
   } else if (fault->kind == DOUBLE_FAULT_LATENCY && pipe == SM90_PIPE_FMA) {
      delay_result(instrs, count, fault->value);
   } else if (fault->kind == DOUBLE_FAULT_REUSE) {
      lose_reused(instrs, count);
   }
}

static void
rewrite(const struct double_fault *fault, uint64_t (*words)[2], size_t count)
{
   struct sm90_instr *instrs = calloc(count, sizeof(*instrs));
   if (!instrs)
      abort();

   for (size_t i = 0; i < count; i++)
      sm90_decode(words[i], &instrs[i]);

   /* A reuse flag changes no result, but the engine checks its register. */
   for (size_t i = 0; i < count; i++) {
      alter_first(fault, &instrs[i], count - i);
      instrs[i].control.reuse = 0;
      sm90_encode(&instrs[i], words[i]);
   }
   free(instrs);
}

/* Data seldom decodes, and hardly ever as far as an EXIT or a return. */
static size_t
count_instructions(uint64_t (*words)[2], size_t most)
{
   struct sm90_instr instr;
   size_t count = 0;
   bool ends = false;

   for (; count < most && sm90_decode(words[count], &instr); count++)
      ends |= instr.op == SM90_OP_EXIT || instr.op == SM90_OP_RET;
   return ends ? count : 0;
}

void
double_fault_alter_code(struct double_fault *fault, uint64_t va, void *bytes,
                        size_t size)
{
   if (fault->kind < DOUBLE_FAULT_PREFETCH || va % SM90_INSTR_SIZE)
      return;

   const size_t count = count_instructions(bytes, size / SM90_INSTR_SIZE);
   if (count && fault->kind == DOUBLE_FAULT_PREFETCH)
      make_stale(fault, va, bytes, count * SM90_INSTR_SIZE);
   else if (count)
      rewrite(fault, bytes, count);
}
