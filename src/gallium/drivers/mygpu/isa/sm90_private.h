/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The generated tables. sm90_model.py explains their members. */

#pragma once

#include "sm90.h"

enum {
   SM90_FIELD_MOD = SM90_FILE_COUNT,
   SM90_FIELD_OFFSET,
};

enum {
   SM90_SLOT_GUARD,
   SM90_SLOT_DST,
   SM90_SLOT_SRC = SM90_SLOT_DST + SM90_MAX_DSTS,
   SM90_SLOT_COUNT = SM90_SLOT_SRC + SM90_MAX_SRCS,
};

enum {
   SM90_REGS_SIZED = 254,
   SM90_REGS_TYPED = 255,
};

enum sm90_style {
   SM90_STYLE_HEX,
   SM90_STYLE_INT,
   SM90_STYLE_NOT,
   SM90_STYLE_F32,
   SM90_STYLE_F64,
   SM90_STYLE_BARE,
   SM90_STYLE_TARGET,
   SM90_STYLE_SWIZZLE,
};

struct sm90_field {
   uint8_t kind;
   /* For a modifier, its offset in sm90_mods. */
   uint8_t slot;
   uint8_t at, bits, shift;
   uint8_t neg, abs;
   uint8_t regs;
   uint8_t style;
   bool default_false;
   uint8_t split, split_at;
   uint16_t first_name, name_count;
};

struct sm90_form {
   uint64_t fixed[2];
   uint64_t fixed_mask[2];
   const char *syntax;
   uint16_t op;
   uint16_t first_field;
   uint8_t field_count;
   /* A byte for each operand but the guard: a mask of the files that it takes,
    * in which SM90_FILE_NONE means that it may be left out.
    */
   uint64_t files;
   /* Two bits for each source: whether it takes neg, and abs. */
   uint16_t signs;
};

extern const char *const sm90_names[];
extern const struct sm90_field sm90_fields[];
extern const struct sm90_form sm90_forms[];
extern const uint16_t sm90_forms_by_opcode[];
extern const unsigned sm90_form_count;

#define sm90_foreach_field(form, field)                                        \
   for (const struct sm90_field *field = &sm90_fields[(form)->first_field];    \
        field < &sm90_fields[(form)->first_field + (form)->field_count];       \
        field++)

static inline struct sm90_operand *
sm90_slot(const struct sm90_instr *instr, unsigned slot)
{
   const struct sm90_operand *operand = slot == SM90_SLOT_GUARD ? &instr->guard
                                        : slot < SM90_SLOT_SRC
                                           ? &instr->dst[slot - SM90_SLOT_DST]
                                           : &instr->src[slot - SM90_SLOT_SRC];
   return (struct sm90_operand *)operand;
}

static inline uint8_t *
sm90_mod(const struct sm90_instr *instr, const struct sm90_field *field)
{
   return (uint8_t *)&instr->mod + field->slot;
}

const struct sm90_form *sm90_find_form(const uint64_t words[2]);
