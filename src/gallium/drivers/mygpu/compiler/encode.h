/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ir.h"

/* Returns the code followed by the data, for the caller to free. */
void *mgc_encode(struct mgc_shader *s, const void *data, uint32_t data_size);
