/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_sample_wrap.h"

/* Sets of wrap modes. */
#define MODE(name) BITFIELD_BIT(PIPE_TEX_WRAP_##name)
#define PERIODIC   (MODE(REPEAT) | MODE(MIRROR_REPEAT))
#define GL_CLAMPS  (MODE(CLAMP) | MODE(MIRROR_CLAMP))
#define TO_BORDER  (MODE(CLAMP_TO_BORDER) | MODE(MIRROR_CLAMP_TO_BORDER))
#define MIRRORED_ONCE                                                          \
   (MODE(MIRROR_CLAMP) | MODE(MIRROR_CLAMP_TO_EDGE) |                          \
    MODE(MIRROR_CLAMP_TO_BORDER))

static nir_def *
wraps(const struct mygpu_sampler *s, unsigned axis, uint32_t modes)
{
   nir_builder *b = s->b;
   nir_def *mode = nir_iand_imm(
      b, nir_ushr_imm(b, mygpu_sampler_state(s, wrap), 3 * axis), 7);

   return mygpu_is_one_of(b, mode, modes);
}

nir_def *
mygpu_sampler_has_border(const struct mygpu_sampler *s)
{
   nir_def *any = nir_imm_false(s->b);

   for (unsigned i = 0; i < s->dims; i++)
      any = nir_ior(s->b, any, wraps(s, i, GL_CLAMPS | TO_BORDER));
   return any;
}

bool
mygpu_sampler_repeats(const struct mygpu_sampler *s, unsigned axis)
{
   return !mygpu_may_hold(wraps(s, axis, ~MODE(REPEAT)));
}

/* Brings a normalised coordinate into a periodic mode's first period, which is
 * 2 long if it is mirrored. NaN and infinities become 0.
 */
static nir_def *
first_period(const struct mygpu_sampler *s, unsigned axis, nir_def *u)
{
   nir_builder *b = s->b;
   nir_def *mirrored = wraps(s, axis, MODE(MIRROR_REPEAT));

   u = mygpu_pick(b, mirrored, nir_fmul_imm(b, u, 0.5), u);
   u = nir_fsat(b, nir_ffract(b, u));
   return mygpu_pick(b, mirrored, nir_fadd(b, u, u), u);
}

/* Whether reducing leaves the coordinate within [0, 1], with no offset. */
static nir_def *
is_bounded(const struct mygpu_sampler *s,
           const struct mygpu_sample_point *point, unsigned axis)
{
   nir_builder *b = s->b;

   return nir_iand(
      b,
      wraps(s, axis,
            point->offset[axis] ? 0 : MODE(REPEAT) | MODE(CLAMP_TO_EDGE)),
      nir_inot(b, mygpu_sampler_has(s, unnormalized)));
}

struct mygpu_sample_point
mygpu_reduce_point(const struct mygpu_sampler *s,
                   struct mygpu_sample_point point)
{
   nir_builder *b = s->b;

   for (unsigned i = 0; i < s->dims; i++) {
      nir_def *u = point.coord[i];
      nir_def *periodic =
         mygpu_pick(b, mygpu_sampler_has(s, unnormalized),
                    nir_fdiv(b, u, nir_u2f32(b, s->size[i])), u);

      /* The conversion drops the whole periods. */
      point.turns[i] = nir_unpack_64_2x32_split_x(
         b, nir_f2i64(b, nir_fmul_imm(b, u, 0x1p32)));

      /* An offset is in texels, so it has to wait for the level. */
      if (!point.offset[i])
         periodic = first_period(s, i, periodic);

      u = mygpu_pick(b, is_bounded(s, &point, i), nir_fsat(b, u), u);
      point.coord[i] = mygpu_pick(b, wraps(s, i, PERIODIC), periodic, u);
   }
   return point;
}

/* A coordinate in texels. */
static nir_def *
texel_position(const struct mygpu_sampler *s,
               const struct mygpu_sample_point *point, unsigned axis,
               nir_def *size)
{
   nir_builder *b = s->b;
   nir_def *periodic = point->coord[axis];
   nir_def *u = mygpu_pick(b, mygpu_sampler_has(s, unnormalized), periodic,
                           nir_fmul(b, periodic, size));

   if (point->offset[axis]) {
      nir_def *offset = nir_i2f32(b, point->offset[axis]);

      periodic = first_period(s, axis,
                              nir_ffma(b, offset, nir_frcp(b, size), periodic));
      u = nir_fadd(b, u, offset);
   }

   u = mygpu_pick(b, wraps(s, axis, MIRRORED_ONCE), nir_fabs(b, u), u);
   u = mygpu_pick(b, wraps(s, axis, GL_CLAMPS),
                  nir_fclamp(b, u, nir_imm_float(b, 0), size), u);
   return mygpu_pick(b, wraps(s, axis, PERIODIC), nir_fmul(b, periodic, size),
                     u);
}

/* A periodic index is at most one texel outside its period, and only a span's
 * second texel can be past the end.
 */
static nir_def *
wrap_index(const struct mygpu_sampler *s, unsigned axis, nir_def *index,
           nir_def *size, bool is_second, nir_def *may_be_negative)
{
   nir_builder *b = s->b;
   nir_def *last = nir_iadd_imm(b, size, -1);
   nir_def *repeated = is_second ? nir_bcsel(b, nir_ult(b, index, size), index,
                                             nir_imm_int(b, 0))
                                 : nir_umin(b, index, last);

   index = mygpu_pick(
      b, wraps(s, axis, MODE(MIRROR_REPEAT)),
      nir_imin(b, index, nir_isub(b, nir_iadd(b, size, last), index)), index);
   index = mygpu_pick(b, may_be_negative, nir_imax_imm(b, index, 0), index);
   return mygpu_pick(b, wraps(s, axis, MODE(REPEAT)), repeated,
                     nir_umin(b, index, last));
}

static nir_def *
is_border(const struct mygpu_sampler *s, unsigned axis, uint32_t modes,
          nir_def *index, nir_def *size)
{
   nir_builder *b = s->b;
   nir_def *outside =
      mygpu_pick(b, wraps(s, axis, MIRRORED_ONCE), nir_ige(b, index, size),
                 nir_uge(b, index, size));

   return mygpu_pick(b, wraps(s, axis, modes), outside, nir_imm_false(b));
}

struct mygpu_span
mygpu_nearest_span(const struct mygpu_sampler *s,
                   const struct mygpu_sample_point *point, unsigned axis,
                   nir_def *size)
{
   nir_builder *b = s->b;
   nir_def *u = texel_position(s, point, axis, nir_u2f32(b, size));
   nir_def *texel = nir_f2i32(b, nir_ffloor(b, u));
   nir_def *index = wrap_index(s, axis, texel, size, false,
                               nir_inot(b, is_bounded(s, point, axis)));
   nir_def *border = is_border(s, axis, TO_BORDER, texel, size);

   return (struct mygpu_span){
      {index, index}, {border, border}, nir_imm_int(b, 0)};
}

/* One product gives the first texel and the fraction. The period is centred on
 * the texture's edge, so a negative index counts from the far end.
 */
static struct mygpu_span
span_from_turns(nir_builder *b, nir_def *turns, nir_def *size)
{
   const int64_t half = INT64_C(1) << 31;
   const bool is_zero =
      nir_def_is_const(turns) && !nir_scalar_as_uint(nir_get_scalar(turns, 0));
   nir_def *product =
      is_zero ? nir_imm_int64(b, 0) : nir_imul_2x32_64(b, turns, size);
   nir_def *position =
      nir_iadd_imm(b, product, half / MYGPU_FRACTION_ONE - half);
   nir_def *texel = nir_unpack_64_2x32_split_y(b, position);
   nir_def *first = nir_umin(b, nir_iadd(b, texel, size), texel);
   nir_def *next = nir_iadd_imm(b, first, 1);

   return (struct mygpu_span){
      .index = {first, nir_umin(b, nir_isub(b, next, size), next)},
      .is_border = {nir_imm_false(b), nir_imm_false(b)},
      .fraction = nir_iand_imm(b, nir_unpack_64_2x32_split_x(b, position),
                               ~(UINT32_MAX >> MYGPU_FRACTION_BITS)),
      .crosses_edge = nir_ieq_imm(b, texel, -1),
   };
}

static struct mygpu_span
span_from_floats(const struct mygpu_sampler *s,
                 const struct mygpu_sample_point *point, unsigned axis,
                 nir_def *size, nir_def *mixed, nir_def *nearest)
{
   nir_builder *b = s->b;
   nir_def *float_size = nir_u2f32(b, size);
   nir_def *seamless = mygpu_sampler_has(s, seamless);
   nir_def *u = texel_position(s, point, axis, float_size);

   if (mygpu_may_hold(mixed)) {
      nir_def *texel = nir_ffloor(b, u);

      /* A position on the far edge belongs to the last texel. */
      texel =
         mygpu_pick(b, nir_ior(b, wraps(s, axis, GL_CLAMPS), seamless),
                    nir_fmin(b, texel, nir_fadd_imm(b, float_size, -1)), texel);
      u = nir_bcsel(b, nearest, nir_fadd_imm(b, texel, 0.5), u);
   }

   /* Half a texel on, the whole part is the second texel's index. */
   nir_def *converted =
      nir_f2i32(b, nir_ffma_imm12(b, u, MYGPU_FRACTION_ONE,
                                  (MYGPU_FRACTION_ONE + 1) / 2.0));

   /* A bounded position needs no conversion. */
   STATIC_ASSERT(MYGPU_MAX_SIZE < MYGPU_FIXED_POINT_BIAS);
   nir_def *bounded =
      nir_iand(b, is_bounded(s, point, axis), nir_inot(b, mixed));
   nir_def *biased = nir_ffma(b, point->coord[axis], float_size,
                              nir_imm_float(b, MYGPU_FIXED_POINT_BIAS + 0.5f));

   nir_def *second = mygpu_pick(
      b, bounded,
      nir_iand_imm(b, nir_ushr_imm(b, biased, MYGPU_FRACTION_BITS), 0xffff),
      nir_ishr_imm(b, converted, MYGPU_FRACTION_BITS));

   /* A shift and an add are one instruction, and take the bias off as well. */
   const int64_t bias = fui(MYGPU_FIXED_POINT_BIAS) >> MYGPU_FRACTION_BITS;
   nir_def *first = mygpu_pick(
      b, bounded,
      nir_iadd_imm(b, nir_ushr_imm(b, biased, MYGPU_FRACTION_BITS), -bias - 1),
      nir_iadd_imm(b, second, -1));
   nir_def *indices[2] = {first, second};
   struct mygpu_span span = {
      .fraction = nir_ishl_imm(b, mygpu_pick(b, bounded, biased, converted),
                               32 - MYGPU_FRACTION_BITS),
   };

   for (unsigned n = 0; n < 2; n++) {
      nir_def *wrapped = wrap_index(s, axis, indices[n], size, n == 1,
                                    n ? nir_inot(b, bounded) : nir_imm_true(b));

      /* mygpu_cube_cross_edges brings a seamless cube's into range. */
      span.index[n] =
         s->is_cube ? mygpu_pick(b, seamless, indices[n], wrapped) : wrapped;
      span.is_border[n] =
         is_border(s, axis, GL_CLAMPS | TO_BORDER, indices[n], size);
   }
   return span;
}

struct mygpu_span
mygpu_choose_span(nir_builder *b, nir_def *condition, struct mygpu_span x,
                  struct mygpu_span y)
{
   struct mygpu_span span = {
      .fraction = nir_bcsel(b, condition, x.fraction, y.fraction)};

   for (unsigned n = 0; n < 2; n++) {
      span.index[n] = nir_bcsel(b, condition, x.index[n], y.index[n]);
      span.is_border[n] =
         nir_bcsel(b, condition, x.is_border[n], y.is_border[n]);
   }
   return span;
}

struct mygpu_span
mygpu_linear_span(const struct mygpu_sampler *s,
                  const struct mygpu_sample_point *point, unsigned axis,
                  nir_def *size, nir_def *mixed, nir_def *nearest)
{
   nir_builder *b = s->b;
   nir_def *in_turns = nir_iand(
      b, nir_iand(b, is_bounded(s, point, axis), wraps(s, axis, MODE(REPEAT))),
      nir_inot(b, mixed));

   if (!mygpu_may_hold(in_turns))
      return span_from_floats(s, point, axis, size, mixed, nearest);

   const struct mygpu_span span = span_from_turns(b, point->turns[axis], size);
   if (nir_def_is_const(in_turns))
      return span;

   return mygpu_choose_span(
      b, in_turns, span,
      span_from_floats(s, point, axis, size, mixed, nearest));
}
