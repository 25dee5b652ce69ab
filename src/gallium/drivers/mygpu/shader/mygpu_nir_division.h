/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "nir.h"

/* Mesa compiles with these options, which leave divisions to the next function.
 * That gives the shader the compiler's own.
 */
const nir_shader_compiler_options *mygpu_frontend_nir_options(void);
void mygpu_nir_lower_division(nir_shader *nir);
