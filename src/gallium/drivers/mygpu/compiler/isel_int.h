/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "isel.h"

void isel_alu(struct isel *ctx, nir_alu_instr *alu);

/* The low 32 bits, extended if there are fewer. */
mgc_operand isel_extend(struct isel *ctx, nir_scalar s, bool is_signed);

mgc_operand isel_logic(struct isel *ctx, uint8_t lut, mgc_operand x,
                       mgc_operand y);

mgc_operand isel_select(struct isel *ctx, mgc_operand condition, mgc_operand x,
                        mgc_operand y);

mgc_operand isel_shift(struct isel *ctx, nir_op op, mgc_operand x,
                       mgc_operand amount);
