/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "mygpu_compiler.h"

/* Loads move into later blocks too if it needs more than these registers. */
void mgc_nir_sink(nir_shader *nir, unsigned registers);
