/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_format_general.h"

#include "util/format/u_format.h"
#include "nir_format_convert.h"

#include "layout/mygpu_texel.h"
#include "mygpu_format_compressed.h"
#include "mygpu_format_convert.h"

static nir_def *
load_if(nir_builder *b, nir_def *condition, nir_def *address, unsigned bits,
        nir_def *otherwise)
{
   nir_push_if(b, condition);
   nir_def *word = nir_u2u32(b, nir_load_global_constant(b, 1, bits, address));
   nir_pop_if(b, NULL);
   return nir_if_phi(b, word, otherwise);
}

nir_def *
mygpu_general_load_words(const struct mygpu_sampler *s, nir_def *address)
{
   nir_builder *b = s->b;
   nir_def *size = mygpu_sampler_field(s, texel.block_size);
   nir_def *zero = nir_imm_int(b, 0);
   nir_def *words[4] = {zero, zero, zero, zero};

   words[0] = load_if(b, nir_ieq_imm(b, size, 1), address, 8, words[0]);
   words[0] = load_if(b, nir_ieq_imm(b, size, 2), address, 16, words[0]);
   for (uint64_t i = 0; i < 4; i++) {
      words[i] = load_if(b, nir_uge_imm(b, size, 4 * i + 4),
                         nir_iadd_imm(b, address, 4 * i), 32, words[i]);
   }

   return nir_vec(b, words, 4);
}

/* Tries the codecs from the first on, and gives a float in each word. */
static nir_def *
run_codec(nir_builder *b, nir_def *codec, unsigned first, nir_def *words,
          nir_def *x, nir_def *y)
{
   const enum pipe_format format = mygpu_texel_codecs[first];
   const bool is_last = first == MYGPU_TEXEL_CODECS - 1;
   nir_def *block =
      nir_trim_vector(b, words, util_format_get_blocksize(format) / 4);

   if (!is_last)
      nir_push_if(b, nir_ieq_imm(b, codec, format));

   nir_def *decoded = util_format_is_compressed(format)
                         ? mygpu_format_decode_block(b, block, x, y, format)
                         : mygpu_format_unpack(b, block, format);
   if (is_last)
      return decoded;

   nir_push_else(b, NULL);
   nir_def *other = run_codec(b, codec, first + 1, words, x, y);
   nir_pop_if(b, NULL);
   return nir_if_phi(b, decoded, other);
}

static nir_def *
unpack_channel(const struct mygpu_sampler *s, nir_def *words, unsigned i,
               nir_def *unscaled)
{
   nir_builder *b = s->b;
   nir_def *channel = mygpu_sampler_field(s, texel.channels[i]);

#define MEMBER(name)                                                           \
   nir_extract_u8_imm(b, channel, offsetof(struct mygpu_texel_channel, name))

   nir_def *top =
      nir_ishl(b, nir_vector_extract(b, words, MEMBER(word)), MEMBER(left));
   nir_def *bits = nir_bcsel(
      b, nir_test_mask(b, MEMBER(type), MYGPU_CHANNEL_SIGNED),
      nir_ishr(b, top, MEMBER(right)), nir_ushr(b, top, MEMBER(right)));
   nir_def *type = nir_iand_imm(b, MEMBER(type), ~MYGPU_CHANNEL_SIGNED);

#undef MEMBER

   /* No normalised channel has 32 bits, so all can be taken as signed. */
   nir_def *whole = nir_i2f32(b, bits);
   nir_def *scaled =
      nir_fmax(b, nir_fmul(b, whole, mygpu_sampler_field(s, texel.scales[i])),
               nir_imm_float(b, -1.0f));
   nir_def *values[] = {
      [MYGPU_CHANNEL_AS_IS] = bits,
      [MYGPU_CHANNEL_NORMALIZED] = nir_bcsel(b, unscaled, whole, scaled),
      [MYGPU_CHANNEL_HALF] = nir_f2f32(b, nir_u2u16(b, bits)),
      [MYGPU_CHANNEL_DEPTH24] = mygpu_format_scale_depth24(b, whole),
   };

   /* Only the first component can be a depth. */
   return mygpu_pick_at(b, values, ARRAY_SIZE(values) - (i > 0), type);
}

nir_def *
mygpu_general_unpack(const struct mygpu_sampler *s, nir_def *words, nir_def *x,
                     nir_def *y, nir_def *unscaled)
{
   nir_builder *b = s->b;
   nir_def *codec = mygpu_sampler_field(s, texel.codec);
   nir_def *components[4];

   nir_push_if(b, nir_ine_imm(b, codec, PIPE_FORMAT_NONE));
   nir_def *decoded = run_codec(b, codec, 0, words, x, y);
   nir_pop_if(b, NULL);
   words = nir_if_phi(b, decoded, words);

   for (unsigned i = 0; i < 4; i++)
      components[i] = unpack_channel(s, words, i, unscaled);
   nir_def *rgba = nir_vec(b, components, 4);

   nir_push_if(b, mygpu_sampler_format_is(s, MYGPU_TEXEL_SRGB));
   for (unsigned i = 0; i < 3; i++)
      components[i] = nir_format_srgb_to_linear(b, components[i]);
   nir_def *linear = nir_vec(b, components, 4);
   nir_pop_if(b, NULL);

   return nir_if_phi(b, linear, rgba);
}
