/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Addressing and filtering. */

#include "mygpu_sample.h"

#include "util/format/u_format.h"

#include "layout/mygpu_format.h"
#include "mygpu_library.h"
#include "mygpu_format_compressed.h"
#include "mygpu_format_convert.h"
#include "mygpu_sample_wrap.h"

struct level {
   /* Of the resource, and from there. */
   nir_def *address, *offset;
   nir_def *size[3];
};

nir_def *
mygpu_sampler_load(const struct mygpu_sampler *s, unsigned offset,
                   unsigned components, unsigned bit_size)
{
   nir_builder *b = s->b;

   if (!s->desc) {
      return nir_load_push_constant(b, components, bit_size,
                                    nir_imm_int(b, (int)offset),
                                    .range = sizeof(struct mygpu_texture_desc));
   }

   return nir_load_global_constant(
      b, components, bit_size, nir_iadd_imm(b, s->desc, offset),
      .align_mul = 16, .align_offset = offset % 16);
}

nir_def *
mygpu_sampler_size(const struct mygpu_sampler *s, unsigned axis, nir_def *level)
{
   nir_def *size = mygpu_sampler_field(s, size[axis]);

   return level ? nir_umax_imm(s->b, nir_ushr(s->b, size, level), 1) : size;
}

static struct level
load_level(const struct mygpu_sampler *s, nir_def *index)
{
   nir_builder *b = s->b;
   struct level level = {0};

   if (index) {
      nir_def *entry =
         nir_iadd(b, s->desc, nir_umul_2x32_64(b, index, nir_imm_int(b, 4)));
      level.offset = nir_load_global_constant(
         b, 1, 32,
         nir_iadd_imm(b, entry,
                      offsetof(struct mygpu_texture_desc, level_offset)));
   } else {
      level.offset = mygpu_sampler_field(s, level_offset[0]);
   }

   level.address = mygpu_sampler_load(
      s, offsetof(struct mygpu_texture_desc, address), 1, 64);

   for (unsigned i = 0; i < s->dims; i++)
      level.size[i] = mygpu_sampler_size(s, i, index);

   return level;
}

static nir_def *
count_blocks(nir_builder *b, nir_def *texels, unsigned block)
{
   return nir_udiv_imm(b, nir_iadd_imm(b, texels, block - 1), block);
}

static nir_def *
row_pitch(const struct mygpu_sampler *s, const struct level *level)
{
   nir_builder *b = s->b;
   const struct util_format_block *block =
      &util_format_description(s->key.format)->block;
   nir_def *blocks = nir_ishl_imm(
      b, count_blocks(b, level->size[0], block->width), s->key.log2_samples);

   return nir_align_imm(b, nir_imul_imm(b, blocks, block->bits / 8),
                        MYGPU_ROW_ALIGNMENT);
}

/* Coordinates are in range. The layer follows the axes, or is NULL. */
static nir_def *
load_words(const struct mygpu_sampler *s, const struct level *level,
           nir_def *const coord[3], nir_def *sample)
{
   nir_builder *b = s->b;
   const struct util_format_block *block =
      &util_format_description(s->key.format)->block;
   const unsigned bytes = block->bits / 8;

   nir_def *index = nir_ishl_imm(b, nir_udiv_imm(b, coord[0], block->width),
                                 s->key.log2_samples);
   if (sample)
      index = nir_iadd(b, index, sample);

   nir_def *offset = level->offset;
   if (coord[1]) {
      nir_def *row =
         s->dims > 1 ? nir_udiv_imm(b, coord[1], block->height) : coord[1];
      if (coord[2]) {
         nir_def *rows = count_blocks(b, level->size[1], block->height);
         row = nir_iadd(b, nir_imul(b, coord[2], rows), row);
      }

      offset = nir_iadd(b, nir_imul(b, row, row_pitch(s, level)), offset);
   }

   offset = nir_iadd(b, nir_imul_imm(b, index, bytes), offset);
   return mygpu_format_load_words(
      b, nir_iadd(b, level->address, nir_u2u64(b, offset)), s->key.format,
      bytes & -bytes);
}

/* The words of two columns by two rows of a tiled depth texture. */
static void
load_tiled_words(const struct mygpu_sampler *s, const struct level *level,
                 nir_def *x, nir_def *y, nir_def *words[4])
{
   nir_builder *b = s->b;
   const enum mygpu_zs_format format = mygpu_zs_format(s->key.format);
   nir_def *states = mygpu_sampler_field(s, tile_states_offset);
   nir_def *depths = mygpu_read_tiled_depths(
      b, nir_iadd(b, level->address, nir_u2u64(b, level->offset)),
      nir_iadd(b, level->address, nir_u2u64(b, states)),
      nir_vec2(b, level->size[0], level->size[1]), row_pitch(s, level), x, y,
      nir_imm_int(b, format));

   for (unsigned i = 0; i < 4; i++) {
      words[i] = nir_pad_vector_imm_int(b, nir_channel(b, depths, i), 0,
                                        DIV_ROUND_UP(mygpu_zs_size(format), 4));
   }
}

/* The words of one texel. Its coordinates are as for load_words. */
static nir_def *
load_texel_words(const struct mygpu_sampler *s, const struct level *level,
                 nir_def *const coord[3], nir_def *sample)
{
   nir_def *words[4];

   if (!s->key.tiling)
      return load_words(s, level, coord, sample);

   load_tiled_words(s, level, nir_replicate(s->b, coord[0], 2),
                    nir_replicate(s->b, coord[1], 2), words);
   return words[0];
}

static nir_def *
decode(const struct mygpu_sampler *s, nir_def *words, nir_def *x, nir_def *y)
{
   nir_builder *b = s->b;

   if (!util_format_is_compressed(s->key.format))
      return mygpu_format_unpack(b, words, s->key.format);

   y = s->dims > 1 ? nir_iand_imm(b, y, 3) : nir_imm_int(b, 0);
   return mygpu_format_decode_block(b, words, nir_iand_imm(b, x, 3), y,
                                    s->key.format);
}

/* Brings an index below a count, and notes whether it was there already. */
static nir_def *
confine(nir_builder *b, nir_def *index, nir_def *count, nir_def **inside)
{
   *inside = nir_iand(b, *inside, nir_ult(b, index, count));
   return nir_umin(b, index, nir_iadd_imm(b, count, -1));
}

nir_def *
mygpu_sampler_fetch_words(const struct mygpu_sampler *s, nir_def *coord,
                          nir_def *level_index, nir_def *sample)
{
   nir_builder *b = s->b;
   nir_def *inside = nir_imm_true(b);
   nir_def *safe[3] = {0};

   if (level_index) {
      nir_def *levels = nir_iadd_imm(b, mygpu_sampler_field(s, last_level), 1);
      level_index = confine(b, level_index, levels, &inside);
   }

   if (sample) {
      nir_def *samples = nir_imm_int(b, 1 << s->key.log2_samples);
      sample = confine(b, sample, samples, &inside);
   }

   const struct level level = load_level(s, level_index);
   for (unsigned i = 0; i < s->dims + s->is_array; i++) {
      nir_def *count =
         i < s->dims ? level.size[i] : mygpu_sampler_field(s, size[2]);
      safe[i] = confine(b, nir_channel(b, coord, i), count, &inside);
   }

   return nir_bcsel(b, inside, load_texel_words(s, &level, safe, sample),
                    nir_imm_int(b, 0));
}

nir_def *
mygpu_sampler_fetch(const struct mygpu_sampler *s, nir_def *coord,
                    nir_def *level, nir_def *sample)
{
   return decode(s, mygpu_sampler_fetch_words(s, coord, level, sample),
                 nir_channel(s->b, coord, 0),
                 s->dims > 1 ? nir_channel(s->b, coord, 1) : NULL);
}

/* Bit i of the corner chooses the texel along axis i. */
static struct mygpu_tap
make_tap(const struct mygpu_sampler *s, const struct mygpu_sample_point *point,
         const struct mygpu_span *spans, unsigned corner)
{
   nir_builder *b = s->b;
   struct mygpu_tap tap = {
      .face = point->face,
      .weight = nir_imm_int(b, 1),
      .is_border = nir_imm_false(b),
   };

   for (unsigned i = 0; i < s->dims; i++) {
      const unsigned n = (corner >> i) & 1;

      tap.coord[i] = spans[i].index[n];
      tap.is_border = nir_ior(b, tap.is_border, spans[i].is_border[n]);
      if (spans[i].weight[n])
         tap.weight = nir_imul(b, tap.weight, spans[i].weight[n]);
   }

   return tap;
}

static void
linear_taps(const struct mygpu_sampler *s,
            const struct mygpu_sample_point *point, const struct level *level,
            nir_def *nearest, struct mygpu_span spans[3],
            struct mygpu_tap *taps)
{

   for (unsigned i = 0; i < s->dims; i++)
      spans[i] = mygpu_linear_span(s, point, i, level->size[i], nearest);

   for (unsigned i = 0; i < BITFIELD_BIT(s->dims); i++)
      taps[i] = make_tap(s, point, spans, i);

   if (s->key.seamless)
      mygpu_cube_cross_edges(s->b, taps, level->size[0]);

   if (s->key.tiling) {
      nir_def *words[4];

      assert(s->dims == 2 && !s->is_array && !s->is_cube);
      load_tiled_words(s, level, nir_vec(s->b, spans[0].index, 2),
                       nir_vec(s->b, spans[1].index, 2), words);
      for (unsigned i = 0; i < 4; i++)
         taps[i].words = words[i];
   }
}

static nir_def *
load_tap_words(const struct mygpu_sampler *s,
               const struct mygpu_sample_point *point,
               const struct level *level, const struct mygpu_tap *tap)
{
   nir_def *coord[3] = {tap->coord[0], tap->coord[1], tap->coord[2]};

   if (point->layer && tap->face)
      coord[s->dims] = nir_iadd(s->b, point->layer, tap->face);
   else if (s->dims < 3)
      coord[s->dims] = tap->face ? tap->face : point->layer;

   return tap->words ? tap->words : load_texel_words(s, level, coord, NULL);
}

static nir_def *
load_border(const struct mygpu_sampler *s)
{
   return mygpu_sampler_load(s, offsetof(struct mygpu_texture_desc, border), 4,
                             32);
}

static nir_def *
load_tap(const struct mygpu_sampler *s, const struct mygpu_sample_point *point,
         const struct level *level, const struct mygpu_tap *tap)
{
   nir_builder *b = s->b;
   nir_def *texel = decode(s, load_tap_words(s, point, level, tap),
                           tap->coord[0], tap->coord[1]);

   texel = nir_bcsel(b, tap->is_border, load_border(s), texel);
   if (!point->reference)
      return texel;

   nir_def *passed =
      nir_compare_func(b, (enum compare_func)s->key.compare_func,
                       point->reference, nir_channel(b, texel, 0));
   return nir_replicate(b, nir_b2f32(b, passed), 4);
}

static nir_def *
filter_nearest(const struct mygpu_sampler *s,
               const struct mygpu_sample_point *point,
               const struct level *level)
{
   struct mygpu_span spans[3];

   for (unsigned i = 0; i < s->dims; i++)
      spans[i] = mygpu_nearest_span(s, point, i, level->size[i]);

   const struct mygpu_tap tap = make_tap(s, point, spans, 0);
   return load_tap(s, point, level, &tap);
}

static double
weight_scale(const struct mygpu_sampler *s)
{
   return 1.0 / (1 << (MYGPU_FRACTION_BITS * s->dims));
}

static nir_def *
sum_floats(const struct mygpu_sampler *s,
           const struct mygpu_sample_point *point, const struct level *level,
           const struct mygpu_tap *taps)
{
   nir_builder *b = s->b;
   nir_def *sum = NULL;

   for (unsigned i = 0; i < BITFIELD_BIT(s->dims); i++) {
      nir_def *texel = load_tap(s, point, level, &taps[i]);
      nir_def *weight =
         nir_fmul_imm(b, nir_u2f32(b, taps[i].weight), weight_scale(s));

      sum = sum ? nir_ffma(b, texel, weight, sum) : nir_fmul(b, texel, weight);
   }

   return sum;
}

/* Bytes are summed as integers, and only the sums are converted. */
static nir_def *
sum_bytes(const struct mygpu_sampler *s, const struct mygpu_sample_point *point,
          const struct level *level, const struct mygpu_tap *taps)
{
   nir_builder *b = s->b;
   nir_def *zero = nir_imm_int(b, 0);
   nir_def *sum = nir_imm_zero(b, 4, 32);
   nir_def *border_weight = zero;

   for (unsigned i = 0; i < BITFIELD_BIT(s->dims); i++) {
      const struct mygpu_tap *tap = &taps[i];
      nir_def *bytes = mygpu_format_unpack_raw(
         b, load_tap_words(s, point, level, tap), s->key.format);
      nir_def *weight = nir_bcsel(b, tap->is_border, zero, tap->weight);

      sum = nir_iadd(b, nir_imul(b, bytes, weight), sum);
      border_weight =
         nir_iadd(b, border_weight, nir_isub(b, tap->weight, weight));
   }

   sum = nir_fmul_imm(b, nir_u2f32(b, sum), weight_scale(s) / UINT8_MAX);

   if (!mygpu_sampler_has_border(s))
      return sum;

   nir_def *weight =
      nir_fmul_imm(b, nir_u2f32(b, border_weight), weight_scale(s));
   return nir_ffma(b, load_border(s), weight, sum);
}

/* The common case of that, with two texels to an instruction. The weights lose
 * a bit so as to fit 16, but still add up exactly.
 */
static nir_def *
sum_byte_pairs(const struct mygpu_sampler *s,
               const struct mygpu_sample_point *point,
               const struct level *level, const struct mygpu_span *spans,
               const struct mygpu_tap *taps)
{
   nir_builder *b = s->b;
   const int half = MYGPU_FRACTION_ONE / 2, total = MYGPU_FRACTION_ONE * half;
   nir_def *x = spans[0].weight[1], *y = spans[1].weight[1];
   nir_def *sums[4], *weights[2];

   /* Multiplying by 0xffff moves weight from the low half to the high one. */
   weights[1] = nir_iadd(
      b, nir_imul_imm(b, nir_ushr_imm(b, nir_imul(b, x, y), 1), 0xffff),
      nir_imul_imm(b, y, half));
   weights[0] =
      nir_isub(b, nir_iadd_imm(b, nir_imul_imm(b, x, half * 0xffffL), total),
               weights[1]);

   for (size_t row = 0; row < 2; row++) {
      nir_def *bytes[2];

      for (unsigned i = 0; i < 2; i++) {
         bytes[i] = nir_u2u16(
            b, mygpu_format_unpack_raw(
                  b, load_tap_words(s, point, level, &taps[2 * row + i]),
                  s->key.format));
      }

      for (unsigned c = 0; c < 4; c++) {
         nir_def *pair = nir_pack_32_2x16_split(b, nir_channel(b, bytes[0], c),
                                                nir_channel(b, bytes[1], c));

         sums[c] = nir_udot_2x16_uadd(b, weights[row], pair,
                                      row ? sums[c] : nir_imm_int(b, 0));
      }
   }

   return nir_fmul_imm(b, nir_u2f32(b, nir_vec(b, sums, 4)),
                       1.0 / total / UINT8_MAX);
}

static nir_def *
filter_level(const struct mygpu_sampler *s,
             const struct mygpu_sample_point *point, nir_def *level_index,
             bool linear, nir_def *nearest)
{
   const struct level level = load_level(s, level_index);
   struct mygpu_span spans[3];
   struct mygpu_tap taps[8];

   if (!linear)
      return filter_nearest(s, point, &level);

   linear_taps(s, point, &level, nearest, spans, taps);

   if (!util_format_is_unorm8(util_format_description(s->key.format)) ||
       util_format_is_srgb(s->key.format) || point->reference)
      return sum_floats(s, point, &level, taps);

   if (s->dims == 2 && !s->key.seamless && !mygpu_sampler_has_border(s))
      return sum_byte_pairs(s, point, &level, spans, taps);
   return sum_bytes(s, point, &level, taps);
}

nir_def *
mygpu_sampler_level(const struct mygpu_sampler *s, nir_def *lod)
{
   nir_builder *b = s->b;

   if (!s->key.mipmap)
      return nir_imm_int(b, 0);

   /* The nearest level is the lower one at a tie. */
   const double bias =
      s->key.mip_linear ? 0.5 : MYGPU_FRACTION_ONE / 2.0 - 0.01;
   nir_def *level =
      nir_f2u32(b, nir_ffma_imm12(b, nir_fmax(b, lod, nir_imm_float(b, 0)),
                                  MYGPU_FRACTION_ONE, bias));

   level = nir_umin(
      b, level,
      nir_ishl_imm(b, mygpu_sampler_field(s, last_level), MYGPU_FRACTION_BITS));
   return s->key.mip_linear ? level
                            : nir_iand_imm(b, level, -MYGPU_FRACTION_ONE);
}

nir_def *
mygpu_sampler_sample(const struct mygpu_sampler *s,
                     const struct mygpu_sample_point *point, nir_def *lod)
{
   nir_builder *b = s->b;
   const bool linear = s->key.min_linear || s->key.mag_linear;
   nir_def *nearest = NULL;

   if (s->key.min_linear != s->key.mag_linear) {
      nir_def *minified = nir_fgt_imm(b, lod, 0);
      nearest = s->key.mag_linear ? minified : nir_inot(b, minified);
   }

   if (!s->key.mipmap)
      return filter_level(s, point, NULL, linear, nearest);

   nir_def *fixed = mygpu_sampler_level(s, lod);
   nir_def *level = nir_ushr_imm(b, fixed, MYGPU_FRACTION_BITS);
   nir_def *first = filter_level(s, point, level, linear, nearest);
   if (!s->key.mip_linear)
      return first;

   /* A fraction means that the texture is minified and has another level. The
    * minimum is for a compiler that loads before it branches.
    */
   nir_def *fraction = nir_iand_imm(b, fixed, MYGPU_FRACTION_ONE - 1);
   nir_push_if(b, nir_ine_imm(b, fraction, 0));

   level = nir_umin(b, nir_iadd_imm(b, level, 1),
                    mygpu_sampler_field(s, last_level));
   nir_def *second = filter_level(s, point, level, s->key.min_linear, NULL);
   nir_def *weight =
      nir_fmul_imm(b, nir_u2f32(b, fraction), 1.0 / MYGPU_FRACTION_ONE);
   nir_def *mixed = nir_ffma(b, nir_fsub(b, second, first), weight, first);

   nir_pop_if(b, NULL);
   return nir_if_phi(b, mixed, first);
}

nir_def *
mygpu_sampler_gather(const struct mygpu_sampler *s,
                     const struct mygpu_sample_point *point, unsigned component)
{
   static const unsigned corners[4] = {2, 3, 1, 0};
   const struct level level = load_level(s, NULL);
   struct mygpu_span spans[3];
   struct mygpu_tap taps[8];
   nir_def *values[4];

   assert(s->dims == 2);
   linear_taps(s, point, &level, NULL, spans, taps);

   for (unsigned i = 0; i < 4; i++) {
      nir_def *texel = load_tap(s, point, &level, &taps[corners[i]]);
      values[i] = nir_channel(s->b, texel, component);
   }

   return nir_vec(s->b, values, 4);
}
