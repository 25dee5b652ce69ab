/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "compiler/libcl/libcl.h"

struct case_params {
   uint8_t small;
   DEVICE(uint32_t) out;
   uint32_t table[8];
   float scale;
};
