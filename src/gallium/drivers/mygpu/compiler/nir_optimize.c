/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The NIR options, and the passes that the driver runs between its own. */

#include "nir_optimize.h"

#include "nir_census.h"

const nir_shader_compiler_options mygpu_nir_options = {
   /* Fusing is switched on only for the last algebraic pass. With it on, the
    * earlier ones would split the ffma that the input asked for.
    */
   .fuse_ffma32 = false,

   .lower_fdiv = true,
   .lower_flrp16 = true,
   .lower_flrp32 = true,
   .lower_flrp64 = true,
   .lower_fpow = true,
   .lower_fmod = true,
   .lower_ffract = true,
   .lower_fsign = true,
   .lower_fdph = true,
   .lower_fisnormal = true,
   .lower_fquantize2f16 = true,
   .lower_scmp = true,

   .lower_isign = true,
   .lower_hadd = true,
   .lower_hadd64 = true,
   .lower_uadd_carry = true,
   .lower_usub_borrow = true,
   .lower_uadd_sat = true,
   .lower_usub_sat = true,
   .lower_iadd_sat = true,
   .lower_mul_32x16 = true,
   .lower_bitfield_extract = true,
   .lower_bitfield_extract8 = true,
   .lower_bitfield_extract16 = true,
   .lower_bitfield_insert = true,
   .lower_insert_byte = true,
   .lower_insert_word = true,
   .has_dot_2x16 = true,
   .has_uclz = true,
   .has_rotate32 = true,

   .lower_pack_half_2x16 = true,
   .lower_pack_unorm_2x16 = true,
   .lower_pack_snorm_2x16 = true,
   .lower_pack_unorm_4x8 = true,
   .lower_pack_snorm_4x8 = true,
   .lower_unpack_half_2x16 = true,
   .lower_unpack_unorm_2x16 = true,
   .lower_unpack_snorm_2x16 = true,
   .lower_unpack_unorm_4x8 = true,
   .lower_unpack_snorm_4x8 = true,
   .has_pack_32_4x8 = true,

   .lower_int64_options =
      nir_lower_isign64 | nir_lower_divmod64 | nir_lower_imul_high64 |
      nir_lower_iabs64 | nir_lower_minmax64 | nir_lower_extract64 |
      nir_lower_ufind_msb64 | nir_lower_bit_count64 | nir_lower_find_lsb64 |
      nir_lower_usub_sat64 | nir_lower_iadd_sat64 | nir_lower_uadd_sat64 |
      nir_lower_iadd3_64 | nir_lower_bitfield_reverse64 |
      nir_lower_bitfield_extract64,
   .lower_doubles_options = nir_lower_drcp | nir_lower_dsqrt | nir_lower_drsq |
                            nir_lower_dfract | nir_lower_dmod | nir_lower_ddiv |
                            nir_lower_dsign | nir_lower_dminmax |
                            nir_lower_dsat,

   .lower_to_scalar = true,
   .scalarize_ddx = true,
   .lower_device_index_to_zero = true,
   .lower_uniforms_to_ubo = true,
   .discard_is_demote = true,
   .compact_arrays = true,
   .io_options = nir_io_has_intrinsics | nir_io_mediump_is_32bit,
   .support_indirect_inputs = BITFIELD_BIT(MESA_SHADER_TESS_CTRL) |
                              BITFIELD_BIT(MESA_SHADER_TESS_EVAL) |
                              BITFIELD_BIT(MESA_SHADER_GEOMETRY),
   .support_indirect_outputs = BITFIELD_BIT(MESA_SHADER_TESS_CTRL),
   .max_unroll_iterations = 32,
   .max_samples = 4,
};

static bool
optimize_variables(nir_shader *nir)
{
   if (exec_list_is_empty(&nir_shader_get_entrypoint(nir)->locals))
      return false;

   bool progress = false;

   NIR_PASS(progress, nir, nir_opt_deref);
   NIR_PASS(progress, nir, nir_lower_vars_to_ssa);
   NIR_PASS(progress, nir, nir_opt_copy_prop_vars);
   NIR_PASS(progress, nir, nir_opt_dead_write_vars);
   NIR_PASS(progress, nir, nir_remove_dead_variables, nir_var_function_temp,
            NULL);
   return progress;
}

/* The driver's lowering leaves many whose conditions are constant. */
static bool
drop_dead_branches(nir_shader *nir)
{
   bool progress = false;

   if (!exec_list_is_singular(&nir_shader_get_entrypoint(nir)->body)) {
      NIR_PASS(progress, nir, nir_lower_all_phis_to_scalar);
      NIR_PASS(progress, nir, nir_opt_dead_cf);
   }
   return progress;
}

static bool
optimize_control_flow(nir_shader *nir)
{
   if (exec_list_is_singular(&nir_shader_get_entrypoint(nir)->body))
      return false;

   /* A divergent branch costs four instructions and their long stalls. */
   const nir_opt_peephole_select_options select = {
      .limit = 8,
      .expensive_alu_ok = true,
      .discard_ok = true,
   };
   bool progress = false;

   NIR_PASS(progress, nir, nir_opt_remove_phis);
   NIR_PASS(progress, nir, nir_opt_peephole_select, &select);
   NIR_PASS(progress, nir, nir_opt_loop);
   if (progress) {
      NIR_PASS(_, nir, nir_opt_copy_prop);
      NIR_PASS(_, nir, nir_opt_dce);
   }
   NIR_PASS(progress, nir, nir_opt_if, nir_opt_if_optimize_phi_true_false);
   NIR_PASS(progress, nir, nir_opt_loop_unroll);
   return progress;
}

bool
mgc_nir_clean_up(nir_shader *nir)
{
   bool progress = false;

   NIR_PASS(progress, nir, nir_opt_constant_folding);
   NIR_PASS(progress, nir, nir_opt_copy_prop);
   NIR_PASS(progress, nir, nir_opt_dce);
   NIR_PASS(progress, nir, nir_opt_cse);
   return progress;
}

struct mgc_census
mgc_nir_optimize(nir_shader *nir, bool thorough)
{
   /* Rules that undo each other must not hang the application. */
   const unsigned max_rounds = 64;
   struct mgc_census census = mgc_nir_census(nir);

   NIR_PASS(_, nir, nir_lower_continue_constructs);

   for (unsigned round = 0; round < max_rounds; round++) {
      const bool had_variables = optimize_variables(nir);
      bool simpler = false, reshaped = had_variables;

      if (census.rare_arithmetic)
         NIR_PASS(_, nir, nir_lower_alu_to_scalar, NULL, NULL);
      mgc_nir_clean_up(nir);
      if (drop_dead_branches(nir)) {
         simpler = true;
         NIR_PASS(_, nir, nir_opt_copy_prop);
         NIR_PASS(_, nir, nir_opt_dce);
      }
      NIR_PASS(simpler, nir, nir_opt_algebraic);
      if (census.undefs)
         NIR_PASS(simpler, nir, nir_opt_undef);
      reshaped |= optimize_control_flow(nir);

      census = mgc_nir_census(nir);
      if (!reshaped && !(simpler && (thorough || census.rare_arithmetic)))
         break;
   }
   return census;
}

void
mgc_nir_lower_variables(nir_shader *nir)
{
   const struct mgc_census census = mgc_nir_census(nir);

   NIR_PASS(_, nir, nir_lower_continue_constructs);
   if (census.rare_jumps) {
      NIR_PASS(_, nir, nir_lower_halt_to_return);
      NIR_PASS(_, nir, nir_lower_returns);
   }
   if (census.derefs) {
      NIR_PASS(_, nir, nir_lower_variable_initializers,
               nir_var_function_temp | nir_var_shader_temp);
      NIR_PASS(_, nir, nir_lower_global_vars_to_local);
      NIR_PASS(_, nir, nir_split_var_copies);
      NIR_PASS(_, nir, nir_lower_var_copies);
   }
   NIR_PASS(_, nir, nir_lower_vars_to_ssa);
   if (census.derefs || census.rare_intrinsics)
      NIR_PASS(_, nir, nir_lower_system_values);
}

static bool
has_loops(nir_shader *nir)
{
   nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
      if (block->cf_node.parent->type == nir_cf_node_loop)
         return true;
   }
   return false;
}

void
mygpu_preprocess_nir(nir_shader *nir, bool optimize)
{
   mgc_nir_lower_variables(nir);
   NIR_PASS(_, nir, nir_lower_flrp, 16 | 32 | 64, false);
   NIR_PASS(_, nir, nir_lower_frexp);

   /* The driver needs its loops' bounds. */
   if (optimize || has_loops(nir))
      mgc_nir_optimize(nir, mesa_shader_stage_is_compute(nir->info.stage));
}
