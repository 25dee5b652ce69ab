/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Random programs whose results are fully defined. Threads write only to their
 * own part of memory, and end by storing a hash of all their variables.
 */

#pragma once

#include "util/rand_xor.h"
#include "machine.h"

/* Memory starts with a table that nobody writes, then each thread's part. */
#define TABLE_SIZE  4096
#define THREAD_SIZE 64

#define MAX_VARIABLES 320

struct generator {
   nir_builder b;
   uint64_t state[2];

   nir_variable *variables[MAX_VARIABLES];
   unsigned num_variables;
   nir_variable *array, *table;

   nir_def *table_address, *loaded_address, *own_address, *own_shared;
   bool may_call;
   /* Whether the whole warp is sure to be here. */
   bool converged;
   unsigned loop_depth;
};

static inline unsigned
below(struct generator *g, unsigned limit)
{
   return (unsigned)(rand_xorshift128plus(g->state) >> 24) % limit;
}

static inline bool
one_in(struct generator *g, unsigned n)
{
   return below(g, n) == 0;
}

#define PICK(g, array) (array)[below(g, ARRAY_SIZE(array))]

unsigned random_bit_size(struct generator *g);
nir_def *random_value(struct generator *g, unsigned bits, unsigned depth);

/* A naturally aligned offset for `bytes` within `size`. */
nir_def *random_offset(struct generator *g, unsigned alignment, unsigned bytes,
                       unsigned size);
nir_deref_instr *random_element(struct generator *g, nir_variable *array);
