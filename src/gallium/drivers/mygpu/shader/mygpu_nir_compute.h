/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "nir.h"

void mygpu_nir_lower_compute(nir_shader *nir, bool looped);
