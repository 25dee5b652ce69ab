/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Wrapping, addressing and filtering. Linear filters place a sample to 1/256 of
 * a texel, as hardware does. Whatever the floats were, each coordinate ends in
 * an unsigned minimum, which keeps every load in bounds.
 */

#include "mygpu_sample.h"

#include "util/format/u_format.h"

#include "resource/mygpu_resource.h"
#include "mygpu_format.h"

#define FRACTION_BITS 8
#define FRACTION_ONE  (1 << FRACTION_BITS)

struct level {
   nir_def *address;
   nir_def *size[3];
};

/* The texels that a filter reads along one axis. */
struct span {
   nir_def *index[2];
   nir_def *weight[2];
   nir_def *is_border[2];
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
   nir_def *offset;

   if (index) {
      nir_def *entry =
         nir_iadd(b, s->desc, nir_umul_2x32_64(b, index, nir_imm_int(b, 4)));
      offset = nir_load_global_constant(
         b, 1, 32,
         nir_iadd_imm(b, entry,
                      offsetof(struct mygpu_texture_desc, level_offset)));
   } else {
      offset = mygpu_sampler_field(s, level_offset[0]);
   }

   nir_def *base = mygpu_sampler_load(
      s, offsetof(struct mygpu_texture_desc, address), 1, 64);
   level.address = nir_iadd(b, base, nir_u2u64(b, offset));

   for (unsigned i = 0; i < s->dims; i++)
      level.size[i] = mygpu_sampler_size(s, i, index);

   return level;
}

static nir_def *
count_blocks(nir_builder *b, nir_def *texels, unsigned block)
{
   return nir_udiv_imm(b, nir_iadd_imm(b, texels, block - 1), block);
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

   if (coord[1]) {
      nir_def *row =
         s->dims > 1 ? nir_udiv_imm(b, coord[1], block->height) : coord[1];
      if (coord[2]) {
         nir_def *rows = count_blocks(b, level->size[1], block->height);
         row = nir_iadd(b, nir_imul(b, coord[2], rows), row);
      }

      nir_def *pitch = nir_ishl_imm(
         b, count_blocks(b, level->size[0], block->width), s->key.log2_samples);
      pitch = nir_align_imm(b, pitch, MYGPU_ROW_ALIGNMENT / bytes);
      index = nir_iadd(b, nir_imul(b, row, pitch), index);
   }

   nir_def *offset = nir_umul_2x32_64(b, index, nir_imm_int(b, (int)bytes));
   return mygpu_format_load_words(b, nir_iadd(b, level->address, offset),
                                  s->key.format, bytes & -bytes);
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

   return nir_bcsel(b, inside, load_words(s, &level, safe, sample),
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

static enum pipe_tex_wrap
wrap_mode(const struct mygpu_sampler *s, unsigned axis)
{
   return s->key.seamless ? PIPE_TEX_WRAP_CLAMP_TO_EDGE
                          : (s->key.wrap >> (3 * axis)) & 7;
}

static bool
mirrors_once(enum pipe_tex_wrap wrap)
{
   return wrap == PIPE_TEX_WRAP_MIRROR_CLAMP ||
          wrap == PIPE_TEX_WRAP_MIRROR_CLAMP_TO_EDGE ||
          wrap == PIPE_TEX_WRAP_MIRROR_CLAMP_TO_BORDER;
}

static bool
is_gl_clamp(enum pipe_tex_wrap wrap)
{
   return wrap == PIPE_TEX_WRAP_CLAMP || wrap == PIPE_TEX_WRAP_MIRROR_CLAMP;
}

static bool
uses_border(enum pipe_tex_wrap wrap)
{
   return is_gl_clamp(wrap) || wrap == PIPE_TEX_WRAP_CLAMP_TO_BORDER ||
          wrap == PIPE_TEX_WRAP_MIRROR_CLAMP_TO_BORDER;
}

/* A coordinate in texels, within the first period of a repeating mode. */
static nir_def *
texel_position(const struct mygpu_sampler *s,
               const struct mygpu_sample_point *point, unsigned axis,
               nir_def *size)
{
   nir_builder *b = s->b;
   const enum pipe_tex_wrap wrap = wrap_mode(s, axis);
   nir_def *offset = point->offset[axis];
   nir_def *u = point->coord[axis];

   size = nir_u2f32(b, size);
   offset = offset ? nir_i2f32(b, offset) : NULL;

   if (wrap == PIPE_TEX_WRAP_REPEAT || wrap == PIPE_TEX_WRAP_MIRROR_REPEAT) {
      const double period = wrap == PIPE_TEX_WRAP_REPEAT ? 1 : 2;

      if (s->key.unnormalized)
         u = nir_fdiv(b, u, size);
      if (offset)
         u = nir_fadd(b, u, nir_fdiv(b, offset, size));
      return nir_fmul(b, nir_ffract(b, nir_fmul_imm(b, u, 1 / period)),
                      nir_fmul_imm(b, size, period));
   }

   if (!s->key.unnormalized)
      u = nir_fmul(b, u, size);
   if (offset)
      u = nir_fadd(b, u, offset);
   if (mirrors_once(wrap))
      u = nir_fabs(b, u);
   return is_gl_clamp(wrap) ? nir_fclamp(b, u, nir_imm_float(b, 0), size) : u;
}

/* A repeating position is at most one texel outside its period, and only a
 * span's second texel can be past the end.
 */
static nir_def *
wrap_index(nir_builder *b, enum pipe_tex_wrap wrap, nir_def *index,
           nir_def *size, bool is_second)
{
   nir_def *last = nir_iadd_imm(b, size, -1);

   if (wrap == PIPE_TEX_WRAP_REPEAT && is_second)
      return nir_bcsel(b, nir_ult(b, index, size), index, nir_imm_int(b, 0));

   if (wrap == PIPE_TEX_WRAP_MIRROR_REPEAT)
      index = nir_imin(b, index, nir_isub(b, nir_iadd(b, size, last), index));

   if (wrap != PIPE_TEX_WRAP_REPEAT)
      index = nir_imax_imm(b, index, 0);

   return nir_umin(b, index, last);
}

static void
set_span_texel(const struct mygpu_sampler *s, struct span *span, unsigned n,
               enum pipe_tex_wrap wrap, nir_def *index, nir_def *size)
{
   nir_builder *b = s->b;

   span->index[n] = wrap_index(b, wrap, index, size, n == 1);

   if (!uses_border(wrap))
      span->is_border[n] = nir_imm_false(b);
   else if (mirrors_once(wrap))
      span->is_border[n] = nir_ige(b, index, size);
   else
      span->is_border[n] = nir_uge(b, index, size);
}

static struct span
nearest_span(const struct mygpu_sampler *s,
             const struct mygpu_sample_point *point, unsigned axis,
             nir_def *size)
{
   nir_builder *b = s->b;
   enum pipe_tex_wrap wrap = wrap_mode(s, axis);
   nir_def *u = texel_position(s, point, axis, size);
   struct span span = {0};

   if (is_gl_clamp(wrap))
      wrap = PIPE_TEX_WRAP_CLAMP_TO_EDGE;

   /* In the other modes, a negative position ends up at texel 0 anyway. */
   if (wrap == PIPE_TEX_WRAP_CLAMP_TO_BORDER)
      u = nir_ffloor(b, u);

   set_span_texel(s, &span, 0, wrap, nir_f2i32(b, u), size);
   return span;
}

/* Lanes where `nearest` holds give all the weight to one texel. */
static struct span
linear_span(const struct mygpu_sampler *s,
            const struct mygpu_sample_point *point, unsigned axis,
            nir_def *size, nir_def *nearest)
{
   nir_builder *b = s->b;
   const enum pipe_tex_wrap wrap = wrap_mode(s, axis);
   nir_def *u = texel_position(s, point, axis, size);
   struct span span;

   if (nearest) {
      nir_def *texel = nir_ffloor(b, u);
      if (is_gl_clamp(wrap))
         texel = nir_fmin(b, texel, nir_u2f32(b, nir_iadd_imm(b, size, -1)));
      u = nir_bcsel(b, nearest, nir_fadd_imm(b, texel, 0.5), u);
   }

   nir_def *fixed = nir_f2i32(
      b, nir_ffma_imm12(b, u, FRACTION_ONE, (FRACTION_ONE + 1) / 2.0));
   nir_def *second = nir_ishr_imm(b, fixed, FRACTION_BITS);
   nir_def *first = nir_iadd_imm(b, second, -1);

   span.weight[1] = nir_iand_imm(b, fixed, FRACTION_ONE - 1);
   span.weight[0] = nir_isub_imm(b, FRACTION_ONE, span.weight[1]);
   set_span_texel(s, &span, 0, wrap, first, size);
   set_span_texel(s, &span, 1, wrap, second, size);

   if (s->key.seamless) {
      span.index[0] = first;
      span.index[1] = second;
   }

   return span;
}

/* Bit i of the corner chooses the texel along axis i. */
static struct mygpu_tap
make_tap(const struct mygpu_sampler *s, const struct mygpu_sample_point *point,
         const struct span *spans, unsigned corner)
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
            nir_def *nearest, struct mygpu_tap *taps)
{
   struct span spans[3];

   for (unsigned i = 0; i < s->dims; i++)
      spans[i] = linear_span(s, point, i, level->size[i], nearest);

   for (unsigned i = 0; i < BITFIELD_BIT(s->dims); i++)
      taps[i] = make_tap(s, point, spans, i);

   if (s->key.seamless)
      mygpu_cube_cross_edges(s->b, taps, level->size[0]);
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

   return load_words(s, level, coord, NULL);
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
   struct span spans[3];

   for (unsigned i = 0; i < s->dims; i++)
      spans[i] = nearest_span(s, point, i, level->size[i]);

   const struct mygpu_tap tap = make_tap(s, point, spans, 0);
   return load_tap(s, point, level, &tap);
}

static double
weight_scale(const struct mygpu_sampler *s)
{
   return 1.0 / (1 << (FRACTION_BITS * s->dims));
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

   for (unsigned i = 0; i < s->dims; i++) {
      if (uses_border(wrap_mode(s, i))) {
         nir_def *weight =
            nir_fmul_imm(b, nir_u2f32(b, border_weight), weight_scale(s));
         return nir_ffma(b, load_border(s), weight, sum);
      }
   }

   return sum;
}

static nir_def *
filter_level(const struct mygpu_sampler *s,
             const struct mygpu_sample_point *point, nir_def *level_index,
             bool linear, nir_def *nearest)
{
   const struct level level = load_level(s, level_index);
   struct mygpu_tap taps[8];

   if (!linear)
      return filter_nearest(s, point, &level);

   linear_taps(s, point, &level, nearest, taps);

   if (util_format_is_unorm8(util_format_description(s->key.format)) &&
       !util_format_is_srgb(s->key.format) && !point->reference)
      return sum_bytes(s, point, &level, taps);

   return sum_floats(s, point, &level, taps);
}

nir_def *
mygpu_sampler_level(const struct mygpu_sampler *s, nir_def *lod)
{
   nir_builder *b = s->b;

   if (!s->key.mipmap)
      return nir_imm_int(b, 0);

   /* The nearest level is the lower one at a tie. */
   const double bias = s->key.mip_linear ? 0.5 : FRACTION_ONE / 2.0 - 0.01;
   nir_def *level =
      nir_f2u32(b, nir_ffma_imm12(b, nir_fmax(b, lod, nir_imm_float(b, 0)),
                                  FRACTION_ONE, bias));

   level = nir_umin(
      b, level,
      nir_ishl_imm(b, mygpu_sampler_field(s, last_level), FRACTION_BITS));
   return s->key.mip_linear ? level : nir_iand_imm(b, level, -FRACTION_ONE);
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
   nir_def *level = nir_ushr_imm(b, fixed, FRACTION_BITS);
   nir_def *first = filter_level(s, point, level, linear, nearest);
   if (!s->key.mip_linear)
      return first;

   /* A fraction means that the texture is minified and has another level. The
    * minimum is for a compiler that loads before it branches.
    */
   nir_def *fraction = nir_iand_imm(b, fixed, FRACTION_ONE - 1);
   nir_push_if(b, nir_ine_imm(b, fraction, 0));

   level = nir_umin(b, nir_iadd_imm(b, level, 1),
                    mygpu_sampler_field(s, last_level));
   nir_def *second = filter_level(s, point, level, s->key.min_linear, NULL);
   nir_def *weight =
      nir_fmul_imm(b, nir_u2f32(b, fraction), 1.0 / FRACTION_ONE);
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
   struct mygpu_tap taps[8];
   nir_def *values[4];

   assert(s->dims == 2);
   linear_taps(s, point, &level, NULL, taps);

   for (unsigned i = 0; i < 4; i++) {
      nir_def *texel = load_tap(s, point, &level, &taps[corners[i]]);
      values[i] = nir_channel(s->b, texel, component);
   }

   return nir_vec(s->b, values, 4);
}
