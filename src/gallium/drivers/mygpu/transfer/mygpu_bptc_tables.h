/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "abi/texture_decode.h"

void mygpu_fill_bptc_tables(struct mygpu_bptc_tables *tables);
