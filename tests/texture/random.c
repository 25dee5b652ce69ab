/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "random.h"

#include <stdbool.h>
#include <stdint.h>

#include "util/rand_xor.h"

static uint64_t
random_word(void)
{
   static uint64_t state[2] = {0x9e3779b97f4a7c15, 0x2545f4914f6cdd1d};

   return rand_xorshift128plus(state) >> 32;
}

int
random_below(int limit)
{
   return (int)(random_word() % limit);
}

double
random_between(double low, double high)
{
   return low + (high - low) * (double)random_word() * 0x1p-32;
}

void
random_bytes(void *data, size_t size)
{
   for (size_t i = 0; i < size; i++)
      ((uint8_t *)data)[i] = random_word();
}
