/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A term that all lanes agree on adds nothing to a coordinate's derivative.
 * Without those terms, the taps of a blur have one level of detail, which is
 * then worked out once, and a row of a table has no derivative at all.
 */

#include "mygpu_nir_slopes.h"

#include "mygpu_lookup.h"

/* Keeps the time linear where each coordinate is a step on from the last. */
#define MAX_TERMS 64

/* Lanes that left a loop at different times disagree only after it. */
static bool
varies(nir_def *def, const nir_tex_instr *tex)
{
   return nir_def_is_divergent_at_use_block(def, tex->instr.block);
}

/* The source that has all of a sum's variation, or -1. */
static int
varying_term(const nir_alu_instr *alu, const nir_tex_instr *tex)
{
   if (alu->op != nir_op_fadd && alu->op != nir_op_ffma)
      return -1;

   const bool first = varies(alu->src[0].src.ssa, tex);
   const bool second = varies(alu->src[1].src.ssa, tex);

   if (alu->op == nir_op_fadd)
      return first != second ? second : -1;
   return !first && !second ? 2 : -1;
}

static nir_scalar
without_uniform_terms(nir_scalar s, const nir_tex_instr *tex)
{
   for (unsigned n = 0; n < MAX_TERMS && nir_scalar_is_alu(s); n++) {
      const int term = varying_term(nir_def_as_alu(s.def), tex);

      if (term < 0)
         break;
      s = nir_scalar_chase_movs(nir_scalar_chase_alu_src(s, term));
   }
   return s;
}

static bool
find_slope(nir_builder *b, nir_tex_instr *tex, UNUSED void *data)
{
   if (!nir_tex_instr_has_implicit_derivative(tex) ||
       tex->sampler_dim == GLSL_SAMPLER_DIM_CUBE)
      return false;

   const unsigned axes =
      glsl_get_sampler_dim_coordinate_components(tex->sampler_dim);
   nir_def *coord = nir_get_tex_src(tex, nir_tex_src_coord);
   nir_scalar slope[3];

   nir_metadata_require(b->impl, nir_metadata_divergence);

   for (unsigned i = 0; i < axes; i++) {
      slope[i] = nir_scalar_resolved(coord, i);
      if (varies(slope[i].def, tex))
         slope[i] = without_uniform_terms(slope[i], tex);
      else
         tex->backend_flags |= BITFIELD_BIT(i);
   }

   b->cursor = nir_before_instr(&tex->instr);
   nir_tex_instr_add_src(tex, MYGPU_TEX_SRC_SLOPE,
                         nir_vec_scalars(b, slope, axes));
   return true;
}

bool
mygpu_nir_find_slopes(nir_shader *nir)
{
   return nir_shader_tex_pass(nir, find_slope, nir_metadata_control_flow, NULL);
}
