/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What setup makes of any primitive: a record for the tiles, and its box. */

#pragma once

#include "kernels/clip.h"
#include "kernels/edges.h"

struct shape {
   struct mygpu_prim prim;
   /* Inclusive, in pixels. */
   int2 low, high;
   uint samples;
};

static_assert((uint)MYGPU_SETUP_MULTISAMPLE == MYGPU_PRIM_MULTISAMPLE &&
                 (uint)MYGPU_SETUP_BOTTOM_EDGE == MYGPU_PRIM_BOTTOM_EDGE &&
                 (uint)MYGPU_SETUP_POLYGON_STIPPLE ==
                    MYGPU_PRIM_POLYGON_STIPPLE,
              "primitives take these flags as they are");

static inline struct shape
new_shape(const global struct mygpu_setup_state *state)
{
   return (struct shape){
      .prim.flags =
         state->flags & (MYGPU_SETUP_MULTISAMPLE | MYGPU_SETUP_BOTTOM_EDGE),
      .samples = state->samples,
   };
}

/* A point in the window, with what is interpolated from it. */
struct window_point {
   int2 xy;
   float z;
   /* As in mygpu_prim::weights. */
   float3 weights;
};

static inline struct window_point
project(const global struct mygpu_viewport *viewport, struct clip_point p)
{
   const float inverse_w = 1.0f / p.position.w;
   const float3 window =
      fma(p.position.xyz * inverse_w, vload3(0, viewport->scale),
          vload3(0, viewport->translate));

   /* Clipping has done this already, but for rounding and w = 0. */
   const float2 xy =
      fmin(fmax(window.xy, MYGPU_GUARD_MIN - 1), MYGPU_GUARD_MAX + 1);

   return (struct window_point){
      convert_int2(rint(xy * PIXEL)),
      window.z,
      (float3)(1.0f, p.weights.yz) * inverse_w,
   };
}

static inline float2
in_pixels(int2 subpixels)
{
   return convert_float2(subpixels) * (1.0f / PIXEL);
}

static inline void
set_corner(struct shape *shape, uint i, int2 xy)
{
   shape->prim.corners[i][0] = xy.x;
   shape->prim.corners[i][1] = xy.y;
}

static inline int2
get_corner(const struct shape *shape, uint i)
{
   return (int2)(shape->prim.corners[i][0], shape->prim.corners[i][1]);
}

static inline void
set_plane(struct mygpu_plane *plane, float at_origin, float2 gradient)
{
   plane->at_origin = at_origin;
   plane->dx = gradient.x;
   plane->dy = gradient.y;
}

static inline void
set_plane_between(struct mygpu_plane *plane, float a, float b, float c,
                  float2 towards_b, float2 towards_c)
{
   set_plane(plane, a, fma((float2)(b - a), towards_b, (c - a) * towards_c));
}

/* The gradients are those of the values that are 1 at b, or at c, alone. */
static inline void
set_planes(struct shape *shape, struct window_point a, struct window_point b,
           struct window_point c, float2 towards_b, float2 towards_c)
{
   struct mygpu_prim *prim = &shape->prim;

   prim->origin_x = in_pixels(a.xy).x;
   prim->origin_y = in_pixels(a.xy).y;
   set_plane_between(&prim->depth, a.z, b.z, c.z, towards_b, towards_c);
   set_plane_between(&prim->weights[0], a.weights.x, b.weights.x, c.weights.x,
                     towards_b, towards_c);
   set_plane_between(&prim->weights[1], a.weights.y, b.weights.y, c.weights.y,
                     towards_b, towards_c);
   set_plane_between(&prim->weights[2], a.weights.z, b.weights.z, c.weights.z,
                     towards_b, towards_c);
}

static inline void
set_vertices(struct shape *shape, uint3 at)
{
   shape->prim.weights[0].vertex = at.x;
   shape->prim.weights[1].vertex = at.y;
   shape->prim.weights[2].vertex = at.z;
}

/* Boxes the pixels that have a sample between two subpixel positions. */
static inline void
set_box(struct shape *shape, int2 low, int2 high)
{
   const int inset = grid_start(shape->samples);

   if (max(high.x - low.x, high.y - low.y) < SMALL_EXTENT)
      shape->prim.flags |= MYGPU_PRIM_SMALL;

   shape->low = (low + inset - 1) >> MYGPU_SUBPIXEL_BITS;
   shape->high = (high - inset) >> MYGPU_SUBPIXEL_BITS;
}

static inline void
set_quad(struct shape *shape, int2 a, int2 b, int2 c, int2 d)
{
   set_corner(shape, 0, a);
   set_corner(shape, 1, b);
   set_corner(shape, 2, c);
   set_corner(shape, 3, d);
   set_box(shape, min(min(a, b), min(c, d)), max(max(a, b), max(c, d)));
}

/* Returns whether any pixel is left. */
static inline bool
scissor_shape(struct shape *shape, struct mygpu_box box)
{
   const int2 low = (int2)(box.x0, box.y0), high = (int2)(box.x1, box.y1);
   const int2 margins = (shape->low - low) | (high - shape->high);

   shape->prim.flags |= (margins.x | margins.y) < 0 ? MYGPU_PRIM_SCISSORED : 0;
   shape->low = max(shape->low, low);
   shape->high = min(shape->high, high);
   return shape->low.x <= shape->high.x && shape->low.y <= shape->high.y;
}
