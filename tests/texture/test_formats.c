/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Compares the shader code for every supported format with Mesa's host code. */

#include <math.h>

#include "util/format/u_format.h"

#include "layout/mygpu_format.h"
#include "shader/mygpu_format_compressed.h"
#include "shader/mygpu_format_convert.h"
#include "evaluate.h"
#include "random.h"

#define ROUNDS 200

typedef bool (*format_check)(enum pipe_format format);

static bool
supports(enum pipe_format format, enum pipe_texture_target target,
         unsigned bind)
{
   return mygpu_format_is_supported(format, target, 1, bind);
}

static void
shader_unpack(enum pipe_format format, const void *texel, unsigned alignment,
              unsigned x, unsigned y, union pipe_color_union *out)
{
   const struct memory_range range = {texel, util_format_get_blocksize(format)};
   nir_builder b = evaluate_begin();
   nir_def *words = mygpu_format_load_words(
      &b, nir_imm_int64(&b, (intptr_t)texel), format, alignment);

   evaluate_set_result(
      &b, util_format_is_compressed(format)
             ? mygpu_format_decode_block(&b, words, nir_imm_int(&b, (int)x),
                                         nir_imm_int(&b, (int)y), format)
             : mygpu_format_unpack(&b, words, format));
   evaluate_end(b.shader, &range, 1, out);
}

static void
shader_pack(enum pipe_format format, const union pipe_color_union *color,
            uint32_t words[4])
{
   nir_builder b = evaluate_begin();
   nir_def *rgba =
      nir_imm_ivec4(&b, color->i[0], color->i[1], color->i[2], color->i[3]);

   evaluate_set_result(&b, mygpu_format_pack(&b, rgba, format));
   evaluate_end(b.shader, NULL, 0, words);
}

static bool
colors_match(enum pipe_format format, const union pipe_color_union *a,
             const union pipe_color_union *b, float absolute, float relative)
{
   for (unsigned i = 0; i < 4; i++) {
      if (a->ui[i] == b->ui[i])
         continue;

      if (util_format_is_pure_integer(format) ||
          !((isnan(a->f[i]) && isnan(b->f[i])) ||
            fabsf(a->f[i] - b->f[i]) <= absolute + relative * fabsf(b->f[i]))) {
         printf("# %s[%u]: %g (0x%x), not %g (0x%x)\n",
                util_format_short_name(format), i, a->f[i], a->ui[i], b->f[i],
                b->ui[i]);
         return false;
      }
   }

   return true;
}

static bool
check_unpack(enum pipe_format format)
{
   if (util_format_is_depth_or_stencil(format) ||
       mygpu_format_decoding(format) ||
       !(supports(format, PIPE_TEXTURE_2D, PIPE_BIND_SAMPLER_VIEW) ||
         supports(format, PIPE_BUFFER, PIPE_BIND_VERTEX_BUFFER)))
      return true;

   alignas(32) uint8_t memory[64];
   const unsigned alignment = 1u << random_below(5);
   const bool compressed = util_format_is_compressed(format);
   const unsigned x = compressed ? random_below(4) : 0;
   const unsigned y = compressed ? random_below(4) : 0;
   union pipe_color_union got, expected;

   random_bytes(memory, sizeof(memory));
   shader_unpack(format, memory + alignment, alignment, x, y, &got);
   util_format_fetch_rgba_func(format)(&expected, memory + alignment, x, y);

   /* Mesa decodes blocks to 8 bits, truncating, and then applies sRGB. */
   const float error = util_format_is_srgb(format) ? 4.0f / 255 : 2.1f / 255;
   return colors_match(format, &got, &expected, compressed ? error : 1e-7f,
                       1e-5f);
}

static bool
check_pack(enum pipe_format format)
{
   if (!supports(format, PIPE_TEXTURE_2D, PIPE_BIND_RENDER_TARGET))
      return true;

   union pipe_color_union color, got, expected;
   uint32_t words[4], host_words[4];

   for (unsigned i = 0; i < 4; i++) {
      color.f[i] = (float)random_between(-1.2, 1.2);
      if (util_format_is_pure_integer(format))
         color.i[i] =
            (int)random_between(INT32_MIN, INT32_MAX) / (1 << random_below(31));
   }

   shader_pack(format, &color, words);
   util_format_pack_rgba(format, host_words, &color, 1);
   util_format_unpack_rgba(format, &got, words, 1);
   util_format_unpack_rgba(format, &expected, host_words, 1);

   /* These round in ways that GL leaves open. */
   const float relative = format == PIPE_FORMAT_R11G11B10_FLOAT ? 0.04f
                          : util_format_is_float(format)        ? 0.001f
                          : util_format_is_srgb(format)         ? 0.1f
                                                                : 0.0f;
   return colors_match(format, &got, &expected, 3.1e-5f, relative);
}

/* Blending and blits must leave alone what they only read and write back. */
static bool
check_round_trip(enum pipe_format format)
{
   if (!supports(format, PIPE_TEXTURE_2D, PIPE_BIND_DEPTH_STENCIL) &&
       !(supports(format, PIPE_TEXTURE_2D, PIPE_BIND_RENDER_TARGET) &&
         util_format_is_unorm(format)))
      return true;

   alignas(16) uint32_t texel[4];
   uint32_t again[4] = {0}, used[4];
   union pipe_color_union color;

   random_bytes(texel, sizeof(texel));
   mygpu_format_write_mask(format, PIPE_MASK_RGBAZS, used);
   shader_unpack(format, texel, 16, 0, 0, &color);
   shader_pack(format, &color, again);

   for (unsigned i = 0; i < 4; i++) {
      if (again[i] != (texel[i] & used[i])) {
         printf("# %s: 0x%x became 0x%x\n", util_format_short_name(format),
                texel[i], again[i]);
         return false;
      }
   }

   return true;
}

static bool
check_full_scale_is_one(enum pipe_format format)
{
   if (!supports(format, PIPE_TEXTURE_2D, PIPE_BIND_SAMPLER_VIEW) ||
       util_format_is_compressed(format) || util_format_is_srgb(format) ||
       !util_format_description(format)->channel[0].normalized)
      return true;

   const union pipe_color_union ones = {{1, 1, 1, 1}};
   alignas(16) uint32_t texel[4];
   union pipe_color_union color;

   shader_pack(format, &ones, texel);
   shader_unpack(format, texel, 16, 0, 0, &color);
   return color.f[util_format_is_alpha(format) ? 3 : 0] == 1.0f;
}

static bool
check_all_formats(const char *name, format_check check, unsigned rounds)
{
   bool ok = true;

   for (unsigned format = 1; format < PIPE_FORMAT_COUNT; format++) {
      for (unsigned i = 0; i < rounds && util_format_description(format); i++) {
         if (!check(format)) {
            printf("# %s fails\n", util_format_short_name(format));
            ok = false;
            break;
         }
      }
   }

   printf("%s - %s\n", ok ? "ok" : "not ok", name);
   return ok;
}

int
main(void)
{
   printf("1..4\n");

   bool ok = check_all_formats("unpack", check_unpack, ROUNDS);
   ok &= check_all_formats("pack", check_pack, ROUNDS);
   ok &= check_all_formats("round trip", check_round_trip, ROUNDS);
   ok &= check_all_formats("full scale is one", check_full_scale_is_one, 1);
   return !ok;
}
