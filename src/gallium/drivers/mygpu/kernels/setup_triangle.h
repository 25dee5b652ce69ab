/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Triangles: clipping, facing, interpolation and polygon offset. */

#pragma once

#include "kernels/exact_planes.h"
#include "kernels/shape.h"

/* Triangles whose box is at most this wide and high are tested exactly. */
#define SMALL_TRIANGLE 3

/* In subpixels: a corner this far off is a poor origin for what is in view. */
#define HUGE_EXTENT (2048 * PIXEL)

/* A position in the view whose w is less has a finite sum. */
#define HUGE_W 1e30f

/* A triangle in the window, or the polygon that clipping left of it. */
struct outline {
   /* The triangle, or the largest in the polygon's fan. */
   struct window_point a, b, c;
   uint count;
   /* The corners in order, of which only four are held here. */
   int2 corners[4];
   int2 low, high;
   float max_z;
   uint clipped;
};

static inline void
outline_triangle(struct outline *o, struct window_point a,
                 struct window_point b, struct window_point c)
{
   *o = (struct outline){
      .a = a,
      .b = b,
      .c = c,
      .count = 3,
      .corners = {a.xy, b.xy, c.xy, a.xy},
      .low = min(a.xy, min(b.xy, c.xy)),
      .high = max(a.xy, max(b.xy, c.xy)),
      .max_z = fmax(a.z, fmax(b.z, c.z)),
   };
}

static inline long
triangle_area(int2 a, int2 b, int2 c)
{
   return cross_product(b - a, c - a);
}

static inline bool
faces_front(const global struct mygpu_setup_state *state, long area)
{
   return (area < 0) == !!(state->flags & MYGPU_SETUP_FRONT_CCW);
}

static inline enum mygpu_fill
triangle_fill(const global struct mygpu_setup_state *state, long area)
{
   return faces_front(state, area) ? state->front_fill : state->back_fill;
}

/* The corners that a warp's lanes hold, as clipped and then in the window. */
union polygon {
   struct fine_point points[MYGPU_WARP_SIZE];
   struct window_point projected[MYGPU_WARP_SIZE];
};

/* The whole warp must call this. */
static inline void
project_polygon(local union polygon *polygon, struct clip_team team, uint count,
                const global struct mygpu_viewport *viewport)
{
   const uint lane = mygpu_lane();
   const uint corner = lane - team.first_lane < count ? lane : team.first_lane;
   const struct window_point p =
      project(viewport, coarsen(polygon->points[corner]));

   mygpu_warp_barrier();
   polygon->projected[lane] = p;
   mygpu_warp_barrier();
}

/* What clipping leaves of a triangle. It waits in the slot's record while the
 * warp clips others, as there are not the registers for both.
 */
struct clipped_outline {
   struct window_point a, b, c;
   int2 low, high;
   float max_z;
   uint count;
};
static_assert(sizeof(struct clipped_outline) <= sizeof(struct mygpu_prim),
              "it fits a slot");

/* Where a slot keeps its clipped polygon. */
struct clip_memory {
   global struct clipped_outline *outline;
   /* These stay, for the tiles. */
   global int2 *corners;
};

static inline void
store_polygon(struct clip_memory to, const local struct window_point *polygon,
              uint count)
{
   const int2 hub = polygon[0].xy;
   int2 last = polygon[1].xy, low = min(hub, last), high = max(hub, last);
   float max_z = fmax(polygon[0].z, polygon[1].z);
   long largest = -1;
   uint third = 2;

   to.corners[0] = hub;
   to.corners[1] = last;

   for (uint i = 2; i < count; i++) {
      const int2 xy = polygon[i].xy;
      const long area = abs(triangle_area(hub, last, xy));

      if (area > largest) {
         largest = area;
         third = i;
      }

      to.corners[i] = last = xy;
      low = min(low, xy);
      high = max(high, xy);
      max_z = fmax(max_z, polygon[i].z);
   }

   *to.outline = (struct clipped_outline){
      polygon[0], polygon[third - 1], polygon[third], low, high, max_z, count,
   };
}

static inline void
load_polygon(struct outline *o, struct clip_memory from)
{
   const struct clipped_outline c = *from.outline;

   *o = (struct outline){
      .a = c.a,
      .b = c.b,
      .c = c.c,
      .count = c.count,
      .corners = {from.corners[0], from.corners[1], from.corners[2],
                  from.corners[c.count > 3 ? c.count - 1 : 0]},
      .low = c.low,
      .high = c.high,
      .max_z = c.max_z,
      .clipped = true,
   };
}

/* Whether a triangle is so far inside that no plane of the frustum need be
 * looked at. A filled one outside the view is then dropped for its empty box.
 */
static inline bool
is_well_inside(struct shaded v)
{
   const float near = v.state->flags & MYGPU_SETUP_HALF_Z ? 0.0f : -INFINITY;
   const float4 a = shaded_point(v, 0).position,
                b = shaded_point(v, 1).position,
                c = shaded_point(v, 2).position;
   bool inside = (fmin(a.z, fmin(b.z, c.z)) >= near) &
                 (fmax(a.w, fmax(b.w, c.w)) < HUGE_W);

   for (uint i = 0; i < 3; i++) {
      const float4 p = shaded_point(v, i).position;
      const float reach = v.viewport->safe_reach * p.w;

      inside &= (fabs(p.x) < reach) & (fabs(p.y) < reach) & (fabs(p.z) <= p.w);
   }

   return inside;
}

/* Returns the planes that a live triangle must be clipped to, and ends its life
 * if it is hidden. It has no room to be clipped if culling saw no need, which
 * only memory that has changed since can belie. The whole warp must call this.
 */
static inline uint
cutting_planes(struct shaded v, bool filled, bool has_room, bool *live)
{
   const bool is_plain = filled & !has_user_planes(v.state);
   const bool inside = is_plain & is_well_inside(v);
   uint planes = 0;

   if (!mygpu_all(inside | !*live)) {
      uint all_outside = ~0u;

      for (uint i = 0; i < 3; i++) {
         const float4 position = shaded_point(v, i).position;
         const uint user = user_outcode(v, pick(v.at, i), v.state->planes);

         *live &= position_is_finite(position);
         all_outside &= frustum_outcode(v, position, v.viewport->view) | user;
         planes |= frustum_outcode(v, position, v.viewport->guard) | user;
      }
      *live &= (inside | !all_outside) & (has_room | !planes);
      planes = *live ? planes : 0;
   }

   return planes;
}

/* Returns whether a polygon is left of a triangle that has planes. The whole
 * warp must call this.
 */
static inline bool
clip_triangles(struct shaded v, uint planes, struct clip_memory memory,
               local union polygon *polygon)
{
   const global struct mygpu_setup_state *state = v.state;
   bool result = false;
   const uint size = mygpu_any(3 + mygpu_bit_count(planes) > SMALL_TEAM)
                        ? MYGPU_WARP_SIZE
                        : SMALL_TEAM;
   const struct clip_team team = {mygpu_lane() & -size, size};

   /* The teams take the first triangles that are left, in order. */
   for (uint left; (left = mygpu_ballot(planes));) {
      const uint clipped_at = mygpu_rank(left) * size;

      for (uint i = SMALL_TEAM; i < MYGPU_WARP_SIZE; i += SMALL_TEAM)
         left &= team.first_lane >= i ? left - 1 : ~0u;

      const uint owner = left ? mygpu_find_lsb(left) : 0;
      const uint their_planes = mygpu_shuffle(planes, owner);
      struct shaded theirs = v;

      theirs.viewport =
         &state->viewports[mygpu_shuffle(v.viewport_index, owner)];
      theirs.at =
         (uint3)(mygpu_shuffle(v.at.x, owner), mygpu_shuffle(v.at.y, owner),
                 mygpu_shuffle(v.at.z, owner));

      const uint their_count =
         clip_triangle(theirs, left ? their_planes : 0, team,
                       &polygon->points[team.first_lane]);
      const uint count =
         mygpu_shuffle(their_count, clipped_at % MYGPU_WARP_SIZE);

      project_polygon(polygon, team, their_count, theirs.viewport);
      if (planes && clipped_at < MYGPU_WARP_SIZE) {
         planes = 0;
         if (count >= 3) {
            store_polygon(memory, &polygon->projected[clipped_at], count);
            result = true;
         }
      }
   }

   return result;
}

static inline void
outline_whole(struct outline *o, struct shaded v)
{
   outline_triangle(o, project(v.viewport, shaded_point(v, 0)),
                    project(v.viewport, shaded_point(v, 1)),
                    project(v.viewport, shaded_point(v, 2)));
}

static inline void
set_triangle_planes(struct shape *shape, const struct outline *o, long area)
{
   const float2 u = in_pixels(o->b.xy - o->a.xy);
   const float2 v = in_pixels(o->c.xy - o->a.xy);
   const float scale = area ? (float)(PIXEL * PIXEL) / (float)area : 0.0f;

   set_planes(shape, o->a, o->b, o->c, (float2)(v.y, -v.x) * scale,
              (float2)(-u.y, u.x) * scale);
}

/* The step between floats at the primitive's greatest depth. On a slope it must
 * also outlast both roundings in sample_depth, whose first sum can be larger.
 */
static inline float
float_depth_unit(struct mygpu_plane depth, const struct outline *o)
{
   const float height = in_pixels(o->high - o->low).y;
   const float first_sum = fma(fabs(depth.dy), height, fabs(depth.at_origin));
   const float largest =
      depth.dx == 0 && depth.dy == 0 ? o->max_z : 2 * fmax(o->max_z, first_sum);

   return as_float(as_uint(largest) & 0x7f800000) * 0x1p-23f;
}

static inline float
polygon_offset(const global struct mygpu_setup_state *state,
               struct mygpu_plane depth, const struct outline *o)
{
   float units = state->offset_units;

   if (state->flags & MYGPU_SETUP_FLOAT_DEPTH)
      units *= float_depth_unit(depth, o);

   const float offset =
      fma(fmax(fabs(depth.dx), fabs(depth.dy)), state->offset_scale, units);
   const float limit = state->offset_clamp;

   return limit > 0   ? fmin(offset, limit)
          : limit < 0 ? fmax(offset, limit)
                      : offset;
}

/* Replaces the stored planes of a triangle that is clipped or huge. This comes
 * last, when there are registers to spare for doubles.
 */
static inline void
refine_planes(global struct mygpu_prim *prim, struct shaded v,
              const struct outline *o)
{
   const int extent = max(o->high.x - o->low.x, o->high.y - o->low.y);
   const float inverse_w =
      fmax(o->a.weights.x, fmax(o->b.weights.x, o->c.weights.x));

   if ((o->clipped || extent >= HUGE_EXTENT) &&
       set_exact_planes(prim, v, o->low, o->high, inverse_w) &&
       (v.state->offset_fills & BITFIELD_BIT(MYGPU_FILL_SOLID)))
      prim->depth.at_origin += polygon_offset(v.state, prim->depth, o);
}

static inline bool
quad_is_convex(const struct shape *shape)
{
   bool convex = true;

   for (uint i = 0; i < 4; i++) {
      convex &=
         triangle_area(get_corner(shape, i), get_corner(shape, (i + 1) % 4),
                       get_corner(shape, (i + 2) % 4)) > 0;
   }

   return convex;
}

/* Whether any centre of a square of pixels is inside the edges. */
static inline bool
hits_square(const edge_function edges[3], int side)
{
   bool hit = false;

   for (int y = 0; y < side; y++) {
      int outside[SMALL_TRIANGLE] = {0};

      for (uint i = 0; i < 3; i++)
         apply_edge(outside, edges[i], (int2)(0, y), 1, side);
      hit |= any_inside(outside, side);
   }

   return hit;
}

static inline bool
test_samples(const int2 corners[3], int2 first, int2 last, int slack,
             uint samples)
{
   const int shift = grid_shift(samples);
   const int2 origin = first * PIXEL + grid_start(samples);
   edge_function edges[3];

   for (uint i = 0; i < 3; i++) {
      const int2 from = corners[i] - origin, to = corners[(i + 1) % 3] - origin;

      edges[i] = (int3)(from.y - to.y, to.x - from.x,
                        (uint)from.x * to.y - (uint)from.y * to.x);
   }

   if (slack) {
      for (uint i = 0; i < 3; i++)
         edges[i].z += slack * (abs(edges[i].x) + abs(edges[i].y));
   }
   for (uint i = 0; i < 3; i++)
      edges[i].z >>= shift;

   /* With no loop, and maybe some pixels outside the box. */
   if (samples == 1) {
      return mygpu_any(max(last.x, last.y) > 1)
                ? hits_square(edges, SMALL_TRIANGLE)
                : hits_square(edges, 2);
   }

   int2 pixel = 0;
   bool hit;

   do {
      int outside[MYGPU_MAX_SAMPLES] = {0};

      for (uint i = 0; i < 3; i++)
         apply_edge(outside, edges[i], pixel, samples, 1);
      hit = any_inside(outside, samples);
      pixel = next_in_box(pixel, (int4)(0, 0, last));
   } while (!hit & (pixel.y <= last.y));

   return hit;
}

/*
 * Most small triangles fall between the samples, and no tile need see them.
 * This takes one of positive area, under 2^15 subpixels across, and the pixels
 * to look in. A sample on an edge, or within some subpixels of slack, counts.
 */
static inline bool
may_hit_a_sample(int2 a, int2 b, int2 c, int2 low, int2 high, int slack,
                 uint samples)
{
   const int2 corners[3] = {a, b, c};
   const int2 last = high - low;
   bool hit = true;

   if (max(last.x, last.y) < SMALL_TRIANGLE) {
      if (samples == 1)
         hit = test_samples(corners, low, last, slack, 1);
      else if (samples == 4)
         hit = test_samples(corners, low, last, slack, 4);
   }

   return hit;
}

/* Sets the corners and the box. Returns whether any pixel is in that. */
static inline bool
bound_solid(struct shape *shape, struct shaded v, const struct outline *o,
            long area)
{
   const int2 *corners = o->corners;
   const int2 last = o->count == 3 ? corners[2] : corners[3];

   /* Reversed, if need be. A triangle's fourth corner repeats its first. */
   set_corner(shape, 0, corners[0]);
   set_corner(shape, 1, area < 0 ? last : corners[1]);
   set_corner(shape, 2, area < 0 && o->count == 3 ? corners[1] : corners[2]);
   set_corner(shape, 3, area < 0 && o->count != 3 ? corners[1] : corners[3]);
   set_box(shape, o->low, o->high);

   return scissor_shape(shape, v.viewport->scissored_view);
}

/* Returns whether it is live, and may cover a pixel. */
static inline bool
setup_solid(struct shape *shape, struct shaded v, const struct outline *o,
            long area, bool live)
{
   shape->prim.flags |= v.state->flags & MYGPU_SETUP_POLYGON_STIPPLE;
   live &= bound_solid(shape, v, o, area) & (area != 0);

   if (o->count != 3) {
      shape->prim.corner_count = o->count;
      shape->prim.flags |= o->count == 4 && quad_is_convex(shape)
                              ? MYGPU_PRIM_QUAD
                              : MYGPU_PRIM_POLYGON;
   }
   return live;
}

static inline bool
solid_may_hit(const struct shape *shape)
{
   const uint kind = MYGPU_PRIM_SMALL | MYGPU_PRIM_QUAD | MYGPU_PRIM_POLYGON;

   return (shape->prim.flags & kind) != MYGPU_PRIM_SMALL ||
          may_hit_a_sample(get_corner(shape, 0), get_corner(shape, 1),
                           get_corner(shape, 2), shape->low, shape->high, 0,
                           shape->samples);
}
