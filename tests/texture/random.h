/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* One seeded sequence for each test program. */

#pragma once

#include <stddef.h>

int random_below(int limit);
double random_between(double low, double high);
void random_bytes(void *data, size_t size);
