/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A vertex shader fetches its own attributes, and stores to the arena. Its
 * culling variant keeps only the position, and hands that to the cull kernel.
 */

#include "mygpu_nir_vertex.h"

#include "abi/cull.h"
#include "mygpu_library.h"
#include "shader/mygpu_format_convert.h"
#include "shader/mygpu_nir.h"
#include "shader/mygpu_nir_common.h"
#include "shader/mygpu_nir_outputs.h"

#define attrib_field(b, attrib, name)                                          \
   mygpu_load_field(b, attrib, struct mygpu_attrib, name)

static nir_def *
fetch_attrib(nir_builder *b, const struct mygpu_vertex_key *key, unsigned i)
{
   if (i >= MYGPU_MAX_ATTRIBS || !key->attribs[i].format)
      return mygpu_unwritten_slot(b);

   nir_def *attrib = nir_iadd_imm(b, mygpu_draw_field(b, state.attribs),
                                  i * sizeof(struct mygpu_attrib));
   nir_def *index = mygpu_argument(b, MYGPU_ARG_ID);

   if (key->attribs[i].instanced) {
      index = nir_iadd(b,
                       nir_udiv(b, mygpu_argument(b, MYGPU_ARG_INPUT),
                                attrib_field(b, attrib, divisor)),
                       mygpu_draw_field(b, base_instance));
   }

   if (key->attribs[i].windowed)
      index = nir_isub(b, index, attrib_field(b, attrib, first));

   nir_def *address =
      mygpu_element(b, attrib_field(b, attrib, address),
                    nir_umin(b, index, attrib_field(b, attrib, last)),
                    attrib_field(b, attrib, stride));

   return mygpu_format_load(b, address, key->attribs[i].format,
                            key->attribs[i].alignment);
}

static nir_def *
input_value(nir_builder *b, nir_intrinsic_instr *intr, const void *key)
{
   switch (intr->intrinsic) {
   case nir_intrinsic_load_input: {
      const unsigned i =
         nir_intrinsic_base(intr) + nir_src_as_uint(intr->src[0]);
      return mygpu_io_components(b, intr, fetch_attrib(b, key, i));
   }
   case nir_intrinsic_load_vertex_id:
      return mygpu_argument(b, MYGPU_ARG_ID);
   case nir_intrinsic_load_instance_id:
      return mygpu_argument(b, MYGPU_ARG_INPUT);
   case nir_intrinsic_load_base_vertex:
      return mygpu_draw_field(b, bias);
   case nir_intrinsic_load_first_vertex:
      return nir_bcsel(b, nir_ine_imm(b, mygpu_draw_field(b, index_size), 0),
                       mygpu_draw_field(b, bias), mygpu_draw_field(b, start));
   case nir_intrinsic_load_base_instance:
      return mygpu_draw_field(b, base_instance);
   case nir_intrinsic_load_draw_id:
      return mygpu_draw_field(b, draw_id);
   default:
      return NULL;
   }
}

void
mygpu_nir_lower_vertex(nir_shader *nir, const struct mygpu_vertex_key *key,
                       uint64_t slots)
{
   mygpu_nir_replace_values(nir, input_value, key);
   mygpu_nir_lower_vertex_outputs(nir, slots);
}

static nir_def *
corner_id(nir_builder *b, nir_intrinsic_instr *intr, const void *variable)
{
   return intr->intrinsic == nir_intrinsic_load_argument_mygpu &&
                nir_intrinsic_base(intr) == MYGPU_ARG_ID
             ? nir_load_var(b, (nir_variable *)variable)
             : NULL;
}

static bool
keep_only_position(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
   if (intr->intrinsic != nir_intrinsic_store_output ||
       ((VARYING_BIT_POS | b->shader->info.outputs_read) &
        BITFIELD64_BIT(mygpu_io_slot(intr))))
      return false;

   nir_instr_remove(&intr->instr);
   return true;
}

void
mygpu_nir_lower_culling(nir_shader *nir, const struct mygpu_vertex_key *key)
{
   nir_variable *id = nir_local_variable_create(nir_shader_get_entrypoint(nir),
                                                glsl_uint_type(), "id");
   struct mygpu_outputs outputs;

   assert(!nir->info.writes_memory);

   /* The other outputs go before the body is copied. */
   NIR_PASS(_, nir, nir_shader_intrinsics_pass, keep_only_position,
            nir_metadata_control_flow, NULL);
   NIR_PASS(_, nir, nir_opt_dce);

   /* The same steps as above, so that the position is the same to the bit. */
   mygpu_nir_replace_values(nir, input_value, key);
   mygpu_nir_capture_outputs(nir, &outputs);
   mygpu_nir_keep_position_exact(nir, &outputs);
   mygpu_nir_replace_values(nir, corner_id, id);

   nir_cf_list body;
   nir_builder b = mygpu_nir_take_body(nir, &body);
   nir_variable *position = outputs.slots[VARYING_SLOT_POS];
   nir_def *staged = nir_load_shared(
      &b, 4, 32, mygpu_argument(&b, MYGPU_ARG_ID), .align_mul = 16);
   nir_def *corners[3];

   for (unsigned i = 0; i < 3; i++) {
      nir_cf_list copy;

      nir_store_var(&b, id, nir_channel(&b, staged, i), 1);
      nir_cf_list_clone(&copy, &body, &b.impl->cf_node, NULL);
      nir_cf_reinsert(&copy, b.cursor);

      b.cursor = nir_after_impl(b.impl);
      corners[i] =
         position ? nir_load_var(&b, position) : mygpu_unwritten_slot(&b);
   }
   nir_cf_delete(&body);

   nir_def *warp = nir_u2u64(&b, mygpu_argument(&b, MYGPU_CULL_ARG_WARP));

   nir_return_mygpu(
      &b, mygpu_filter_triangles(&b, mygpu_draw_address(&b), warp,
                                 mygpu_argument(&b, MYGPU_CULL_ARG_TAIL),
                                 nir_channel(&b, staged, 3), corners[0],
                                 corners[1], corners[2]));
   nir_progress(true, b.impl, nir_metadata_none);
}
