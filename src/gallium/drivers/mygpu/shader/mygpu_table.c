/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_table.h"

static const void *
key_at(const struct mygpu_table *table, unsigned index)
{
   return (const uint8_t *)table->keys + index * table->key_size;
}

static nir_def *
lower_run(nir_builder *b, const struct mygpu_table *table, nir_instr *instr,
          nir_def *index, unsigned first, unsigned last)
{
   nir_def *entry = first == last
                       ? nir_imm_int(b, (int)first)
                       : nir_umin_imm(b, nir_umax_imm(b, index, first), last);
   nir_def *offset = nir_u2u64(b, nir_imul_imm(b, entry, table->desc_size));

   return table->lower(b, instr, key_at(table, first),
                       nir_iadd(b, table->address(b), offset));
}

nir_def *
mygpu_table_lower(nir_builder *b, const struct mygpu_table *table,
                  nir_instr *instr, nir_def *index, unsigned first,
                  unsigned last)
{
   unsigned end = first;

   while (end < last && memcmp(key_at(table, end + 1), key_at(table, first),
                               table->key_size) == 0)
      end++;

   if (end == last)
      return lower_run(b, table, instr, index, first, last);

   nir_push_if(b, nir_ule_imm(b, index, end));
   nir_def *hit = lower_run(b, table, instr, index, first, end);
   nir_push_else(b, NULL);
   nir_def *rest = mygpu_table_lower(b, table, instr, index, end + 1, last);
   nir_pop_if(b, NULL);

   return hit ? nir_if_phi(b, hit, rest) : NULL;
}
