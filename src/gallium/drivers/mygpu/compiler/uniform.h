/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The uniform datapath. A uniform register holds a copy of a value that also
 * has a general register, whose instruction is removed if nothing needs it. So
 * a copy may be lost at any time, and running out of registers costs nothing.
 *
 * The warp shares these registers, so they are written only where it is whole.
 * Their operands are physical from the start: later passes see no SSA in them.
 */

#pragma once

#include "builder.h"

#define UNIFORM_CONSTANT_CACHE_SIZE 61

struct uniform_copy {
   /* It is there while its register has this ticket. 0 is no copy. */
   uint32_t ticket;
   uint8_t reg;
   const struct mgc_block *block;
};

enum uniform_kind {
   UNIFORM_NO,
   /* A result of the lanes together, or made from one. */
   UNIFORM_HERE,
   /* Made from constants and the block's ID, so it can be made anywhere. */
   UNIFORM_ANYWHERE,
};

struct uniform_value {
   struct uniform_copy copy;
   uint8_t kind;
   bool needs_gpr;
   /* For the low word of a base address, the additions that a copy saves. */
   uint16_t savings;
};

/* Where new instructions go. */
struct uniform_place {
   struct mgc_block *block;
   struct list_head *cursor;
   uint32_t ip;
};

struct uniform_state {
   struct mgc_shader *shader;
   struct uniform_value *values;

   /* The instruction that is being looked at. */
   struct uniform_place here;

   unsigned first_reg, end_reg;
   uint32_t last_ticket;
   struct {
      uint32_t ticket;
      uint32_t busy_until;
   } regs[SM90_URZ];

   struct {
      mgc_operand constant;
      struct uniform_copy copy;
   } constants[UNIFORM_CONSTANT_CACHE_SIZE];
};

/* Leaves dead the instructions whose work it has moved. */
void mgc_use_uniform_datapath(struct mgc_shader *s);

/* Gives a uniform register to each REDUX that has none yet. */
void mgc_lower_reductions(struct mgc_shader *s);
