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
load_zs(const local uchar *pixel, uint format, uint samples)
{
   struct zs_pixel zs = {0};
   uint8 words = 0;

   if (format == MYGPU_ZS_Z16 && samples == 1)
      words.s0 = *(const local ushort *)pixel;
   else if (format == MYGPU_ZS_Z16)
      words.lo = convert_uint4(*(const local ushort4 *)pixel);
   else if (format == MYGPU_ZS_Z32F_S8 && samples == 1)
      words.s04 = *(const local uint2 *)pixel;
   else if (format == MYGPU_ZS_Z32F_S8)
      words.s04152637 = (uint8)(((const local uint4 *)pixel)[0],
                                ((const local uint4 *)pixel)[1]);
   else if (samples == 1)
      words.s0 = *(const local uint *)pixel;
   else
      words.lo = *(const local uint4 *)pixel;

   if (format == MYGPU_ZS_Z24_S8)
      words = (uint8)(words.lo & 0xffffff, words.lo >> 24);

   vstore4(words.lo, 0, zs.depth);
   vstore4(words.hi, 0, zs.stencil);
   return zs;
}

static inline void
store_zs(local uchar *pixel, const struct zs_pixel *zs, uint format,
         uint samples)
{
   uint8 words = (uint8)(vload4(0, zs->depth), vload4(0, zs->stencil));

   if (format == MYGPU_ZS_Z24_S8)
      words.lo |= words.hi << 24;

   if (format == MYGPU_ZS_Z16 && samples == 1) {
      *(local ushort *)pixel = words.s0;
   } else if (format == MYGPU_ZS_Z16) {
      *(local ushort4 *)pixel = convert_ushort4(words.lo);
   } else if (format == MYGPU_ZS_Z32F_S8 && samples == 1) {
      *(local uint2 *)pixel = words.s04;
   } else if (format == MYGPU_ZS_Z32F_S8) {
      ((local uint4 *)pixel)[0] = words.s0415;
      ((local uint4 *)pixel)[1] = words.s2637;
   } else if (samples == 1) {
      *(local uint *)pixel = words.s0;
   } else {
      *(local uint4 *)pixel = words.lo;
   }
}

/* The one expression for a sample's depth, whatever the tile or the path. The
 * corner is from the primitive's origin, and adding subpixels to it is exact.
 */
static inline float
sample_depth(float3 plane, float2 corner, int2 subpixels)
{
   const float2 p = corner + convert_float2(subpixels) * (1.0f / PIXEL);

   return fma(plane.y, p.x, fma(plane.z, p.y, plane.x));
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

static inline uint
stored_depth(float z, uint format)
{
   z = mygpu_saturate(z);

   const float scale = mygpu_depth_scale(format);
   return scale > 0 ? convert_uint(rint(z * scale)) : as_uint(z);
}

static inline bool
compare(struct mygpu_compare c, uint a, uint b)
{
   return a - b - c.first < c.count;
}

static inline uint
stencil_op(uint op, uint value, uint reference)
{
   const int step = op == STENCIL_INCR || op == STENCIL_INCR_WRAP   ? 1
                    : op == STENCIL_DECR || op == STENCIL_DECR_WRAP ? -1
                                                                    : 0;
   int result = value + step;

   result = op <= STENCIL_DECR ? clamp(result, 0, 255) : result;
   result = op == STENCIL_ZERO ? 0 : result;
   result = op == STENCIL_REPLACE ? reference : result;
   return op == STENCIL_INVERT ? ~value : result;
}

/* Updates a covered sample's value. Returns whether it passes. */
static inline bool
test_stencil(uint *value, struct mygpu_stencil_face face, uint reference,
             bool covered, bool depth_passed)
{
   const uint old = *value & 0xff;
   const bool pass =
      compare(face.compare, reference & face.value_mask, old & face.value_mask);
   const uint op = !pass          ? face.fail_op
                   : depth_passed ? face.pass_op
                                  : face.depth_fail_op;
   const uint mask = covered ? face.write_mask : 0;

   *value = (stencil_op(op, old, reference) & mask) | (old & ~mask);
   return pass;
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

static inline void
test_group(struct zs_test t, local uchar *group, const float *z, int *outside,
           uint points, bool stencil)
{
   struct zs_pixel zs = load_zs(group, t.format, points);
   struct mygpu_stencil_face face;

   if (stencil)
      face = t.draw->state.fragment->stencil[t.prim->flags & MYGPU_PRIM_FRONT];

   for (uint s = 0; s < points; s++) {
      const uint depth = stored_depth(z[s], t.format);
      const bool covered = outside[s] >= 0;
      bool pass = covered & compare(t.depth_compare, depth, zs.depth[s]);

      if (stencil) {
         pass &= test_stencil(&zs.stencil[s], face,
                              t.reference < 0 ? face.reference : t.reference,
                              covered, pass);
      }

      zs.depth[s] = pass && (!stencil || (t.flags & MYGPU_TEST_DEPTH_WRITE))
                       ? depth
                       : zs.depth[s];
      outside[s] = pass ? 0 : -1;
   }

   if (stencil || (t.flags & MYGPU_TEST_DEPTH_WRITE))
      store_zs(group, &zs, t.format, points);
}

static inline void
test_groups(struct zs_test t, local uchar *pixel, const float *z, int *outside,
            uint points, bool stencil)
{
   test_group(t, pixel, z, outside, min(points, (uint)ZS_GROUP), stencil);

   if (points > ZS_GROUP) {
      test_group(t, pixel + ZS_GROUP * mygpu_zs_size(t.format), z + ZS_GROUP,
                 outside + ZS_GROUP, ZS_GROUP, stencil);
   }
}

/* Sets the sign of outside[s] for the points that fail. */
static inline void
test_depth_stencil(struct zs_test t, local uchar *pixel, float *z, int *outside,
                   uint points)
{
   if (t.flags & MYGPU_TEST_DEPTH_CLAMP) {
      const global struct mygpu_viewport *viewport =
         &t.draw->state.setup->viewports[t.prim->viewport];

      for (uint s = 0; s < points; s++)
         z[s] = fmin(fmax(z[s], viewport->depth_min), viewport->depth_max);
   }

   if (zs_has_stencil(t.format) && (t.flags & MYGPU_TEST_STENCIL))
      test_groups(t, pixel, z, outside, points, true);
   else
      test_groups(t, pixel, z, outside, points, false);
}
