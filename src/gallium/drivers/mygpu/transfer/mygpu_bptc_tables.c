/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Rearranges Mesa's tables of the BPTC format for the decoding kernel. */

#include <limits.h>
#include <math.h>

#include "mygpu_bptc_tables.h"

#pragma GCC diagnostic ignored "-Wunused-function"
#include "util/format/texcompress_bptc_tmp.h"

static struct mygpu_bptc_unorm_mode
convert_unorm_mode(const struct bptc_unorm_mode *mode)
{
   return (struct mygpu_bptc_unorm_mode){
      .subsets = mode->n_subsets,
      .partition_bits = mode->n_partition_bits,
      .rotation_bits = 2 * mode->has_rotation_bits,
      .selector_bits = mode->has_index_selection_bit,
      .color_bits = mode->n_color_bits,
      .alpha_bits = mode->n_alpha_bits,
      .p_bits = 2 * mode->has_endpoint_pbits + mode->has_shared_pbits,
      .index_bits = mode->n_index_bits,
      .second_index_bits = mode->n_secondary_index_bits,
   };
}

static struct mygpu_bptc_float_mode
convert_float_mode(const struct bptc_float_mode *mode, unsigned position)
{
   if (mode->reserved)
      return (struct mygpu_bptc_float_mode){0};

   struct mygpu_bptc_float_mode out = {
      .subsets = mode->n_partition_bits ? 2 : 1,
      .has_deltas = mode->transformed_endpoints,
      .end_bits = mode->n_endpoint_bits,
      .delta_bits = {mode->n_delta_bits[0], mode->n_delta_bits[1],
                     mode->n_delta_bits[2]},
   };

   for (const struct bptc_float_bitfield *field = mode->bitfields;
        field->endpoint >= 0; field++) {
      uint8_t *bits = out.positions[field->endpoint][field->component];

      for (unsigned i = 0; i < field->n_bits; i++) {
         const unsigned bit = field->reverse ? field->n_bits - 1 - i : i;
         bits[field->offset + bit] = position++;
      }
   }

   return out;
}

void
mygpu_fill_bptc_tables(struct mygpu_bptc_tables *tables)
{
   for (unsigned i = 0; i < MYGPU_BPTC_PARTITIONS; i++) {
      tables->subset_of[0][i] = partition_table1[i];
      tables->subset_of[1][i] = partition_table2[i];
      tables->anchors[0][i] = 1 | BITFIELD_BIT(anchor_indices[0][i]);
      tables->anchors[1][i] = 1 | BITFIELD_BIT(anchor_indices[1][i]) |
                              BITFIELD_BIT(anchor_indices[2][i]);
   }

   for (unsigned i = 0; i < MYGPU_BPTC_UNORM_MODES; i++)
      tables->unorm_modes[i] = convert_unorm_mode(&bptc_unorm_modes[i]);

   /* The first two modes are named by two bits, and the rest by five. */
   for (unsigned i = 0; i < MYGPU_BPTC_FLOAT_MODES; i++) {
      tables->float_modes[i] =
         convert_float_mode(&bptc_float_modes[i], i < 2 ? 2 : 5);
   }
}
