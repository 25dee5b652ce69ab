/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Which samples triangles cover, and in what order. */

#include <math.h>

#include "harness.h"

/* Neither is a multiple of a tile's size. */
#define WIDTH  70
#define HEIGHT 45

#define foreach_sample_count(samples)                                          \
   for (int samples = 0; samples <= 4; samples += 4)

struct grid {
   /* In pixels. A jitter under a quarter of a cell folds nothing. */
   float cell, jitter;
   bool perspective;
};

static struct vec4
grid_vertex(const struct grid *grid, int column, int row)
{
   const float x = 0.5f + (column - 2) * grid->cell +
                   random_between(-grid->jitter, grid->jitter);
   const float y = 0.5f + (row - 2) * grid->cell +
                   random_between(-grid->jitter, grid->jitter);
   const float w = grid->perspective ? random_between(0.1f, 10) : 1;

   return (struct vec4){w * (2 * x / WIDTH - 1), w * (2 * y / HEIGHT - 1), 0,
                        w};
}

/* A mesh that covers the target. Returns its number of indices. */
static int
bind_grid(const struct grid *grid)
{
   const int columns = (int)(WIDTH / grid->cell) + 6;
   const int rows = (int)(HEIGHT / grid->cell) + 6;
   struct vec4 *vertices = NEW_ARRAY(struct vec4, columns * rows);
   uint32_t *indices = NEW_ARRAY(uint32_t, 6 * columns * rows);
   int count = 0;

   for (int i = 0; i < columns * rows; i++) {
      const int column = i % columns, row = i / columns;
      const bool last = column == columns - 1 || row == rows - 1;

      vertices[i] = grid_vertex(grid, column, row);
      if (last)
         continue;

      const int corners[] = {i, i + 1, i + 1 + columns, i + columns};
      const int first = random_below(4);

      for (int j = 0; j < 6; j++)
         indices[count++] = corners[(first + j - j / 3) % 4];
   }

   bind_attribute(0, vertices, columns * rows);
   app_bind_buffer(GL_ELEMENT_ARRAY_BUFFER, indices, count * sizeof(*indices));
   return count;
}

static void
watertight(void)
{
   /* Without jitter, edges and vertices fall on samples. */
   static const struct grid grids[] = {
      {1},       {0.625f},        {4},           {0.7f, 0.15f},
      {5, 1.1f}, {3, 0.7f, true}, {40, 9, true},
   };

   USE_SHADERS(.vertex = plain_vertex_shader,
               .fragment = counting_fragment_shader);

   for (size_t i = 0; i < APP_LENGTH(grids); i++) {
      foreach_sample_count(samples) {
         bind_counting_target(WIDTH, HEIGHT, samples);
         glDrawElements(GL_TRIANGLES, bind_grid(&grids[i]), GL_UNSIGNED_INT, 0);
         expect_coverage(1);
      }
   }
}

/* A fan from inside the target to far outside it. */
static void
watertight_past_guard_band(void)
{
   enum {
      SPOKES = 37
   };
   struct vec4 vertices[SPOKES + 2];

   USE_SHADERS(.vertex = plain_vertex_shader,
               .fragment = counting_fragment_shader);

   for (int power = 1; power <= 6; power++) {
      vertices[0] =
         (struct vec4){random_between(-1, 1), random_between(-1, 1), 0, 1};
      for (int i = 0; i < SPOKES; i++) {
         const float angle = 2 * M_PI * (i + random_between(0, 0.5f)) / SPOKES;
         const float radius = powf(10, random_between(1, power));

         vertices[1 + i] =
            (struct vec4){radius * cosf(angle), radius * sinf(angle), 0, 1};
      }
      vertices[SPOKES + 1] = vertices[1];
      bind_attribute(0, vertices, APP_LENGTH(vertices));

      foreach_sample_count(samples) {
         bind_counting_target(WIDTH, HEIGHT, samples);
         glDrawArrays(GL_TRIANGLE_FAN, 0, APP_LENGTH(vertices));
         expect_coverage(1);
      }
   }
}

/* From inside a closed shape, every ray meets one face. */
static void
watertight_behind_the_eye(void)
{
   static const uint8_t octahedron[] = {0, 2, 4, 2, 1, 4, 1, 3, 4, 3, 0, 4,
                                        2, 0, 5, 1, 2, 5, 3, 1, 5, 0, 3, 5};

   USE_SHADERS(.vertex = plain_vertex_shader,
               .fragment = counting_fragment_shader);
   app_bind_buffer(GL_ELEMENT_ARRAY_BUFFER, octahedron, sizeof(octahedron));

   for (int round = 0; round < 24; round++) {
      const float a = random_between(0, 7), b = random_between(0, 7);
      struct vec4 vertices[6];

      for (int i = 0; i < 6; i++) {
         float p[3] = {0};

         p[i / 2] = random_between(1, 20) * (i % 2 ? -1 : 1);

         const float z = p[2] * cosf(a) - p[0] * sinf(a);
         const float w = z * cosf(b) - p[1] * sinf(b);

         vertices[i] = (struct vec4){p[0] * cosf(a) + p[2] * sinf(a),
                                     p[1] * cosf(b) + z * sinf(b), w - 0.1f, w};
      }

      bind_attribute(0, vertices, 6);
      bind_counting_target(WIDTH, HEIGHT, round % 2 * 4);
      glDrawElements(GL_TRIANGLES, sizeof(octahedron), GL_UNSIGNED_BYTE, 0);
      expect_coverage(1);
   }
}

/* The two sides of a plane make up the whole. */
static void
complementary_clipping(void)
{
   USE_SHADERS(.vertex = clipping_vertex_shader,
               .fragment = counting_fragment_shader);
   glEnable(GL_CLIP_DISTANCE0);

   for (int round = 0; round < 8; round++) {
      const int count = bind_grid(&(struct grid){9, 2, true});
      const float angle = random_between(0, 7), d = random_between(-0.5f, 0.5f);

      bind_counting_target(WIDTH, HEIGHT, round % 2 * 4);
      for (int side = -1; side <= 1; side += 2) {
         glUniform4f(app_uniform("plane"), side * cosf(angle),
                     side * sinf(angle), 0, side * d);
         glDrawElements(GL_TRIANGLES, count, GL_UNSIGNED_INT, 0);
      }
      expect_coverage(1);
   }
}

/* In sixteenths of a pixel, which every implementation holds exactly. */
struct triangle {
   int x[3], y[3];
};

#define MODEL_SIZE 64

/* The viewport reaches this far each way, so that nothing is clipped. */
#define MARGIN 256

/* Positive inside, negative outside, and 0 on the line of an edge. */
static int
locate(const struct triangle *t, int pixel)
{
   const int x = pixel % MODEL_SIZE * 16 + 8, y = pixel / MODEL_SIZE * 16 + 8;
   int left = 0;

   for (int i = 0, j = 2; i < 3; j = i++) {
      const int side = (t->x[i] - t->x[j]) * (y - t->y[j]) -
                       (t->y[i] - t->y[j]) * (x - t->x[j]);

      if (side == 0)
         return 0;
      left += side > 0;
   }

   return left % 3 ? -1 : 1;
}

/* GL leaves open who gets a sample on an edge, so none is. Half of them crowd
 * into one corner, and a few are large.
 */
static struct triangle
random_triangle(bool *covered)
{
   const int span = 16 * (random_below(2) ? 6 : MODEL_SIZE);
   const int size = 16 * (random_below(100) ? 3 : 2 * MODEL_SIZE);
   const int x = random_below(span) - size / 2,
             y = random_below(span) - size / 2;
   struct triangle t;
   int pixel;

   do {
      for (int i = 0; i < 3; i++) {
         t.x[i] = x + random_below(size);
         t.y[i] = y + random_below(size);
      }

      for (pixel = 0; pixel < MODEL_SIZE * MODEL_SIZE; pixel++) {
         const int place = locate(&t, pixel);

         if (place == 0)
            break;
         covered[pixel] = place > 0;
      }
   } while (pixel < MODEL_SIZE * MODEL_SIZE);

   return t;
}

static GLuint
use_flat_color(bool may_discard)
{
   static const char vertex[] = GLSL(
      in vec4 position, color;
      flat out vec4 value;

      void main()
      {
         gl_Position = position;
         value = color;
      }
   );
   static const char fragment[] = GLSL(
      flat in vec4 value;
      out vec4 result;

      void main()
      {
         if (LATE && value.x < 0.0)
            discard;
         result = value;
      }
   );

   return USE_SHADERS(.common = may_discard ? "#define LATE true\n"
                                            : "#define LATE false\n",
                      .vertex = vertex, .fragment = fragment);
}

/* Each fragment adds a whole number to plus or minus what is there. That is
 * exact, and no later fragment hides a change of order.
 */
static void
check_order(bool depth_test)
{
   enum {
      TRIANGLES = 6000,
      PIXELS = MODEL_SIZE * MODEL_SIZE
   };
   static struct vec4 positions[3 * TRIANGLES], colors[3 * TRIANGLES];
   static float expected[PIXELS], depths[PIXELS];
   static bool covered[PIXELS];

   for (int i = 0; i < TRIANGLES; i++) {
      const struct triangle t = random_triangle(covered);
      const struct vec4 color = {random_below(999), 0, 0,
                                 random_below(2) ? 1 : -1};
      const float depth = (1 + i + random_below(600)) / 8192.0f;

      for (int j = 0; j < 3; j++) {
         positions[3 * i + j] =
            (struct vec4){t.x[j] / (16.0f * MARGIN), t.y[j] / (16.0f * MARGIN),
                          2 * depth - 1, 1};
         colors[3 * i + j] = color;
      }

      for (int p = 0; p < PIXELS; p++) {
         if (covered[p] && (!depth_test || depth >= depths[p])) {
            expected[p] = color.x + color.w * expected[p];
            depths[p] = depth;
         }
      }
   }

   const GLuint programs[] = {use_flat_color(false), use_flat_color(true)};

   bind_attribute(0, positions, APP_LENGTH(positions));
   bind_attribute(1, colors, APP_LENGTH(colors));
   glClearDepth(0);
   bind_target(MODEL_SIZE, MODEL_SIZE, 0, GL_RGBA32F);
   glViewport(-MARGIN, -MARGIN, 2 * MARGIN, 2 * MARGIN);
   glEnable(GL_BLEND);
   glBlendFunc(GL_ONE, GL_SRC_ALPHA);
   glEnable(GL_DEPTH_TEST);
   glDepthFunc(depth_test ? GL_GEQUAL : GL_ALWAYS);

   for (int first = 0, count; first < TRIANGLES; first += count) {
      count = 1 + random_below(random_below(20) ? 8 : 600);
      count = first + count > TRIANGLES ? TRIANGLES - first : count;
      glUseProgram(programs[random_below(2)]);
      glDrawArrays(GL_TRIANGLES, 3 * first, 3 * count);
   }

   const float *actual = read_target(GL_RED, GL_FLOAT, sizeof(float));

   for (int p = 0; p < PIXELS; p++) {
      EXPECT(actual[p] == expected[p], "pixel (%d, %d) is %g, not %g",
             p % MODEL_SIZE, p / MODEL_SIZE, actual[p], expected[p]);
   }
}

static void
blend_order(void)
{
   check_order(false);
}

static void
depth_order(void)
{
   check_order(true);
}

const struct test raster_tests[] = {
   {"watertight", watertight, 31},
   {"watertight_past_guard_band", watertight_past_guard_band, 31},
   {"watertight_behind_the_eye", watertight_behind_the_eye, 31},
   {"complementary_clipping", complementary_clipping, 31},
   {"blend_order", blend_order, 31},
   {"depth_order", depth_order, 31},
   {0},
};
