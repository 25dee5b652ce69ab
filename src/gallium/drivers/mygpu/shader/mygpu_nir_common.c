/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Steps that the lowering of several stages shares. */

#include "mygpu_nir_common.h"

#include "shader/mygpu_nir.h"

struct replacement {
   mygpu_value_cb value;
   const void *data;
};

static bool
replace_value(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
   const struct replacement *replacement = data;

   b->cursor = nir_before_instr(&intr->instr);

   nir_def *value = replacement->value(b, intr, replacement->data);
   if (value)
      nir_def_replace(&intr->def, value);
   return value;
}

void
mygpu_nir_replace_values(nir_shader *nir, mygpu_value_cb value,
                         const void *data)
{
   struct replacement replacement = {value, data};

   nir_shader_intrinsics_pass(nir, replace_value, nir_metadata_none,
                              &replacement);
}

nir_builder
mygpu_nir_take_body(nir_shader *nir, nir_cf_list *body)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);

   nir_cf_extract(body, nir_before_impl(impl), nir_after_impl(impl));
   return nir_builder_at(nir_before_impl(impl));
}

void
mygpu_nir_skip_idle_lanes(nir_shader *nir)
{
   nir_cf_list body;
   nir_builder b = mygpu_nir_take_body(nir, &body);
   nir_if *busy =
      nir_push_if(&b, nir_ine_imm(&b, mygpu_argument(&b, MYGPU_ARG_OUTPUT),
                                  MYGPU_IDLE_LANE));

   nir_cf_reinsert(&body, b.cursor);
   nir_pop_if(&b, busy);
   nir_progress(true, b.impl, nir_metadata_none);
}

nir_def *
mygpu_load_vertex_input(nir_builder *b, nir_intrinsic_instr *intr,
                        nir_def *vertex, uint64_t slots)
{
   /* Programs that were linked apart need not agree. */
   if (nir_src_is_const(*nir_get_io_offset_src(intr)) &&
       !(slots & BITFIELD64_BIT(mygpu_io_slot(intr))))
      return mygpu_io_components(b, intr, mygpu_unwritten_slot(b));

   nir_def *offset = nir_ext_io_offset(b, intr, slots);
   nir_def *value = mygpu_load_fresh(
      b, nir_iadd(b, mygpu_in_arena(b, vertex), nir_u2u64(b, offset)),
      intr->def.num_components);

   nir_intrinsic_set_align(nir_def_as_intrinsic(value), NIR_EXT_SLOT_SIZE,
                           4 * nir_intrinsic_component(intr));
   return value;
}

void
mygpu_nir_hoist_constants(nir_function_impl *impl)
{
   nir_foreach_block(block, impl) {
      nir_foreach_instr_safe(instr, block) {
         if (instr->type == nir_instr_type_load_const &&
             block->cf_node.parent != &impl->cf_node)
            nir_instr_move(nir_before_impl(impl), instr);
      }
   }
}
