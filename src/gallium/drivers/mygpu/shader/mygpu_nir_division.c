/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A division is a product with a reciprocal, which can land just under a whole
 * quotient. GLSL allows that, but shaders index atlases with floor(a / n) and
 * mod(a, n). So a quotient that is then rounded gets a step of Newton's method,
 * which makes it exact if it is a float.
 */

#include "mygpu_nir_division.h"

#include "util/u_call_once.h"
#include "nir_builder.h"

#include "compiler/mygpu_compiler.h"

static nir_shader_compiler_options frontend_options;

static void
init_frontend_options(void)
{
   frontend_options = mygpu_nir_options;
   frontend_options.lower_fdiv = false;
   frontend_options.lower_fmod = false;
   frontend_options.lower_doubles_options &= ~(nir_lower_ddiv | nir_lower_dmod);
}

const nir_shader_compiler_options *
mygpu_frontend_nir_options(void)
{
   static util_once_flag once = UTIL_ONCE_FLAG_INIT;

   util_call_once(&once, init_frontend_options);
   return &frontend_options;
}

static bool
is_rounded(nir_def *def)
{
   nir_foreach_use(use, def)
   {
      nir_instr *user = nir_src_parent_instr(use);

      if (user->type != nir_instr_type_alu)
         continue;

      nir_alu_instr *alu = nir_instr_as_alu(user);

      switch (alu->op) {
      case nir_op_ffloor:
      case nir_op_fceil:
      case nir_op_ftrunc:
      case nir_op_ffract:
      case nir_op_f2i32:
      case nir_op_f2u32:
         return true;
      case nir_op_fneg:
      case nir_op_fabs:
         if (is_rounded(&alu->def))
            return true;
         break;
      default:
         break;
      }
   }

   return false;
}

/* Then the reciprocal is exact already. */
static bool
divides_by_power_of_two(const nir_alu_instr *alu)
{
   if (!nir_src_is_const(alu->src[1].src))
      return false;

   for (unsigned i = 0; i < alu->def.num_components; i++) {
      const double divisor =
         nir_src_comp_as_float(alu->src[1].src, alu->src[1].swizzle[i]);
      int exponent;

      if (fabs(frexp(divisor, &exponent)) != 0.5)
         return false;
   }

   return true;
}

static bool
refine_division(nir_builder *b, nir_alu_instr *alu, void *data)
{
   if (alu->op != nir_op_fmod && alu->op != nir_op_frem &&
       !(alu->op == nir_op_fdiv && is_rounded(&alu->def)))
      return false;
   if (divides_by_power_of_two(alu))
      return false;

   b->cursor = nir_before_instr(&alu->instr);
   b->fp_math_ctrl = nir_fp_no_fast_math;

   nir_def *x = nir_ssa_for_alu_src(b, alu, 0);
   nir_def *y = nir_ssa_for_alu_src(b, alu, 1);
   nir_def *minus_y = nir_fneg(b, y), *reciprocal = nir_frcp(b, y);
   nir_def *rough = nir_fmul(b, x, reciprocal);
   nir_def *fine =
      nir_ffma(b, nir_ffma(b, rough, minus_y, x), reciprocal, rough);

   /* The step turns an infinity anywhere into NaN. */
   nir_def *result = nir_bcsel(b, nir_feq(b, fine, fine), fine, rough);

   if (alu->op != nir_op_fdiv) {
      nir_def *whole =
         alu->op == nir_op_fmod ? nir_ffloor(b, result) : nir_ftrunc(b, result);

      result = nir_ffma(b, whole, minus_y, x);
   }

   nir_def_replace(&alu->def, result);
   return true;
}

void
mygpu_nir_lower_division(nir_shader *nir)
{
   NIR_PASS(_, nir, nir_shader_alu_pass, refine_division,
            nir_metadata_control_flow, NULL);
   nir->options = &mygpu_nir_options;
}
