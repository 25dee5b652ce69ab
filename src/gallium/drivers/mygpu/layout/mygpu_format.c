/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_format.h"

#include "util/format/u_format.h"
#include "util/u_math.h"

#include "abi/texture_decode.h"

#define DECODING(format, decoded, codec, is_signed)                            \
   {                                                                           \
      PIPE_FORMAT_##format, PIPE_FORMAT_##decoded, MYGPU_CODEC_##codec,        \
         is_signed                                                             \
   }

static const struct mygpu_decoding decodings[] = {
   DECODING(ETC1_RGB8, R8G8B8X8_UNORM, ETC2_RGB, false),
   DECODING(ETC2_RGB8, R8G8B8X8_UNORM, ETC2_RGB, false),
   DECODING(ETC2_SRGB8, R8G8B8X8_SRGB, ETC2_RGB, false),
   DECODING(ETC2_RGB8A1, R8G8B8A8_UNORM, ETC2_RGB_A1, false),
   DECODING(ETC2_SRGB8A1, R8G8B8A8_SRGB, ETC2_RGB_A1, false),
   DECODING(ETC2_RGBA8, R8G8B8A8_UNORM, ETC2_RGBA, false),
   DECODING(ETC2_SRGBA8, R8G8B8A8_SRGB, ETC2_RGBA, false),
   DECODING(ETC2_R11_UNORM, R16G16_UNORM, EAC_R, false),
   DECODING(ETC2_R11_SNORM, R16G16_SNORM, EAC_R, true),
   DECODING(ETC2_RG11_UNORM, R16G16_UNORM, EAC_RG, false),
   DECODING(ETC2_RG11_SNORM, R16G16_SNORM, EAC_RG, true),
   DECODING(BPTC_RGBA_UNORM, R8G8B8A8_UNORM, BPTC_UNORM, false),
   DECODING(BPTC_SRGBA, R8G8B8A8_SRGB, BPTC_UNORM, false),
   DECODING(BPTC_RGB_UFLOAT, R16G16B16X16_FLOAT, BPTC_FLOAT, false),
   DECODING(BPTC_RGB_FLOAT, R16G16B16X16_FLOAT, BPTC_FLOAT, true),
};

const struct mygpu_decoding *
mygpu_format_decoding(enum pipe_format format)
{
   for (unsigned i = 0; i < ARRAY_SIZE(decodings); i++) {
      if (decodings[i].format == format)
         return &decodings[i];
   }

   return NULL;
}

enum mygpu_zs_format
mygpu_zs_format(enum pipe_format format)
{
   switch (format) {
   case PIPE_FORMAT_Z16_UNORM:
      return MYGPU_ZS_Z16;
   case PIPE_FORMAT_Z24X8_UNORM:
   case PIPE_FORMAT_Z24_UNORM_S8_UINT:
      return MYGPU_ZS_Z24_S8;
   case PIPE_FORMAT_Z32_FLOAT:
      return MYGPU_ZS_Z32F;
   case PIPE_FORMAT_Z32_FLOAT_S8X24_UINT:
      return MYGPU_ZS_Z32F_S8;
   default:
      return MYGPU_ZS_NONE;
   }
}

static bool
is_stencil_view_format(enum pipe_format format)
{
   return format == PIPE_FORMAT_X24S8_UINT ||
          format == PIPE_FORMAT_X32_S8X24_UINT;
}

/* Returns the first channel of an uncompressed colour format, or NULL. */
static const struct util_format_channel_description *
plain_channel(enum pipe_format format)
{
   const struct util_format_description *desc = util_format_description(format);
   const int first = util_format_get_first_non_void_channel(format);

   if (desc->layout != UTIL_FORMAT_LAYOUT_PLAIN || desc->is_mixed ||
       first < 0 || util_format_is_yuv(format) ||
       desc->colorspace == UTIL_FORMAT_COLORSPACE_ZS)
      return NULL;

   return &desc->channel[first];
}

static bool
is_vertex_format(enum pipe_format format)
{
   const struct util_format_channel_description *chan = plain_channel(format);

   if (!chan)
      return format == PIPE_FORMAT_R11G11B10_FLOAT;

   if (chan->type == UTIL_FORMAT_TYPE_FLOAT)
      return chan->size >= 16;

   return chan->size <= 32 && !util_format_is_srgb(format);
}

static bool
has_texel_channels(enum pipe_format format)
{
   const struct util_format_channel_description *chan = plain_channel(format);

   if (!chan)
      return format == PIPE_FORMAT_R11G11B10_FLOAT;

   if (chan->type == UTIL_FORMAT_TYPE_FLOAT)
      return chan->size == 16 || chan->size == 32;

   if (util_format_is_srgb(format))
      return chan->size == 8;

   if (chan->normalized)
      return chan->size <= 16;

   return chan->pure_integer && chan->size <= 32;
}

static bool
is_color_buffer_format(enum pipe_format format)
{
   return has_texel_channels(format) &&
          util_is_power_of_two_nonzero(util_format_get_blocksize(format));
}

static bool
is_texture_format(enum pipe_format format, enum pipe_texture_target target)
{
   const struct util_format_description *desc = util_format_description(format);

   if (is_color_buffer_format(format))
      return true;

   if (target == PIPE_BUFFER)
      return has_texel_channels(format) && desc->block.bits == 96;

   return mygpu_zs_format(format) || is_stencil_view_format(format) ||
          format == PIPE_FORMAT_R9G9B9E5_FLOAT ||
          desc->layout == UTIL_FORMAT_LAYOUT_S3TC ||
          desc->layout == UTIL_FORMAT_LAYOUT_RGTC ||
          mygpu_format_decoding(format);
}

/*
 * Mesa asks this of the staging texture for a GL_RGB or GL_BGR readback. Blits
 * can write it. Nothing draws to it: every texture must also be sampled, and
 * renderbuffers find an RGBX format first.
 */
static bool
is_readback_format(enum pipe_format format, unsigned samples, unsigned bind)
{
   return bind == PIPE_BIND_RENDER_TARGET && samples == 1 &&
          (format == PIPE_FORMAT_R8G8B8_UNORM ||
           format == PIPE_FORMAT_B8G8R8_UNORM);
}

static unsigned
supported_binds(enum pipe_format format, enum pipe_texture_target target)
{
   unsigned binds = 0;

   if (is_texture_format(format, target))
      binds |= PIPE_BIND_SAMPLER_VIEW;

   if (is_color_buffer_format(format) && !util_format_is_srgb(format))
      binds |= PIPE_BIND_SHADER_IMAGE;

   if (target == PIPE_BUFFER) {
      if (is_vertex_format(format))
         binds |= PIPE_BIND_VERTEX_BUFFER;
      if (format == PIPE_FORMAT_R8_UINT || format == PIPE_FORMAT_R16_UINT ||
          format == PIPE_FORMAT_R32_UINT)
         binds |= PIPE_BIND_INDEX_BUFFER;
   } else if (is_color_buffer_format(format)) {
      binds |= PIPE_BIND_RENDER_TARGET;
      if (!util_format_is_pure_integer(format))
         binds |= PIPE_BIND_BLENDABLE;
   } else if (mygpu_zs_format(format)) {
      binds |= PIPE_BIND_DEPTH_STENCIL;
   }

   return binds;
}

bool
mygpu_format_is_supported(enum pipe_format format,
                          enum pipe_texture_target target, unsigned samples,
                          unsigned bind)
{
   assert(samples > 0);

   if (samples > 1 &&
       ((samples != 4 && samples != MYGPU_MAX_SAMPLES) ||
        util_format_is_compressed(format) ||
        (target != PIPE_TEXTURE_2D && target != PIPE_TEXTURE_2D_ARRAY &&
         target != PIPE_TEXTURE_RECT)))
      return false;

   /* A framebuffer without attachments. */
   if (format == PIPE_FORMAT_NONE)
      return bind == PIPE_BIND_RENDER_TARGET;

   if (is_readback_format(format, samples, bind))
      return true;

   if ((bind & MYGPU_DISPLAY_BINDS) && !is_color_buffer_format(format))
      return false;

   const unsigned binds = supported_binds(format, target);
   return binds && !(bind & ~(binds | MYGPU_DISPLAY_BINDS | PIPE_BIND_LINEAR));
}
