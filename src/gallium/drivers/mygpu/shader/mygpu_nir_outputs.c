/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_nir_outputs.h"

#include "shader/mygpu_nir.h"
#include "shader/mygpu_nir_common.h"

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

static void
store_slots(nir_builder *b, const struct mygpu_outputs *outputs, uint64_t slots,
            uint64_t stored, nir_def *address)
{
   u_foreach_bit64(slot, stored) {
      nir_variable *var = outputs->slots[slot];

      nir_store_global(b, var ? nir_load_var(b, var) : mygpu_unwritten_slot(b),
                       nir_iadd_imm(b, address, mygpu_slot_offset(slots, slot)),
                       .align_mul = 16);
   }
}

void
mygpu_store_vertex(nir_builder *b, const struct mygpu_outputs *outputs,
                   uint64_t slots, nir_def *address)
{
   store_slots(b, outputs, slots, slots, address);
}

/* Passes that draw the same geometry again rely on equal depths. */
void
mygpu_nir_keep_position_exact(nir_shader *nir,
                              const struct mygpu_outputs *outputs)
{
   if (outputs->slots[VARYING_SLOT_POS]) {
      outputs->slots[VARYING_SLOT_POS]->data.invariant = true;
      NIR_PASS(_, nir, nir_propagate_invariant, false);
   }
}

void
mygpu_nir_lower_vertex_outputs(nir_shader *nir, uint64_t slots)
{
   struct mygpu_outputs outputs;
   mygpu_nir_capture_outputs(nir, &outputs);

   nir_builder b =
      nir_builder_at(nir_after_impl(nir_shader_get_entrypoint(nir)));
   store_slots(&b, &outputs, slots, slots & VARYING_BIT_POS,
               mygpu_in_arena(&b, mygpu_argument(&b, MYGPU_ARG_POSITION)));
   store_slots(&b, &outputs, slots, slots & ~VARYING_BIT_POS,
               mygpu_in_arena(&b, mygpu_argument(&b, MYGPU_ARG_OUTPUT)));
   nir_progress(true, b.impl, nir_metadata_control_flow);

   mygpu_nir_keep_position_exact(nir, &outputs);
   mygpu_nir_skip_idle_lanes(nir);
}
