/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "isel.h"

void isel_intrinsic(struct isel *ctx, nir_intrinsic_instr *intr);

mgc_operand isel_special_register(struct isel *ctx, enum sm90_sr sr);

mgc_operand isel_local_index(struct isel *ctx);
