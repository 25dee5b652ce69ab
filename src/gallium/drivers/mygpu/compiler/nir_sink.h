/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "mygpu_compiler.h"

/* In a kernel that is short of registers, loads move into later blocks too. */
void mgc_nir_sink(nir_shader *nir, enum mygpu_entry entry);
