/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Joins and splits accesses, by what is known of their alignment. */

#include "nir_ext.h"

static bool
should_merge(unsigned align_mul, unsigned align_offset, unsigned bit_size,
             unsigned num_components, int64_t hole_size,
             nir_intrinsic_instr *low, UNUSED nir_intrinsic_instr *high,
             UNUSED void *data)
{
   const unsigned unit = MIN2(align_mul, NIR_EXT_MAX_ACCESS_SIZE);

   /* The bytes between two stores may belong to another invocation. */
   if (hole_size > 0 && !nir_intrinsic_infos[low->intrinsic].has_dest)
      return false;

   return num_components <= 4 &&
          align_offset % unit + num_components * bit_size / 8 <= unit;
}

bool
nir_ext_merge_accesses(nir_shader *nir, nir_variable_mode modes)
{
   const nir_load_store_vectorize_options options = {
      /* The vectoriser asserts that it is not given scratch under this name. */
      .modes = modes & ~nir_var_function_temp,
      .callback = should_merge,
   };
   bool progress = false;

   NIR_PASS(progress, nir, nir_ext_opt_alignment);
   NIR_PASS(progress, nir, nir_opt_load_store_vectorize, &options);
   return progress;
}

static nir_mem_access_size_align
first_piece(nir_intrinsic_op op, uint8_t bytes, UNUSED uint8_t bit_size,
            uint32_t align_mul, uint32_t align_offset,
            UNUSED bool offset_is_const, UNUSED enum gl_access_qualifier access,
            UNUSED const void *data)
{
   const unsigned wanted = nir_intrinsic_infos[op].has_dest
                              ? util_next_power_of_two(bytes)
                              : 1u << util_logbase2(bytes);
   const unsigned size =
      MIN3(wanted, nir_combined_align(align_mul, align_offset),
           NIR_EXT_MAX_ACCESS_SIZE);

   return (nir_mem_access_size_align){
      .bit_size = MIN2(size, 4) * 8,
      .num_components = DIV_ROUND_UP(size, 4),
      .align = size,
      .shift = nir_mem_access_shift_method_scalar,
   };
}

bool
nir_ext_split_accesses(nir_shader *nir, nir_variable_mode modes)
{
   const nir_lower_mem_access_bit_sizes_options options = {
      .modes = modes,
      .callback = first_piece,
   };

   return nir_lower_mem_access_bit_sizes(nir, &options);
}
