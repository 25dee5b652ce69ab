/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "nir_lower_memory.h"

#include "abi/launch.h"
#include "compiler/nir_ext/nir_ext.h"
#include "nir_counters.h"

/* Up to this length, selects are cheaper than a trip through memory. */
#define MAX_SELECTED_ARRAY 4

static void
lower_to_offsets(nir_shader *nir, nir_variable_mode modes)
{
   const bool opencl = nir->info.stage == MESA_SHADER_KERNEL;

   NIR_PASS(_, nir, nir_lower_vars_to_explicit_types, modes,
            opencl ? glsl_get_cl_type_size_align
                   : glsl_get_natural_size_align_bytes);
   NIR_PASS(_, nir, nir_lower_explicit_io, modes,
            nir_get_ptr_bitsize(nir) == 64
               ? nir_address_format_32bit_offset_as_64bit
               : nir_address_format_32bit_offset);
}

void
mgc_nir_lower_derefs(nir_shader *nir)
{
   NIR_PASS(_, nir, nir_remove_dead_variables,
            nir_var_function_temp | nir_var_shader_temp, NULL);

   if (!exec_list_is_empty(&nir_shader_get_entrypoint(nir)->locals)) {
      NIR_PASS(_, nir, nir_opt_large_constants,
               glsl_get_natural_size_align_bytes, 32);
      NIR_PASS(_, nir, nir_lower_indirect_derefs_to_if_else_trees,
               nir_var_function_temp, MAX_SELECTED_ARRAY);
      NIR_PASS(_, nir, nir_lower_vars_to_ssa);
      NIR_PASS(_, nir, nir_remove_dead_variables, nir_var_function_temp, NULL);
      lower_to_offsets(nir, nir_var_function_temp);
   }

   /* Shared variables with a size have been laid out by the front end. */
   if (nir->info.shared_size == 0)
      lower_to_offsets(nir, nir_var_mem_shared);

   NIR_PASS(_, nir, nir_lower_explicit_io, nir_var_mem_global,
            nir_address_format_64bit_global);
}

struct clamping {
   struct hash_table *bounds;
   bool shared;
};

/* Accesses are naturally aligned by now, and memories padded for the widest. */
static nir_def *
clamp_offset(nir_builder *b, const struct clamping *c,
             nir_intrinsic_instr *intr, unsigned size)
{
   const nir_def *data = nir_intrinsic_infos[intr->intrinsic].has_dest
                            ? &intr->def
                            : intr->src[0].ssa;
   const unsigned bytes =
      util_next_power_of_two(data->num_components * data->bit_size / 8);
   const unsigned last = align(MAX2(size, 1), NIR_EXT_MAX_ACCESS_SIZE) - bytes;
   nir_def *offset = nir_u2u32(b, nir_get_io_offset_src(intr)->ssa);

   if (nir_intrinsic_has_base(intr)) {
      offset = nir_iadd_imm(b, offset, nir_intrinsic_base(intr));
      nir_intrinsic_set_base(intr, 0);
   }

   const uint32_t bound =
      nir_unsigned_upper_bound(b->shader, c->bounds, nir_get_scalar(offset, 0));
   return bound < last + bytes ? offset : nir_umin_imm(b, offset, last);
}

static bool
clamp_access(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
   const struct clamping *c = data;
   const nir_shader *nir = b->shader;

   b->cursor = nir_before_instr(&intr->instr);

   if (intr->intrinsic == nir_intrinsic_load_scratch ||
       intr->intrinsic == nir_intrinsic_store_scratch) {
      nir_src_rewrite(nir_get_io_offset_src(intr),
                      clamp_offset(b, c, intr, nir->scratch_size));
   } else if (c->shared && nir_is_shared_access(intr)) {
      nir_src_rewrite(nir_get_io_offset_src(intr),
                      clamp_offset(b, c, intr, nir->info.shared_size));
   } else if (intr->intrinsic == nir_intrinsic_load_constant) {
      nir_def *offset = clamp_offset(b, c, intr, nir->constant_data_size);
      nir_def *address = nir_iadd(b, nir_load_constant_base_ptr(b, 1, 64),
                                  nir_u2u64(b, offset));

      nir_def_replace(&intr->def,
                      nir_load_global(b, intr->def.num_components,
                                      intr->def.bit_size, address,
                                      .access = ACCESS_CAN_REORDER));
   } else {
      return false;
   }
   return true;
}

static bool
clamp_accesses(nir_shader *nir, enum mygpu_entry entry)
{
   struct util_dynarray marks = UTIL_DYNARRAY_INIT;
   struct clamping c = {
      .bounds = _mesa_pointer_hash_table_create(NULL),
      .shared = entry == MYGPU_ENTRY_KERNEL && nir->info.shared_size &&
                !nir->info.cs.has_variable_shared_mem,
   };

   if (c.shared || nir->scratch_size || nir->constant_data_size)
      mgc_nir_mark_counters(nir, &marks);

   const bool progress = nir_shader_intrinsics_pass(
                            nir, clamp_access, nir_metadata_control_flow, &c) ||
                         marks.size;

   mgc_nir_unmark_counters(&marks);
   ralloc_free(c.bounds);
   return progress;
}

/* NIR's passes know more about load_global than about its constant twin. */
static bool
lower_constant_load(nir_builder *b, nir_intrinsic_instr *intr,
                    UNUSED void *data)
{
   if (intr->intrinsic != nir_intrinsic_load_global_constant)
      return false;

   b->cursor = nir_before_instr(&intr->instr);
   nir_def_replace(
      &intr->def,
      nir_load_global(b, intr->def.num_components, intr->def.bit_size,
                      intr->src[0].ssa,
                      .access = nir_intrinsic_access(intr) |
                                ACCESS_CAN_REORDER | ACCESS_NON_WRITEABLE,
                      .align_mul = nir_intrinsic_align_mul(intr),
                      .align_offset = nir_intrinsic_align_offset(intr)));
   return true;
}

/* Parameters are read a word at a time, as operands where possible. */
static nir_mem_access_size_align
one_word(UNUSED nir_intrinsic_op op, UNUSED uint8_t bytes,
         UNUSED uint8_t bit_size, UNUSED uint32_t align_mul,
         UNUSED uint32_t align_offset, UNUSED bool offset_is_const,
         UNUSED enum gl_access_qualifier access, UNUSED const void *data)
{
   return (nir_mem_access_size_align){
      .bit_size = 32,
      .num_components = 1,
      .align = 4,
      .shift = nir_mem_access_shift_method_scalar,
   };
}

static bool
lower_parameter(nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
   if (intr->intrinsic != nir_intrinsic_load_push_constant)
      return false;

   const unsigned align_mul = nir_intrinsic_align_mul(intr);

   b->cursor = nir_before_instr(&intr->instr);
   nir_def_replace(
      &intr->def,
      nir_load_kernel_input(
         b, intr->def.num_components, intr->def.bit_size, intr->src[0].ssa,
         .base = nir_intrinsic_base(intr), .range = nir_intrinsic_range(intr),
         .align_mul = align_mul ? align_mul : intr->def.bit_size / 8u,
         .align_offset = nir_intrinsic_align_offset(intr)));
   return true;
}

bool
mgc_nir_lower_parameters(nir_shader *nir)
{
   return nir_shader_intrinsics_pass(nir, lower_parameter,
                                     nir_metadata_control_flow, NULL);
}

static bool
needs_compare_and_swap(const nir_instr *instr, UNUSED const void *data)
{
   const nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
   const nir_atomic_op op = nir_intrinsic_atomic_op(intr);

   if (op == nir_atomic_op_xchg)
      return false;

   return nir_atomic_op_type(op) == nir_type_float ||
          (intr->intrinsic == nir_intrinsic_shared_atomic &&
           intr->def.bit_size == 64);
}

static bool
is_native_atomic(const nir_instr *instr, const void *data)
{
   return !needs_compare_and_swap(instr, data);
}

void
mgc_nir_lower_memory(nir_shader *nir, enum mygpu_entry entry, bool has_barriers)
{
   const nir_variable_mode modes = nir_var_mem_global | nir_var_mem_shared |
                                   nir_var_shader_temp | nir_var_function_temp;
   const struct nir_ext_barrier_options barriers = {
      .subgroup_size = MYGPU_WARP_SIZE,
      .caller_modes = entry == MYGPU_ENTRY_FUNCTION ? nir_var_mem_shared : 0,
      .call = nir_intrinsic_call_mygpu,
   };
   const nir_lower_mem_access_bit_sizes_options parameters = {
      .modes = nir_var_uniform,
      .callback = one_word,
   };

   NIR_PASS(_, nir, nir_shader_intrinsics_pass, lower_constant_load,
            nir_metadata_control_flow, NULL);
   NIR_PASS(_, nir, nir_lower_atomics, is_native_atomic);
   NIR_PASS(_, nir, nir_opt_shrink_vectors, false);
   if (has_barriers)
      NIR_PASS(_, nir, nir_ext_lower_barriers, &barriers);
   NIR_PASS(_, nir, nir_ext_merge_accesses, modes);
   NIR_PASS(_, nir, nir_ext_split_accesses, modes | nir_var_mem_constant);
   NIR_PASS(_, nir, nir_lower_mem_access_bit_sizes, &parameters);
   NIR_PASS(_, nir, clamp_accesses, entry);
}
