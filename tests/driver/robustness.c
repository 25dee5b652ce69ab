/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Bad indices and vertices may draw anything, but must touch no memory out of
 * bounds, where the simulator faults, and must leave the context working.
 */

#include <float.h>
#include <math.h>

#include "harness.h"

static const struct vec4 cover[] = {
   {-1, -1, 0, 1}, {3, -1, 0, 1}, {-1, 3, 0, 1}};

static const int32_t bad_indices[] = {
   -1, 4, 64, 4096, 1 << 20, 1 << 28, 1 << 30, INT32_MAX, INT32_MIN, -4096,
};

static void
begin(void)
{
   bind_target(24, 24, 0, GL_RGBA8);
   bind_attribute(0, cover, APP_LENGTH(cover));
   USE_SHADERS(.vertex = plain_vertex_shader,
               .fragment = counting_fragment_shader);
}

static void
expect_context_works(void)
{
   read_target(GL_RGBA, GL_UNSIGNED_BYTE, 4);
   glPolygonMode(GL_FRONT_AND_BACK, GL_FILL);

   begin();
   glDrawArrays(GL_TRIANGLES, 0, 3);
   expect_coverage(1);
}

static void
vertices_out_of_range(void)
{
   begin();
   glDrawArrays(GL_TRIANGLES, 0, 3000);
   glDrawArrays(GL_TRIANGLE_FAN, 1 << 30, 300);

   app_bind_buffer(GL_ELEMENT_ARRAY_BUFFER, bad_indices, sizeof(bad_indices));
   glDrawElements(GL_TRIANGLE_STRIP, APP_LENGTH(bad_indices), GL_UNSIGNED_INT,
                  0);
   glDrawElements(GL_TRIANGLES, 3000, GL_UNSIGNED_SHORT, (void *)6);
   glDrawElements(GL_LINE_LOOP, 30, GL_UNSIGNED_INT, (void *)(1 << 24));

   glEnable(GL_PRIMITIVE_RESTART);
   glDrawElements(GL_TRIANGLE_FAN, 3000, GL_UNSIGNED_BYTE, 0);
   glDisable(GL_PRIMITIVE_RESTART);

   /* An attribute that straddles the buffer's end, and one far past it. */
   glVertexAttribPointer(0, 4, GL_FLOAT, GL_FALSE, 0,
                         (void *)(sizeof(cover) - 4));
   glDrawArrays(GL_TRIANGLES, 0, 3);
   glVertexAttribPointer(0, 4, GL_FLOAT, GL_FALSE, 2048, (void *)(1 << 28));
   glDrawArraysInstanced(GL_TRIANGLES, 0, 3, 100);
   expect_context_works();
}

static void
strange_vertices(void)
{
   static const char vertex[] = GLSL(
      in vec4 position;

      void main()
      {
         gl_Position = position;
         gl_PointSize = position.z;
         gl_ClipDistance[0] = position.x;
      }
   );

   static const float values[] = {
      NAN, INFINITY, -INFINITY, FLT_MAX, -FLT_MAX, 1e-40f, 0, -0.0f, 1e10f, -1};
   static const GLenum fills[] = {GL_FILL, GL_LINE, GL_POINT};
   static float vertices[600][4];

   for (size_t i = 0; i < APP_LENGTH(vertices); i++) {
      for (int j = 0; j < 4; j++) {
         vertices[i][j] = random_below(4)
                             ? random_between(-0.5f, 1)
                             : values[random_below(APP_LENGTH(values))];
      }
   }

   begin();
   bind_attribute(0, (const struct vec4 *)vertices, APP_LENGTH(vertices));
   USE_SHADERS(.vertex = vertex, .fragment = counting_fragment_shader);
   glEnable(GL_PROGRAM_POINT_SIZE);
   glEnable(GL_DEPTH_TEST);
   glLineWidth(3);

   for (int round = 0; round < 6; round++) {
      (round % 2 ? glDisable : glEnable)(GL_CLIP_DISTANCE0);
      glPolygonMode(GL_FRONT_AND_BACK, fills[round / 2]);
      for (GLenum mode = GL_POINTS; mode <= GL_TRIANGLES; mode++)
         glDrawArrays(mode, 0, APP_LENGTH(vertices));
   }

   expect_context_works();
}

/* Calls probe(i) in a vertex and a fragment shader, with every bad index. */
static void
draw_probes(int version, const char *probe)
{
   static const char vertex[] = GLSL(
      uniform int index;
      in vec4 position;
      out vec4 value;

      void main()
      {
         gl_Position = position;
         value = probe(index + gl_VertexID);
      }
   );
   static const char fragment[] = GLSL(
      uniform int index;
      in vec4 value;
      out vec4 result;

      void main()
      {
         result = value + probe(index) + probe(index + int(gl_FragCoord.x));
      }
   );

   USE_SHADERS(.version = version, .common = probe, .vertex = vertex,
               .fragment = fragment);

   for (size_t i = 0; i < APP_LENGTH(bad_indices); i++) {
      glUniform1i(app_uniform("index"), bad_indices[i]);
      glDrawArrays(GL_TRIANGLES, 0, 3);
   }

   expect_context_works();
}

static void
arrays_out_of_range(void)
{
   static const char probe[] = GLSL(
      uniform vec4 loose[4];
      layout(std140) uniform Block
      {
         vec4 held[4];
      };
      const float table[12] =
         float[](1., 2., 3., 5., 8., 13., 21., 34., 55., 89., 144., 233.);

      vec4 probe(int i)
      {
         vec4 small[4] = loose, large[300];
         small[i] = held[i];
         large[i] = loose[i];
         return small[i + 1] + large[i + 1] + table[i];
      }
   );

   begin();
   app_bind_buffer(GL_UNIFORM_BUFFER, NULL, 64);
   draw_probes(140, probe);
}

static GLuint
bind_small_texture(void)
{
   GLuint texture;

   glGenTextures(1, &texture);
   glBindTexture(GL_TEXTURE_2D, texture);
   glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 4, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                allocate(64));
   glGenerateMipmap(GL_TEXTURE_2D);
   return texture;
}

static void
texels_out_of_range(void)
{
   static const char probe[] = GLSL(
      uniform sampler2D map;

      vec4 probe(int i)
      {
         float huge = exp2(float(i)), nan = huge - huge;
         return texelFetch(map, ivec2(i, 0), 0) +
                texelFetch(map, ivec2(0, i), 1) + texelFetch(map, ivec2(0), i) +
                texture(map, vec2(huge, nan)) + textureLod(map, vec2(i), nan) +
                textureLod(map, vec2(-huge), huge);
      }
   );
   static const char second_probe[] =
      GLSL(
      uniform samplerBuffer map;

      vec4 probe(int i)
      { return texelFetch(map, i);
      }
   );

   begin();
   bind_small_texture();
   draw_probes(140, probe);

   GLuint texture;

   glGenTextures(1, &texture);
   glBindTexture(GL_TEXTURE_BUFFER, texture);
   glTexBuffer(GL_TEXTURE_BUFFER, GL_RGBA32F,
               app_bind_buffer(GL_TEXTURE_BUFFER, NULL, 64));
   draw_probes(140, second_probe);
}

static void
stores_out_of_range(void)
{
   static const char probe[] = GLSL(
      layout(std430, binding = 0) buffer Bound
      {
         uint words[];
      };
      layout(std430, binding = 1) buffer Unbound
      {
         uint none[];
      };
      layout(binding = 0) uniform atomic_uint counters[4];
      layout(binding = 0, r32ui) uniform uimage2D image;

      vec4 probe(int i)
      {
         words[i] = none[i];
         none[i + 1] = atomicAdd(words[i + 1], 1u);
         imageStore(image, ivec2(i, 0), imageLoad(image, ivec2(0, i)));
         return vec4(imageAtomicAdd(image, ivec2(i), 1u) +
                     atomicCounterIncrement(counters[i]));
      }
   );

   begin();
   app_bind_buffer(GL_SHADER_STORAGE_BUFFER, NULL, 16);
   app_bind_buffer(GL_ATOMIC_COUNTER_BUFFER, NULL, 16);
   glBindImageTexture(0, bind_small_texture(), 0, GL_FALSE, 0, GL_READ_WRITE,
                      GL_R32UI);
   draw_probes(430, probe);
}

static void
shared_memory_out_of_range(void)
{
   static const char compute[] = GLSL(
      layout(local_size_x = 10) in;
      shared int words[4];
      layout(std430) buffer Data
      {
         int data[];
      };

      void main()
      {
         int i = data[gl_LocalInvocationIndex];
         words[i] = i;
         barrier();
         data[gl_LocalInvocationIndex] =
            words[i + 1] + atomicAdd(words[i + 2], 1);
      }
   );

   app_bind_buffer(GL_SHADER_STORAGE_BUFFER, bad_indices, sizeof(bad_indices));
   USE_SHADERS(.version = 430, .compute = compute);
   glDispatchCompute(1, 1, 1);

   begin();
   expect_context_works();
}

/* Each round gets the memory that the one before filled and freed. */
static void
new_buffers_are_zero(void)
{
   static const GLenum usages[] = {GL_STATIC_DRAW, GL_STREAM_READ};
   static const size_t sizes[] = {1000, 3 << 20};
   const uint32_t *zeros = allocate(sizes[1]);

   for (int round = 0; round < 12; round++) {
      const size_t size = sizes[round / 3 % 2];
      GLuint buffer;

      glGenBuffers(1, &buffer);
      glBindBuffer(GL_ARRAY_BUFFER, buffer);
      glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)size, NULL, usages[round / 6]);
      expect_words(read_buffer(GL_ARRAY_BUFFER, size), zeros, size / 4);

      glClearBufferData(GL_ARRAY_BUFFER, GL_R8, GL_RED, GL_UNSIGNED_BYTE, "x");
      glDeleteBuffers(1, &buffer);
      glFinish();
   }
}

const struct test robustness_tests[] = {
   {"vertices_out_of_range", vertices_out_of_range, 31},
   {"strange_vertices", strange_vertices, 31},
   {"arrays_out_of_range", arrays_out_of_range, 31},
   {"texels_out_of_range", texels_out_of_range, 31},
   {"stores_out_of_range", stores_out_of_range, 43},
   {"shared_memory_out_of_range", shared_memory_out_of_range, 43},
   {"new_buffers_are_zero", new_buffers_are_zero, 43},
   {0},
};
