/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A dispatch may take several launches, so it supplies its own grid. */

#include "shader/mygpu_nir.h"

static bool
lower_grid(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
   b->cursor = nir_after_instr(&intr->instr);

   if (intr->intrinsic == nir_intrinsic_load_num_workgroups) {
      nir_def_replace(
         &intr->def, mygpu_load_param(
                        b, offsetof(struct mygpu_compute_params, grid), 3, 32));
      return true;
   }

   if (intr->intrinsic == nir_intrinsic_load_workgroup_id) {
      nir_def *first = mygpu_load_param(
         b, offsetof(struct mygpu_compute_params, first_block), 3, 32);

      nir_def_rewrite_uses_after(&intr->def, nir_iadd(b, &intr->def, first));
      return true;
   }

   return false;
}

void
mygpu_nir_lower_compute(nir_shader *nir)
{
   NIR_PASS(_, nir, nir_lower_system_values);
   NIR_PASS(_, nir, nir_lower_compute_system_values, NULL);
   NIR_PASS(_, nir, nir_shader_intrinsics_pass, lower_grid,
            nir_metadata_control_flow, NULL);
}
