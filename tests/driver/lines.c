/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Aliased lines and points, against the rules as the specification has them. */

#include <math.h>

#include "harness.h"

#define SIZE 32

struct point {
   double x, y;
};

/* On the subpixel grid, but never on a pixel's or a diamond's boundary. */
static struct point
random_point(void)
{
   return (struct point){4 + (2 * random_below(128 * (SIZE - 8)) + 1) / 256.0,
                         4 + (4 * random_below(64 * (SIZE - 8)) + 2) / 256.0};
}

static const uint32_t *
draw(GLenum mode, struct point a, struct point b)
{
   const struct vec4 ends[] = {
      {(float)(2 * a.x / SIZE - 1), (float)(2 * a.y / SIZE - 1), 0, 1},
      {(float)(2 * b.x / SIZE - 1), (float)(2 * b.y / SIZE - 1), 0, 1},
   };

   bind_attribute(0, ends, 2);
   glClear(GL_COLOR_BUFFER_BIT);
   glDrawArrays(mode, 0, mode == GL_POINTS ? 1 : 2);
   return read_target(GL_RGBA, GL_UNSIGNED_BYTE, 4);
}

static double
from_centre(struct point a, struct point b, double t, int x, int y)
{
   return fabs(a.x + t * (b.x - a.x) - (x + 0.5)) +
          fabs(a.y + t * (b.y - a.y) - (y + 0.5));
}

/* Positive if the line passes through the pixel's diamond and leaves it. The
 * closest approach is at the start or where it crosses one of the pixel's axes.
 */
static double
exit_margin(struct point a, struct point b, int x, int y)
{
   const double places[] = {0, 1, (x + 0.5 - a.x) / (b.x - a.x),
                            (y + 0.5 - a.y) / (b.y - a.y)};
   double closest = INFINITY;

   for (int i = 0; i < 4; i++) {
      if (places[i] >= 0 && places[i] <= 1)
         closest = fmin(closest, from_centre(a, b, places[i], x, y));
   }

   return fmin(0.5 - closest, from_centre(a, b, 1, x, y) - 0.5);
}

/* A wide line is a thin one, moved sideways and repeated across its width. */
static void
check_line(struct point a, struct point b, int width)
{
   const int across_x = fabs(b.y - a.y) > fabs(b.x - a.x), across_y = !across_x;
   const double shift = (width - 1) / 2.0;
   const struct point from = {a.x - shift * across_x, a.y - shift * across_y};
   const struct point to = {b.x - shift * across_x, b.y - shift * across_y};

   glLineWidth((float)width);
   const uint32_t *pixels = draw(GL_LINES, a, b);

   for (int i = 0; i < SIZE * SIZE; i++) {
      const int x = i % SIZE, y = i / SIZE;
      double margin = -INFINITY;

      for (int k = 0; k < width; k++) {
         margin = fmax(
            margin, exit_margin(from, to, x - k * across_x, y - k * across_y));
      }

      EXPECT(fabs(margin) < 1e-9 || (pixels[i] != 0) == (margin > 0),
             "(%g, %g) to (%g, %g), %d wide, is wrong at (%d, %d)", a.x, a.y,
             b.x, b.y, width, x, y);
   }
}

static void
begin(void)
{
   bind_counting_target(SIZE, SIZE, 0);
   USE_SHADERS(.vertex = plain_vertex_shader,
               .fragment = counting_fragment_shader);
}

static void
thin_lines(void)
{
   begin();
   for (int i = 0; i < 150; i++) {
      const struct point a = random_point();
      check_line(a, random_point(), 1);
   }
}

static void
wide_lines(void)
{
   begin();
   for (int i = 0; i < 150; i++) {
      const struct point a = random_point();
      check_line(a, random_point(), 2 + i % 4);
   }
}

/* A sprite covers the pixels whose centres are in its square. */
static void
sprites(void)
{
   begin();
   glEnable(GL_POINT_SPRITE);

   for (int i = 0; i < 100; i++) {
      const struct point centre = random_point();
      const double size = 1 + random_below(64) / 8.0;

      glPointSize((float)size);
      const uint32_t *pixels = draw(GL_POINTS, centre, centre);

      for (int j = 0; j < SIZE * SIZE; j++) {
         const int x = j % SIZE, y = j / SIZE;
         const bool inside =
            fmax(fabs(x + 0.5 - centre.x), fabs(y + 0.5 - centre.y)) < size / 2;

         EXPECT((pixels[j] != 0) == inside,
                "(%g, %g), of size %g, is wrong at (%d, %d)", centre.x,
                centre.y, size, x, y);
      }
   }
}

/* Along a row and a column, in both directions, with the cut between pixels. */
static void
clip_distances(void)
{
   const struct point row[] = {{0, 5.5}, {SIZE, 5.5}};
   const struct point column[] = {{5.5, 0}, {5.5, SIZE}};

   bind_target(SIZE, SIZE, 0, GL_RGBA8);
   USE_SHADERS(.vertex = clipping_vertex_shader,
               .fragment = counting_fragment_shader);
   glEnable(GL_CLIP_DISTANCE0);

   for (int trial = 0; trial < 16; trial++) {
      const int vertical = trial & 1, from = trial >> 1 & 1;
      const struct point *ends = vertical ? column : row;
      const int cut = 4 + (int)random_below(SIZE - 8);
      const float sign = trial & 4 ? 1 : -1;

      glUniform4f(app_uniform("plane"), vertical ? 0 : sign,
                  vertical ? sign : 0, 0,
                  sign * (1 - 2.0f * (float)cut / SIZE));
      const uint32_t *pixels = draw(GL_LINES, ends[from], ends[!from]);

      /* The pixels at the ends are up to the diamond rule. */
      for (int i = 1; i < SIZE - 1; i++) {
         const bool drawn = pixels[vertical ? i * SIZE + 5 : 5 * SIZE + i];

         EXPECT(i == cut - (sign < 0) || drawn == ((i >= cut) == (sign > 0)),
                "trial %d, cut at %d, is wrong at %d", trial, cut, i);
      }
   }
}

const struct test lines_tests[] = {
   {"thin_lines", thin_lines, 31},
   {"wide_lines", wide_lines, 31},
   {"sprites", sprites, 31},
   {"clip_distances", clip_distances, 31},
   {0},
};
