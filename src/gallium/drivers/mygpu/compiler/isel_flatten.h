/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "isel.h"

/* The if may be NULL. */
bool isel_should_flatten(nir_if *nif);

void isel_flatten(struct isel *ctx, nir_if *nif);
