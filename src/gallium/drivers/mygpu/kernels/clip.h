/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Clipping. It makes no new vertices in memory: a cut point only carries the
 * weights of the original three, which shaders interpolate from.
 */

#pragma once

#include "kernels/intrinsics.h"
#include "kernels/pipeline.h"

#define CLIP_MAX_CORNERS (3 + MYGPU_FRUSTUM_PLANES + MYGPU_USER_PLANES)

struct clip_point {
   float4 position;
   float3 weights;
};

/* The shaded vertices of one primitive. */
struct shaded {
   const global struct mygpu_setup_state *state;
   const global struct mygpu_viewport *viewport;
   const global uchar *arena;
   uint3 at;
};

static inline float
shaded_float(struct shaded v, uint at, uint offset)
{
   return *(const global float *)(v.arena + at + offset);
}

static inline struct clip_point
shaded_point(struct shaded v, uint corner)
{
   return (struct clip_point){
      *(const global float4 *)(v.arena + pick(v.at, corner)),
      (float3)(corner == 0, corner == 1, corner == 2),
   };
}

static inline bool
position_is_finite(float4 p)
{
   return fabs(p.x) + fabs(p.y) + fabs(p.z) + fabs(p.w) < INFINITY;
}

static inline float
frustum_distance(float4 p, uint plane, struct mygpu_clip_limits limits,
                 uint flags)
{
   switch (plane) {
   case 0:
      return fma(-limits.x0, p.w, p.x);
   case 1:
      return fma(limits.x1, p.w, -p.x);
   case 2:
      return fma(-limits.y0, p.w, p.y);
   case 3:
      return fma(limits.y1, p.w, -p.y);
   case 4:
      return flags & MYGPU_SETUP_HALF_Z ? p.z : p.z + p.w;
   default:
      return p.w - p.z;
   }
}

static inline float
user_distance(struct shaded v, uint at, uint plane)
{
   return shaded_float(
      v, at, v.state->clip_offset + 4 * (plane - MYGPU_FRUSTUM_PLANES));
}

static inline float
clip_distance(struct shaded v, struct clip_point p, uint plane,
              struct mygpu_clip_limits limits)
{
   if (plane < MYGPU_FRUSTUM_PLANES)
      return frustum_distance(p.position, plane, limits, v.state->flags);

   return fma(p.weights.x, user_distance(v, v.at.x, plane),
              fma(p.weights.y, user_distance(v, v.at.y, plane),
                  p.weights.z * user_distance(v, v.at.z, plane)));
}

/* The enabled frustum planes that a position is outside. */
static inline uint
frustum_outcode(struct shaded v, float4 position,
                struct mygpu_clip_limits limits)
{
   uint code = 0;

   for (uint i = 0; i < MYGPU_FRUSTUM_PLANES; i++) {
      if (frustum_distance(position, i, limits, v.state->flags) < 0)
         code |= 1 << i;
   }

   return code & v.state->planes;
}

/* The shader's planes, of those given, that a vertex is outside. */
static inline uint
user_outcode(struct shaded v, uint at, uint planes)
{
   uint code = 0;

   for (uint left = planes & ~BITFIELD_MASK(MYGPU_FRUSTUM_PLANES); left;
        left &= left - 1) {
      if (!(user_distance(v, at, mygpu_find_lsb(left)) >= 0))
         code |= left & -left;
   }

   return code;
}

static inline bool
is_culled(struct shaded v, uint corners)
{
   uint planes = v.state->cull_planes;

   for (uint i = 0; i < corners && planes; i++)
      planes = user_outcode(v, pick(v.at, i), planes);
   return planes;
}

/* Always from the inside end, so that neighbours cut an edge identically. */
static inline struct clip_point
cut_edge(struct clip_point in, float in_distance, struct clip_point out,
         float out_distance)
{
   const float t = in_distance / (in_distance - out_distance);

   return (struct clip_point){
      fma((float4)(t), out.position - in.position, in.position),
      fma((float3)(t), out.weights - in.weights, in.weights),
   };
}

/* Returns whether anything is left. */
static inline bool
clip_line(struct shaded v, struct clip_point *a, struct clip_point *b,
          uint planes, struct mygpu_clip_limits limits)
{
   for (; planes; planes &= planes - 1) {
      const float da = clip_distance(v, *a, mygpu_find_lsb(planes), limits);
      const float db = clip_distance(v, *b, mygpu_find_lsb(planes), limits);

      if (!(da >= 0) && !(db >= 0))
         return false;

      if (!(db >= 0))
         *b = cut_edge(*a, da, *b, db);
      else if (!(da >= 0))
         *a = cut_edge(*b, db, *a, da);
   }

   return true;
}

/* The whole warp clips one triangle, with a lane for each of the polygon's
 * corners, which needs no arrays on the stack. Returns how many there are.
 */
static inline uint
clip_triangle(struct shaded v, uint planes, local struct clip_point *polygon)
{
   const uint lane = mygpu_lane();
   uint count = 3;

   mygpu_warp_barrier();
   if (lane < count)
      polygon[lane] = shaded_point(v, lane);

   for (; planes && count >= 3; planes &= planes - 1) {
      mygpu_warp_barrier();

      const bool live = lane < count;
      const struct clip_point p = polygon[live ? lane : 0];
      const struct clip_point q = polygon[lane + 1 < count ? lane + 1 : 0];
      const float dp =
         clip_distance(v, p, mygpu_find_lsb(planes), v.viewport->guard);
      const float dq =
         clip_distance(v, q, mygpu_find_lsb(planes), v.viewport->guard);

      const bool keep = live && dp >= 0;
      const bool cut = live && (dp >= 0) != (dq >= 0);
      const uint kept = mygpu_ballot(keep), cuts = mygpu_ballot(cut);
      const uint at = mygpu_rank(kept) + mygpu_rank(cuts);

      /* Rounding can add more than the one corner that a plane should. */
      const uint room = count + 1;

      mygpu_warp_barrier();
      if (keep && at < room)
         polygon[at] = p;
      if (cut && at + keep < room)
         polygon[at + keep] =
            keep ? cut_edge(p, dp, q, dq) : cut_edge(q, dq, p, dp);

      count = min(mygpu_bit_count(kept) + mygpu_bit_count(cuts), room);
   }

   mygpu_warp_barrier();
   return count;
}
