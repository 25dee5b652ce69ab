/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Scenes whose cost is in their vertices, primitives and draws. */

#include <math.h>
#include <stdio.h>

#include "scene.h"

static int count;

static const char lit_fragment[] = GLSL(
   in vec3 normal;
   out vec4 result;

   void main()
   {
      float light = max(dot(normalize(normal), vec3(0.48, 0.6, 0.64)), 0.0);
      result = vec4(vec3(1.0, 0.7, 0.4) * (0.15 + 0.85 * pow(light, SHINE)), 1.0);
   }
);

/* Rolling hills over the unit square, seen from above at an angle. */
#define HILLS                                                                  \
   "#define SHINE 2.0\n"                                                       \
   "vec4 hills(vec2 p, out vec3 normal) {\n"                                   \
   "   vec2 s = sin(19.0 * p), c = cos(19.0 * p);\n"                           \
   "   normal = vec3(-c.x * s.y, -s.x * c.y, 1.0);\n"                          \
   "   return vec4(2.2 * p - 1.1 + vec2(0.0, 0.15 * s.x * s.y), p.y - 0.5,\n"  \
   "               0.9 + 0.3 * p.y);\n"                                        \
   "}\n"

static void
draw_grid(void)
{
   glDrawElements(GL_TRIANGLES, count, GL_UNSIGNED_INT, NULL);
}

static void
set_up_mesh(void)
{
   static const char vertex[] =
      GLSL(
      in vec2 position;
      out vec3 normal;

      void main()
      { gl_Position = hills(position, normal);
      }
   );
   const int side = sqrt(scaled(1000000));

   USE_SHADERS(.common = HILLS, .vertex = vertex, .fragment = lit_fragment);
   count = app_bind_grid(side, side);
   glEnable(GL_DEPTH_TEST);
}

static void
set_up_tessellation(void)
{
   static const char control[] = GLSL(
      layout(vertices = 1) out;

      void main()
      {
         gl_TessLevelOuter = float[](32.0, 32.0, 32.0, 32.0);
         gl_TessLevelInner = float[](32.0, 32.0);
      }
   );
   static const char evaluation[] = GLSL(
      layout(quads) in;
      uniform int side;
      out vec3 normal;

      void main()
      {
         vec2 corner = vec2(gl_PrimitiveID % side, gl_PrimitiveID / side);
         gl_Position = hills((corner + gl_TessCoord.xy) / float(side), normal);
      }
   );
   const int side = sqrt(scaled(1024));

   USE_SHADERS(.version = 400, .common = HILLS, .vertex = "void main() {}",
               .control = control, .evaluation = evaluation,
               .fragment = lit_fragment);
   glUniform1i(app_uniform("side"), side);
   glPatchParameteri(GL_PATCH_VERTICES, 1);
   glEnable(GL_DEPTH_TEST);
   count = side * side;
}

static void
draw_patches(void)
{
   glDrawArrays(GL_PATCHES, 0, count);
}

static struct {
   GLuint program;
   GLint place;
} materials[4];

static void
set_up_draws(void)
{
   static const char vertex[] = GLSL(
      uniform vec3 place;
      in vec2 position;
      out vec3 normal;

      void main()
      {
         vec2 a = position * vec2(6.2831853, 3.1415927);
         normal = vec3(sin(a.y) * cos(a.x), cos(a.y), sin(a.y) * sin(a.x));
         gl_Position = vec4(place + vec3(0.03, 0.04, -0.03) * normal, 1.0);
      }
   );

   for (size_t i = 0; i < APP_LENGTH(materials); i++) {
      char shine[32];

      snprintf(shine, sizeof(shine), "#define SHINE %d.5\n", 1 << i);
      materials[i].program = USE_SHADERS(.common = shine, .vertex = vertex,
                                         .fragment = lit_fragment);
      materials[i].place = app_uniform("place");
   }

   count = app_bind_grid(16, 16);
   glEnable(GL_DEPTH_TEST);
}

/* 1,000 balls at 640x480, with another program for each. */
static void
draw_balls(void)
{
   for (int i = scaled(6750); i > 0; i--) {
      const size_t m = i % APP_LENGTH(materials);

      glUseProgram(materials[m].program);
      glUniform3f(materials[m].place, i * 37 % 191 / 100.0f - 0.95f,
                  i * 59 % 181 / 100.0f - 0.9f, i % 97 / 100.0f - 0.5f);
      draw_grid();
   }
}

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

   char common[512];

   snprintf(common, sizeof(common), "#define SHINE 2.0\n%s", glsl_random);
   USE_SHADERS(.common = common, .vertex = vertex, .fragment = lit_fragment);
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
set_up_triangle(void)
{
   static const char vertex[] = GLSL(
      out vec3 normal;

      void main()
      {
         normal = vec3(gl_VertexID & 1, gl_VertexID >> 1, 0.5);
         gl_Position = vec4(1.6 * normal.xy - 0.8, 0.0, 1.0);
      }
   );

   USE_SHADERS(.common = "#define SHINE 1.0\n", .vertex = vertex,
               .fragment = lit_fragment);
}

/* Neighbouring vertices lie close together, two by two. */
static void
set_up_scatter(void)
{
   static const char vertex[] = GLSL(
      out vec3 tint;

      void main()
      {
         tint = random(gl_VertexID / 2);
         gl_Position = vec4(2.0 * tint - 1.0 + 0.02 * random(-gl_VertexID), 1.0);
      }
   );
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

const struct scene geometry_scenes[] = {
   {"triangle", 31, true, set_up_triangle, draw_cover},
   {"mesh", 31, false, set_up_mesh, draw_grid},
   {"draws", 31, true, set_up_draws, draw_balls},
   {"instances", 31, false, set_up_instances, draw_instances},
   {"lines", 31, false, set_up_scatter, draw_lines},
   {"points", 31, false, set_up_scatter, draw_points},
   {"tessellation", 40, false, set_up_tessellation, draw_patches},
   {0},
};
