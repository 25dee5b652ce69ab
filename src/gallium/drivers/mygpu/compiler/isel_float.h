/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "isel.h"

/* Returns false for other operations. */
bool isel_float(struct isel *ctx, nir_alu_instr *alu);
