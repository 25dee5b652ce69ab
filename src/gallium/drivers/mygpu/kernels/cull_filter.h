/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The first of culling's two tests. Every triangle takes it, so it is short. It
 * drops only what set-up surely would, and queues the rest for the second.
 */

#pragma once

#include "kernels/setup_triangle.h"
#include "abi/cull.h"

/* Room for a warp's triangles, after less than a warp's. */
#define CULL_QUEUE (2 * MYGPU_WARP_SIZE)

/* In subpixels. Twice the area of a triangle this wide fits 32 bits. */
#define FILTERED_EXTENT (1 << 15)

/* Clipping snaps new corners, which can move an edge by this many subpixels. */
#define CLIPPED_SLACK 3

/* Adding this to a coordinate in the guard band rounds it to a whole number,
 * which is then the difference of the two floats' bits. Any other value, NaN
 * included, lands outside the band.
 */
#define SNAP_BIAS (0x1p23f + 0x1p21f)

/* Marks a queued triangle that set-up must look at whatever it covers. */
#define QUEUED_UNTESTED (1u << MYGPU_MAX_LOT_SHIFT)

/* In place of a triangle's number, for a lane that has none. */
#define NO_TRIANGLE (~0u)

/* The chunks whose indices are fetched together, to wait for memory less. */
#define STAGED_CHUNKS ((1 << MYGPU_MIN_LOT_SHIFT) / MYGPU_CHUNK_SLOTS)

/* A lot's state, in the form that the filter wants it. Lengths are in
 * subpixels, and places have the bias.
 */
struct cull_filter {
   float2 scale, translate;
   /* The scissored view, less the slack on every side. */
   int2 view_low, view_high;

   /* These round a coordinate down to the sample grid, allowing for slack. */
   int to_grid, grid_mask, from_grid;
   /* The least z, if it is not -w. */
   float near;

   /* A triangle's face is drawn if its area is above one or below the other. */
   int area_above, area_below;

   /* For the second test. */
   int slack;
   uint samples;
} MYGPU_ALIGNED;

struct queued_corner {
   int2 xy;
   float z, w;
} MYGPU_ALIGNED;

struct cull_warp {
   struct cull_filter filter;
   uint4 staged[STAGED_CHUNKS][MYGPU_WARP_SIZE];
   struct queued_corner corners[3][CULL_QUEUE];
   uint prims[CULL_QUEUE];
};

static inline struct cull_filter
make_filter(const global struct mygpu_setup_state *state)
{
   const global struct mygpu_viewport *viewport = state->viewports;
   const struct mygpu_box view = viewport->scissored_view;
   const int start = grid_start(state->samples), bias = as_int(SNAP_BIAS);
   const bool positive = triangle_fill(state, 1) != MYGPU_FILL_CULL;
   const bool negative = triangle_fill(state, -1) != MYGPU_FILL_CULL;

   /* The shader's clip distances are not worked out, so any triangle of a draw
    * that has some may be cut, and may then even face the other way.
    */
   const int slack = has_user_planes(state) ? CLIPPED_SLACK : 0;

   return (struct cull_filter){
      .scale = vload2(0, viewport->scale) * PIXEL,
      .translate = vload2(0, viewport->translate) * PIXEL,
      .view_low = bias + (int2)(view.x0, view.y0) * PIXEL + slack,
      .view_high = bias + (int2)(view.x1, view.y1) * PIXEL + PIXEL - 1 - slack,
      .to_grid = slack - start,
      .grid_mask = -2 * start,
      .from_grid = slack + start,
      .near = state->flags & MYGPU_SETUP_HALF_Z ? 0.0f : -INFINITY,
      .area_above = slack      ? -1
                    : positive ? 0
                               : INT_MAX,
      .area_below = slack || negative ? 0 : INT_MIN,
      .slack = slack,
      .samples = state->samples,
   };
}

/* Inside the guard band this is project()'s result to the bit, because the
 * scale differs by a power of two.
 */
static inline struct queued_corner
snap_corner(struct cull_filter f, float4 p)
{
   const float2 xy = fma(p.xy * (1.0f / p.w), f.scale, f.translate);

   return (struct queued_corner){as_int2(xy + SNAP_BIAS), p.z, p.w};
}

/* Twice the area, if the triangle is within FILTERED_EXTENT. */
static inline int
small_area(int2 a, int2 b, int2 c)
{
   const uint2 u = as_uint2(b) - as_uint2(a), v = as_uint2(c) - as_uint2(a);

   return u.x * v.y - u.y * v.x;
}

/* Whether a box in the view reaches a column and a row of samples. */
static inline bool
box_meets_grid(struct cull_filter f, int2 low, int2 high)
{
   const int2 first = max(low, f.view_low);
   const int2 last =
      ((min(high, f.view_high) + f.to_grid) & f.grid_mask) + f.from_grid;

   return (first.x <= last.x) & (first.y <= last.y);
}

/* Whether a box is so far outside the view that no clipping brings it in. */
static inline bool
box_misses_view(struct cull_filter f, int2 low, int2 high)
{
   const int2 first = f.view_low - 2 * CLIPPED_SLACK;
   const int2 last = f.view_high + 2 * CLIPPED_SLACK;

   return (high.x < first.x) | (high.y < first.y) | (low.x > last.x) |
          (low.y > last.y);
}

/* Whether a triangle is wholly before the near plane, or past the far one. */
static inline bool
misses_depth_range(const global struct mygpu_setup_state *state,
                   const float4 positions[3])
{
   const struct shaded v = {state};
   uint outside = BITFIELD_RANGE(NEAR_PLANE, 2);

   for (uint i = 0; i < 3; i++)
      outside &=
         frustum_outcode(v, positions[i], (struct mygpu_clip_limits){0});
   return outside;
}

/* Returns the queue's new tail. The whole warp must call this. */
static inline uint
filter_triangles(const global struct mygpu_draw *draw,
                 local struct cull_warp *warp, uint tail, uint prim,
                 const float4 positions[3])
{
   const struct cull_filter f = warp->filter;
   const struct queued_corner a = snap_corner(f, positions[0]),
                              b = snap_corner(f, positions[1]),
                              c = snap_corner(f, positions[2]);
   const int2 low = min(a.xy, min(b.xy, c.xy));
   const int2 high = max(a.xy, max(b.xy, c.xy));
   const uint2 extent = as_uint2(high) - as_uint2(low);
   const int area = small_area(a.xy, b.xy, c.xy);

   const bool in_depth_range = (fabs(a.z) < a.w) & (fabs(b.z) < b.w) &
                               (fabs(c.z) < c.w) &
                               (fmin(a.z, fmin(b.z, c.z)) >= f.near);

   /* No plane of the frustum cuts such a triangle if it is in the view. */
   const bool plain =
      in_depth_range & ((extent.x | extent.y) < FILTERED_EXTENT);
   const bool drawn = ((area > f.area_above) | (area < f.area_below)) &
                      box_meets_grid(f, low, high);
   uint queued = drawn ? prim : NO_TRIANGLE;

   if (!mygpu_all(plain)) {
      const bool misses = in_depth_range
                             ? box_misses_view(f, low, high)
                             : misses_depth_range(draw->state.setup, positions);

      queued = plain ? queued : misses ? NO_TRIANGLE : prim | QUEUED_UNTESTED;
   }

   const uint lanes = mygpu_ballot(queued != NO_TRIANGLE);

   if (queued != NO_TRIANGLE) {
      const uint at = (tail + mygpu_rank(lanes)) % CULL_QUEUE;

      warp->corners[0][at] = a;
      warp->corners[1][at] = b;
      warp->corners[2][at] = c;
      warp->prims[at] = queued;
   }

   return tail + mygpu_bit_count(lanes);
}
