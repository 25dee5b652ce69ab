/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "mygpu_compiler.h"

/* The most values that are worth keeping live to issue loads early. */
unsigned mgc_comfortable_demand(const nir_shader *nir);

/* All that follows mgc_nir_finish. */
void mgc_run_back_end(nir_shader *nir, enum mygpu_entry entry, unsigned debug,
                      struct mygpu_binary *out);
