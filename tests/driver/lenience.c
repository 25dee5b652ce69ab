/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What GL leaves undefined or allows to be inexact, and programs rely on. */

#include <math.h>

#include "harness.h"

#define SIZE 64

static void
use_fragment_shader(const char *fragment)
{
   USE_SHADERS(.version = 430, .vertex = plain_vertex_shader,
               .fragment = fragment);
}

static struct vec4
draw_pixel(void)
{
   draw_cover();
   return *(const struct vec4 *)read_target(GL_RGBA, GL_FLOAT, 16);
}

/* A block gives the words that its buffer holds, and zeros after them. Word i
 * is 2^i, so a sum tells which were read.
 */
static void
short_uniform_buffers(void)
{
   static const char fragment[] = GLSL(
      layout(std140, binding = 0) uniform Block
      {
         vec4 base, lights[4];
      };
      uniform int count = 4;
      out vec4 result;

      void main()
      {
         vec4 sum = base;
         for (int i = 0; i < count; i++)
            sum += lights[(i + count) % 4];
         result = vec4(dot(sum, vec4(1.0)),
                       dot(base + lights[0] + lights[1] + lights[2] + lights[3],
                           vec4(1.0)), 0.0, 0.0);
      }
   );
   float words[20];

   for (size_t i = 0; i < APP_LENGTH(words); i++)
      words[i] = (float)(1 << i);

   bind_target(1, 1, 0, GL_RGBA32F);
   use_fragment_shader(fragment);

   for (int i = 0; i < 40; i++) {
      const int held = i % 4 ? 1 + (int)random_below(20) : 20;
      const GLuint buffer = app_bind_buffer(GL_UNIFORM_BUFFER, words,
                                            4 * (size_t)(i % 2 ? held : 20));

      if (i % 2 == 0)
         glBindBufferRange(GL_UNIFORM_BUFFER, 0, buffer, 0, 4L * held);

      const struct vec4 sums = draw_pixel();

      EXPECT_EQUAL(sums.x, (1 << held) - 1);
      EXPECT_EQUAL(sums.y, (1 << held) - 1);
   }
}

/* Pixel (k, n) divides k times n by n, and by a constant. */
static void
exact_quotients(void)
{
   static const char fragment[] = GLSL(
      uniform float zero;
      out vec4 result;

      void main()
      {
         float k = floor(gl_FragCoord.x) - 31.0, n = floor(gl_FragCoord.y) + 1.0;
         float a = k * n + zero, b = k * 41.0 + zero;
         result = vec4(abs(floor(a / n) - k) + abs(ceil(-b / 41.0) + k),
                       abs(mod(a, n)) + abs(mod(b, 41.0)),
                       abs(mod(double(a), double(n))) + fract((a + n) / n),
                       abs(int(b / 41.0) - k) + float(!isinf(floor(n / zero))));

         /* A quotient that overflows makes no NaN. */
         result.y += float(isnan(mod(3e38 + zero, 0.3 + zero)));
      }
   );

   bind_target(SIZE, SIZE, 0, GL_RGBA32F);
   use_fragment_shader(fragment);
   draw_cover();

   const float *errors = read_target(GL_RGBA, GL_FLOAT, 16);

   for (int i = 0; i < 4 * SIZE * SIZE; i++) {
      EXPECT(errors[i] == 0, "component %d of pixel (%d, %d) is %g", i % 4,
             i / 4 % SIZE, i / 4 / SIZE, errors[i]);
   }
}

/* GL calls such a texture incomplete. */
static void
filtered_integer_texture(void)
{
   static const char fragment[] = GLSL(
      uniform usampler2D map;
      out vec4 result;

      void main()
      {
         result = vec4(texelFetch(map, ivec2(0), 0).x, texture(map, vec2(0.6)).x,
                       0.0, 0.0);
      }
   );
   static const uint32_t texels[] = {77, 99};

   bind_target(1, 1, 0, GL_RGBA32F);
   glTexImage2D(GL_TEXTURE_2D, 0, GL_R32UI, 2, 1, 0, GL_RED_INTEGER,
                GL_UNSIGNED_INT, texels);
   glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
   use_fragment_shader(fragment);

   const struct vec4 result = draw_pixel();

   EXPECT_EQUAL(result.x, texels[0]);
   EXPECT_EQUAL(result.y, texels[1]);
}

/* The first draw leaves NaN in the arena, where the second's patch then is. */
static void
unset_control_outputs(void)
{
   static const char control[] = GLSL(
      layout(vertices = 3) out;
      uniform int set;
      out vec4 of_vertex[];
      patch out vec4 of_patch;

      void main()
      {
         gl_TessLevelOuter[gl_InvocationID] = 1.0;
         if (set != 0)
            of_vertex[gl_InvocationID] = of_patch = intBitsToFloat(ivec4(set));
      }
   );
   static const char evaluation[] =
      GLSL(
      layout(isolines, point_mode) in;
      in vec4 of_vertex[];
      patch in vec4 of_patch;
      out vec4 sum;

      void main()
      { sum = of_patch + of_vertex[0] + of_vertex[2];
      }
   );
   static const uint32_t zeros[8] = {0};
   GLuint count;

   bind_target(1, 1, 0, GL_RGBA8);
   USE_SHADERS(.version = 430, .vertex = plain_vertex_shader,
               .control = control, .evaluation = evaluation, .captured = "sum");

   for (int set = -1; set <= 0; set++) {
      glUniform1i(app_uniform("set"), set);
      begin_capture(GL_POINTS, sizeof(zeros));
      glDrawArrays(GL_PATCHES, 0, 3);

      const uint32_t *sums = end_capture(&count);

      EXPECT_EQUAL(count, 2);
      EXPECT((memcmp(sums, zeros, sizeof(zeros)) == 0) == !set, "a sum is %#x",
             sums[0]);
   }
}

static void
use_separately(GLuint pipeline, GLenum stage, GLbitfield bit, const char *body)
{
   const char *parts[] = {"#version 430\n", body};

   glUseProgramStages(pipeline, bit, glCreateShaderProgramv(stage, 2, parts));
}

/* The vertex shader writes neither input. */
static void
unset_inputs(void)
{
   static const char geometry[] = GLSL(
      layout(triangles) in;
      layout(triangle_strip, max_vertices = 3) out;
      layout(location = 1) in vec4 missing[];
      layout(location = 0) out vec4 passed;

      void main()
      {
         for (int i = 0; i < 3; i++) {
            gl_Position = gl_in[i].gl_Position;
            passed = missing[i];
            EmitVertex();
         }
      }
   );
   static const char fragment[] =
      GLSL(
      layout(location = 0) in vec4 passed;
      layout(location = 2) in vec4 missing;
      out vec4 result;

      void main()
      { result = vec4(passed.xy, missing.x, 7.0);
      }
   );
   GLuint pipeline;

   bind_target(1, 1, 0, GL_RGBA32F);
   glCreateProgramPipelines(1, &pipeline);
   glBindProgramPipeline(pipeline);
   use_separately(
      pipeline, GL_VERTEX_SHADER, GL_VERTEX_SHADER_BIT,
      "in vec4 p; void main() { gl_Position = p + vec4(0.5, 0.5, 0, 0.5); }");
   use_separately(pipeline, GL_GEOMETRY_SHADER, GL_GEOMETRY_SHADER_BIT,
                  geometry);
   use_separately(pipeline, GL_FRAGMENT_SHADER, GL_FRAGMENT_SHADER_BIT,
                  fragment);

   const struct vec4 r = draw_pixel();

   EXPECT(r.x == 0 && r.y == 0 && r.z == 0 && r.w == 7,
          "the inputs are %g, %g and %g", r.x, r.y, r.z);
}

const struct test lenience_tests[] = {
   {"short_uniform_buffers", short_uniform_buffers, 43},
   {"exact_quotients", exact_quotients, 43},
   {"filtered_integer_texture", filtered_integer_texture, 43},
   {"unset_control_outputs", unset_control_outputs, 43},
   {"unset_inputs", unset_inputs, 45},
   {0},
};
