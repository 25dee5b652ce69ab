/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "isel.h"

bool isel_memory(struct isel *ctx, nir_intrinsic_instr *intr);

void isel_scratch_base(struct isel *ctx);
