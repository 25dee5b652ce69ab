/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Register allocation over SSA, in one walk through the blocks. A value may
 * change register, or leave for memory, before any instruction, and copies on
 * the edges reconcile the blocks. So allocation cannot fail.
 *
 * A value that ever leaves is stored once, after its definition, and the one
 * to leave is the one needed last. Constants are made again instead.
 */

#pragma once

#include "util/bitset.h"
#include "builder.h"

/* Registers are units here, so that one table serves both files. */
#define RA_NUM_UNITS (MGC_UNIT_PRED + MGC_PRED_COUNT)
#define RA_NOWHERE   UINT16_MAX

struct ra_value {
   uint16_t unit;
   uint16_t last_unit;
   /* Where it was before the pending copies, if moved_at is the present. */
   uint16_t origin;
   uint32_t moved_at;
   /* The latest instructions that read it, and that read it for the last time.
    */
   uint32_t read_at;
   uint32_t dies_at;
   bool spilled;
   bool crosses_call;
   bool feeds_phi;

   /* Values joined by phis form a web, whose root holds the hints. */
   uint32_t web;
   uint16_t hint;
   /* The hint holds until here, as the register that a loop expects. */
   uint32_t hint_until;
   uint8_t vector_place;
   uint32_t vector_ip;
   const mgc_operand *vector;
   /* The first instruction that reads it and two other registers. */
   const struct mgc_instr *triple;
};

struct ra_binding {
   uint32_t value;
   uint16_t unit;
};

struct ra_block {
   /* What is in registers, leaving out the phis at the entry. */
   struct util_dynarray entry, exit;
};

struct ra_range {
   unsigned first, end;
};

struct ra {
   struct mgc_shader *shader;
   struct ra_value *values;
   struct ra_block *blocks;

   struct ra_range gprs;
   /* Registers from here on are used only to save copies. */
   unsigned soft_end;
   /* If so, the two registers after the range are for copies. */
   bool spilling;

   struct mgc_block *block;
   uint32_t ip;
   /* Within the block, or 0. */
   uint32_t last_call_ip;
   uint32_t occupant[RA_NUM_UNITS];
   BITSET_DECLARE(occupied, RA_NUM_UNITS);
   /* The position of the occupant's last use. */
   uint32_t held_until[RA_NUM_UNITS];
   struct util_dynarray moved;
   struct util_dynarray copies;

   /* For the present instruction: its vector sources, and its results. */
   BITSET_DECLARE(pinned, RA_NUM_UNITS);
   BITSET_DECLARE(reserved, RA_NUM_UNITS);

   /* Positions until which a register is better left alone. */
   uint32_t wanted_until[RA_NUM_UNITS];
   uint32_t busy_until[RA_NUM_UNITS];
   unsigned next_gpr, next_pred;
};

struct ra_copy {
   mgc_operand dst, src;
};

static inline mgc_operand
ra_register(unsigned unit)
{
   return unit >= MGC_UNIT_PRED ? mgc_reg(SM90_FILE_PRED, unit - MGC_UNIT_PRED)
                                : mgc_reg(SM90_FILE_GPR, unit);
}

static inline struct ra_range
ra_range_of(const struct ra *ra, uint32_t value)
{
   return mgc_value(ra->shader, value)->file == SM90_FILE_PRED
             ? (struct ra_range){MGC_UNIT_PRED, RA_NUM_UNITS}
             : ra->gprs;
}

static inline bool
ra_is_free(const struct ra *ra, unsigned unit)
{
   return !ra->occupant[unit] && !BITSET_TEST(ra->reserved, unit);
}

void ra_bind(struct ra *ra, uint32_t value, unsigned unit);
void ra_release(struct ra *ra, uint32_t value);
void ra_evict(struct ra *ra, uint32_t value);
/* Finds a register in the range, and empties it if it must. */
unsigned ra_make_room(struct ra *ra, uint32_t value, struct ra_range range);
/* Where a value can be read, given its unit. */
mgc_operand ra_location(const struct ra *ra, uint32_t value, unsigned unit);
void ra_add_copy(struct ra *ra, mgc_operand dst, mgc_operand src);

/* Uses the registers from `first` up to `end`. */
void mgc_allocate_registers(struct mgc_shader *s, unsigned first, unsigned end);
