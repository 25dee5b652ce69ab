/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Points and lines, which become quads. */

#pragma once

#include "kernels/shape.h"

static inline bool
scissor_wide(struct shape *shape, struct shaded v)
{
   return scissor_shape(shape, v.state->flags & MYGPU_SETUP_CLIP_WIDE
                                  ? v.viewport->scissored_view
                                  : v.viewport->scissor);
}

/* Without antialiasing, sizes are whole pixels. */
static inline float
aliased_width(float width)
{
   return fmax(floor(width + 0.5f), 1.0f);
}

/* An aliased point covers whole pixels round the one that holds it. */
static inline int2
snap_aliased_point(int2 xy, int size, bool bottom_edge)
{
   const int to_centre = size & 1 ? PIXEL / 2 : 0;
   const int2 rounded = xy + PIXEL / 2 - to_centre - (int2)(0, bottom_edge);

   return (rounded & -PIXEL) + to_centre;
}

static inline bool
setup_point(struct shape *shape, struct shaded v)
{
   const global struct mygpu_setup_state *state = v.state;
   const uint flags = state->flags;
   const struct clip_point point = shaded_point(v, 0);
   const struct mygpu_clip_limits limits =
      flags & MYGPU_SETUP_CLIP_WIDE ? v.viewport->guard : v.viewport->view;

   if (!position_is_finite(point.position) || !(point.position.w > 0) ||
       frustum_outcode(v, point.position, limits) ||
       user_outcode(v, v.at.x, state->planes))
      return false;

   struct window_point centre = project(v.viewport, point);
   float size = state->point_size_offset
                   ? shaded_float(v, v.at.x, state->point_size_offset)
                   : state->point_size;
   size = fmin(fmax(size, 1.0f), MYGPU_MAX_POINT_SIZE);

   if (flags & MYGPU_SETUP_POINT_SMOOTH) {
      size += 1.0f;
      shape->prim.smooth_radius = size * 0.5f;
   } else if (!(flags & (MYGPU_SETUP_POINT_SPRITE | MYGPU_SETUP_MULTISAMPLE))) {
      size = aliased_width(size);
      centre.xy =
         snap_aliased_point(centre.xy, size, flags & MYGPU_SETUP_BOTTOM_EDGE);
   }

   const float step = 1.0f / size;
   set_planes(shape, centre, centre, centre, 0.0f, 0.0f);
   set_plane(&shape->prim.weights[1], 0.5f, (float2)(step, 0.0f));
   set_plane(&shape->prim.weights[2], 0.5f,
             (float2)(0.0f, flags & MYGPU_SETUP_SPRITE_FLIP ? -step : step));
   set_vertices(shape, v.at.x);

   const int r = rint(size * (PIXEL / 2));
   shape->prim.flags |= MYGPU_PRIM_POINT | MYGPU_PRIM_QUAD;
   set_quad(shape, centre.xy - r, centre.xy + (int2)(r, -r), centre.xy + r,
            centre.xy + (int2)(-r, r));
   return scissor_wide(shape, v);
}

/*
 * The first pixel along x that a line has not yet left when it is at p. By the
 * diamond exit rule, a line leaves a pixel when it leaves its diamond.
 */
static inline int
next_line_pixel(int2 p, bool forwards)
{
   const int2 from_centre = (p & (PIXEL - 1)) - PIXEL / 2;
   const int pixel = p.x >> MYGPU_SUBPIXEL_BITS;

   if (abs(from_centre.x) + abs(from_centre.y) < PIXEL / 2)
      return pixel;

   return forwards ? pixel + (from_centre.x > 0) : pixel - (from_centre.x < 0);
}

static inline void
set_line_quad(struct shape *shape, int2 a, int2 b, int2 side)
{
   side = cross_product(b - a, side) < 0 ? -side : side;
   shape->prim.flags |= MYGPU_PRIM_QUAD;
   set_quad(shape, a - side, b - side, b + side, a + side);
}

/* A ribbon round the line, cut to whole pixels along its major axis. */
static inline void
set_aliased_line(struct shape *shape, int2 a, int2 b, float width, int2 span,
                 bool y_major)
{
   const int r = aliased_width(width) * (PIXEL / 2);

   shape->prim.flags |= MYGPU_PRIM_RIBBON;
   set_line_quad(shape, a, b, y_major ? (int2)(r, 0) : (int2)(0, r));

   /* The end pixels can lie past the ends, and so further sideways. */
   const int2 low = shape->low - 1, high = shape->high + 1;
   shape->low = y_major ? (int2)(low.x, span.x) : (int2)(span.x, low.y);
   shape->high = y_major ? (int2)(high.x, span.y) : (int2)(span.y, high.y);
}

static inline void
set_rectangular_line(struct shape *shape, int2 a, int2 b, float width,
                     bool smooth)
{
   const float2 d = in_pixels(b - a);
   const float2 normal =
      (float2)(-d.y, d.x) * native_rsqrt(fma(d.x, d.x, d.y * d.y));
   const float radius = 0.5f * (smooth ? width + 1.0f : width);

   shape->prim.smooth_radius = smooth ? radius : 0.0f;
   set_plane(&shape->prim.weights[2], 0.0f, normal);
   set_line_quad(shape, a, b, convert_int2(rint(normal * radius * PIXEL)));
}

/* The line from the first vertex to the second. */
static inline bool
setup_line(struct shape *shape, struct shaded v, struct mygpu_stipple *stipple)
{
   const global struct mygpu_setup_state *state = v.state;
   const uint flags = state->flags;
   const struct mygpu_clip_limits limits =
      flags & MYGPU_SETUP_CLIP_WIDE ? v.viewport->guard : v.viewport->view;
   struct clip_point from = shaded_point(v, 0), to = shaded_point(v, 1);

   const uint planes = frustum_outcode(v, from.position, limits) |
                       frustum_outcode(v, to.position, limits) |
                       user_outcode(v, v.at.x, state->planes) |
                       user_outcode(v, v.at.y, state->planes);
   if (!position_is_finite(from.position) || !position_is_finite(to.position) ||
       (planes && !clip_line(v, &from, &to, planes, limits)))
      return false;

   const struct window_point a = project(v.viewport, from),
                             b = project(v.viewport, to);
   const float2 d = in_pixels(b.xy - a.xy);
   if (d.x == 0 && d.y == 0)
      return false;

   set_planes(shape, a, b, a, d / fma(d.x, d.x, d.y * d.y), 0.0f);
   set_vertices(shape, v.at.xyx);

   const bool y_major = fabs(d.y) > fabs(d.x);
   const bool forwards = (y_major ? d.y : d.x) > 0;

   /* A wide line ends where the thin one along its side would. */
   const int2 side =
      (int2)(0, ((int)aliased_width(state->line_width) - 1) * (PIXEL / 2));
   const int first =
      next_line_pixel((y_major ? a.xy.yx : a.xy) - side, forwards);
   const int end = next_line_pixel((y_major ? b.xy.yx : b.xy) - side, forwards);

   stipple->pixels = abs(end - first);
   stipple->start = first;
   shape->prim.flags |=
      (y_major ? MYGPU_PRIM_Y_MAJOR : 0) |
      (flags & MYGPU_SETUP_LINE_STIPPLE ? MYGPU_PRIM_LINE_STIPPLE : 0);

   if (flags & (MYGPU_SETUP_MULTISAMPLE | MYGPU_SETUP_LINE_SMOOTH)) {
      set_rectangular_line(shape, a.xy, b.xy, state->line_width,
                           flags & MYGPU_SETUP_LINE_SMOOTH);
   } else {
      const int2 span =
         forwards ? (int2)(first, end - 1) : (int2)(end + 1, first);
      set_aliased_line(shape, a.xy, b.xy, state->line_width, span, y_major);
   }

   return scissor_wide(shape, v);
}
