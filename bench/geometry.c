/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Scenes whose cost is in their many or overlapping primitives. */

#include <stdlib.h>

#include "scene.h"

static int count;

/* random(n) gives three numbers from 0 to 1. */
static const char glsl_random[] = GLSL(
   vec3 random(int n)
   {
      uvec3 h = uint(n + 1) * uvec3(2654435761u, 2246822519u, 3266489917u);
      h = (h ^ h >> 15) * 747796405u;
      return vec3((h ^ h >> 13) >> 8) / 16777216.0;
   }
);

static const char lit_fragment[] = GLSL(
   in vec3 normal;
   out vec4 result;

   void main()
   {
      float light = max(dot(normalize(normal), vec3(0.48, 0.6, 0.64)), 0.0);
      result = vec4(vec3(1.0, 0.7, 0.4) * (0.15 + 0.85 * light * light), 1.0);
   }
);

static void
set_up_instances(void)
{
   static const char vertex[] = GLSL(
      in vec2 position;
      out vec3 normal;

      void main()
      {
         vec2 a = position * vec2(6.2831853, 3.1415927);
         normal = vec3(sin(a.y) * cos(a.x), cos(a.y), sin(a.y) * sin(a.x));
         gl_Position = vec4(1.9 * random(gl_InstanceID) - 0.95 + vec3(0.005, 0.01, -0.01) * normal, 1.0);
      }
   );

   USE_SHADERS(.common = glsl_random, .vertex = vertex,
               .fragment = lit_fragment);
   count = app_bind_grid(4, 3);
   glEnable(GL_DEPTH_TEST);
   glEnable(GL_CULL_FACE);
}

static void
draw_instances(void)
{
   glDrawElementsInstanced(GL_TRIANGLES, count, GL_UNSIGNED_INT, NULL,
                           scaled(50000));
}

static void
use_tinted(const char *vertex)
{
   static const char fragment[] =
      GLSL(
      in vec3 tint;
      out vec4 result;

      void main()
      { result = vec4(tint.xy, 0.5, 1.0);
      }
   );

   USE_SHADERS(.common = glsl_random, .vertex = vertex, .fragment = fragment);
   glEnable(GL_DEPTH_TEST);
}

/* Neighbouring vertices lie close together, two by two. */
static void
set_up_scatter(void)
{
   use_tinted(GLSL(
      out vec3 tint;

      void main()
      {
         tint = random(gl_VertexID / 2);
         gl_Position = vec4(2.0 * tint - 1.0 + 0.02 * random(-gl_VertexID), 1.0);
      }
   ));
}

/* A Gaussian whose deviation is 11 pixels at 1080p. */
static void
set_up_cluster(void)
{
   use_tinted(GLSL(
      out vec3 tint;

      void main()
      {
         tint = random(gl_VertexID);

         float radius = 11.0 * sqrt(-2.0 * log(max(tint.x, 1e-9)));
         vec2 way = vec2(cos(6.2831853 * tint.y), sin(6.2831853 * tint.y));
         gl_Position = vec4(radius * way / vec2(960, 540), 2.0 * tint.z - 1.0, 1.0);
      }
   ));
}

static void
draw_lines(void)
{
   glDrawArrays(GL_LINES, 0, 2 * scaled(200000));
}

static void
draw_points(void)
{
   glDrawArrays(GL_POINTS, 0, scaled(1000000));
}

/* Opaque, textured sheets in no order, about ten deep. */
static void
set_up_overdraw(void)
{
   static const char vertex[] = GLSL(
      out vec2 uv;

      void main()
      {
         vec3 place = 1.6 * random(gl_InstanceID) - 1.0;
         uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
         gl_Position = vec4(place.xy + 0.4 * uv, 0.9 * place.z, 1.0);
      }
   );
   static const char fragment[] = GLSL(
      uniform sampler2D map;
      in vec2 uv;
      out vec4 result;

      void main()
      { result = texture(map, uv) * (1.0 - gl_FragCoord.z);
      }
   );
   uint8_t *texels = create_pattern(512, 512);

   USE_SHADERS(.common = glsl_random, .vertex = vertex, .fragment = fragment);
   bind_texture(0, 512, texels);
   free(texels);
   glEnable(GL_DEPTH_TEST);
}

static void
draw_overdraw(void)
{
   glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, 250);
}

const struct scene geometry_scenes[] = {
   {"instances", 31, false, set_up_instances, draw_instances},
   {"lines", 31, false, set_up_scatter, draw_lines},
   {"points", 31, false, set_up_scatter, draw_points},
   {"cluster", 31, false, set_up_cluster, draw_points},
   {"overdraw", 31, false, set_up_overdraw, draw_overdraw},
   {0},
};
