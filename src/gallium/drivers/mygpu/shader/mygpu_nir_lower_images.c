/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_nir_lower_images.h"

#include "util/format/u_format.h"

#include "mygpu_format_convert.h"
#include "mygpu_table.h"

#define load_desc(b, desc, field, components, bit_size)                        \
   nir_load_global_constant(                                                   \
      b, components, bit_size,                                                 \
      nir_iadd_imm(b, desc, offsetof(struct mygpu_image_desc, field)),         \
      .align_mul = 16,                                                         \
      .align_offset = offsetof(struct mygpu_image_desc, field) % 16)

/* The descriptor's axis for a coordinate or a component of the size. */
static unsigned
desc_axis(const nir_intrinsic_instr *intr, unsigned component)
{
   const bool is_1d = nir_intrinsic_image_dim(intr) == GLSL_SAMPLER_DIM_1D;

   return is_1d && component == 1 ? 2 : component;
}

static nir_def *
lower_size(nir_builder *b, nir_intrinsic_instr *intr, nir_def *desc)
{
   nir_def *sizes = load_desc(b, desc, size, 3, 32);
   nir_def *result[3];

   for (unsigned i = 0; i < intr->def.num_components; i++) {
      result[i] = nir_channel(b, sizes, desc_axis(intr, i));
      if (i == 2 && nir_intrinsic_image_dim(intr) == GLSL_SAMPLER_DIM_CUBE)
         result[i] = nir_udiv_imm(b, result[i], 6);
   }

   return nir_vec(b, result, intr->def.num_components);
}

static nir_def *
texel_address(nir_builder *b, nir_intrinsic_instr *intr,
              const struct mygpu_image_key *key, nir_def *desc,
              nir_def **inside)
{
   const unsigned size = util_format_get_blocksize(key->format);
   nir_def *sizes = load_desc(b, desc, size, 3, 32);
   nir_def *strides[3] = {
      nir_imm_int(b, (int)size << key->log2_samples),
      load_desc(b, desc, stride, 1, 32),
      load_desc(b, desc, layer_stride, 1, 32),
   };
   nir_def *offset = nir_imm_int(b, 0);

   *inside = nir_imm_true(b);

   if (nir_intrinsic_image_dim(intr) == GLSL_SAMPLER_DIM_MS) {
      offset = nir_imul_imm(b, intr->src[2].ssa, size);
      *inside = nir_ult_imm(b, intr->src[2].ssa, 1 << key->log2_samples);
   }

   for (unsigned i = 0; i < nir_image_intrinsic_coord_components(intr); i++) {
      const unsigned axis = desc_axis(intr, i);
      nir_def *coord = nir_channel(b, intr->src[1].ssa, i);

      *inside =
         nir_iand(b, *inside, nir_ult(b, coord, nir_channel(b, sizes, axis)));
      offset = nir_iadd(b, nir_imul(b, coord, strides[axis]), offset);
   }

   return nir_iadd(b, load_desc(b, desc, address, 1, 64), nir_u2u64(b, offset));
}

/* Returns a load's words or an atomic's old value, and NULL for a store. */
static nir_def *
access_texel(nir_builder *b, nir_intrinsic_instr *intr, enum pipe_format format,
             nir_def *address)
{
   const enum gl_access_qualifier access =
      nir_intrinsic_access(intr) & ~ACCESS_CAN_SPECULATE;
   const unsigned size = util_format_get_blocksize(format);
   const unsigned bit_size = MIN2(size * 8, 32);

   switch (intr->intrinsic) {
   case nir_intrinsic_image_load:
      return nir_u2u32(b, nir_load_global(b, DIV_ROUND_UP(size, 4), bit_size,
                                          address, .access = access,
                                          .align_mul = size));
   case nir_intrinsic_image_store: {
      nir_def *rgba = nir_pad_vector_imm_int(b, intr->src[3].ssa, 0, 4);
      nir_def *words = mygpu_format_pack(b, rgba, format);

      nir_store_global(b, nir_u2uN(b, words, bit_size), address,
                       .access = access, .align_mul = size);
      return NULL;
   }
   case nir_intrinsic_image_atomic:
      return nir_global_atomic(b, intr->def.bit_size, address, intr->src[3].ssa,
                               .atomic_op = nir_intrinsic_atomic_op(intr));
   default:
      return nir_global_atomic_swap(b, intr->def.bit_size, address,
                                    intr->src[3].ssa, intr->src[4].ssa,
                                    .atomic_op = nir_intrinsic_atomic_op(intr));
   }
}

static nir_def *
access_if_inside(nir_builder *b, nir_intrinsic_instr *intr,
                 const struct mygpu_image_key *key, nir_def *desc)
{
   nir_def *inside;
   nir_def *address = texel_address(b, intr, key, desc, &inside);

   nir_push_if(b, inside);
   nir_def *value = access_texel(b, intr, key->format, address);
   nir_push_else(b, NULL);
   nir_def *zero =
      value ? nir_imm_zero(b, value->num_components, value->bit_size) : NULL;
   nir_pop_if(b, NULL);

   return value ? nir_if_phi(b, value, zero) : NULL;
}

static nir_def *
lower_load(nir_builder *b, nir_intrinsic_instr *intr,
           const struct mygpu_image_key *key, nir_def *desc)
{
   const enum pipe_format format =
      key->format ? key->format : nir_intrinsic_format(intr);
   nir_def *words = key->format ? access_if_inside(b, intr, key, desc)
                                : nir_imm_zero(b, 4, 32);

   if (format != PIPE_FORMAT_NONE) {
      const unsigned count = DIV_ROUND_UP(util_format_get_blocksize(format), 4);
      words = mygpu_format_unpack(b, nir_trim_vector(b, words, count), format);
   }

   return nir_trim_vector(b, words, intr->def.num_components);
}

static nir_def *
lower_for_image(nir_builder *b, nir_instr *instr, const void *data,
                nir_def *desc)
{
   nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
   const struct mygpu_image_key *key = data;

   switch (intr->intrinsic) {
   case nir_intrinsic_image_size:
      return lower_size(b, intr, desc);
   case nir_intrinsic_image_samples:
      return nir_imm_int(b, key->format ? 1 << key->log2_samples : 0);
   case nir_intrinsic_image_load:
      return lower_load(b, intr, key, desc);
   case nir_intrinsic_image_store:
      return key->format ? access_if_inside(b, intr, key, desc) : NULL;
   default:
      if (!key->format ||
          util_format_get_blocksizebits(key->format) != intr->def.bit_size)
         return nir_imm_zero(b, 1, intr->def.bit_size);
      return access_if_inside(b, intr, key, desc);
   }
}

static bool
is_image_access(const nir_intrinsic_instr *intr)
{
   switch (intr->intrinsic) {
   case nir_intrinsic_image_size:
   case nir_intrinsic_image_samples:
   case nir_intrinsic_image_load:
   case nir_intrinsic_image_store:
   case nir_intrinsic_image_atomic:
   case nir_intrinsic_image_atomic_swap:
      return true;
   default:
      return false;
   }
}

static bool
lower_image(nir_builder *b, nir_intrinsic_instr *intr, void *table)
{
   if (!is_image_access(intr))
      return false;

   const unsigned count = BITSET_LAST_BIT(b->shader->info.images_used);
   unsigned first = 0, last = CLAMP(count, 1, MYGPU_MAX_IMAGES) - 1;

   if (nir_src_is_const(intr->src[0]))
      first = last = MIN2(nir_src_as_uint(intr->src[0]), last);

   b->cursor = nir_before_instr(&intr->instr);
   nir_def *result =
      mygpu_table_lower(b, table, &intr->instr, intr->src[0].ssa, first, last);

   if (result)
      nir_def_rewrite_uses(&intr->def, result);
   nir_instr_remove(&intr->instr);
   return true;
}

bool
mygpu_nir_lower_images(nir_shader *nir, const struct mygpu_image_key *keys,
                       nir_def *(*table_address)(nir_builder *))
{
   struct mygpu_table table = {keys, sizeof(*keys),
                               sizeof(struct mygpu_image_desc), table_address,
                               lower_for_image};

   return nir_shader_intrinsics_pass(nir, lower_image, nir_metadata_none,
                                     &table);
}
