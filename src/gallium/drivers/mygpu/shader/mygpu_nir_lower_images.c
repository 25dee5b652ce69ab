/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_nir_lower_images.h"

#include "util/format/u_format.h"

#include "mygpu_format_convert.h"
#include "mygpu_nir_handles.h"
#include "mygpu_table.h"

#define load_desc(b, desc, field, components, bit_size)                        \
   nir_load_global_constant(                                                   \
      b, components, bit_size,                                                 \
      nir_iadd_imm(b, desc, offsetof(struct mygpu_image_desc, field)),         \
      .align_mul = 16,                                                         \
      .align_offset = offsetof(struct mygpu_image_desc, field) % 16)

/* The access that an intrinsic makes, whether by unit or by handle. */
static nir_intrinsic_op
image_access(nir_intrinsic_op op)
{
#define CASE(name)                                                             \
   case nir_intrinsic_image_##name:                                            \
   case nir_intrinsic_bindless_image_##name:                                   \
      return nir_intrinsic_image_##name

   switch (op) {
      CASE(size);
      CASE(samples);
      CASE(load);
      CASE(store);
      CASE(atomic);
      CASE(atomic_swap);
   default:
      return nir_num_intrinsics;
   }

#undef CASE
}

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

/* An image, as the code for one format sees it. */
struct image {
   enum pipe_format format;
   nir_def *desc, *log2_samples;
   /* Whether its texels have that format's size. If not, none is inside. */
   nir_def *fits;
};

static nir_def *
texel_address(nir_builder *b, nir_intrinsic_instr *intr,
              const struct image *image, nir_def **inside)
{
   const unsigned size = util_format_get_blocksize(image->format);
   nir_def *desc = image->desc;
   nir_def *sizes = load_desc(b, desc, size, 3, 32);
   nir_def *strides[3] = {
      nir_ishl(b, nir_imm_int(b, (int)size), image->log2_samples),
      load_desc(b, desc, stride, 1, 32),
      load_desc(b, desc, layer_stride, 1, 32),
   };
   nir_def *offset = nir_imm_int(b, 0);

   *inside = image->fits;

   if (nir_intrinsic_image_dim(intr) == GLSL_SAMPLER_DIM_MS) {
      offset = nir_imul_imm(b, intr->src[2].ssa, size);
      *inside =
         nir_iand(b, *inside,
                  nir_ult(b, intr->src[2].ssa,
                          nir_ishl(b, nir_imm_int(b, 1), image->log2_samples)));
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

   switch (image_access(intr->intrinsic)) {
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
                 const struct image *image)
{
   nir_def *inside;
   nir_def *address = texel_address(b, intr, image, &inside);

   nir_push_if(b, inside);
   nir_def *value = access_texel(b, intr, image->format, address);
   nir_push_else(b, NULL);
   nir_def *zero =
      value ? nir_imm_zero(b, value->num_components, value->bit_size) : NULL;
   nir_pop_if(b, NULL);

   return value ? nir_if_phi(b, value, zero) : NULL;
}

static nir_def *
lower_load(nir_builder *b, nir_intrinsic_instr *intr, const struct image *image)
{
   const enum pipe_format format =
      image->format ? image->format : nir_intrinsic_format(intr);
   nir_def *words =
      image->format ? access_if_inside(b, intr, image) : nir_imm_zero(b, 4, 32);

   if (format != PIPE_FORMAT_NONE) {
      const unsigned count = DIV_ROUND_UP(util_format_get_blocksize(format), 4);
      words = mygpu_format_unpack(b, nir_trim_vector(b, words, count), format);
   }

   return nir_trim_vector(b, words, intr->def.num_components);
}

static nir_def *
lower_for_image(nir_builder *b, nir_intrinsic_instr *intr,
                const struct image *image)
{
   switch (image_access(intr->intrinsic)) {
   case nir_intrinsic_image_size:
      return lower_size(b, intr, image->desc);
   case nir_intrinsic_image_samples:
      return nir_ishl(b, nir_b2i32(b, image->fits), image->log2_samples);
   case nir_intrinsic_image_load:
      return lower_load(b, intr, image);
   case nir_intrinsic_image_store:
      return image->format ? access_if_inside(b, intr, image) : NULL;
   default:
      if (!image->format ||
          util_format_get_blocksizebits(image->format) != intr->def.bit_size)
         return nir_imm_zero(b, 1, intr->def.bit_size);
      return access_if_inside(b, intr, image);
   }
}

static nir_def *
lower_for_key(nir_builder *b, nir_instr *instr, const void *data, nir_def *desc)
{
   const struct mygpu_image_key *key = data;
   const struct image image = {key->format, desc,
                               nir_imm_int(b, key->log2_samples),
                               nir_imm_bool(b, key->format)};

   return lower_for_image(b, nir_instr_as_intrinsic(instr), &image);
}

static nir_def *
lower_for_unit(nir_builder *b, nir_intrinsic_instr *intr,
               const struct mygpu_table *table)
{
   const unsigned count = BITSET_LAST_BIT(b->shader->info.images_used);
   unsigned first = 0, last = CLAMP(count, 1, MYGPU_MAX_IMAGES) - 1;

   if (nir_src_is_const(intr->src[0]))
      first = last = MIN2(nir_src_as_uint(intr->src[0]), last);

   return mygpu_table_lower(b, table, &intr->instr, intr->src[0].ssa, first,
                            last);
}

#define WIDTHS(bits, type)                                                     \
   PIPE_FORMAT_R##bits##G##bits##B##bits##A##bits##_##type,                    \
      PIPE_FORMAT_R##bits##G##bits##_##type, PIPE_FORMAT_R##bits##_##type

/* The formats that GL allows for images of a type, ending with none. */
static const enum pipe_format *
formats_of(nir_alu_type type)
{
   static const enum pipe_format floats[] = {
      WIDTHS(8, UNORM),
      WIDTHS(32, FLOAT),
      WIDTHS(16, FLOAT),
      WIDTHS(16, UNORM),
      WIDTHS(8, SNORM),
      WIDTHS(16, SNORM),
      PIPE_FORMAT_R11G11B10_FLOAT,
      PIPE_FORMAT_R10G10B10A2_UNORM,
      PIPE_FORMAT_NONE,
   };
   static const enum pipe_format ints[] = {
      WIDTHS(32, SINT),
      WIDTHS(16, SINT),
      WIDTHS(8, SINT),
      PIPE_FORMAT_NONE,
   };
   static const enum pipe_format uints[] = {
      WIDTHS(32, UINT), WIDTHS(16, UINT),
      WIDTHS(8, UINT),  PIPE_FORMAT_R10G10B10A2_UINT,
      PIPE_FORMAT_NONE,
   };

   type = nir_alu_type_get_base_type(type);
   return type == nir_type_int ? ints : type == nir_type_uint ? uints : floats;
}

/* Has the code for each format, and runs that of the descriptor's. */
static nir_def *
try_formats(nir_builder *b, nir_intrinsic_instr *intr, struct image image,
            const enum pipe_format *formats)
{
   image.format = *formats;
   if (!image.format)
      return lower_for_image(b, intr, &image);

   nir_push_if(
      b, nir_ieq_imm(b, load_desc(b, image.desc, format, 1, 16), image.format));
   nir_def *hit = lower_for_image(b, intr, &image);
   nir_push_else(b, NULL);
   nir_def *rest = try_formats(b, intr, image, formats + 1);
   nir_pop_if(b, NULL);

   return hit ? nir_if_phi(b, hit, rest) : NULL;
}

/* GL lets a format that the shader declares stand for the image's own. */
static nir_def *
lower_for_handle(nir_builder *b, nir_intrinsic_instr *intr, nir_def *desc)
{
   nir_def *texel_size = load_desc(b, desc, texel_size, 1, 8);
   struct image image = {
      .format = nir_intrinsic_has_atomic_op(intr) ? PIPE_FORMAT_R32_UINT
                                                  : nir_intrinsic_format(intr),
      .desc = desc,
      .log2_samples = nir_intrinsic_image_dim(intr) == GLSL_SAMPLER_DIM_MS
                         ? nir_u2u32(b, load_desc(b, desc, log2_samples, 1, 8))
                         : nir_imm_int(b, 0),
      .fits = nir_ine_imm(b, texel_size, 0),
   };

   if (image.format)
      image.fits =
         nir_ieq_imm(b, texel_size, util_format_get_blocksize(image.format));
   else if (image_access(intr->intrinsic) == nir_intrinsic_image_load)
      return try_formats(b, intr, image,
                         formats_of(nir_intrinsic_dest_type(intr)));
   else if (image_access(intr->intrinsic) == nir_intrinsic_image_store)
      return try_formats(b, intr, image,
                         formats_of(nir_intrinsic_src_type(intr)));

   return lower_for_image(b, intr, &image);
}

struct tables {
   struct mygpu_table images;
   nir_def *(*textures)(nir_builder *);
};

static bool
lower_image(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
   const struct tables *tables = data;
   const nir_intrinsic_op access = image_access(intr->intrinsic);
   nir_def *result;

   if (access == nir_num_intrinsics)
      return false;

   b->cursor = nir_before_instr(&intr->instr);

   if (access == intr->intrinsic) {
      result = lower_for_unit(b, intr, &tables->images);
   } else {
      nir_def *desc = mygpu_handle_descriptor(
         b, tables->textures(b), intr->src[0].ssa, MYGPU_IMAGE_HANDLE);

      result = lower_for_handle(b, intr, desc);
   }

   if (result)
      nir_def_rewrite_uses(&intr->def, result);
   nir_instr_remove(&intr->instr);
   return true;
}

bool
mygpu_nir_lower_images(nir_shader *nir, const struct mygpu_image_key *keys,
                       nir_def *(*table_address)(nir_builder *),
                       nir_def *(*textures_address)(nir_builder *))
{
   struct tables tables = {
      {keys, sizeof(*keys), sizeof(struct mygpu_image_desc), table_address,
       lower_for_key},
      textures_address,
   };

   return nir_shader_intrinsics_pass(nir, lower_image, nir_metadata_none,
                                     &tables);
}
