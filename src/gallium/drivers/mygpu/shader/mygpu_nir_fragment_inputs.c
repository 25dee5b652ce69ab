/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A fragment shader interpolates straight from its primitive's vertices. */

#include "mygpu_nir_fragment_inputs.h"

#include "mygpu_library.h"
#include "shader/mygpu_nir.h"
#include "shader/mygpu_nir_common.h"

static nir_def *
vertex_slot(nir_builder *b, const struct mygpu_fragment_key *key,
            nir_def *vertex, unsigned slot)
{
   if (!(key->vertex_slots & BITFIELD64_BIT(slot)))
      return mygpu_unwritten_slot(b);

   return mygpu_load_record(b, mygpu_in_arena(b, vertex),
                            mygpu_slot_offset(key->vertex_slots, slot), 4, 32);
}

static nir_def *
prim_has_flag(nir_builder *b, uint32_t flag)
{
   return nir_test_mask(b, mygpu_prim_field(b, flags), flag);
}

/* From differences, so that a constant input comes out exactly. */
static nir_def *
interpolate(nir_builder *b, const struct mygpu_fragment_key *key,
            nir_def *weights, unsigned slot)
{
   nir_def *v0 =
      vertex_slot(b, key, mygpu_prim_field(b, weights[0].vertex), slot);
   nir_def *v1 =
      vertex_slot(b, key, mygpu_prim_field(b, weights[1].vertex), slot);
   nir_def *v2 =
      vertex_slot(b, key, mygpu_prim_field(b, weights[2].vertex), slot);

   return nir_ffma(
      b, nir_channel(b, weights, 1), nir_fsub(b, v2, v0),
      nir_ffma(b, nir_channel(b, weights, 0), nir_fsub(b, v1, v0), v0));
}

static nir_def *
sprite_coord(nir_builder *b)
{
   nir_def *st =
      mygpu_sprite_coord(b, mygpu_prim_address(b), mygpu_pixel_centre(b));

   return nir_vec4(b, nir_channel(b, st, 0), nir_channel(b, st, 1),
                   nir_imm_float(b, 0.0f), nir_imm_float(b, 1.0f));
}

static nir_def *
flat_slot(nir_builder *b, const struct mygpu_fragment_key *key, unsigned slot)
{
   if (slot == VARYING_SLOT_PRIMITIVE_ID &&
       !(key->vertex_slots & VARYING_BIT_PRIMITIVE_ID))
      return nir_pad_vec4(b, mygpu_prim_field(b, primitive_id));

   return vertex_slot(b, key, mygpu_prim_field(b, depth.vertex), slot);
}

static nir_def *
load_varying(nir_builder *b, nir_intrinsic_instr *intr,
             const struct mygpu_fragment_key *key)
{
   const unsigned slot = mygpu_io_slot(intr);

   if (slot == VARYING_SLOT_PNTC)
      return sprite_coord(b);

   nir_def *value = intr->intrinsic == nir_intrinsic_load_input
                       ? flat_slot(b, key, slot)
                       : interpolate(b, key, intr->src[0].ssa, slot);

   if (((uint64_t)key->sprite_coords << VARYING_SLOT_TEX0) &
       BITFIELD64_BIT(slot))
      value = nir_bcsel(b, prim_has_flag(b, MYGPU_PRIM_POINT), sprite_coord(b),
                        value);

   return value;
}

static nir_def *
weights_at(nir_builder *b, nir_intrinsic_instr *intr, nir_def *position)
{
   if (nir_intrinsic_interp_mode(intr) == INTERP_MODE_NOPERSPECTIVE) {
      return mygpu_window_weights(b, mygpu_prim_address(b),
                                  mygpu_pass_field(b, arena), position);
   }

   return mygpu_perspective_weights(b, mygpu_prim_address(b), position);
}

/* Where in its pixel a sample is. */
static nir_def *
sample_position(nir_builder *b, const struct mygpu_fragment_key *key,
                nir_def *sample)
{
   return mygpu_sample_position(
      b, sample, nir_imm_int(b, key->multisample ? key->samples : 1));
}

static nir_def *
at_sample(nir_builder *b, const struct mygpu_fragment_key *key, nir_def *sample)
{
   return nir_fadd(b, mygpu_pixel_corner(b), sample_position(b, key, sample));
}

/* Where the shader runs: at its sample, if it runs for each. */
static nir_def *
shading_point(nir_builder *b, const struct mygpu_fragment_key *key)
{
   return key->per_sample ? at_sample(b, key, nir_load_sample_id(b))
                          : mygpu_pixel_centre(b);
}

static nir_def *
centroid(nir_builder *b, const struct mygpu_fragment_key *key)
{
   if (!key->multisample || key->per_sample)
      return shading_point(b, key);

   return nir_fadd(b, mygpu_pixel_corner(b),
                   mygpu_centroid(b, mygpu_argument(b, MYGPU_FS_ARG_COVERAGE),
                                  nir_imm_int(b, key->samples)));
}

static nir_def *
input_value(nir_builder *b, nir_intrinsic_instr *intr, const void *data)
{
   const struct mygpu_fragment_key *key = data;

   switch (intr->intrinsic) {
   case nir_intrinsic_load_barycentric_pixel:
      return weights_at(b, intr, mygpu_pixel_centre(b));
   case nir_intrinsic_load_barycentric_centroid:
      return weights_at(b, intr, centroid(b, key));
   case nir_intrinsic_load_barycentric_sample:
      return weights_at(b, intr, shading_point(b, key));
   case nir_intrinsic_load_barycentric_at_sample:
      return weights_at(b, intr, at_sample(b, key, intr->src[0].ssa));
   case nir_intrinsic_load_barycentric_at_offset:
      return weights_at(b, intr,
                        nir_fadd(b, mygpu_pixel_centre(b), intr->src[0].ssa));
   case nir_intrinsic_load_sample_pos:
   case nir_intrinsic_load_sample_pos_or_center:
      return sample_position(b, key, nir_load_sample_id(b));
   case nir_intrinsic_load_sample_mask_in:
      /* Without multisampling a fragment counts as one sample. */
      return nir_umin_imm(b, mygpu_argument(b, MYGPU_FS_ARG_COVERAGE),
                          key->multisample ? UINT32_MAX : 1);
   case nir_intrinsic_load_primitive_id:
      return nir_channel(b, flat_slot(b, key, VARYING_SLOT_PRIMITIVE_ID), 0);
   case nir_intrinsic_load_layer_id:
      return nir_channel(b, flat_slot(b, key, VARYING_SLOT_LAYER), 0);
   case nir_intrinsic_load_input:
   case nir_intrinsic_load_interpolated_input:
      return mygpu_io_components(b, intr, load_varying(b, intr, key));
   case nir_intrinsic_load_frag_coord:
      return mygpu_frag_coord(b, mygpu_prim_address(b), shading_point(b, key));
   case nir_intrinsic_load_front_face:
      return prim_has_flag(b, MYGPU_PRIM_FRONT);
   case nir_intrinsic_load_blend_const_color_rgba:
      return mygpu_load_record(
         b, mygpu_draw_field(b, state.fragment),
         offsetof(struct mygpu_fragment_state, blend_color), 4, 32);
   default:
      return NULL;
   }
}

void
mygpu_nir_lower_fragment_inputs(nir_shader *nir,
                                const struct mygpu_fragment_key *key)
{
   mygpu_nir_replace_values(nir, input_value, key);
}
