/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Clipping. It makes no new vertices in memory: a cut point only carries the
 * weights of the original three, which shaders interpolate from.
 *
 * It works in doubles. A floor's corners can be a million times as far away as
 * the near plane, and floats would leave no digits of where that cuts it.
 */

#pragma once

#include "kernels/intrinsics.h"
#include "abi/pipeline.h"

/* The far plane follows it. */
#define NEAR_PLANE 4

_Static_assert(3 + MYGPU_FRUSTUM_PLANES + MYGPU_USER_PLANES <= MYGPU_WARP_SIZE,
               "each corner of a polygon has a lane");

struct clip_point {
   float4 position;
   float3 weights;
};

/* The same, between one cut and the next. */
struct fine_point {
   double x, y, z, w;
   /* Of the second and third vertices. */
   double b, c;
} MYGPU_ALIGNED;

/* The shaded vertices of one primitive. */
struct shaded {
   const global struct mygpu_setup_state *state;
   const global struct mygpu_viewport *viewport;
   const global uchar *arena;
   uint3 at;
   uint viewport_index;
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
has_user_planes(const global struct mygpu_setup_state *state)
{
   return state->planes >> MYGPU_FRUSTUM_PLANES;
}

static inline bool
position_is_finite(float4 p)
{
   return fabs(p.x) + fabs(p.y) + fabs(p.z) + fabs(p.w) < INFINITY;
}

static inline struct fine_point
refine(struct clip_point p)
{
   return (struct fine_point){p.position.x, p.position.y, p.position.z,
                              p.position.w, p.weights.y,  p.weights.z};
}

static inline struct clip_point
coarsen(struct fine_point p)
{
   return (struct clip_point){(float4)(p.x, p.y, p.z, p.w),
                              (float3)(1 - p.b - p.c, p.b, p.c)};
}

#define DEFINE_FRUSTUM_DISTANCE(type, point)                                   \
   static inline OVERLOAD type frustum_distance(                               \
      point p, uint plane, struct mygpu_clip_limits limits, uint flags)        \
   {                                                                           \
      switch (plane) {                                                         \
      case 0:                                                                  \
         return fma(-(type)limits.x0, p.w, p.x);                               \
      case 1:                                                                  \
         return fma((type)limits.x1, p.w, -p.x);                               \
      case 2:                                                                  \
         return fma(-(type)limits.y0, p.w, p.y);                               \
      case 3:                                                                  \
         return fma((type)limits.y1, p.w, -p.y);                               \
      case NEAR_PLANE:                                                         \
         return flags & MYGPU_SETUP_HALF_Z ? p.z : p.z + p.w;                  \
      default:                                                                 \
         return p.w - p.z;                                                     \
      }                                                                        \
   }

DEFINE_FRUSTUM_DISTANCE(float, float4)
DEFINE_FRUSTUM_DISTANCE(double, struct fine_point)

static inline float
user_distance(struct shaded v, uint at, uint plane)
{
   return shaded_float(
      v, at, v.state->clip_offset + 4 * (plane - MYGPU_FRUSTUM_PLANES));
}

static inline double
clip_distance(struct shaded v, struct fine_point p, uint plane,
              struct mygpu_clip_limits limits)
{
   if (plane < MYGPU_FRUSTUM_PLANES)
      return frustum_distance(p, plane, limits, v.state->flags);

   return (1 - p.b - p.c) * user_distance(v, v.at.x, plane) +
          p.b * user_distance(v, v.at.y, plane) +
          p.c * user_distance(v, v.at.z, plane);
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

static inline struct fine_point
point_between(struct fine_point a, struct fine_point b, double t)
{
   return (struct fine_point){
      fma(t, b.x - a.x, a.x), fma(t, b.y - a.y, a.y), fma(t, b.z - a.z, a.z),
      fma(t, b.w - a.w, a.w), fma(t, b.b - a.b, a.b), fma(t, b.c - a.c, a.c),
   };
}

/* Returns whether anything is left. */
static inline bool
clip_line(struct shaded v, struct clip_point *from, struct clip_point *to,
          uint planes, struct mygpu_clip_limits limits)
{
   const struct fine_point a = refine(*from), b = refine(*to);
   double start = 0, end = 1;

   for (; planes; planes &= planes - 1) {
      const double da = clip_distance(v, a, mygpu_find_lsb(planes), limits);
      const double db = clip_distance(v, b, mygpu_find_lsb(planes), limits);
      const double cut = da / (da - db);

      start = !(da >= 0) && !(cut <= start) ? cut : start;
      end = !(db >= 0) && !(cut >= end) ? cut : end;
      if ((!(da >= 0) && !(db >= 0)) || !(start < end))
         return false;
   }

   *from = coarsen(point_between(a, b, start));
   *to = coarsen(point_between(a, b, end));
   return true;
}

static inline local double2 *
pair_of(local struct fine_point *point, uint index)
{
   return (local double2 *)point + index;
}

/* The lanes that clip one triangle together, with one for each corner of its
 * polygon. That needs no arrays on the stack.
 */
struct clip_team {
   uint first_lane, size;
};

/* A plane adds at most one corner, so few triangles need a larger team. */
#define SMALL_TEAM 8

static inline uint
team_ballot(struct clip_team team, bool condition)
{
   return mygpu_ballot(condition) >> team.first_lane & ~0u >> (32 - team.size);
}

/* Returns the number of corners. A team with no triangle has no planes. The
 * whole warp must call this.
 */
static inline uint
clip_triangle(struct shaded v, uint planes, struct clip_team team,
              local struct fine_point *polygon)
{
   const uint lane = mygpu_lane() - team.first_lane;
   uint count = 3;

   mygpu_warp_barrier();
   if (lane < count)
      polygon[lane] = refine(shaded_point(v, lane));

   while (mygpu_any(planes)) {
      mygpu_warp_barrier();

      const bool live = planes && lane < count;
      const uint here = live ? lane : 0, next = lane + 1 < count ? lane + 1 : 0;
      const double mine =
         clip_distance(v, polygon[here], planes ? mygpu_find_lsb(planes) : 0,
                       v.viewport->guard);
      const double theirs =
         as_double(mygpu_shuffle(as_ulong(mine), team.first_lane + next));

      const bool keep = live && mine >= 0;
      const bool cut = live && (mine >= 0) != (theirs >= 0);
      const uint kept = team_ballot(team, keep), cuts = team_ballot(team, cut);
      const uint below = (1u << lane) - 1;
      const uint at =
         mygpu_bit_count(kept & below) + mygpu_bit_count(cuts & below);

      /* Always from the inside end, so that neighbours cut an edge identically.
       */
      const double inside = keep ? mine : theirs,
                   outside = keep ? theirs : mine;
      const double t = inside / (inside - outside);

      /* Rounding can add more than the one corner that a plane should. */
      const uint room = count + 1;

      /* Two members at a time: whole points would take so many registers that
       * half as many warps fit an SM.
       */
      for (uint i = 0; i < sizeof(*polygon) / sizeof(double2); i++) {
         const double2 from = *pair_of(&polygon[keep ? here : next], i);
         const double2 to = *pair_of(&polygon[keep ? next : here], i);

         mygpu_warp_barrier();
         if (keep && at < room)
            *pair_of(&polygon[at], i) = from;
         if (cut && at + keep < room)
            *pair_of(&polygon[at + keep], i) =
               fma((double2)(t), to - from, from);
      }

      if (planes)
         count = min(mygpu_bit_count(kept) + mygpu_bit_count(cuts), room);
      planes = count >= 3 ? planes & (planes - 1) : 0;
   }

   mygpu_warp_barrier();
   return count;
}
