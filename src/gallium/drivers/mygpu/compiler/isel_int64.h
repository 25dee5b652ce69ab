/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "isel.h"

/* Returns false for other operations. */
bool isel_int64(struct isel *ctx, nir_alu_instr *alu);

mgc_operand isel_compare64(struct isel *ctx, const nir_alu_instr *alu,
                           enum sm90_cmp cmp, bool is_signed);
