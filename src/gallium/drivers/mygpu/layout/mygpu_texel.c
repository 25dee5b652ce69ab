/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_texel.h"

#include "util/format/u_format.h"

const enum pipe_format mygpu_texel_codecs[MYGPU_TEXEL_CODECS] = {
   PIPE_FORMAT_R11G11B10_FLOAT, PIPE_FORMAT_R9G9B9E5_FLOAT,
   PIPE_FORMAT_DXT1_RGBA,       PIPE_FORMAT_DXT3_RGBA,
   PIPE_FORMAT_DXT5_RGBA,       PIPE_FORMAT_RGTC2_UNORM,
   PIPE_FORMAT_RGTC2_SNORM,
};

static enum pipe_format
codec_of(enum pipe_format format)
{
   switch (util_format_description(format)->layout) {
   case UTIL_FORMAT_LAYOUT_PLAIN:
      return PIPE_FORMAT_NONE;
   case UTIL_FORMAT_LAYOUT_RGTC:
      return mygpu_rgtc_is_signed(format) ? PIPE_FORMAT_RGTC2_SNORM
                                          : PIPE_FORMAT_RGTC2_UNORM;
   case UTIL_FORMAT_LAYOUT_S3TC:
      return util_format_get_blocksize(format) == 8
                ? PIPE_FORMAT_DXT1_RGBA
                : util_format_linear(format);
   default:
      return format;
   }
}

unsigned
mygpu_texel_traits(enum pipe_format format)
{
   const struct util_format_description *desc = util_format_description(format);
   const bool srgb = util_format_is_srgb(format);

   return (util_format_is_compressed(format) ? MYGPU_TEXEL_IN_BLOCKS : 0) |
          (srgb ? MYGPU_TEXEL_SRGB : 0) |
          (util_format_is_unorm8(desc) && !srgb ? MYGPU_TEXEL_BYTES : 0) |
          (desc->channel[0].normalized ? MYGPU_TEXEL_NORMALIZED : 0);
}

static enum mygpu_channel_type
channel_type(const struct util_format_channel_description *chan)
{
   if (chan->type == UTIL_FORMAT_TYPE_FLOAT && chan->size == 16)
      return MYGPU_CHANNEL_HALF;
   if (!chan->normalized)
      return MYGPU_CHANNEL_AS_IS;
   return chan->size == 24 ? MYGPU_CHANNEL_DEPTH24 : MYGPU_CHANNEL_NORMALIZED;
}

struct mygpu_texel_format
mygpu_texel_format(enum pipe_format format)
{
   const struct util_format_description *desc = util_format_description(format);
   struct mygpu_texel_format texel = {
      .block_size = desc->block.bits / 8,
      .codec = codec_of(format),
      .traits = mygpu_texel_traits(format),
   };

   for (unsigned i = 0; i < 4; i++) {
      const unsigned source = desc->swizzle[i];

      /* Constants come from the key's swizzle. */
      if (source > PIPE_SWIZZLE_W)
         continue;

      /* A codec leaves a float in each word. */
      if (texel.codec != PIPE_FORMAT_NONE) {
         texel.channels[i].word = source;
         continue;
      }

      const struct util_format_channel_description *chan =
         &desc->channel[source];
      const bool is_signed = chan->type == UTIL_FORMAT_TYPE_SIGNED;

      assert(chan->shift % 32 + chan->size <= 32);
      texel.channels[i] = (struct mygpu_texel_channel){
         .left = 32 - chan->shift % 32 - chan->size,
         .right = 32 - chan->size,
         .word = chan->shift / 32,
         .type = channel_type(chan) | (is_signed ? MYGPU_CHANNEL_SIGNED : 0),
      };
      texel.scales[i] =
         (float)(1.0 / (double)BITFIELD64_MASK(chan->size - is_signed));
   }

   return texel;
}

bool
mygpu_rgtc_is_signed(enum pipe_format format)
{
   return format == PIPE_FORMAT_RGTC1_SNORM ||
          format == PIPE_FORMAT_RGTC2_SNORM ||
          format == PIPE_FORMAT_LATC1_SNORM ||
          format == PIPE_FORMAT_LATC2_SNORM;
}
