/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ir.h"

#define MGC_CONSTANT_CACHE_SIZE 8

struct mgc_builder {
   struct mgc_shader *shader;
   struct mgc_block *block;
   /* New instructions go before this. */
   struct list_head *cursor;

   /* Constants that were put in a register a short while ago. */
   uint32_t clock;
   unsigned next_cached;
   struct {
      uint32_t value;
      uint32_t expiry;
   } cached[MGC_CONSTANT_CACHE_SIZE];
};

struct mgc_template {
   unsigned op;
   mgc_operand src[SM90_MAX_SRCS];
   struct sm90_mods mod;
   int32_t offset;
};

static inline struct mgc_builder
mgc_at_end(struct mgc_shader *s, struct mgc_block *block)
{
   return (struct mgc_builder){
      .shader = s, .block = block, .cursor = &block->instrs};
}

static inline struct mgc_builder
mgc_before(struct mgc_shader *s, struct mgc_block *block, struct mgc_instr *I)
{
   return (struct mgc_builder){.shader = s, .block = block, .cursor = &I->link};
}

/* Goes on to the end of a later block, with the constants that reach it. */
void mgc_enter_block(struct mgc_builder *b, struct mgc_block *block);

/* After an instruction, or after all the phis if it is one. */
struct mgc_builder mgc_after(struct mgc_shader *s, struct mgc_block *block,
                             struct mgc_instr *I);

struct mgc_instr *mgc_insert(struct mgc_builder *b, unsigned op,
                             unsigned num_srcs);
struct mgc_instr *mgc_emit(struct mgc_builder *b, const struct mgc_template *t);

/* Makes new values for one of an instruction's destinations. */
mgc_operand mgc_define(struct mgc_builder *b, struct mgc_instr *I, unsigned dst,
                       unsigned file, unsigned size);

/* These take the operation, the sources in braces, and then other members of
 * mgc_template by name. All but the first return the result.
 */
#define MGC_EMIT(b, ...) mgc_emit(b, &(struct mgc_template){.op = __VA_ARGS__})
#define MGC_GPR(b, ...)                                                        \
   mgc_define(b, MGC_EMIT(b, __VA_ARGS__), 0, SM90_FILE_GPR, 1)
#define MGC_PAIR(b, ...)                                                       \
   mgc_define(b, MGC_EMIT(b, __VA_ARGS__), 0, SM90_FILE_GPR, 2)
#define MGC_PRED(b, ...)                                                       \
   mgc_define(b, MGC_EMIT(b, __VA_ARGS__), 0, SM90_FILE_PRED, 1)

/* The truth tables of LOP3's and PLOP3's sources. */
#define MGC_LUT_A 0xf0
#define MGC_LUT_B 0xcc
#define MGC_LUT_C 0xaa

/* Applies a truth table to three others. */
uint8_t mgc_apply_lut(uint8_t lut, const uint8_t inputs[3]);

mgc_operand mgc_in_register(struct mgc_builder *b, mgc_operand o);
mgc_operand mgc_vector(struct mgc_builder *b, const mgc_operand *words,
                       unsigned count);
void mgc_forget_constants(struct mgc_builder *b);
