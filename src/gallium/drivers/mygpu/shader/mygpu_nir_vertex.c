/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A vertex shader fetches its own attributes, and stores to the arena. */

#include "shader/mygpu_nir.h"
#include "texture/mygpu_format.h"

static nir_def *
fetch_attrib(nir_builder *b, const struct mygpu_vertex_key *key, unsigned i)
{
   if (i >= MYGPU_MAX_ATTRIBS || !key->attribs[i].format)
      return mygpu_unwritten_slot(b);

   nir_def *attrib = nir_iadd_imm(b, mygpu_draw_field(b, state.attribs),
                                  i * sizeof(struct mygpu_attrib));
#define FIELD(name) mygpu_load_field(b, attrib, struct mygpu_attrib, name)

   nir_def *index = mygpu_argument(b, MYGPU_VS_ARG_VERTEX);
   if (key->attribs[i].instanced) {
      index = nir_iadd(
         b,
         nir_udiv(b, mygpu_argument(b, MYGPU_VS_ARG_INSTANCE), FIELD(divisor)),
         mygpu_draw_field(b, base_instance));
   }

   nir_def *address = mygpu_element(
      b, FIELD(address), nir_umin(b, index, FIELD(last)), FIELD(stride));
#undef FIELD

   return mygpu_format_load(b, address, key->attribs[i].format,
                            key->attribs[i].alignment);
}

static nir_def *
input_value(nir_builder *b, nir_intrinsic_instr *intr,
            const struct mygpu_vertex_key *key)
{
   switch (intr->intrinsic) {
   case nir_intrinsic_load_input: {
      const unsigned i =
         nir_intrinsic_base(intr) + nir_src_as_uint(intr->src[0]);
      return mygpu_io_components(b, intr, fetch_attrib(b, key, i));
   }
   case nir_intrinsic_load_vertex_id:
      return mygpu_argument(b, MYGPU_VS_ARG_VERTEX);
   case nir_intrinsic_load_instance_id:
      return mygpu_argument(b, MYGPU_VS_ARG_INSTANCE);
   default:
      return NULL;
   }
}

static bool
lower_input(nir_builder *b, nir_intrinsic_instr *intr, void *key)
{
   b->cursor = nir_before_instr(&intr->instr);

   nir_def *value = input_value(b, intr, key);
   if (value)
      nir_def_replace(&intr->def, value);
   return value;
}

static bool
store_vertex(nir_shader *nir, const struct mygpu_outputs *outputs,
             uint64_t slots)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   nir_builder b = nir_builder_at(nir_after_impl(impl));
   nir_def *vertex =
      mygpu_in_arena(&b, mygpu_argument(&b, MYGPU_VS_ARG_OUTPUT));

   u_foreach_bit64(slot, slots) {
      nir_variable *var = outputs->slots[slot];

      nir_store_global(&b,
                       var ? nir_load_var(&b, var) : mygpu_unwritten_slot(&b),
                       nir_iadd_imm(&b, vertex, mygpu_slot_offset(slots, slot)),
                       .align_mul = 16);
   }

   return nir_progress(true, impl, nir_metadata_control_flow);
}

void
mygpu_nir_lower_vertex(nir_shader *nir, const struct mygpu_vertex_key *key,
                       uint64_t slots)
{
   if (key->clamp_color)
      NIR_PASS(_, nir, nir_lower_clamp_color_outputs);

   struct mygpu_outputs outputs;
   mygpu_nir_capture_outputs(nir, &outputs);

   NIR_PASS(_, nir, nir_shader_intrinsics_pass, lower_input,
            nir_metadata_control_flow, (void *)key);
   NIR_PASS(_, nir, store_vertex, &outputs, slots);

   /* Passes that draw the same geometry again rely on equal depths. */
   if (outputs.slots[VARYING_SLOT_POS]) {
      outputs.slots[VARYING_SLOT_POS]->data.invariant = true;
      NIR_PASS(_, nir, nir_propagate_invariant, false);
   }
}
