/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_sample_wrap.h"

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

bool
mygpu_sampler_has_border(const struct mygpu_sampler *s)
{
   for (unsigned i = 0; i < s->dims; i++) {
      if (uses_border(wrap_mode(s, i)))
         return true;
   }

   return false;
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
set_span_texel(const struct mygpu_sampler *s, struct mygpu_span *span,
               unsigned n, enum pipe_tex_wrap wrap, nir_def *index,
               nir_def *size)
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

struct mygpu_span
mygpu_nearest_span(const struct mygpu_sampler *s,
                   const struct mygpu_sample_point *point, unsigned axis,
                   nir_def *size)
{
   nir_builder *b = s->b;
   enum pipe_tex_wrap wrap = wrap_mode(s, axis);
   nir_def *u = texel_position(s, point, axis, size);
   struct mygpu_span span = {0};

   if (is_gl_clamp(wrap))
      wrap = PIPE_TEX_WRAP_CLAMP_TO_EDGE;

   /* In the other modes, a negative position ends up at texel 0 anyway. */
   if (wrap == PIPE_TEX_WRAP_CLAMP_TO_BORDER)
      u = nir_ffloor(b, u);

   set_span_texel(s, &span, 0, wrap, nir_f2i32(b, u), size);
   return span;
}

struct mygpu_span
mygpu_linear_span(const struct mygpu_sampler *s,
                  const struct mygpu_sample_point *point, unsigned axis,
                  nir_def *size, nir_def *nearest)
{
   nir_builder *b = s->b;
   const enum pipe_tex_wrap wrap = wrap_mode(s, axis);
   nir_def *u = texel_position(s, point, axis, size);
   struct mygpu_span span;

   if (nearest) {
      nir_def *texel = nir_ffloor(b, u);

      /* A position on the far edge belongs to the last texel. */
      if (is_gl_clamp(wrap) || s->key.seamless)
         texel = nir_fmin(b, texel, nir_u2f32(b, nir_iadd_imm(b, size, -1)));
      u = nir_bcsel(b, nearest, nir_fadd_imm(b, texel, 0.5), u);
   }

   nir_def *fixed =
      nir_f2i32(b, nir_ffma_imm12(b, u, MYGPU_FRACTION_ONE,
                                  (MYGPU_FRACTION_ONE + 1) / 2.0));
   nir_def *second = nir_ishr_imm(b, fixed, MYGPU_FRACTION_BITS);
   nir_def *first = nir_iadd_imm(b, second, -1);

   span.weight[1] = nir_iand_imm(b, fixed, MYGPU_FRACTION_ONE - 1);
   span.weight[0] = nir_isub_imm(b, MYGPU_FRACTION_ONE, span.weight[1]);
   set_span_texel(s, &span, 0, wrap, first, size);
   set_span_texel(s, &span, 1, wrap, second, size);

   if (s->key.seamless) {
      span.index[0] = first;
      span.index[1] = second;
   }

   return span;
}
