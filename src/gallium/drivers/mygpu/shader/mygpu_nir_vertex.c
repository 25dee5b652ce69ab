/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A vertex shader fetches its own attributes, and stores to the arena. */

#include "shader/mygpu_nir.h"
#include "texture/mygpu_format.h"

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
