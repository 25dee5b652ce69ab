/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Filtering. A lookup has a whole weight, an integer, which it splits between
 * the levels and then along each axis. The parts always add up, so a texture of
 * one colour gives just that colour.
 */

#include "mygpu_sample.h"

#include "util/format/u_format.h"

#include "mygpu_format_convert.h"
#include "mygpu_sample_cube.h"
#include "mygpu_sample_texel.h"
#include "mygpu_sample_wrap.h"

/* Of the whole weight. Bytes have fewer, so that their sums are exact both as
 * integers and as floats, and two weights fit a word.
 */
#define WEIGHT_BITS      24
#define BYTE_WEIGHT_BITS 15

/* Read as a float, an integer of up to 2^24 is itself times 2^-149. A product
 * with this converts it and divides it by 2^WEIGHT_BITS, in one instruction.
 */
#define INTEGER_TO_FRACTION 0x1p125

/* What a lookup does at each level. The booleans are NIR's. */
struct filter {
   const struct mygpu_sampler *s;
   struct mygpu_sample_point point;

   /* Whether either filter is linear, whether just one is, and if so whether
    * this lane has the other.
    */
   nir_def *linear, *mixed, *nearest;
   /* Whether texels are summed at all, and whether as unscaled bytes. */
   nir_def *sums, *sums_bytes;
   /* A shortcut to the same sum, for code that knows its key. */
   bool in_integers;
   /* What a gather takes of each texel. */
   nir_def *component;
};

/* The texels of one level that a lookup reads. */
struct footprint {
   struct mygpu_sample_level level;
   struct mygpu_span spans[3];
   nir_def *weight;
   /* The taps, if they were worked out together. */
   bool has_taps;
   struct mygpu_tap taps[4];
};

/* Bit i of the corner chooses the texel along axis i. */
static struct mygpu_tap
tap_from_spans(const struct filter *f, const struct footprint *at,
               nir_def *corner)
{
   nir_builder *b = f->s->b;
   struct mygpu_tap tap = {
      .face = f->point.face,
      .weight = at->weight,
      .is_border = nir_imm_false(b),
   };

   for (unsigned i = f->s->dims; i-- > 0;) {
      const struct mygpu_span *span = &at->spans[i];
      nir_def *second = nir_test_mask(b, corner, BITFIELD_BIT(i));
      nir_def *share = nir_umul_high(b, tap.weight, span->fraction);

      tap.coord[i] = mygpu_pick(b, second, span->index[1], span->index[0]);
      tap.is_border =
         nir_ior(b, tap.is_border,
                 mygpu_pick(b, second, span->is_border[1], span->is_border[0]));
      if (mygpu_may_hold(f->linear))
         tap.weight =
            mygpu_pick(b, second, share, nir_isub(b, tap.weight, share));
   }
   return tap;
}

static struct mygpu_tap
tap_at(const struct filter *f, const struct footprint *at, nir_def *corner)
{
   nir_builder *b = f->s->b;

   if (!at->has_taps)
      return tap_from_spans(f, at, corner);
   if (nir_def_is_const(corner))
      return at->taps[nir_scalar_as_uint(nir_get_scalar(corner, 0))];

#define PICK(member)                                                           \
   mygpu_pick_at(b,                                                            \
                 (nir_def *[]){at->taps[0].member, at->taps[1].member,         \
                               at->taps[2].member, at->taps[3].member},        \
                 4, corner)

   return (struct mygpu_tap){
      .coord = {PICK(coord[0]), PICK(coord[1])},
      .face = PICK(face),
      .weight = PICK(weight),
      .is_border = PICK(is_border),
   };

#undef PICK
}

static struct mygpu_span
find_span(const struct filter *f, unsigned axis, nir_def *size)
{
   nir_builder *b = f->s->b;

   if (!mygpu_may_hold(f->linear))
      return mygpu_nearest_span(f->s, &f->point, axis, size);

   const struct mygpu_span span =
      mygpu_linear_span(f->s, &f->point, axis, size, f->mixed, f->nearest);
   if (nir_def_is_const(f->linear))
      return span;

   return mygpu_choose_span(b, f->linear, span,
                            mygpu_nearest_span(f->s, &f->point, axis, size));
}

/* An integer sum does not see a texel that has no weight. Beside a level's only
 * column is padding, and below its only row is that row or another layer.
 */
static nir_def *
is_at_far_edge(const struct filter *f, const struct footprint *at,
               unsigned axis)
{
   nir_builder *b = f->s->b;
   const struct mygpu_span *span = &at->spans[axis];

   if (!f->in_integers || !span->crosses_edge)
      return nir_ieq(b, span->index[0],
                     nir_iadd_imm(b, at->level.size[axis], -1));

   assert(2 * util_format_get_blocksize(f->s->key.format) <=
          MYGPU_ROW_ALIGNMENT);
   return span->crosses_edge;
}

static struct footprint
find_footprint(const struct filter *f, struct mygpu_sample_level level,
               nir_def *weight)
{
   const struct mygpu_sampler *s = f->s;
   struct footprint at = {.level = level, .weight = weight};

   for (unsigned i = 0; i < s->dims; i++)
      at.spans[i] = find_span(f, i, at.level.size[i]);

   const bool seamless =
      s->is_cube && mygpu_may_hold(mygpu_sampler_has(s, seamless));

   const bool repeats =
      s->dims == 2 && !s->is_array && !s->is_cube &&
      mygpu_sampler_repeats(s, 0) && mygpu_sampler_repeats(s, 1) &&
      !mygpu_may_hold(mygpu_sampler_format_is(s, MYGPU_TEXEL_IN_BLOCKS));
   nir_def *words[4] = {0};

   at.has_taps =
      mygpu_may_hold(f->linear) && (seamless || s->key.tiling || repeats);
   if (!at.has_taps)
      return at;

   if (s->key.tiling) {
      mygpu_sampler_load_tiled(s, &at.level,
                               nir_vec(s->b, at.spans[0].index, 2),
                               nir_vec(s->b, at.spans[1].index, 2), words);
   } else if (repeats) {
      nir_def *last_x = is_at_far_edge(f, &at, 0);
      nir_def *last_y = is_at_far_edge(f, &at, 1);

      mygpu_sampler_load_repeating(s, &at.level, at.spans[0].index[0],
                                   at.spans[1].index[0], last_x, last_y, words);
   }

   for (int i = 0; i < 4; i++) {
      at.taps[i] = tap_from_spans(f, &at, nir_imm_int(s->b, i));
      at.taps[i].words = words[i];
   }

   if (seamless)
      mygpu_cube_cross_edges(s->b, at.taps, at.level.size[0]);
   return at;
}

static nir_def *
load_tap_words(const struct filter *f, const struct footprint *at,
               const struct mygpu_tap *tap)
{
   const struct mygpu_sampler *s = f->s;
   nir_def *coord[3] = {tap->coord[0], tap->coord[1], tap->coord[2]};

   if (tap->words)
      return tap->words;

   if (f->point.layer && tap->face)
      coord[s->dims] = nir_iadd(s->b, f->point.layer, tap->face);
   else if (s->dims < 3)
      coord[s->dims] = tap->face ? tap->face : f->point.layer;

   return mygpu_sampler_load_words(s, &at->level, coord, NULL);
}

nir_def *
mygpu_sampler_compares(const struct mygpu_sampler *s,
                       const struct mygpu_sample_point *point)
{
   return point->reference ? mygpu_sampler_has(s, compare)
                           : nir_imm_false(s->b);
}

static nir_def *
compare_depth(const struct mygpu_sampler *s, nir_def *reference, nir_def *depth)
{
   nir_builder *b = s->b;
   nir_def *results[COMPARE_FUNC_ALWAYS + 1];

   reference = mygpu_pick(b, mygpu_sampler_format_is(s, MYGPU_TEXEL_NORMALIZED),
                          nir_fsat(b, reference), reference);

   results[COMPARE_FUNC_NEVER] = nir_imm_false(b);
   results[COMPARE_FUNC_ALWAYS] = nir_imm_true(b);
   for (unsigned i = COMPARE_FUNC_NEVER + 1; i < COMPARE_FUNC_ALWAYS; i++)
      results[i] = nir_compare_func(b, (enum compare_func)i, reference, depth);

   return nir_b2f32(b, mygpu_pick_at(b, results, ARRAY_SIZE(results),
                                     mygpu_sampler_state(s, compare_func)));
}

static nir_def *
load_tap(const struct filter *f, const struct footprint *at,
         const struct mygpu_tap *tap)
{
   const struct mygpu_sampler *s = f->s;
   nir_builder *b = s->b;
   nir_def *compares = mygpu_sampler_compares(s, &f->point);
   nir_def *texel = mygpu_sampler_decode(s, load_tap_words(f, at, tap),
                                         tap->coord, f->sums_bytes);

   if (mygpu_may_hold(tap->is_border)) {
      nir_def *border = mygpu_sampler_load(
         s, offsetof(struct mygpu_texture_desc, border), 4, 32);

      border = mygpu_pick(b, f->sums_bytes, nir_fmul_imm(b, border, UINT8_MAX),
                          border);
      texel = nir_bcsel(b, tap->is_border, border, texel);
   }

   if (!mygpu_may_hold(compares))
      return texel;

   nir_def *passed =
      compare_depth(s, f->point.reference, nir_channel(b, texel, 0));
   return mygpu_pick(b, compares, nir_replicate(b, passed, 4), texel);
}

/* A step takes a number and the result so far, and returns the new result. */
typedef nir_def *tap_step(const struct filter *f, const struct footprint *at,
                          nir_def *number, nir_def *result);

/* General code is a loop, as each step has every format's code. */
static nir_def *
for_each_tap(const struct filter *f, const struct footprint *at, tap_step step,
             nir_def *result)
{
   nir_builder *b = f->s->b;
   const int corners = 1 << f->s->dims;

   if (!f->s->key.general) {
      for (int i = 0; i < (mygpu_may_hold(f->linear) ? corners : 1); i++)
         result = step(f, at, nir_imm_int(b, i), result);
      return result;
   }

   nir_def *count =
      mygpu_pick(b, f->linear, nir_imm_int(b, corners), nir_imm_int(b, 1));
   nir_variable *so_far = mygpu_carry(b, result);
   nir_variable *taken = mygpu_carry(b, nir_imm_int(b, 0));

   nir_push_loop(b);
   nir_def *i = nir_load_var(b, taken);
   mygpu_update(b, so_far, step(f, at, i, nir_load_var(b, so_far)));
   mygpu_update(b, taken, nir_iadd_imm(b, i, 1));
   nir_break_if(b, nir_uge(b, nir_load_var(b, taken), count));
   nir_pop_loop(b, NULL);

   return nir_load_var(b, so_far);
}

static nir_def *
add_floats(const struct filter *f, const struct footprint *at, nir_def *corner,
           nir_def *sum)
{
   nir_builder *b = f->s->b;
   const struct mygpu_tap tap = tap_at(f, at, corner);
   nir_def *texel = load_tap(f, at, &tap);
   nir_def *weight = nir_fmul_imm(b, tap.weight, INTEGER_TO_FRACTION);

   return mygpu_pick(b, f->sums, nir_ffma(b, texel, weight, sum), texel);
}

static nir_def *
add_bytes(const struct filter *f, const struct footprint *at, nir_def *corner,
          nir_def *sum)
{
   nir_builder *b = f->s->b;
   const struct mygpu_tap tap = tap_at(f, at, corner);
   nir_def *bytes =
      mygpu_format_unpack_raw(b, load_tap_words(f, at, &tap), f->s->key.format);

   return nir_iadd(b, nir_imul(b, bytes, tap.weight), sum);
}

/* A linear filter's texels, and for each two along a row, both weights. */
struct byte_rows {
   nir_def *words[8];
   nir_def *weights[4];
};

static struct byte_rows
load_rows(const struct filter *f, struct mygpu_sample_level level,
          nir_def *weight)
{
   nir_builder *b = f->s->b;
   const struct footprint at = find_footprint(f, level, weight);
   struct byte_rows rows = {0};

   for (int corner = 0; corner < 1 << f->s->dims; corner += 2) {
      const struct mygpu_tap left = tap_at(f, &at, nir_imm_int(b, corner));
      const struct mygpu_tap right = tap_at(f, &at, nir_imm_int(b, corner + 1));

      rows.words[corner] = load_tap_words(f, &at, &left);
      rows.words[corner + 1] = load_tap_words(f, &at, &right);

      /* The row's weight starts in the low half. A product with 0xffff moves
       * the right tap's part of it to the high half.
       */
      nir_def *row = nir_iadd(b, left.weight, right.weight);
      rows.weights[corner / 2] =
         nir_iadd(b, nir_imul_imm(b, right.weight, 0xffff), row);
   }
   return rows;
}

/* The same byte of two words, in the two halves of one. */
static nir_def *
pair_bytes(nir_builder *b, nir_def *low, nir_def *high, unsigned byte)
{
   const unsigned zero = 12;

   return nir_byte_perm_amd(
      b, high, low,
      nir_imm_int(b, (int)(byte | zero << 8 | (4 + byte) << 16 | zero << 24)));
}

/* A row takes an instruction for each component. */
static nir_def *
add_rows(const struct filter *f, const struct byte_rows *rows, nir_def *sum)
{
   nir_builder *b = f->s->b;
   const struct util_format_description *desc =
      util_format_description(f->s->key.format);

   for (int corner = 0; corner < 1 << f->s->dims; corner += 2) {
      nir_def *sums[4];

      for (unsigned c = 0; c < 4; c++) {
         sums[c] = nir_channel(b, sum, c);

         /* The key's swizzle supplies the format's constants. */
         if (desc->swizzle[c] > PIPE_SWIZZLE_W)
            continue;

         nir_def *pair =
            pair_bytes(b, rows->words[corner], rows->words[corner + 1],
                       desc->channel[desc->swizzle[c]].shift / 8);
         sums[c] =
            nir_udot_2x16_uadd(b, rows->weights[corner / 2], pair, sums[c]);
      }
      sum = nir_vec(b, sums, 4);
   }
   return sum;
}

static bool
sums_rows(const struct filter *f)
{
   return f->in_integers && mygpu_may_hold(f->linear);
}

static nir_def *
add_level(const struct filter *f, struct mygpu_sample_level level,
          nir_def *weight, nir_def *sum)
{
   if (sums_rows(f)) {
      const struct byte_rows rows = load_rows(f, level, weight);
      return add_rows(f, &rows, sum);
   }

   const struct footprint at = find_footprint(f, level, weight);
   return for_each_tap(f, &at, f->in_integers ? add_bytes : add_floats, sum);
}

struct mygpu_mip
mygpu_sampler_mip(const struct mygpu_sampler *s, nir_def *position)
{
   const unsigned bits = MYGPU_MIP_POSITION_BITS;
   nir_builder *b = s->b;
   nir_def *zero = nir_imm_int(b, 0);
   nir_def *level =
      nir_iadd_imm(b, nir_ushr_imm(b, position, bits),
                   -(int64_t)(fui(MYGPU_MIP_POSITION_BASE) >> bits));
   nir_def *fraction = nir_iand_imm(
      b, position,
      BITFIELD_RANGE(bits - MYGPU_FRACTION_BITS, MYGPU_FRACTION_BITS));

   return (struct mygpu_mip){
      mygpu_pick(b, mygpu_sampler_has(s, mipmap), level, zero),
      mygpu_pick(b, mygpu_sampler_has(s, mip_linear), fraction, zero),
   };
}

/* Both levels' loads are under way before either is waited for. A weight of
 * zero adds nothing to an integer, so the lanes need not part.
 */
static nir_def *
add_rows_of_two_levels(const struct filter *f, nir_def *level, nir_def *first,
                       nir_def *second, nir_def *sum)
{
   nir_builder *b = f->s->b;
   const struct mygpu_sample_level lower = mygpu_sampler_level(f->s, level);
   const struct mygpu_sample_level upper =
      mygpu_sampler_next_level(f->s, level);
   nir_def *needed = nir_vote_any(b, 1, nir_ine_imm(b, second, 0));
   const struct byte_rows near = load_rows(f, lower, first);
   nir_def *unread = nir_imm_int(b, 0);

   nir_push_if(b, needed);
   struct byte_rows far = load_rows(f, upper, second);
   nir_pop_if(b, NULL);

   for (unsigned i = 0; i < 1u << f->s->dims; i++)
      far.words[i] = nir_if_phi(b, far.words[i], unread);
   for (unsigned i = 0; i < 1u << (f->s->dims - 1); i++)
      far.weights[i] = nir_if_phi(b, far.weights[i], unread);

   sum = add_rows(f, &near, sum);
   nir_push_if(b, needed);
   nir_def *both = add_rows(f, &far, sum);
   nir_pop_if(b, NULL);
   return nir_if_phi(b, both, sum);
}

/* General code has one copy of a level's code. */
static nir_def *
loop_over_levels(const struct filter *f, struct mygpu_mip mip, nir_def *first,
                 nir_def *second, nir_def *sum)
{
   nir_builder *b = f->s->b;
   nir_variable *so_far = mygpu_carry(b, sum);
   nir_variable *level = mygpu_carry(b, mip.level);
   nir_variable *weight = mygpu_carry(b, first);
   nir_def *last = nir_iadd(b, mip.level, nir_umin_imm(b, mip.fraction, 1));

   nir_push_loop(b);
   const struct mygpu_sample_level this =
      mygpu_sampler_level(f->s, nir_load_var(b, level));
   mygpu_update(
      b, so_far,
      add_level(f, this, nir_load_var(b, weight), nir_load_var(b, so_far)));
   nir_break_if(b, nir_ieq(b, nir_load_var(b, level), last));
   mygpu_update(b, level, nir_iadd_imm(b, nir_load_var(b, level), 1));
   mygpu_update(b, weight, second);
   nir_pop_loop(b, NULL);

   return nir_load_var(b, so_far);
}

/* The second level is read only where it has any weight. */
static nir_def *
add_two_levels(const struct filter *f, struct mygpu_mip mip, nir_def *whole,
               nir_def *sum)
{
   nir_builder *b = f->s->b;
   nir_def *second = nir_imul(b, mip.fraction,
                              nir_ushr_imm(b, whole, MYGPU_MIP_POSITION_BITS));
   nir_def *first = nir_isub(b, whole, second);

   STATIC_ASSERT(BYTE_WEIGHT_BITS >= MYGPU_MIP_POSITION_BITS);
   if (f->s->key.general)
      return loop_over_levels(f, mip, first, second, sum);
   if (sums_rows(f))
      return add_rows_of_two_levels(f, mip.level, first, second, sum);

   const struct mygpu_sample_level upper =
      mygpu_sampler_next_level(f->s, mip.level);

   sum = add_level(f, mygpu_sampler_level(f->s, mip.level), first, sum);
   nir_push_if(b, nir_ine_imm(b, mip.fraction, 0));
   nir_def *both = add_level(f, upper, second, sum);
   nir_pop_if(b, NULL);
   return nir_if_phi(b, both, sum);
}

static struct filter
choose_filter(const struct mygpu_sampler *s,
              const struct mygpu_sample_point *point,
              const struct mygpu_lod *lod)
{
   nir_builder *b = s->b;
   nir_def *min_linear = mygpu_sampler_has(s, min_linear);
   nir_def *mag_linear = mygpu_sampler_has(s, mag_linear);
   struct filter f = {
      .s = s,
      .point = mygpu_reduce_point(s, *point),
      .linear = nir_ior(b, min_linear, mag_linear),
      .mixed = nir_ixor(b, min_linear, mag_linear),
   };

   if (mygpu_may_hold(f.mixed))
      f.nearest = nir_iand(b, f.mixed, nir_ixor(b, lod->minifies, min_linear));

   f.sums = nir_ior(b, f.linear, mygpu_sampler_has(s, mip_linear));
   f.sums_bytes = nir_iand(
      b, nir_iand(b, f.sums, mygpu_sampler_format_is(s, MYGPU_TEXEL_BYTES)),
      nir_inot(b, mygpu_sampler_compares(s, point)));
   f.in_integers = !s->key.general && mygpu_may_hold(f.sums_bytes) &&
                   !mygpu_may_hold(mygpu_sampler_has_border(s));
   return f;
}

nir_def *
mygpu_sampler_sample(const struct mygpu_sampler *s,
                     const struct mygpu_sample_point *point,
                     const struct mygpu_lod *lod)
{
   nir_builder *b = s->b;
   const struct filter f = choose_filter(s, point, lod);
   nir_def *whole =
      mygpu_pick(b, f.sums_bytes, nir_imm_int(b, 1 << BYTE_WEIGHT_BITS),
                 nir_imm_int(b, 1 << WEIGHT_BITS));
   nir_def *sum = nir_imm_zero(b, 4, 32);
   const struct mygpu_mip mip = mygpu_may_hold(mygpu_sampler_has(s, mipmap))
                                   ? mygpu_sampler_mip(s, lod->position)
                                   : (struct mygpu_mip){0};

   if (mygpu_may_hold(mygpu_sampler_has(s, mip_linear)))
      sum = add_two_levels(&f, mip, whole, sum);
   else
      sum = add_level(&f, mygpu_sampler_level(s, mip.level), whole, sum);

   /* It differs from a single texel's scale only by a power of two. */
   const double scale =
      (1.0f / UINT8_MAX) * (double)(1 << (WEIGHT_BITS - BYTE_WEIGHT_BITS));

   if (f.in_integers)
      return nir_fmul_imm(b, sum, scale * INTEGER_TO_FRACTION);
   return mygpu_pick(b, f.sums_bytes, nir_fmul_imm(b, sum, scale), sum);
}

static nir_def *
gather_tap(const struct filter *f, const struct footprint *at, nir_def *corner,
           nir_def *values)
{
   nir_builder *b = f->s->b;
   const struct mygpu_tap tap = tap_at(f, at, corner);

   return nir_vector_insert(
      b, values, nir_vector_extract(b, load_tap(f, at, &tap), f->component),
      corner);
}

nir_def *
mygpu_sampler_gather(const struct mygpu_sampler *s,
                     const struct mygpu_sample_point *point, nir_def *component)
{
   static const unsigned order[4] = {2, 3, 1, 0};
   nir_builder *b = s->b;
   const struct filter f = {
      .s = s,
      .point = mygpu_reduce_point(s, *point),
      .linear = nir_imm_true(b),
      .mixed = nir_imm_false(b),
      .sums_bytes = nir_imm_false(b),
      .component = component,
   };

   assert(s->dims == 2);

   const struct mygpu_sample_level level = mygpu_sampler_level(s, NULL);
   const struct footprint at = find_footprint(&f, level, nir_imm_int(b, 0));
   return nir_swizzle(
      b, for_each_tap(&f, &at, gather_tap, nir_imm_zero(b, 4, 32)), order, 4);
}
