/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The table that forms_gen.py makes of forms.py. */

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "isa/sm90.h"

struct mgc_instr;

#define MGC_OPCODE_COUNT 4096

/* An instruction has the form if it has these bits under the mask. */
struct mgc_form {
   uint64_t bits[2], mask[2];
   bool is_exception;
};

/* Sorted by opcode, which is the low bits of an instruction. */
extern const struct mgc_form mgc_forms[];
extern const uint16_t mgc_first_form[MGC_OPCODE_COUNT + 1];

/* Gives NULL if the compiler may not emit the instruction. */
const struct mgc_form *mgc_find_form(const uint64_t words[2]);

/* Whether forms.py has it, if uniform registers stand in for its
 * operands in the constant bank.
 */
bool mgc_can_encode(const struct mgc_instr *I);

/* The same for its twin on the uniform datapath. */
bool mgc_can_encode_twin(const struct mgc_instr *I, enum sm90_op twin);
