/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* More work than one pass holds, and more memory than registers and stack. */

#include <stdio.h>

#include "harness.h"

#define SIZE   64
#define PIXELS (SIZE * SIZE)

/* Triangle n covers just pixel n, modulo the number of pixels. */
static const char tiny_triangles[] = GLSL(
   vec4 corner(int n, int i)
   {
      vec2 pixel = vec2(n % 64, n / 64 % 64) + 0.25 + 0.7 * vec2(i & 1, i >> 1);
      return vec4(pixel / 32.0 - 1.0, 0.0, 1.0);
   }
);

/* Layer k turns x into k - x, so every layer and their order count. */
static const char layer_fragment_shader[] =
   GLSL(
   flat in int number;
   out vec4 result;

   void main()
   { result = vec4(number / 4096, 0.0, 0.0, -1.0);
   }
);

static void
bind_layer_target(void)
{
   bind_target(SIZE, SIZE, 0, GL_RGBA32F);
   glEnable(GL_BLEND);
   glBlendFunc(GL_ONE, GL_SRC_ALPHA);
}

static void
expect_layers(int layers)
{
   const float *actual = read_target(GL_RED, GL_FLOAT, sizeof(float));
   int expected = 0;

   for (int k = 0; k < layers; k++)
      expected = k - expected;
   for (int i = 0; i < PIXELS; i++)
      EXPECT(actual[i] == expected, "pixel %d is %g, not %d", i, actual[i],
             expected);
}

static void
check_large_draws(int draws, int instances, int triangles_each)
{
   static const char vertex[] = GLSL(
      uniform int each;
      flat out int number;

      void main()
      {
         number = gl_InstanceID * each + gl_VertexID / 3;
         gl_Position = corner(number, gl_VertexID % 3);
      }
   );

   const int total = draws * instances * triangles_each;

   bind_layer_target();
   USE_SHADERS(.common = tiny_triangles, .vertex = vertex,
               .fragment = layer_fragment_shader, .captured = "number");
   glUniform1i(app_uniform("each"), triangles_each);

   /* The last few triangles find the buffer full. */
   const int room = total - 5;
   const GLuint generated = begin_query(GL_PRIMITIVES_GENERATED);
   const GLuint samples = begin_query(GL_SAMPLES_PASSED);
   GLuint written;

   begin_capture(GL_TRIANGLES, room * sizeof(int32_t[3]));
   for (int i = 0; i < draws; i++) {
      glDrawArraysInstanced(GL_TRIANGLES, 3 * i * triangles_each,
                            3 * triangles_each, instances);
   }

   const int32_t *captured = end_capture(&written);

   EXPECT_EQUAL(written, room);
   EXPECT_EQUAL(end_query(GL_PRIMITIVES_GENERATED, generated), total);
   EXPECT_EQUAL(end_query(GL_SAMPLES_PASSED, samples), total);
   for (int i = 0; i < 3 * room; i++)
      EXPECT_EQUAL(captured[i], i / 3);
   expect_layers(total / PIXELS);
}

static void
large_draw(void)
{
   check_large_draws(1, 1, 275 * PIXELS);
}

static void
many_instances(void)
{
   check_large_draws(1, 25 * PIXELS, 11);
}

static void
many_draws(void)
{
   check_large_draws(5 * PIXELS, 1, 1);
}

static void
large_geometry_shader_output(void)
{
   static const char vertex[] = GLSL(
      void main() {}
   );
   static const char geometry[] = GLSL(
      layout(points, invocations = 2) in;
      layout(triangle_strip, max_vertices = 24) out;
      layout(binding = 0) uniform atomic_uint invocations;
      flat out int number;

      void main()
      {
         atomicCounterIncrement(invocations);
         for (int i = 0; i < 24; i++) {
            int n = 16 * gl_PrimitiveIDIn + 8 * gl_InvocationID + i / 3;
            number = n;
            gl_Position = corner(n, i % 3);
            EmitVertex();
            if (i % 3 == 2)
               EndPrimitive();
         }
      }
   );

   enum {
      LAYERS = 288,
      EACH = 16,
      POINTS = LAYERS * PIXELS / EACH
   };

   bind_layer_target();
   app_bind_buffer(GL_ATOMIC_COUNTER_BUFFER, NULL, sizeof(uint32_t));
   USE_SHADERS(.version = 420, .common = tiny_triangles, .vertex = vertex,
               .geometry = geometry, .fragment = layer_fragment_shader);

   const GLuint generated = begin_query(GL_PRIMITIVES_GENERATED);

   glDrawArrays(GL_POINTS, 0, POINTS);
   EXPECT_EQUAL(end_query(GL_PRIMITIVES_GENERATED, generated), POINTS * EACH);
   expect_words(read_buffer(GL_ATOMIC_COUNTER_BUFFER, sizeof(uint32_t)),
                (uint32_t[]){2 * POINTS}, 1);
   expect_layers(LAYERS);
}

#define TABLE_SIZE 600

static const char shuffle_table[] = GLSL(
   uniform int size;

   uint shuffle_table(uint seed)
   {
      uint table[600];
      for (int i = 0; i < size; i++)
         table[i] = seed * uint(i) + 1u;
      for (int i = 0; i < 20; i++) {
         uint old = table[seed % 600u];
         table[seed % 600u] = seed;
         seed = seed * 5u + old;
      }
      return seed;
   }
);

static uint32_t
shuffle_table_on_host(uint32_t seed)
{
   uint32_t table[TABLE_SIZE];

   for (int i = 0; i < TABLE_SIZE; i++)
      table[i] = seed * i + 1;
   for (int i = 0; i < 20; i++) {
      const uint32_t old = table[seed % TABLE_SIZE];

      table[seed % TABLE_SIZE] = seed;
      seed = seed * 5 + old;
   }

   return seed;
}

static void
large_private_arrays(void)
{
   static const char vertex[] = GLSL(
      flat out uint seed;

      void main()
      {
         vec2 pixel = vec2(gl_VertexID % 64, gl_VertexID / 64) + 0.5;
         gl_Position = vec4(pixel / 32.0 - 1.0, 0.0, 1.0);
         seed = shuffle_table(uint(gl_VertexID));
      }
   );
   static const char fragment[] =
      GLSL(
      flat in uint seed;
      out uint result;

      void main()
      { result = shuffle_table(seed);
      }
   );

   static uint32_t expected[PIXELS];

   bind_target(SIZE, SIZE, 0, GL_R32UI);
   USE_SHADERS(.common = shuffle_table, .vertex = vertex, .fragment = fragment);
   glUniform1i(app_uniform("size"), TABLE_SIZE);
   glDrawArrays(GL_POINTS, 0, PIXELS);

   for (int i = 0; i < PIXELS; i++)
      expected[i] = shuffle_table_on_host(shuffle_table_on_host(i));
   expect_words(read_target(GL_RED_INTEGER, GL_UNSIGNED_INT, 4), expected,
                PIXELS);
}

/* The loop keeps every value alive, and no GPU thread has that many registers.
 */
static void
three_hundred_registers(void)
{
   enum {
      VALUES = 300,
      ROUNDS = 3
   };
   static char fragment[VALUES * 100];
   static uint32_t expected[PIXELS];
   char *end =
      stpcpy(fragment, "uniform int rounds; out uint result; void main() {"
                       "uint x = uint(gl_FragCoord.x);");

   for (int i = 0; i < VALUES; i++)
      end += sprintf(end, "uint v%d = x + %du;", i, i);
   end = stpcpy(end, "for (int i = 0; i < rounds; i++) {");
   for (int i = 0; i < VALUES; i++)
      end += sprintf(end, "x = v%d = v%d * 33u ^ x;", i, i);
   stpcpy(end, "} result = x; }");

   for (int pixel = 0; pixel < PIXELS; pixel++) {
      uint32_t x = pixel % SIZE, values[VALUES];

      for (int i = 0; i < VALUES; i++)
         values[i] = x + i;
      for (int i = 0; i < ROUNDS * VALUES; i++)
         x = values[i % VALUES] = values[i % VALUES] * 33 ^ x;
      expected[pixel] = x;
   }

   bind_target(SIZE, SIZE, 0, GL_R32UI);
   USE_SHADERS(.vertex = plain_vertex_shader, .fragment = fragment);
   glUniform1i(app_uniform("rounds"), ROUNDS);
   glRectf(-1, -1, 1, 1);
   expect_words(read_target(GL_RED_INTEGER, GL_UNSIGNED_INT, 4), expected,
                PIXELS);
}

const struct test capacity_tests[] = {
   {"large_draw", large_draw, 31},
   {"many_instances", many_instances, 31},
   {"many_draws", many_draws, 31},
   {"large_geometry_shader_output", large_geometry_shader_output, 42},
   {"large_private_arrays", large_private_arrays, 31},
   {"three_hundred_registers", three_hundred_registers, 31},
   {0},
};
