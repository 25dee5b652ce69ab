/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Parts of fragment shaders, which the driver inlines into each variant. */

#include "kernels/depth_stencil.h"

static inline float2
from_origin(const global struct mygpu_prim *prim, float2 position)
{
   return position - (float2)(prim->origin_x, prim->origin_y);
}

static inline float
plane_at(const global struct mygpu_plane *plane, float2 p)
{
   return fma(plane->dx, p.x, fma(plane->dy, p.y, plane->at_origin));
}

static inline float2
linear_weights(const global struct mygpu_prim *prim, float2 position)
{
   const float2 p = from_origin(prim, position);

   return (float2)(plane_at(&prim->weights[1], p),
                   plane_at(&prim->weights[2], p));
}

/* The weights of the second and third vertices. */
float2
mygpu_perspective_weights(const global struct mygpu_prim *prim, float2 position)
{
   return linear_weights(prim, position) /
          plane_at(&prim->weights[0], from_origin(prim, position));
}

float2
mygpu_window_weights(const global struct mygpu_prim *prim,
                     const global uchar *arena, float2 position)
{
   const global float *b =
      (const global float *)(arena + prim->weights[1].vertex);
   const global float *c =
      (const global float *)(arena + prim->weights[2].vertex);

   /* Each vertex's w. */
   return linear_weights(prim, position) * (float2)(b[3], c[3]);
}

float2
mygpu_sprite_coord(const global struct mygpu_prim *prim, float2 position)
{
   return linear_weights(prim, position);
}

float4
mygpu_frag_coord(const global struct mygpu_prim *prim, float2 position)
{
   const float2 p = from_origin(prim, position);

   return (float4)(position, plane_at(&prim->depth, p),
                   plane_at(&prim->weights[0], p));
}

float2
mygpu_sample_position(uint sample, uint samples)
{
   return convert_float2(
             sample_in_subpixels(sample % MYGPU_MAX_SAMPLES, samples)) *
          (1.0f / PIXEL);
}

/* Where in its pixel a fragment is inside the primitive. */
float2
mygpu_centroid(uint coverage, uint samples)
{
   if (coverage == 0 || coverage == BITFIELD_MASK(samples))
      return 0.5f;

   return mygpu_sample_position(mygpu_find_lsb(coverage), samples);
}

/* How much of a pixel a smooth point or line covers. */
float
mygpu_smooth_coverage(const global struct mygpu_prim *prim, float2 position)
{
   const float radius = prim->smooth_radius;
   const float2 weights = linear_weights(prim, position);
   const float2 d = (weights - 0.5f) * (2.0f * radius);
   const float distance = prim->flags & MYGPU_PRIM_POINT
                             ? native_sqrt(fma(d.x, d.x, d.y * d.y))
                             : fabs(weights.y);

   return radius > 0 ? mygpu_saturate(radius - distance) : 1.0f;
}

/* Returns the covered samples that pass. */
static inline uint
test_late(const global struct mygpu_draw *draw,
          const global struct mygpu_prim *prim, local uchar *pixel,
          float2 corner, uint covered, uint has_depth, float depth,
          int reference, uint format, uint samples)
{
   const global struct mygpu_fragment_state *state = draw->state.fragment;
   const float3 plane =
      (float3)(prim->depth.at_origin, prim->depth.dx, prim->depth.dy);
   const struct zs_test test = {
      draw, prim, state->flags, state->depth_compare, reference, format,
   };
   float z[MYGPU_MAX_SAMPLES];

   find_depths(z, plane, from_origin(prim, corner), state->flags, samples);
   for (uint s = 0; s < samples; s++)
      z[s] = has_depth ? depth : z[s];

   return test_depth_stencil(test, pixel, z, covered, samples);
}

/* A function for each count, so that the loops over samples are unrolled. */
#define DEFINE_TEST_LATE(samples)                                              \
   uint mygpu_test_late_##samples(                                             \
      const global struct mygpu_draw *draw,                                    \
      const global struct mygpu_prim *prim, local uchar *pixel, float2 corner, \
      uint covered, uint has_depth, float depth, int reference, uint format)   \
   {                                                                           \
      return test_late(draw, prim, pixel, corner, covered, has_depth, depth,   \
                       reference, format, samples);                            \
   }

DEFINE_TEST_LATE(1)
DEFINE_TEST_LATE(4)
DEFINE_TEST_LATE(8)
