/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "shader/mygpu_nir.h"

static nir_variable *
output_variable(nir_builder *b, struct mygpu_outputs *outputs,
                nir_intrinsic_instr *intr)
{
   nir_variable **var = nir_intrinsic_io_semantics(intr).dual_source_blend_index
                           ? &outputs->second_color
                           : &outputs->slots[mygpu_io_slot(intr)];

   if (!*var) {
      nir_builder top = nir_builder_at(nir_before_impl(b->impl));

      *var = nir_local_variable_create(b->impl, glsl_vec4_type(), "output");
      nir_store_var(&top, *var, mygpu_unwritten_slot(&top), 0xf);
   }

   return *var;
}

static bool
capture_output(nir_builder *b, nir_intrinsic_instr *intr, void *outputs)
{
   b->cursor = nir_before_instr(&intr->instr);

   if (intr->intrinsic == nir_intrinsic_load_output) {
      nir_def *slot = nir_load_var(b, output_variable(b, outputs, intr));

      nir_def_replace(&intr->def, mygpu_io_components(b, intr, slot));
      return true;
   }

   if (intr->intrinsic == nir_intrinsic_store_output) {
      const unsigned first = nir_intrinsic_component(intr);

      nir_store_var(b, output_variable(b, outputs, intr),
                    nir_shift_channels(b, intr->src[0].ssa, first, 4),
                    nir_intrinsic_write_mask(intr) << first);
      nir_instr_remove(&intr->instr);
      return true;
   }

   return false;
}

void
mygpu_nir_capture_outputs(nir_shader *nir, struct mygpu_outputs *outputs)
{
   *outputs = (struct mygpu_outputs){0};
   NIR_PASS(_, nir, nir_shader_intrinsics_pass, capture_output,
            nir_metadata_control_flow, outputs);
}
