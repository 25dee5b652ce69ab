/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A NIR pass takes time even when it finds nothing to do, and most find nothing
 * in most shaders. One walk tells which of them can be left out.
 */

#include "nir_census.h"

/* Some of what instruction selection takes as it is. */
static bool
is_plain(const nir_alu_instr *alu)
{
   const unsigned bits = alu->src[0].src.ssa->bit_size;

   switch (alu->op) {
   case nir_op_iadd:
   case nir_op_isub:
   case nir_op_ineg:
   case nir_op_imul:
   case nir_op_iand:
   case nir_op_ior:
   case nir_op_ixor:
   case nir_op_inot:
   case nir_op_bcsel:
   case nir_op_b2i32:
   case nir_op_b2f32:
   case nir_op_u2u8:
   case nir_op_u2u16:
   case nir_op_u2u32:
   case nir_op_u2u64:
   case nir_op_i2i32:
   case nir_op_i2i64:
   case nir_op_umul_2x32_64:
   case nir_op_imul_2x32_64:
   case nir_op_byte_perm_amd:
   case nir_op_udot_2x16_uadd:
   case nir_op_pack_32_2x16_split:
   case nir_op_pack_32_4x8_split:
   case nir_op_pack_64_2x32_split:
   case nir_op_unpack_32_2x16_split_x:
   case nir_op_unpack_32_2x16_split_y:
   case nir_op_unpack_64_2x32_split_x:
   case nir_op_unpack_64_2x32_split_y:
      return true;

   case nir_op_ishl:
   case nir_op_ishr:
   case nir_op_ushr:
   case nir_op_ieq:
   case nir_op_ine:
   case nir_op_ilt:
   case nir_op_ige:
   case nir_op_ult:
   case nir_op_uge:
      return bits != 8 && bits != 16;

   case nir_op_imin:
   case nir_op_imax:
   case nir_op_umin:
   case nir_op_umax:
   case nir_op_iabs:
   case nir_op_extract_u8:
   case nir_op_extract_u16:
   case nir_op_i2f32:
   case nir_op_u2f32:
   case nir_op_f2i32:
   case nir_op_f2u32:
   case nir_op_fadd:
   case nir_op_fmul:
   case nir_op_ffma:
   case nir_op_fneg:
   case nir_op_fabs:
   case nir_op_fsat:
   case nir_op_fmin:
   case nir_op_fmax:
   case nir_op_frcp:
   case nir_op_frsq:
   case nir_op_fsqrt:
   case nir_op_fexp2:
   case nir_op_flog2:
   case nir_op_fsin_normalized_2_pi:
   case nir_op_fcos_normalized_2_pi:
   case nir_op_ffloor:
   case nir_op_fceil:
   case nir_op_ftrunc:
   case nir_op_fround_even:
   case nir_op_flt:
   case nir_op_fge:
   case nir_op_feq:
   case nir_op_fneu:
      return bits == 32;

   default:
      return false;
   }
}

static void
count_intrinsic(struct mgc_census *census, const nir_intrinsic_instr *intr)
{
   switch (intr->intrinsic) {
   case nir_intrinsic_load_global:
   case nir_intrinsic_load_global_constant:
   case nir_intrinsic_load_shared:
   case nir_intrinsic_load_push_constant:
   case nir_intrinsic_load_kernel_input:
   case nir_intrinsic_load_argument_mygpu:
   case nir_intrinsic_store_global:
   case nir_intrinsic_store_shared:
   case nir_intrinsic_return_mygpu:
   case nir_intrinsic_ddx:
   case nir_intrinsic_ddy:
   case nir_intrinsic_ddx_fine:
   case nir_intrinsic_ddy_fine:
      break;
   case nir_intrinsic_convert_alu_types:
      census->rare_arithmetic = true;
      break;
   case nir_intrinsic_barrier:
      census->barriers = true;
      break;
   default:
      census->rare_intrinsics = true;
   }
}

struct mgc_census
mgc_nir_census(const nir_shader *nir)
{
   struct mgc_census census = {0};

   nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
      nir_foreach_instr(instr, block) {
         census.instrs++;

         if (instr->type == nir_instr_type_alu) {
            const nir_alu_instr *alu = nir_instr_as_alu(instr);

            census.rare_arithmetic |=
               !(alu->def.num_components == 1 && is_plain(alu)) &&
               !nir_op_is_vec_or_mov(alu->op);
         } else if (instr->type == nir_instr_type_intrinsic) {
            count_intrinsic(&census, nir_instr_as_intrinsic(instr));
         } else if (instr->type == nir_instr_type_jump) {
            census.rare_jumps |=
               nir_instr_as_jump(instr)->type != nir_jump_break;
         } else {
            census.derefs |= instr->type == nir_instr_type_deref;
            census.undefs |= instr->type == nir_instr_type_undef;
         }
      }
   }
   return census;
}
