/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "mygpu_compiler.h"

bool mgc_nir_opt_addresses(nir_shader *nir);
