/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Indexing a table of descriptors whose keys shape the code that reads them. */

#pragma once

#include "nir_builder.h"

struct mygpu_table {
   const void *keys;
   size_t key_size;
   size_t desc_size;
   nir_def *(*address)(nir_builder *);

   /* Builds an instruction's code for a key, and returns its result or NULL. */
   nir_def *(*lower)(nir_builder *b, nir_instr *instr, const void *key,
                     nir_def *desc);
};

/* Lowers for the entry at an index, which is clamped to [first, last]. The code
 * is repeated for each run of equal keys in that range.
 */
nir_def *mygpu_table_lower(nir_builder *b, const struct mygpu_table *table,
                           nir_instr *instr, nir_def *index, unsigned first,
                           unsigned last);
