/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Shader code that converts uncompressed texels and vertex attributes. */

#include "mygpu_format_convert.h"

#include "util/format/u_format.h"
#include "nir_format_convert.h"

typedef struct util_format_channel_description channel_desc;

static bool
is_signed(const channel_desc *chan)
{
   return chan->type == UTIL_FORMAT_TYPE_SIGNED ||
          chan->type == UTIL_FORMAT_TYPE_FIXED;
}

/* The integer that stands for 1.0 in a normalised channel. */
static double
unit_value(const channel_desc *chan)
{
   return (double)BITFIELD64_MASK(chan->size - is_signed(chan));
}

static nir_def *
exact_ffma(nir_builder *b, nir_def *x, double factor, nir_def *addend)
{
   const uint32_t saved = b->fp_math_ctrl;

   b->fp_math_ctrl |= nir_fp_exact;
   nir_def *result = nir_ffma(b, x, nir_imm_float(b, (float)factor), addend);
   b->fp_math_ctrl = saved;
   return result;
}

/* The reciprocal is too coarse for 24 bits to survive a round trip. */
nir_def *
mygpu_format_scale_depth24(nir_builder *b, nir_def *whole)
{
   return exact_ffma(b, whole, 0x1p-48, nir_fmul_imm(b, whole, 0x1p-24));
}

static nir_def *
extract_channel(nir_builder *b, nir_def *words, const channel_desc *chan)
{
   const unsigned shift = chan->shift % 32;

   if (chan->size == 64)
      return nir_pack_64_2x32(b, nir_channels(b, words, 3 << chan->shift / 32));

   nir_def *word = nir_channel(b, words, chan->shift / 32);
   if (chan->size == 32)
      return word;

   if (chan->size == 8 && shift % 8 == 0) {
      return is_signed(chan) ? nir_extract_i8_imm(b, word, shift / 8)
                             : nir_extract_u8_imm(b, word, shift / 8);
   }

   if (is_signed(chan)) {
      return nir_ishr_imm(b, nir_ishl_imm(b, word, 32 - shift - chan->size),
                          32 - chan->size);
   }

   return nir_iand_imm(b, nir_ushr_imm(b, word, shift),
                       BITFIELD_MASK(chan->size));
}

static nir_def *
decode_channel(nir_builder *b, nir_def *bits, const channel_desc *chan)
{
   if (chan->pure_integer)
      return bits;

   if (chan->type == UTIL_FORMAT_TYPE_FLOAT)
      return nir_f2fN(b, nir_u2uN(b, bits, chan->size), 32);

   nir_def *value = is_signed(chan) ? nir_i2f32(b, bits) : nir_u2f32(b, bits);

   if (chan->type == UTIL_FORMAT_TYPE_FIXED)
      return nir_fmul_imm(b, value, 0x1p-16);

   if (!chan->normalized)
      return value;

   if (chan->size == 24)
      return mygpu_format_scale_depth24(b, value);

   value = nir_fmul_imm(b, value, 1.0 / unit_value(chan));
   return is_signed(chan) ? nir_fmax(b, value, nir_imm_float(b, -1.0f)) : value;
}

static nir_def *
unpack_plain(nir_builder *b, nir_def *words, enum pipe_format format,
             bool decode)
{
   const struct util_format_description *desc = util_format_description(format);
   nir_def *rgba[4];

   assert(desc->layout == UTIL_FORMAT_LAYOUT_PLAIN);

   for (unsigned i = 0; i < 4; i++) {
      const unsigned source = desc->swizzle[i];

      if (source == PIPE_SWIZZLE_1) {
         rgba[i] = nir_imm_int(
            b, util_format_is_pure_integer(format) ? 1 : (int)fui(1.0f));
      } else if (source > PIPE_SWIZZLE_W) {
         rgba[i] = nir_imm_int(b, 0);
      } else {
         rgba[i] = extract_channel(b, words, &desc->channel[source]);
         if (decode)
            rgba[i] = decode_channel(b, rgba[i], &desc->channel[source]);
         if (decode && i < 3 && util_format_is_srgb(format))
            rgba[i] = nir_format_srgb_to_linear(b, rgba[i]);
      }
   }

   return nir_vec(b, rgba, 4);
}

nir_def *
mygpu_format_unpack(nir_builder *b, nir_def *words, enum pipe_format format)
{
   if (util_format_description(format)->layout == UTIL_FORMAT_LAYOUT_OTHER)
      return nir_format_unpack_rgba(b, words, format);

   return unpack_plain(b, words, format, true);
}

nir_def *
mygpu_format_unpack_raw(nir_builder *b, nir_def *words, enum pipe_format format)
{
   return unpack_plain(b, words, format, false);
}

static nir_def *
encode_normalized(nir_builder *b, nir_def *value, const channel_desc *chan)
{
   value = is_signed(chan) ? nir_fclamp(b, value, nir_imm_float(b, -1.0f),
                                        nir_imm_float(b, 1.0f))
                           : nir_fsat(b, value);

   if (chan->size > 16) {
      assert(chan->size == 24 && !is_signed(chan));
      return nir_f2u32(
         b, nir_fround_even(b, nir_fmul_imm(b, value, unit_value(chan))));
   }

   /* The result's last place is worth one, which spares a slow conversion. A
    * denormal needs no addend for that, but cannot stand for a negative number.
    */
   return is_signed(chan) ? exact_ffma(b, value, unit_value(chan),
                                       nir_imm_float(b, 0x1.8p23f))
                          : exact_ffma(b, value, unit_value(chan) * 0x1p-149,
                                       nir_imm_float(b, -0.0f));
}

/* Bits above the channel's size are undefined. */
static nir_def *
encode_channel(nir_builder *b, nir_def *value, const channel_desc *chan)
{
   const unsigned size = chan->size;

   if (chan->normalized)
      return encode_normalized(b, value, chan);

   if (chan->type == UTIL_FORMAT_TYPE_FLOAT)
      return size == 16 ? nir_format_float_to_half(b, value) : value;

   assert(chan->pure_integer);
   return is_signed(chan) ? nir_format_clamp_sint(b, value, &size)
                          : nir_format_clamp_uint(b, value, &size);
}

/* The component that is stored in a channel, or -1 for padding. */
static int
channel_component(const struct util_format_description *desc, unsigned channel)
{
   for (int i = 0; i < 4; i++) {
      if (desc->swizzle[i] == channel)
         return i;
   }

   return -1;
}

nir_def *
mygpu_format_pack(nir_builder *b, nir_def *rgba, enum pipe_format format)
{
   const struct util_format_description *desc = util_format_description(format);

   if (desc->layout == UTIL_FORMAT_LAYOUT_OTHER)
      return nir_format_pack_rgba(b, format, nir_trim_vector(b, rgba, 3));

   nir_def *zero = nir_imm_int(b, 0);
   nir_def *words[4] = {zero, zero, zero, zero};

   for (unsigned c = 0; c < desc->nr_channels; c++) {
      const channel_desc *chan = &desc->channel[c];
      const int component = channel_component(desc, c);
      if (component < 0)
         continue;

      nir_def *value = nir_channel(b, rgba, component);
      if (component < 3 && util_format_is_srgb(format))
         value = nir_format_linear_to_srgb(b, value);

      value = nir_iand_imm(b, encode_channel(b, value, chan),
                           BITFIELD_MASK(chan->size));

      nir_def **word = &words[chan->shift / 32];
      *word = nir_iadd(b, *word, nir_ishl_imm(b, value, chan->shift % 32));
   }

   return nir_vec(b, words, DIV_ROUND_UP(desc->block.bits, 32));
}

bool
mygpu_format_write_mask(enum pipe_format format, unsigned mask,
                        uint32_t bits[4])
{
   const struct util_format_description *desc = util_format_description(format);
   bool partial = false;

   if (desc->colorspace == UTIL_FORMAT_COLORSPACE_ZS)
      mask = ((mask & PIPE_MASK_Z) ? 1 : 0) | ((mask & PIPE_MASK_S) ? 2 : 0);

   memset(bits, 0, 4 * sizeof(*bits));

   for (unsigned c = 0; c < desc->nr_channels; c++) {
      const channel_desc *chan = &desc->channel[c];
      const int component = channel_component(desc, c);
      if (component < 0)
         continue;

      if (mask & BITFIELD_BIT(component))
         bits[chan->shift / 32] |= BITFIELD_RANGE(chan->shift % 32, chan->size);
      else
         partial = true;
   }

   return partial;
}

nir_def *
mygpu_format_load_words(nir_builder *b, nir_def *address,
                        enum pipe_format format, unsigned alignment)
{
   const unsigned size = util_format_get_blocksize(format);
   nir_def *words[8];

   if (size % 4 == 0 && size <= 16 && alignment >= 4) {
      return nir_load_global_constant(b, size / 4, 32, address,
                                      .align_mul = alignment);
   }

   for (unsigned offset = 0, piece; offset < size; offset += piece) {
      piece = MIN3(alignment, 4, 1u << util_logbase2(size - offset));

      nir_def *bits = nir_load_global_constant(
         b, 1, piece * 8, nir_iadd_imm(b, address, offset),
         .align_mul = alignment, .align_offset = offset % alignment);
      bits = nir_ishl_imm(b, nir_u2u32(b, bits), offset % 4 * 8);

      nir_def **word = &words[offset / 4];
      *word = offset % 4 ? nir_ior(b, *word, bits) : bits;
   }

   const unsigned count = DIV_ROUND_UP(size, 4);
   for (unsigned i = count; i < nir_round_up_components(count); i++)
      words[i] = nir_undef(b, 1, 32);

   return nir_vec(b, words, nir_round_up_components(count));
}

nir_def *
mygpu_format_load(nir_builder *b, nir_def *address, enum pipe_format format,
                  unsigned alignment)
{
   return mygpu_format_unpack(
      b, mygpu_format_load_words(b, address, format, alignment), format);
}
