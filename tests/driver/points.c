/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A crowd of opaque points is quick, and the same as if all were drawn. */

#include "paths.h"

/* Pixels 128 apart share an entry of the sieve. */
#define WIDTH  160
#define HEIGHT 24
#define POINTS 40000

static void
use_points(float reach)
{
   static const char vertex[] = GLSL(
      uniform vec3 reach;
      uniform float sizes;
      flat out uint number;

      void main()
      {
         number = uint(gl_VertexID + 20000 * gl_InstanceID);

         uvec4 bits = (number + 1u) * uvec4(0x9e3779b1u, 0x85ebca6bu, 0xc2b2ae35u, 0x27d4eb2fu);
         bits = (bits ^ bits >> 15) * 0x2c1b3c6du;

         /* Few places and depths, so that there are ties of every kind. */
         vec4 value = vec4(bits >> 26) / 32.0 - 1.0;
         gl_Position = vec4(value.xyz * reach + vec3(number % 2u, 0, 0) * 1.6 - vec3(0.8, 0, 0), 1);
         gl_PointSize = 1.0 + sizes * floor(2.0 * value.w + 2.0);
      }
   );
   static const char fragment[] = GLSL(
      flat in uint number;
      out vec4 result;

      void main()
      { result = vec4(uvec4(number) >> uvec4(0, 6, 12, 18) & 63u) / 63.0;
      }
   );

   USE_SHADERS(.vertex = vertex, .fragment = fragment);
   glUniform3f(app_uniform("reach"), reach, 8 * reach, 1);
   glEnable(GL_PROGRAM_POINT_SIZE);
}

static void
draw_every_way(int samples)
{
   static const GLenum functions[] = {GL_LESS, GL_LEQUAL, GL_GREATER, GL_GEQUAL,
                                      GL_ALWAYS};

   bind_target(WIDTH, HEIGHT, samples, GL_RGBA8);
   use_points(0.1f);
   glDisable(GL_MULTISAMPLE);
   glClearDepth(0.5);
   glScissor(12, 5, 140, 12);

   for (int i = 0; i < 2 * (int)APP_LENGTH(functions); i++) {
      const GLenum function = functions[i / 2];

      glDisable(GL_SCISSOR_TEST);
      glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
      glDepthFunc(function);
      (function == GL_ALWAYS ? glDisable : glEnable)(GL_DEPTH_TEST);
      (i % 2 ? glEnable : glDisable)(GL_POINT_SPRITE);
      (i % 3 ? glDisable : glEnable)(GL_SCISSOR_TEST);

      /* A narrow range makes depths equal that are not so as floats. */
      glDepthRange(i % 4 == 1 ? 0.5 - 1e-7 : 0, i % 4 == 1 ? 0.5 + 1e-7 : 1);
      glUniform1f(app_uniform("sizes"), i % 2 ? 0.5f : i % 4 / 2.0f);
      glDrawArraysInstanced(GL_POINTS, 0, POINTS / 2, 2);

      glDisable(GL_SCISSOR_TEST);
      see(read_target(GL_RGBA, GL_UNSIGNED_BYTE, 4),
          (size_t)4 * WIDTH * HEIGHT);
   }
}

static void
sieves_do_not_show(void)
{
   const uint64_t plain =
      try_drawing("mygpu_tile", "nosieve", draw_every_way, 0).digest;

   EXPECT(try_drawing("mygpu_tile", "", draw_every_way, 4).digest == plain,
          "a sieve shows");

   setenv("MYGPU_ARENA_MIB", "2", 1);
   EXPECT(try_drawing("mygpu_tile", "", draw_every_way, 0).digest == plain,
          "a sieve shows in rounds");
}

static void
draw_cluster(int tests_depth)
{
   bind_target(WIDTH / 2, HEIGHT, 0, GL_RGBA8);
   use_points(0.03f);
   (tests_depth ? glEnable : glDisable)(GL_DEPTH_TEST);
   glDrawArrays(GL_POINTS, 0, 2 * POINTS);
}

static void
clusters_leave_few_points(void)
{
   for (int tests_depth = 0; tests_depth < 2; tests_depth++) {
      const long sieved =
         count("mygpu_tile", "", draw_cluster, tests_depth).path;
      const long all =
         count("mygpu_tile", "nosieve", draw_cluster, tests_depth).path;

      EXPECT(sieved && 4 * sieved < all, "a path of %ld, from %ld", sieved,
             all);
   }
}

/* The host knows only that the buffer has room for very many. */
static void
draw_few_captured(int draws)
{
   GLuint feedback, captured;

   bind_target(WIDTH, HEIGHT, 0, GL_RGBA8);
   USE_SHADERS(.vertex = plain_vertex_shader, .fragment = colorful_shader,
               .captured = "gl_Position");
   glGenTransformFeedbacks(1, &feedback);
   glBindTransformFeedback(GL_TRANSFORM_FEEDBACK, feedback);
   begin_capture(GL_POINTS, 1 << 20);
   glDrawArrays(GL_POINTS, 0, 10);
   end_capture(&captured);

   for (int i = 0; i < draws; i++)
      glDrawTransformFeedback(GL_POINTS, feedback);
}

static void
few_points_take_few_sieves(void)
{
   const long extra = count("", "", draw_few_captured, 30).peak_bytes -
                      count("", "nosieve", draw_few_captured, 30).peak_bytes;

   EXPECT(extra <= 2 << 20, "sieves take %ld bytes", extra);
}

const struct test points_tests[] = {
   {"sieves_do_not_show", sieves_do_not_show, 0},
   {"clusters_leave_few_points", clusters_leave_few_points, 0},
   {"few_points_take_few_sieves", few_points_take_few_sieves, 0},
   {0},
};
