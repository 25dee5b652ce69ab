/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Tessellation shaders, whose inputs and outputs are a patch in the arena. */

#include "mygpu_nir_tess.h"

#include "shader/mygpu_nir.h"
#include "shader/mygpu_nir_common.h"
#include "shader/mygpu_nir_outputs.h"

static nir_def *
output_patch(nir_builder *b)
{
   return mygpu_in_arena(b, mygpu_argument(b, MYGPU_ARG_OUTPUT));
}

static nir_def *
input_patch(nir_builder *b)
{
   return mygpu_in_arena(b, mygpu_argument(b, MYGPU_ARG_INPUT));
}

static nir_def *
primitive_id(nir_builder *b, nir_def *patch)
{
   return nir_load_global(
      b, 1, 32,
      nir_iadd_imm(b, patch, offsetof(struct mygpu_patch, primitive_id)));
}

static nir_def *
control_value(nir_builder *b, nir_intrinsic_instr *intr, const void *data)
{
   const struct nir_ext_patch_layout *inputs = data;

   switch (intr->intrinsic) {
   case nir_intrinsic_load_per_vertex_input: {
      nir_def *index = nir_umin_imm(b, intr->src[0].ssa, inputs->vertices - 1);
      nir_def *vertex = nir_iadd(
         b, mygpu_argument(b, MYGPU_ARG_INPUT),
         nir_imul_imm(b, index, mygpu_vertex_size(inputs->vertex_slots)));

      return mygpu_load_vertex_input(b, intr, vertex, inputs->vertex_slots);
   }
   case nir_intrinsic_load_invocation_id:
      return mygpu_argument(b, MYGPU_ARG_ID);
   case nir_intrinsic_load_patch_vertices_in:
      return nir_imm_int(b, inputs->vertices);
   case nir_intrinsic_load_primitive_id:
      return primitive_id(b, output_patch(b));
   default:
      return NULL;
   }
}

void
mygpu_nir_lower_tess_ctrl(nir_shader *nir,
                          const struct nir_ext_patch_layout *inputs,
                          struct nir_ext_patch_layout outputs)
{
   NIR_PASS(_, nir, nir_ext_lower_tcs_outputs, outputs, output_patch);
   mygpu_nir_replace_values(nir, control_value, inputs);
   mygpu_nir_skip_idle_lanes(nir);
}

static nir_def *
tess_coord(nir_builder *b)
{
   nir_def *point = mygpu_argument(b, MYGPU_ARG_ID);
   nir_def *u = nir_iand_imm(b, point, 0xffff), *v = nir_ushr_imm(b, point, 16);
   nir_def *w = b->shader->info.tess._primitive_mode == TESS_PRIMITIVE_TRIANGLES
                   ? nir_isub_imm(b, MYGPU_TESS_ONE, nir_iadd(b, u, v))
                   : nir_imm_int(b, 0);

   return nir_fmul_imm(b, nir_u2f32(b, nir_vec3(b, u, v, w)),
                       1.0 / MYGPU_TESS_ONE);
}

static nir_def *
evaluation_value(nir_builder *b, nir_intrinsic_instr *intr, const void *data)
{
   const struct nir_ext_patch_layout *inputs = data;

   switch (intr->intrinsic) {
   case nir_intrinsic_load_tess_coord:
   case nir_intrinsic_load_tess_coord_xy:
      return nir_trim_vector(b, tess_coord(b), intr->def.num_components);
   case nir_intrinsic_load_patch_vertices_in:
      return nir_imm_int(b, inputs->vertices);
   case nir_intrinsic_load_primitive_id:
      return primitive_id(b, input_patch(b));
   default:
      return NULL;
   }
}

void
mygpu_nir_lower_tess_eval(nir_shader *nir,
                          const struct nir_ext_patch_layout *inputs,
                          uint64_t slots)
{
   NIR_PASS(_, nir, nir_ext_lower_tes_inputs, *inputs, input_patch);
   mygpu_nir_replace_values(nir, evaluation_value, inputs);
   mygpu_nir_lower_vertex_outputs(nir, slots);
}
