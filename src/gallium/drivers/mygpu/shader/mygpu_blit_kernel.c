/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_blit_kernel.h"

#include "util/format/u_format.h"

#include "abi/pipeline.h"
#include "compiler/mygpu_compiler.h"
#include "mygpu_library.h"
#include "shader/mygpu_format_convert.h"
#include "shader/mygpu_sample.h"
#include "shader/mygpu_sample_texel.h"

#define load_param(b, field, components, bit_size)                             \
   nir_load_push_constant(                                                     \
      b, components, bit_size,                                                 \
      nir_imm_int(b, offsetof(struct mygpu_blit_params, field)),               \
      .range = sizeof(struct mygpu_blit_params))

static nir_def *
source_position(nir_builder *b, nir_def *pixel)
{
   nir_def *centre =
      nir_fadd(b, nir_u2f32(b, pixel), load_param(b, centre, 3, 32));

   return nir_ffma(b, centre, load_param(b, step, 3, 32),
                   load_param(b, origin, 3, 32));
}

static nir_def *
nearest_texel(const struct mygpu_sampler *s, nir_def *position)
{
   nir_builder *b = s->b;
   nir_def *last = nir_iadd_imm(b, load_param(b, src.size, 3, 32), -1);

   return nir_umin(b, nir_imax_imm(b, nir_f2i32(b, position), 0), last);
}

static nir_def *
read_filtered(const struct mygpu_sampler *s, nir_def *position)
{
   struct mygpu_sample_point point = {0};

   for (unsigned i = 0; i < s->dims; i++)
      point.coord[i] = nir_channel(s->b, position, i);
   if (s->is_array)
      point.layer = nir_channel(s->b, nearest_texel(s, position), 2);

   return mygpu_sampler_sample(s, &point, NULL);
}

/* Summed in pairs, so that equal samples give back their value exactly. */
static nir_def *
sum_samples(const struct mygpu_sampler *s, nir_def *texel, unsigned first,
            unsigned count)
{
   if (count == 1)
      return mygpu_sampler_fetch(s, texel, NULL, nir_imm_int(s->b, (int)first));

   nir_def *low = sum_samples(s, texel, first, count / 2);
   nir_def *high = sum_samples(s, texel, first + count / 2, count / 2);
   return nir_fadd(s->b, low, high);
}

static nir_def *
average_bytes(const struct mygpu_sampler *s, nir_def *texel, unsigned samples)
{
   nir_def *words[MYGPU_MAX_SAMPLES];

   for (unsigned i = 0; i < ARRAY_SIZE(words); i++) {
      words[i] = mygpu_sampler_fetch_words(
         s, texel, NULL, nir_imm_int(s->b, (int)(i % samples)));
   }

   return mygpu_average_bytes(s->b, nir_vec(s->b, words, 4),
                              nir_vec(s->b, words + 4, 4));
}

static nir_def *
convert_signedness(nir_builder *b, nir_def *rgba, enum pipe_format src,
                   enum pipe_format dst)
{
   if (util_format_is_pure_sint(src) && util_format_is_pure_uint(dst))
      return nir_imax_imm(b, rgba, 0);

   if (util_format_is_pure_uint(src) && util_format_is_pure_sint(dst))
      return nir_umin_imm(b, rgba, INT32_MAX);

   return rgba;
}

static nir_def *
apply_swizzle(nir_builder *b, nir_def *rgba, const struct mygpu_blit_key *key)
{
   const int one = util_format_is_pure_integer(key->src.format) ? 1 : fui(1.0f);
   nir_def *result[4];

   for (unsigned i = 0; i < 4; i++) {
      result[i] =
         key->swizzle[i] <= PIPE_SWIZZLE_W
            ? nir_channel(b, rgba, key->swizzle[i])
            : nir_imm_int(b, key->swizzle[i] == PIPE_SWIZZLE_1 ? one : 0);
   }

   return nir_vec(b, result, 4);
}

/* The words to store for one sample of a destination pixel. */
static nir_def *
make_texel(nir_builder *b, const struct mygpu_blit_key *key, nir_def *pixel,
           nir_def *sample)
{
   const bool is_3d = key->src.target == PIPE_TEXTURE_3D;
   struct mygpu_sampler s = {
      .b = b, .key = key->src, .dims = is_3d ? 3 : 2, .is_array = !is_3d};
   const unsigned samples = 1 << key->src.log2_samples;
   nir_def *position = source_position(b, pixel);
   nir_def *texel = nearest_texel(&s, position);
   nir_def *rgba;

   mygpu_sampler_begin(&s);
   if (samples == 1)
      sample = NULL;

   if (key->raw) {
      return key->average ? average_bytes(&s, texel, samples)
                          : mygpu_sampler_fetch_words(&s, texel, NULL, sample);
   }

   if (key->src.min_linear)
      rgba = read_filtered(&s, position);
   else if (key->average)
      rgba = nir_fmul_imm(b, sum_samples(&s, texel, 0, samples), 1.0 / samples);
   else
      rgba = mygpu_sampler_fetch(&s, texel, NULL, sample);

   rgba = convert_signedness(b, apply_swizzle(b, rgba, key), key->src.format,
                             key->dst_format);
   return mygpu_format_pack(b, rgba, key->dst_format);
}

static nir_def *
destination_address(nir_builder *b, nir_def *thread, unsigned size)
{
   nir_def *strides =
      nir_vec3(b, nir_imm_int(b, (int)size), load_param(b, dst_stride, 1, 32),
               load_param(b, dst_layer_stride, 1, 32));
   nir_def *parts = nir_imul(b, thread, strides);
   nir_def *offset = nir_channel(b, parts, 0);

   for (unsigned i = 1; i < 3; i++)
      offset = nir_iadd(b, offset, nir_channel(b, parts, i));

   return nir_iadd(b, load_param(b, dst, 1, 64), nir_u2u64(b, offset));
}

static void
write_sample(nir_builder *b, const struct mygpu_blit_key *key, nir_def *thread)
{
   const unsigned size = util_format_get_blocksize(key->dst_format);
   const unsigned bit_size = MIN2(size * 8, 32);
   nir_def *x = nir_channel(b, thread, 0);
   nir_def *pixel = nir_vector_insert_imm(
      b, thread, nir_ushr_imm(b, x, key->dst_log2_samples), 0);
   nir_def *sample = nir_iand_imm(b, x, BITFIELD_MASK(key->dst_log2_samples));
   nir_def *words = make_texel(b, key, pixel, sample);
   nir_def *address = destination_address(b, thread, size);
   uint32_t bits[4];

   if (mygpu_format_write_mask(key->dst_format, key->mask, bits)) {
      nir_def *old = nir_load_global(b, words->num_components, bit_size,
                                     address, .align_mul = size);
      nir_def *mask = nir_trim_vector(
         b, nir_imm_ivec4(b, bits[0], bits[1], bits[2], bits[3]),
         words->num_components);

      words = nir_ior(b, nir_iand(b, words, mask),
                      nir_iand(b, nir_u2u32(b, old), nir_inot(b, mask)));
   }

   nir_store_global(b, nir_u2uN(b, words, bit_size), address,
                    .align_mul = size);
}

/* Each word takes parts of two pixels. Whole words cross the bus fastest. */
static void
write_three_byte_word(nir_builder *b, const struct mygpu_blit_key *key,
                      nir_def *thread)
{
   nir_def *byte = nir_ishl_imm(b, nir_channel(b, thread, 0), 2);
   nir_def *x = nir_udiv_imm(b, byte, 3);
   nir_def *shift =
      nir_ishl_imm(b, nir_isub(b, byte, nir_imul_imm(b, x, 3)), 3);
   nir_def *texels[2];

   for (unsigned i = 0; i < 2; i++) {
      nir_def *pixel =
         nir_vector_insert_imm(b, thread, nir_iadd_imm(b, x, i), 0);
      texels[i] = make_texel(b, key, pixel, nir_imm_int(b, 0));
   }

   nir_def *word = nir_ior(b, nir_ushr(b, texels[0], shift),
                           nir_ishl(b, texels[1], nir_isub_imm(b, 24, shift)));
   nir_store_global(b, word, destination_address(b, thread, 4), .align_mul = 4);
}

nir_shader *
mygpu_build_blit_kernel(const void *data)
{
   const struct mygpu_blit_key *key = data;
   nir_builder builder = nir_builder_init_simple_shader(
      MESA_SHADER_COMPUTE, &mygpu_nir_options, "blit");
   nir_builder *b = &builder;

   b->shader->info.workgroup_size[0] = MYGPU_BLIT_BLOCK_WIDTH;
   b->shader->info.workgroup_size[1] = MYGPU_BLIT_BLOCK_HEIGHT;
   b->shader->info.workgroup_size[2] = 1;

   nir_def *block =
      nir_imm_ivec3(b, MYGPU_BLIT_BLOCK_WIDTH, MYGPU_BLIT_BLOCK_HEIGHT, 1);
   nir_def *thread = nir_iadd(b, nir_imul(b, nir_load_workgroup_id(b), block),
                              nir_load_local_invocation_id(b));

   nir_push_if(b, nir_ball(b, nir_ult(b, nir_trim_vector(b, thread, 2),
                                      load_param(b, threads, 2, 32))));

   if (util_format_get_blocksize(key->dst_format) == 3)
      write_three_byte_word(b, key, thread);
   else
      write_sample(b, key, thread);

   nir_pop_if(b, NULL);
   return b->shader;
}
