/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * From OpenCL's SPIR-V to compute shaders without derefs. Clang does not
 * optimise here, so every local starts out in memory.
 */

#include "mygpu_clc.h"

#include "compiler/mygpu_compiler.h"
#include "compiler/spirv/nir_spirv.h"

#define PRIVATE_MODES (nir_var_function_temp | nir_var_shader_temp)
#define MEMORY_MODES  (PRIVATE_MODES | nir_var_mem_shared | nir_var_mem_global)

/* Pointers look as they do in the functions that vtn_bindgen2 makes. */
#define POINTER_FORMAT nir_address_format_62bit_generic

nir_shader *
clc_load_library(const uint32_t *spirv, size_t words)
{
   static const struct spirv_to_nir_options options = {
      .environment = NIR_SPIRV_OPENCL,
      .create_library = true,
      .constant_addr_format = nir_address_format_64bit_global,
      .global_addr_format = POINTER_FORMAT,
      .shared_addr_format = POINTER_FORMAT,
      .temp_addr_format = POINTER_FORMAT,
   };

   nir_shader *nir = spirv_to_nir(spirv, words, NULL, 0, MESA_SHADER_KERNEL,
                                  "library", &options, &mygpu_nir_options);
   if (!nir)
      clc_fail("the library", "its SPIR-V is not valid");

   NIR_PASS(_, nir, nir_lower_calls_to_builtins);
   NIR_PASS(_, nir, nir_lower_system_values);
   NIR_PASS(_, nir, nir_lower_variable_initializers, nir_var_function_temp);
   NIR_PASS(_, nir, nir_lower_returns);
   NIR_PASS(_, nir, nir_inline_functions);

   nir_foreach_function_safe(function, nir) {
      if (function->is_entrypoint)
         clc_find_struct_args(function);
      else
         exec_node_remove(&function->node);
   }

   /* Every variant starts from a copy, so make it small. */
   NIR_PASS(_, nir, nir_opt_copy_prop);
   for (bool progress = true; progress;) {
      progress = false;
      NIR_PASS(progress, nir, nir_opt_deref);
      NIR_PASS(_, nir, nir_split_var_copies);
      NIR_PASS(progress, nir, nir_lower_vars_to_ssa);
      NIR_PASS(_, nir, nir_opt_copy_prop);
      NIR_PASS(_, nir, nir_opt_dce);
      NIR_PASS(_, nir, nir_remove_dead_variables, nir_var_function_temp, NULL);
   }

   return nir;
}

static bool
promote_variables(nir_shader *nir)
{
   bool progress = false;

   NIR_PASS(progress, nir, nir_opt_deref);
   NIR_PASS(progress, nir, nir_opt_memcpy);
   NIR_PASS(progress, nir, nir_split_var_copies);
   NIR_PASS(progress, nir, nir_split_struct_vars, nir_var_function_temp);
   NIR_PASS(progress, nir, nir_lower_var_copies);
   NIR_PASS(progress, nir, nir_lower_vars_to_ssa);
   NIR_PASS(progress, nir, nir_remove_dead_variables, PRIVATE_MODES, NULL);
   return progress;
}

/* Enough to resolve pointers and unroll loops over arrays. The rest is left to
 * the compiler.
 */
static void
simplify(nir_shader *nir)
{
   static const nir_opt_peephole_select_options empty_ifs = {.limit = 0};
   bool progress;

   do {
      progress = promote_variables(nir);
      NIR_PASS(progress, nir, nir_opt_copy_prop);
      NIR_PASS(progress, nir, nir_opt_remove_phis);
      NIR_PASS(progress, nir, nir_opt_constant_folding);
      NIR_PASS(progress, nir, nir_opt_dead_cf);
      NIR_PASS(progress, nir, nir_opt_dce);
      NIR_PASS(progress, nir, nir_opt_cse);
      NIR_PASS(progress, nir, nir_opt_peephole_select, &empty_ifs);
      NIR_PASS(progress, nir, nir_opt_algebraic);
      NIR_PASS(progress, nir, nir_opt_undef);
      NIR_PASS(progress, nir, nir_opt_if, nir_opt_if_optimize_phi_true_false);
      NIR_PASS(progress, nir, nir_opt_loop);
      NIR_PASS(progress, nir, nir_opt_loop_unroll);
   } while (progress);
}

static bool
is_unreferenced(nir_variable *var, void *data)
{
   nir_foreach_block(block, nir_shader_get_entrypoint(data)) {
      nir_foreach_instr(instr, block) {
         if (instr->type != nir_instr_type_deref)
            continue;

         const nir_deref_instr *deref = nir_instr_as_deref(instr);
         if (deref->deref_type == nir_deref_type_var && deref->var == var)
            return false;
      }
   }

   return true;
}

/* A copy of the library with one kernel and that kernel's variables. */
static nir_shader *
extract_kernel(const nir_shader *library, const nir_function *kernel,
               unsigned variant)
{
   nir_shader *nir = nir_shader_clone(NULL, library);

   nir_foreach_function_safe(function, nir) {
      if (strcmp(function->name, kernel->name) == 0)
         clc_bind_args(function, variant);
      else
         exec_node_remove(&function->node);
   }

   nir->info.name = ralloc_strdup(nir, kernel->name);
   nir->info.workgroup_size_variable = false;
   for (unsigned i = 0; i < 3; i++)
      nir->info.workgroup_size[i] = kernel->workgroup_size[i];

   /* Keep shared arrays that are only written: a shader may read them. */
   const nir_remove_dead_variables_options unreferenced = {
      .can_remove_var = is_unreferenced,
      .can_remove_var_data = nir,
   };
   NIR_PASS(_, nir, nir_remove_dead_variables, nir_var_mem_shared,
            &unreferenced);
   NIR_PASS(_, nir, nir_remove_dead_variables, nir_var_mem_constant, NULL);
   return nir;
}

static void
assign_layouts(nir_shader *nir, nir_variable_mode modes)
{
   nir->scratch_size = 0;
   NIR_PASS(_, nir, nir_lower_vars_to_explicit_types, modes,
            glsl_get_cl_type_size_align);
}

/* Tables start as private arrays, so that small ones fold away. */
static void
make_constants_private(nir_shader *nir)
{
   nir_lower_constant_to_temp(nir);
   NIR_PASS(_, nir, nir_lower_variable_initializers, PRIVATE_MODES);
}

/* The offset has a pointer's size, where compute shaders have 32 bits. */
static bool
narrow_constant_offset(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
   if (intr->intrinsic != nir_intrinsic_load_constant)
      return false;

   b->cursor = nir_before_instr(&intr->instr);
   nir_src_rewrite(&intr->src[0], nir_u2u32(b, intr->src[0].ssa));
   return true;
}

static void
lower_memory(nir_shader *nir)
{
   clc_lower_struct_args(nir);
   NIR_PASS(_, nir, nir_opt_large_constants, glsl_get_cl_type_size_align, 32);
   NIR_PASS(_, nir, nir_shader_intrinsics_pass, narrow_constant_offset,
            nir_metadata_control_flow, NULL);
   NIR_PASS(_, nir, nir_remove_dead_variables, PRIVATE_MODES, NULL);
   assign_layouts(nir, PRIVATE_MODES);

   NIR_PASS(_, nir, nir_lower_explicit_io, nir_var_mem_constant,
            nir_address_format_64bit_global);
   NIR_PASS(_, nir, nir_lower_explicit_io, MEMORY_MODES, POINTER_FORMAT);
   NIR_PASS(_, nir, nir_opt_dce);
   NIR_PASS(_, nir, nir_remove_dead_variables, nir_var_all, NULL);
}

nir_shader *
clc_build_variant(const nir_shader *library, const nir_function *kernel,
                  unsigned variant)
{
   static const nir_lower_compute_system_values_options ids = {
      .global_id_is_32bit = true,
   };

   nir_shader *nir = extract_kernel(library, kernel, variant);

   NIR_PASS(_, nir, nir_lower_compute_system_values, &ids);
   NIR_PASS(_, nir, nir_lower_convert_alu_types, NULL);
   make_constants_private(nir);

   /* Clang reaches a vec3 through a pointer to vec4. */
   NIR_PASS(_, nir, nir_lower_vec3_to_vec4,
            MEMORY_MODES | nir_var_mem_constant);
   assign_layouts(nir, MEMORY_MODES | nir_var_mem_constant);

   simplify(nir);
   NIR_PASS(_, nir, nir_lower_memcpy);
   simplify(nir);
   lower_memory(nir);

   nir->info.stage = MESA_SHADER_COMPUTE;
   simplify(nir);

   /* Variables that were reached through casts can still become registers. */
   NIR_PASS(_, nir, nir_lower_scratch_to_var);
   simplify(nir);

   /* Clang keeps a bool in a byte. */
   NIR_PASS(_, nir, nir_opt_phi_to_bool);
   simplify(nir);
   return nir;
}
