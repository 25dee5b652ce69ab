/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* From the driver's NIR to the subset that instruction selection takes. */

#include "nir_lower.h"

#include "abi/launch.h"
#include "nir_builder.h"
#include "compile.h"
#include "nir_census.h"
#include "nir_deep_breaks.h"
#include "nir_lower_memory.h"
#include "nir_opt_addresses.h"
#include "nir_opt_lanes.h"
#include "nir_optimize.h"
#include "nir_sink.h"
#include "nir_unroll.h"

/* NIR's analyses ask the stage what is uniform, and here all is compute. */
static void
become_compute(nir_shader *nir, enum mygpu_entry entry)
{
   if (!mesa_shader_stage_is_compute(nir->info.stage))
      memset(&nir->info.cs, 0, sizeof(nir->info.cs));

   nir->info.stage = MESA_SHADER_COMPUTE;
   nir->info.prev_stage = nir->info.next_stage = MESA_SHADER_NONE;
   nir->info.derivative_group = DERIVATIVE_GROUP_LINEAR;
   nir->info.workgroup_size_variable = false;
   nir->info.api_subgroup_size = MYGPU_WARP_SIZE;
   nir->info.min_subgroup_size = MYGPU_WARP_SIZE;
   nir->info.max_subgroup_size = MYGPU_WARP_SIZE;

   if (entry == MYGPU_ENTRY_FUNCTION) {
      nir->info.workgroup_size[0] = MYGPU_CALLER_THREADS;
      nir->info.workgroup_size[1] = nir->info.workgroup_size[2] = 1;
   }

   assert(nir_static_workgroup_size(nir) > 0);
}

static nir_def *
coarse_derivative(nir_builder *b, nir_def *value, unsigned neighbour)
{
   return nir_fsub(b, nir_quad_broadcast(b, value, nir_imm_int(b, neighbour)),
                   nir_quad_broadcast(b, value, nir_imm_int(b, 0)));
}

static nir_def *
build_intrinsic(nir_builder *b, nir_intrinsic_instr *intr)
{
   const unsigned threads = nir_static_workgroup_size(b->shader);

   switch (intr->intrinsic) {
   case nir_intrinsic_ddx_coarse:
      return coarse_derivative(b, intr->src[0].ssa, 1);
   case nir_intrinsic_ddy_coarse:
      return coarse_derivative(b, intr->src[0].ssa, 2);

   case nir_intrinsic_load_num_subgroups:
      return nir_imm_int(b, DIV_ROUND_UP(threads, MYGPU_WARP_SIZE));

   case nir_intrinsic_load_base_workgroup_id:
   case nir_intrinsic_load_base_global_invocation_id:
      return nir_imm_zero(b, intr->def.num_components, intr->def.bit_size);

   default:
      return NULL;
   }
}

static bool
lower_intrinsic(nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
   b->cursor = nir_before_instr(&intr->instr);

   nir_def *replacement = build_intrinsic(b, intr);
   if (replacement)
      nir_def_replace(&intr->def, replacement);
   return replacement != NULL;
}

static bool
needs_subgroup_lowering(const nir_intrinsic_instr *intr,
                        UNUSED const void *data)
{
   if (intr->intrinsic != nir_intrinsic_reduce || intr->def.bit_size != 32)
      return true;

   /* What is left is one REDUX. */
   const nir_op op = nir_intrinsic_reduction_op(intr);
   return nir_intrinsic_cluster_size(intr) % MYGPU_WARP_SIZE != 0 ||
          op == nir_op_imul ||
          nir_alu_type_get_base_type(nir_op_infos[op].output_type) ==
             nir_type_float;
}

static void
lower_compute(nir_shader *nir)
{
   const nir_lower_compute_system_values_options ids = {
      .lower_local_invocation_index = true,
   };
   const nir_lower_subgroups_options subgroups = {
      .filter = needs_subgroup_lowering,
      .subgroup_size = MYGPU_WARP_SIZE,
      .ballot_bit_size = 32,
      .ballot_components = 1,
      .lower_to_scalar = true,
      .lower_vote_feq = true,
      .lower_vote_ieq = true,
      .lower_vote_bool_eq = true,
      .lower_first_invocation_to_ballot = true,
      .lower_read_first_invocation = true,
      .lower_subgroup_masks = true,
      .lower_quad_vote = true,
      .lower_elect = true,
      .lower_rotate_to_shuffle = true,
      .lower_inverse_ballot = true,
      .lower_reduce = true,
   };

   NIR_PASS(_, nir, nir_lower_compute_system_values, &ids);
   NIR_PASS(_, nir, nir_shader_intrinsics_pass, lower_intrinsic,
            nir_metadata_control_flow, NULL);

   bool progress = false;
   NIR_PASS(progress, nir, nir_lower_subgroups, &subgroups);
   if (progress) {
      NIR_PASS(_, nir, nir_lower_vars_to_ssa);
      NIR_PASS(_, nir, mgc_nir_opt_lanes);
   }
}

/* Small values live in the low bits of a register, and the rest of it is
 * undefined. Only operations that look at the rest need widening.
 */
static unsigned
widened_size(const nir_instr *instr, UNUSED void *data)
{
   if (instr->type != nir_instr_type_alu)
      return 0;

   const nir_alu_instr *alu = nir_instr_as_alu(instr);
   const nir_op_info *info = &nir_op_infos[alu->op];
   const unsigned bits = alu->src[0].src.ssa->bit_size;

   if (bits == 1 || bits >= 32 || info->is_conversion ||
       nir_op_is_vec_or_mov(alu->op) ||
       nir_alu_type_get_type_size(info->input_types[0]))
      return 0;

   switch (alu->op) {
   case nir_op_iadd:
   case nir_op_isub:
   case nir_op_ineg:
   case nir_op_imul:
   case nir_op_iand:
   case nir_op_ior:
   case nir_op_ixor:
   case nir_op_inot:
   case nir_op_extract_u8:
   case nir_op_extract_i8:
      return 0;
   default:
      return 32;
   }
}

static bool
lower_arithmetic(nir_shader *nir)
{
   const nir_lower_idiv_options idiv = {0};
   bool progress = false;

   NIR_PASS(progress, nir, nir_lower_convert_alu_types, NULL);
   NIR_PASS(progress, nir, nir_lower_flrp, 16 | 32 | 64, false);
   NIR_PASS(progress, nir, nir_lower_frexp);
   NIR_PASS(progress, nir, nir_opt_idiv_const, 8);
   NIR_PASS(progress, nir, nir_lower_idiv, &idiv);
   NIR_PASS(progress, nir, nir_lower_doubles, NULL,
            nir->options->lower_doubles_options);
   NIR_PASS(progress, nir, nir_lower_int64);
   NIR_PASS(progress, nir, nir_lower_pack);
   return progress;
}

static void
optimize_late(nir_shader *nir, bool thorough)
{
   const nir_shader_compiler_options *options = nir->options;
   nir_shader_compiler_options late = *options;
   late.fuse_ffma32 = late.fuse_ffma64 = true;
   nir->options = &late;

   bool rare;

   for (;;) {
      bool progress = false;

      NIR_PASS(progress, nir, nir_opt_algebraic_late);
      rare = mgc_nir_census(nir).rare_arithmetic;
      if (!progress || !(thorough || rare))
         break;
      mgc_nir_clean_up(nir);
   }

   nir->options = options;

   /* The algebraic passes may have brought these back. */
   if (rare) {
      NIR_PASS(_, nir, nir_lower_pack);
      NIR_PASS(_, nir, nir_lower_doubles, NULL, options->lower_doubles_options);
      NIR_PASS(_, nir, nir_lower_int64);
      NIR_PASS(_, nir, nir_lower_bit_size, widened_size, NULL);
      NIR_PASS(_, nir, nir_lower_alu_to_scalar, NULL, NULL);
   }
   NIR_PASS(_, nir, nir_opt_constant_folding);
}

/* Arrays need their indices simplified before they are lowered. Without any,
 * the optimisation that follows lowering is enough.
 */
static struct mgc_census
optimize_early(nir_shader *nir, bool thorough)
{
   NIR_PASS(_, nir, nir_opt_dce);
   NIR_PASS(_, nir, nir_remove_dead_variables, nir_var_function_temp, NULL);

   const struct mgc_census census = mgc_nir_census(nir);
   if (thorough || census.derefs)
      return mgc_nir_optimize(nir, thorough);

   NIR_PASS(_, nir, nir_lower_alu_to_scalar, NULL, NULL);
   return census;
}

void
mygpu_lower_nir(nir_shader *nir, enum mygpu_entry entry)
{
   /* Kernels are few, and programs that draw have thousands of functions. */
   const bool thorough = entry == MYGPU_ENTRY_KERNEL;

   mgc_nir_lower_variables(nir);
   struct mgc_census census = optimize_early(nir, thorough);
   if (census.derefs)
      mgc_nir_lower_derefs(nir);

   become_compute(nir, entry);
   NIR_PASS(_, nir, mgc_nir_lower_parameters);
   if (census.rare_intrinsics)
      lower_compute(nir);
   if (census.derefs || census.rare_intrinsics)
      mgc_nir_lower_variables(nir);
   mgc_nir_clean_up(nir);
   mgc_nir_lower_memory(nir, entry, census.barriers);
   NIR_PASS(_, nir, nir_lower_pack);

   if (mgc_nir_census(nir).rare_arithmetic) {
      NIR_PASS(_, nir, nir_normalize_sin_cos);
      lower_arithmetic(nir);
   }
   if (mgc_nir_optimize(nir, thorough).rare_arithmetic && lower_arithmetic(nir))
      mgc_nir_optimize(nir, thorough);

   bool unrolled = false;
   NIR_PASS(unrolled, nir, mgc_nir_unroll_partly);
   if (unrolled)
      mgc_nir_optimize(nir, true);
   optimize_late(nir, thorough);
}

void
mgc_nir_finish(nir_shader *nir, enum mygpu_entry entry)
{
   NIR_PASS(_, nir, mgc_nir_opt_addresses);
   NIR_PASS(_, nir, nir_opt_copy_prop);
   NIR_PASS(_, nir, nir_opt_dce);
   NIR_PASS(_, nir, nir_opt_cse);
   mgc_nir_sink(nir, entry);

   for (bool again = true; again;) {
      NIR_PASS(_, nir, nir_convert_to_lcssa, true, true);
      nir_index_ssa_defs(nir_shader_get_entrypoint(nir));
      nir_divergence_analysis(nir);

      /* Not NIR_PASS, which may clone the shader and lose the analysis. */
      again = mgc_nir_lower_deep_breaks(nir, entry);
      if (again)
         NIR_PASS(_, nir, nir_opt_dce);
   }
}
