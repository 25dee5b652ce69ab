/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Only invocations that GL counts may write to memory, and in their order. */

#include <stdio.h>

#include "harness.h"

/* The viewport's sides are odd, so that it ends inside quads. */
#define SIZE 16
#define VIEW 11

enum counter {
   BUFFER_ADD,
   BUFFER_SWAP,
   IMAGE_ADD,
   ATOMIC_COUNTER,
   COUNTERS,
};

static const char effects[] = GLSL(
   layout(std430, binding = 0) buffer Words
   {
      uint added;
      coherent uint swapped;
      uint unused[2], stored[];
   };
   layout(binding = 0, r32ui) uniform uimageBuffer texels;
   layout(binding = 0, offset = 12) uniform atomic_uint counter;

   void have_effects(int place)
   {
      stored[2 * place] = 1u;
      imageStore(texels, 4 + 2 * place + 1, uvec4(1u));

      atomicAdd(added, 1u);
      imageAtomicAdd(texels, 2, 1u);
      atomicCounterIncrement(counter);

      uint old;
      do {
         old = swapped;
      } while (atomicCompSwap(swapped, old, old + 1u) != old);
   }
);

#define WORDS (COUNTERS + 2 * SIZE * SIZE)

static void
bind_words(void)
{
   const GLuint buffer =
      app_bind_buffer(GL_SHADER_STORAGE_BUFFER, NULL, sizeof(uint32_t[WORDS]));
   GLuint texture;

   glBindBufferBase(GL_ATOMIC_COUNTER_BUFFER, 0, buffer);
   glCreateTextures(GL_TEXTURE_BUFFER, 1, &texture);
   glTextureBuffer(texture, GL_R32UI, buffer);
   glBindImageTexture(0, texture, 0, GL_FALSE, 0, GL_READ_WRITE, GL_R32UI);
}

/* The places that were written are a rectangle in rows of SIZE. */
static void
expect_effects(unsigned count, int columns, int rows)
{
   const uint32_t *words =
      read_buffer(GL_SHADER_STORAGE_BUFFER, sizeof(uint32_t[WORDS]));

   for (int i = 0; i < COUNTERS; i++)
      EXPECT(words[i] == count, "counter %d is %u, not %u", i, words[i], count);

   for (int i = 0; i < 2 * SIZE * SIZE; i++) {
      const int x = i / 2 % SIZE, y = i / 2 / SIZE;

      EXPECT(words[COUNTERS + i] == (x < columns && y < rows),
             "store %d at (%d, %d) left %u", i % 2, x, y, words[COUNTERS + i]);
   }
}

static void
check_fragments(int samples, const char *fragment, unsigned count, int columns)
{
   bind_target(SIZE, SIZE, samples, GL_RGBA8);
   glViewport(0, 0, VIEW, VIEW);
   bind_words();
   USE_SHADERS(.version = 450, .common = effects, .vertex = plain_vertex_shader,
               .fragment = fragment);
   draw_cover();
   expect_effects(count, columns, VIEW);
}

static void
helpers(void)
{
   static const char plain[] = GLSL(
      void main()
      { have_effects(int(gl_FragCoord.y) * 16 + int(gl_FragCoord.x));
      }
   );
   static const char discarding[] = GLSL(
      void main()
      {
         if (gl_FragCoord.x > 5.0)
            discard;
         have_effects(int(gl_FragCoord.y) * 16 + int(gl_FragCoord.x));
      }
   );

   check_fragments(0, plain, VIEW * VIEW, VIEW);
   check_fragments(4, plain, VIEW * VIEW, VIEW);
   check_fragments(0, discarding, 5 * VIEW, 5);

   glEnable(GL_SAMPLE_SHADING);
   glMinSampleShading(1);
   glEnable(GL_SAMPLE_MASK);
   glSampleMaski(0, 0xb);
   check_fragments(4, plain, 3 * VIEW * VIEW, VIEW);
}

/* Five of each leave most of a warp without work. */
static void
spare_lanes(void)
{
   static const char vertex[] =
      GLSL(
      void main()
      { have_effects(gl_VertexID);
      }
   );
   static const char control[] = GLSL(
      layout(vertices = 3) out;

      void main()
      {
         have_effects(gl_PrimitiveID);
         gl_TessLevelOuter[gl_InvocationID] = 1.0;
      }
   );
   static const char evaluation[] = GLSL(
      layout(isolines, point_mode) in;

      void main()
      {
         if (EVALUATES)
            have_effects(gl_PrimitiveID);
      }
   );
   static const char geometry[] = GLSL(
      layout(points, invocations = 3) in;
      layout(points, max_vertices = 1) out;

      void main()
      { have_effects(gl_PrimitiveIDIn);
      }
   );
   static const char compute[] =
      GLSL(
      layout(local_size_x = 5) in;

      void main()
      { have_effects(int(gl_LocalInvocationIndex));
      }
   );
   static const struct {
      struct app_shaders shaders;
      unsigned each;
   } cases[] = {
      {{.vertex = vertex}, 1},
      {{.control = control, .evaluation = evaluation}, 3},
      {{.evaluation = evaluation}, 2},
      {{.geometry = geometry}, 3},
      {{.compute = compute}, 1},
   };

   bind_target(SIZE, SIZE, 0, GL_RGBA8);
   glEnable(GL_RASTERIZER_DISCARD);
   glPatchParameteri(GL_PATCH_VERTICES, 1);

   for (size_t i = 0; i < APP_LENGTH(cases); i++) {
      struct app_shaders shaders = cases[i].shaders;
      char common[sizeof(effects) + 64];

      snprintf(common, sizeof(common), "#define EVALUATES %s\n%s",
               shaders.control ? "false" : "true", effects);
      shaders.version = 450;
      shaders.common = common;
      if (!shaders.vertex && !shaders.compute)
         shaders.vertex = plain_vertex_shader;

      bind_words();
      app_use_shaders(&shaders);
      if (shaders.compute)
         glDispatchCompute(1, 1, 1);
      else
         glDrawArrays(shaders.evaluation ? GL_PATCHES : GL_POINTS, 0, 5);
      expect_effects(5 * cases[i].each, 5, 1);
   }
}

/* Each stage's invocations swap their lane numbers within their quads. */
static void
quads_in_every_stage(void)
{
   static const char common[] =
      "#extension GL_KHR_shader_subgroup_quad : enable\n"
      "#extension GL_KHR_shader_subgroup_ballot : enable\n" GLSL(
      layout(std430, binding = 0) buffer Counts
      {
         uint right, wrong;
      };

      void swap_lanes()
      {
         uint lane = gl_SubgroupInvocationID;
         bool whole = bitfieldExtract(subgroupBallot(true).x, int(lane & ~3u), 4) == 15u;
         uvec4 got = uvec4(subgroupQuadSwapHorizontal(lane), subgroupQuadSwapVertical(lane),
                           subgroupQuadSwapDiagonal(double(lane)), subgroupQuadBroadcast(lane, 3));

         if (whole && got == uvec4(lane ^ 1u, lane ^ 2u, lane ^ 3u, lane | 3u))
            atomicAdd(right, 1u);
         else
            atomicAdd(wrong, 1u);
      }
   );
   static const char control[] = GLSL(
      layout(vertices = 1) out;

      void main()
      {
         swap_lanes();
         gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = 1.0;
      }
   );

   bind_target(1, 1, 0, GL_RGBA8);
   app_bind_buffer(GL_SHADER_STORAGE_BUFFER, NULL, sizeof(uint32_t[2]));
   USE_SHADERS(.version = 450, .common = common, .control = control,
               .vertex = "void main() { swap_lanes(); }",
               .evaluation =
                  "layout(isolines) in; void main() { swap_lanes(); }",
               .geometry =
                  "layout(lines) in; layout(points, max_vertices = 1) out;"
                  "void main() { swap_lanes(); }");
   glEnable(GL_RASTERIZER_DISCARD);
   glPatchParameteri(GL_PATCH_VERTICES, 1);
   glDrawArrays(GL_PATCHES, 0, 8);

   /* A patch has two evaluations, and one invocation of each other stage. */
   expect_words(read_buffer(GL_SHADER_STORAGE_BUFFER, sizeof(uint32_t[2])),
                (const uint32_t[]){8 * 5, 0}, 2);
}

/* Points crowd onto a few pixels, and each folds its number into its pixel's
 * word in a way that depends on the order.
 */
static void
interlock(void)
{
   enum {
      POINTS = 500
   };
   static const char fragment[] = GLSL(
      layout(pixel_interlock_ordered) in;
      layout(std430, binding = 0) coherent buffer Words
      {
         uint words[];
      };

      void main()
      {
         beginInvocationInterlockARB();
         uint i = uint(gl_FragCoord.y) * 16u + uint(gl_FragCoord.x);
         words[i] = words[i] * 3u + uint(gl_PrimitiveID);
         endInvocationInterlockARB();
      }
   );
   struct vec4 points[POINTS];
   uint32_t pixels[POINTS];

   for (int i = 0; i < POINTS; i++) {
      const uint32_t x = random_below(5), y = random_below(3);

      points[i] = (struct vec4){(2.0f * x + 1) / SIZE - 1,
                                (2.0f * y + 1) / SIZE - 1, 0, 1};
      pixels[i] = y * SIZE + x;
   }

   bind_attribute(0, points, POINTS);
   USE_SHADERS(.version = 450, .vertex = plain_vertex_shader,
               .common =
                  "#extension GL_ARB_fragment_shader_interlock : enable\n",
               .fragment = fragment);

   /* One sample, then four that are shaded together, then each alone. */
   for (int round = 0; round < 3; round++) {
      const int runs = round == 2 ? 4 : 1;
      uint32_t expected[SIZE * SIZE] = {0};

      for (int i = 0; i < POINTS * runs; i++)
         expected[pixels[i / runs]] = expected[pixels[i / runs]] * 3 + i / runs;

      glEnable(GL_SAMPLE_SHADING);
      glMinSampleShading(round == 2);
      bind_target(SIZE, SIZE, round ? 4 : 0, GL_RGBA8);
      app_bind_buffer(GL_SHADER_STORAGE_BUFFER, NULL, sizeof(expected));
      glDrawArrays(GL_POINTS, 0, POINTS);
      expect_words(read_buffer(GL_SHADER_STORAGE_BUFFER, sizeof(expected)),
                   expected, APP_LENGTH(expected));
   }
}

/* Each shader's first 0 is in a loop's test, and its output's offset is 0 too.
 */
static void
constants_from_loops(void)
{
   static const char vertex[] = GLSL(
      uniform int count;
      out vec4 sum;

      void main()
      {
         float product = 1.0;

         for (int i = 1; i <= count; i++)
            product *= 2.0;
         sum = vec4(product);
         gl_Position = vec4(4.0 * vec2(gl_VertexID & 1, gl_VertexID >> 1) - 1.0, 0.5, 1);
      }
   );
   static const char fragment[] = GLSL(
      uniform int count;
      in vec4 sum;
      out vec4 result;

      void main()
      {
         float product = 1.0;

         for (int i = 1; i <= count; i++) {
            product *= 3.0;
            if (product > 100.0)
               discard;
         }
         result = product + sum;
      }
   );

   bind_target(1, 1, 0, GL_RGBA32F);
   USE_SHADERS(.vertex = vertex, .fragment = fragment);
   glUniform1i(app_uniform("count"), 3);
   glDrawArrays(GL_TRIANGLES, 0, 3);
   EXPECT_EQUAL(*(const float *)read_target(GL_RGBA, GL_FLOAT, 16), 8 + 27);
}

const struct test effects_tests[] = {
   {"helpers", helpers, 45},
   {"spare_lanes", spare_lanes, 45},
   {"quads_in_every_stage", quads_in_every_stage, 45},
   {"interlock", interlock, 45},
   {"constants_from_loops", constants_from_loops, 45},
   {0},
};
