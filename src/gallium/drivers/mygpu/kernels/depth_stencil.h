/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The depth and stencil tests, on a tile in shared memory. The tile kernel
 * runs them before shading, and a shader runs them when they must be late.
 */

#pragma once

#include "kernels/edges.h"

/* As enum pipe_stencil_op. */
enum {
   STENCIL_KEEP,
   STENCIL_ZERO,
   STENCIL_REPLACE,
   STENCIL_INCR,
   STENCIL_DECR,
   STENCIL_INCR_WRAP,
   STENCIL_DECR_WRAP,
   STENCIL_INVERT,
};

/* Samples are tested in groups that a wide access can hold. */
#define ZS_GROUP 4

/* The values are as stored, which orders depths as integers. */
struct zs_pixel {
   uint depth[ZS_GROUP], stencil[ZS_GROUP];
};

static inline bool
zs_has_stencil(uint format)
{
   return format == MYGPU_ZS_Z24_S8 || format == MYGPU_ZS_Z32F_S8;
}

static inline struct zs_pixel
load_zs(const uchar *pixel, uint format, uint samples)
{
   struct zs_pixel zs = {0};
   uint8 words = 0;

   if (format == MYGPU_ZS_Z16 && samples == 1)
      words.s0 = *(const ushort *)pixel;
   else if (format == MYGPU_ZS_Z16)
      words.lo = convert_uint4(*(const ushort4 *)pixel);
   else if (format == MYGPU_ZS_Z32F_S8 && samples == 1)
      words.s04 = *(const uint2 *)pixel;
   else if (format == MYGPU_ZS_Z32F_S8)
      words.s04152637 =
         (uint8)(((const uint4 *)pixel)[0], ((const uint4 *)pixel)[1]);
   else if (samples == 1)
      words.s0 = *(const uint *)pixel;
   else
      words.lo = *(const uint4 *)pixel;

   if (format == MYGPU_ZS_Z24_S8)
      words = (uint8)(words.lo & 0xffffff, words.lo >> 24);

   vstore4(words.lo, 0, zs.depth);
   vstore4(words.hi, 0, zs.stencil);
   return zs;
}

static inline void
store_zs(uchar *pixel, const struct zs_pixel *zs, uint format, uint samples)
{
   uint8 words = (uint8)(vload4(0, zs->depth), vload4(0, zs->stencil));

   if (format == MYGPU_ZS_Z24_S8)
      words.lo |= words.hi << 24;

   if (format == MYGPU_ZS_Z16 && samples == 1) {
      *(ushort *)pixel = words.s0;
   } else if (format == MYGPU_ZS_Z16) {
      *(ushort4 *)pixel = convert_ushort4(words.lo);
   } else if (format == MYGPU_ZS_Z32F_S8 && samples == 1) {
      *(uint2 *)pixel = words.s04;
   } else if (format == MYGPU_ZS_Z32F_S8) {
      ((uint4 *)pixel)[0] = words.s0415;
      ((uint4 *)pixel)[1] = words.s2637;
   } else if (samples == 1) {
      *(uint *)pixel = words.s0;
   } else {
      *(uint4 *)pixel = words.lo;
   }
}

/* These two are the one expression for a depth, whatever the tile or the path.
 * Positions are from the primitive's origin, and are exact.
 */
static inline float
depth_of_row(float3 plane, float y)
{
   return fma(plane.z, y, plane.x);
}

static inline float
depth_in_row(float of_row, float gradient, float x)
{
   return fma(gradient, x, of_row);
}

static inline float
depth_at(float3 plane, float2 p)
{
   return depth_in_row(depth_of_row(plane, p.y), plane.y, p.x);
}

static inline float
sample_depth(float3 plane, float2 corner, int2 subpixels)
{
   return depth_at(plane, corner + convert_float2(subpixels) * (1.0f / PIXEL));
}

static inline void
find_depths(float *z, float3 plane, float2 corner, uint flags, uint samples)
{
   if (samples > 1 && (flags & MYGPU_PRIM_MULTISAMPLE)) {
      for (uint s = 0; s < samples; s++)
         z[s] = sample_depth(plane, corner, sample_in_subpixels(s, samples));
   } else {
      for (uint s = 0; s < samples; s++)
         z[s] = sample_depth(plane, corner, PIXEL / 2);
   }
}

/* Up to 2^24, a float's bits count its steps of 2^-149. A product with so small
 * a float is therefore scaled, rounded and converted at once.
 */
static inline uint
scale_depth(float z, uint format)
{
   const uint scale = mygpu_depth_scale(format);

   return as_uint(scale ? z * as_float(scale) : z);
}

static inline bool
compare(struct mygpu_compare c, uint a, uint b)
{
   return a - b - c.first < c.count;
}

/* Each operation is a multiple of the old value, plus a step. */
static inline void
apply_stencil_op(uint *values, uint points, uint op, uint reference,
                 uint write_mask, uint samples)
{
   const int factor =
      op == STENCIL_INVERT ? -1 : op != STENCIL_ZERO && op != STENCIL_REPLACE;
   const int step = op == STENCIL_REPLACE ? (int)reference
                    : op == STENCIL_INCR || op == STENCIL_INCR_WRAP ? 1
                    : op >= STENCIL_DECR                            ? -1
                                                                    : 0;
   const int least = op == STENCIL_DECR ? 0 : INT_MIN;
   const int most = op == STENCIL_INCR ? 255 : INT_MAX;

   for (uint s = 0; s < points; s++) {
      const uint result = clamp(factor * (int)values[s] + step, least, most);
      const uint mask = samples & BITFIELD_BIT(s) ? write_mask : 0;

      values[s] = (result & mask) | (values[s] & ~mask);
   }
}

/* Takes masks of samples, and returns those that pass both tests. */
static inline uint
test_stencil(uint *values, uint points, struct mygpu_stencil_face face,
             uint reference, uint covered, uint depth_passed)
{
   uint passed = 0;

   for (uint s = 0; s < points; s++) {
      values[s] &= 0xff;
      if (compare(face.compare, reference & face.value_mask,
                  values[s] & face.value_mask))
         passed |= BITFIELD_BIT(s);
   }

   /* The samples for each operation. Most draws have one at most. */
   uint outcomes = (passed & depth_passed) |
                   (covered & passed & ~depth_passed) << 8 |
                   (covered & ~passed) << 16;

   for (uint ops = face.ops; ops; ops >>= 8, outcomes >>= 8) {
      if ((ops & 0xff) != STENCIL_KEEP && (outcomes & 0xff))
         apply_stencil_op(values, points, ops & 0xff, reference,
                          face.write_mask, outcomes);
   }

   return passed & depth_passed;
}

/* What a pixel is tested with. A negative reference means the state's own. */
struct zs_test {
   const global struct mygpu_draw *draw;
   const global struct mygpu_prim *prim;
   uint flags;
   struct mygpu_compare depth_compare;
   int reference;
   uint format;
};

static inline uint
test_group(struct zs_test t, local uchar *group, const float *z, uint covered,
           uint points, bool stencil)
{
   struct zs_pixel zs = load_zs(group, t.format, points);
   uint depths[ZS_GROUP], passed = 0;
   bool passes[ZS_GROUP];

   for (uint s = 0; s < points; s++) {
      depths[s] = scale_depth(mygpu_saturate(z[s]), t.format);
      passes[s] = points == 1 ? covered : covered & BITFIELD_BIT(s);
      passes[s] &= compare(t.depth_compare, depths[s], zs.depth[s]);
      passed |= passes[s] ? BITFIELD_BIT(s) : 0;
   }

   if (stencil) {
      const struct mygpu_stencil_face face =
         t.draw->state.fragment->stencil[t.prim->flags & MYGPU_PRIM_FRONT];

      passed = test_stencil(zs.stencil, points, face,
                            t.reference < 0 ? face.reference : t.reference,
                            covered, passed);
      for (uint s = 0; s < points; s++)
         passes[s] =
            (t.flags & MYGPU_TEST_DEPTH_WRITE ? passed : 0) & BITFIELD_BIT(s);
   }

   for (uint s = 0; s < points; s++)
      zs.depth[s] = (passes[s] | !stencil) ? depths[s] : zs.depth[s];

   /* Another lane may have the other samples. */
   for (uint s = 0; s < points; s++) {
      const struct zs_pixel one = {{zs.depth[s]}, {zs.stencil[s]}};

      if (stencil ? covered >> s & 1
                  : passes[s] & !!(t.flags & MYGPU_TEST_DEPTH_WRITE))
         store_zs(group + s * mygpu_zs_size(t.format), &one, t.format, 1);
   }
   return passed;
}

static inline uint
test_groups(struct zs_test t, local uchar *pixel, const float *z, uint covered,
            uint points, bool stencil)
{
   if (points <= ZS_GROUP)
      return test_group(t, pixel, z, covered, points, stencil);

   const uint first = test_group(t, pixel, z, covered & BITFIELD_MASK(ZS_GROUP),
                                 ZS_GROUP, stencil);

   return first | test_group(t, pixel + ZS_GROUP * mygpu_zs_size(t.format),
                             z + ZS_GROUP, covered >> ZS_GROUP, ZS_GROUP,
                             stencil)
                     << ZS_GROUP;
}

/* Returns the covered samples that pass. */
static inline uint
test_depth_stencil(struct zs_test t, local uchar *pixel, float *z, uint covered,
                   uint points)
{
   if (t.flags & MYGPU_TEST_DEPTH_CLAMP) {
      const global struct mygpu_viewport *viewport =
         &t.draw->state.setup->viewports[t.prim->viewport];

      for (uint s = 0; s < points; s++)
         z[s] = fmin(fmax(z[s], viewport->depth_min), viewport->depth_max);
   }

   if (zs_has_stencil(t.format) && (t.flags & MYGPU_TEST_STENCIL))
      return test_groups(t, pixel, z, covered, points, true);
   return test_groups(t, pixel, z, covered, points, false);
}
