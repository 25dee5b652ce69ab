/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Shader code that decodes one texel of an S3TC or RGTC block. */

#include "mygpu_format_compressed.h"

#include "util/format/u_format.h"
#include "nir_format_convert.h"

#include "layout/mygpu_texel.h"
#include "mygpu_format_convert.h"

static nir_def *
lookup_nibble(nir_builder *b, nir_def *table, nir_def *index)
{
   nir_def *entry = nir_ushr(b, table, nir_ishl_imm(b, index, 2));
   return nir_u2f32(b, nir_iand_imm(b, nir_u2u32(b, entry), 15));
}

static nir_def *
lerp(nir_builder *b, nir_def *from, nir_def *to, nir_def *weight)
{
   return nir_ffma(b, nir_fsub(b, to, from), weight, from);
}

/* Two RGB565 ends and 2-bit codes. DXT1 has a mode with three colours and
 * transparent black.
 */
static nir_def *
decode_color(nir_builder *b, nir_def *block, nir_def *texel, bool is_dxt1)
{
   nir_def *first = nir_iand_imm(b, nir_channel(b, block, 0), 0xffff);
   nir_def *second = nir_ushr_imm(b, nir_channel(b, block, 0), 16);
   nir_def *code = nir_iand_imm(
      b, nir_ushr(b, nir_channel(b, block, 1), nir_ishl_imm(b, texel, 1)), 3);
   nir_def *three = is_dxt1 ? nir_uge(b, second, first) : nir_imm_false(b);

   nir_def *sixths =
      nir_bcsel(b, three, nir_imm_int(b, 0x0360), nir_imm_int(b, 0x4260));
   nir_def *color =
      lerp(b, mygpu_format_unpack(b, first, PIPE_FORMAT_B5G6R5_UNORM),
           mygpu_format_unpack(b, second, PIPE_FORMAT_B5G6R5_UNORM),
           nir_fmul_imm(b, lookup_nibble(b, sixths, code), 1.0 / 6));

   return nir_bcsel(b, nir_iand(b, three, nir_ieq_imm(b, code, 3)),
                    nir_imm_zero(b, 4, 32), color);
}

/* Two 8-bit ends and 3-bit codes. The ends' order chooses between eight steps,
 * and six with both extremes.
 */
static nir_def *
decode_scalar(nir_builder *b, nir_def *block, nir_def *texel, bool is_signed)
{
   const enum pipe_format format =
      is_signed ? PIPE_FORMAT_R8G8_SNORM : PIPE_FORMAT_R8G8_UNORM;
   nir_def *raw = mygpu_format_unpack_raw(b, block, format);
   nir_def *ends = mygpu_format_unpack(b, block, format);
   nir_def *six = nir_ige(b, nir_channel(b, raw, 1), nir_channel(b, raw, 0));

   nir_def *code = nir_ushr(b, nir_pack_64_2x32(b, block),
                            nir_iadd_imm(b, nir_imul_imm(b, texel, 3), 16));
   code = nir_iand_imm(b, nir_u2u32(b, code), 7);

   nir_def *steps =
      nir_bcsel(b, six, nir_imm_int(b, 0x432150), nir_imm_int(b, 0x65432170));
   nir_def *step =
      nir_bcsel(b, six, nir_imm_float(b, 1.0f / 5), nir_imm_float(b, 1.0f / 7));
   nir_def *value = lerp(b, nir_channel(b, ends, 0), nir_channel(b, ends, 1),
                         nir_fmul(b, lookup_nibble(b, steps, code), step));

   nir_def *extreme =
      nir_bcsel(b, nir_ieq_imm(b, code, 7), nir_imm_float(b, 1.0f),
                nir_imm_float(b, is_signed ? -1.0f : 0.0f));
   return nir_bcsel(b, nir_iand(b, six, nir_uge_imm(b, code, 6)), extreme,
                    value);
}

static nir_def *
decode_s3tc(nir_builder *b, nir_def *words, nir_def *texel,
            enum pipe_format format)
{
   if (words->num_components == 2)
      return decode_color(b, words, texel, true);

   nir_def *block = nir_channels(b, words, 0x3);
   nir_def *alpha;

   if (util_format_linear(format) == PIPE_FORMAT_DXT3_RGBA) {
      alpha = nir_fmul_imm(
         b, lookup_nibble(b, nir_pack_64_2x32(b, block), texel), 1.0 / 15);
   } else {
      alpha = decode_scalar(b, block, texel, false);
   }

   nir_def *color = decode_color(b, nir_channels(b, words, 0xc), texel, false);
   return nir_vector_insert_imm(b, color, alpha, 3);
}

static nir_def *
decode_rgtc(nir_builder *b, nir_def *words, nir_def *texel,
            enum pipe_format format)
{
   const bool is_signed = mygpu_rgtc_is_signed(format);
   nir_def *channels[2];

   for (unsigned i = 0; i < words->num_components / 2; i++) {
      channels[i] =
         decode_scalar(b, nir_channels(b, words, 3 << 2 * i), texel, is_signed);
   }

   return nir_vec(b, channels, words->num_components / 2);
}

nir_def *
mygpu_format_decode_block(nir_builder *b, nir_def *words, nir_def *x,
                          nir_def *y, enum pipe_format format)
{
   const struct util_format_description *desc = util_format_description(format);
   nir_def *texel = nir_iadd(b, nir_ishl_imm(b, y, 2), x);
   nir_def *channels = desc->layout == UTIL_FORMAT_LAYOUT_S3TC
                          ? decode_s3tc(b, words, texel, format)
                          : decode_rgtc(b, words, texel, format);
   nir_def *rgba[4];

   for (unsigned i = 0; i < 4; i++) {
      const unsigned source = desc->swizzle[i];

      rgba[i] = source <= PIPE_SWIZZLE_W
                   ? nir_channel(b, channels, source)
                   : nir_imm_float(b, source == PIPE_SWIZZLE_1);
      if (i < 3 && util_format_is_srgb(format))
         rgba[i] = nir_format_srgb_to_linear(b, rgba[i]);
   }

   return nir_vec(b, rgba, 4);
}
