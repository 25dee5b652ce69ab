/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A draw that takes several rounds of a pass gives what one round would. */

#include <EGL/egl.h>

#include "harness.h"
#include "profile.h"

#define SIZE 128

static void
open_with_small_arena(void)
{
   setenv("MYGPU_ARENA_MIB", "1", 1);
   app_open_gl(0, 0, 0);
}

/* A strip winds over the rows, a pixel to a line. */
static void
line_stipple(void)
{
   enum {
      VERTICES = SIZE * SIZE,
      REPEAT = 3,
      PATTERN = 0x0c7f
   };
   static const char vertex[] = GLSL(
      void main()
      {
         int y = gl_VertexID / 128, x = gl_VertexID % 128;
         vec2 pixel = vec2(y % 2 == 0 ? x : 127 - x, y);
         gl_Position = vec4((pixel + 0.5) / 64.0 - 1.0, 0.0, 1.0);
      }
   );

   open_with_small_arena();
   bind_target(SIZE, SIZE, 0, GL_RGBA8);
   USE_SHADERS(.vertex = vertex, .fragment = counting_fragment_shader);
   glEnable(GL_LINE_STIPPLE);
   glLineStipple(REPEAT, PATTERN);
   glDrawArrays(GL_LINE_STRIP, 0, VERTICES);

   const uint8_t *pixels = read_target(GL_RED, GL_UNSIGNED_BYTE, 1);

   for (int i = 0; i < VERTICES - 1; i++) {
      const int y = i / SIZE, x = y % 2 ? SIZE - 1 - i % SIZE : i % SIZE;

      EXPECT((pixels[y * SIZE + x] != 0) == (PATTERN >> (i / REPEAT % 16) & 1),
             "pixel %d of the strip is wrong", i);
   }
}

#define RESTART 0xffff

/* Runs of every length, and stretches with none, from empty to several times
 * what the table of a round has room for.
 */
static const uint16_t *
random_runs(int count)
{
   uint16_t *indices = NEW_ARRAY(uint16_t, count);

   for (int i = 0; i < count;) {
      const bool gap = random_below(3) == 0;
      int length = (int)random_below(random_below(400) ? 6 : 30000);

      if (i == 0)
         length = count / 3;
      for (; length > 0 && i < count; length--, i++)
         indices[i] = gap && i ? RESTART : i % RESTART;
      if (i < count)
         indices[i++] = RESTART;
   }

   return indices;
}

/* Each line of a loop is captured as its ends, its number and its instance. */
static void
primitive_restart(void)
{
   enum {
      COUNT = 100000,
      INSTANCES = 2
   };
   static const char vertex[] =
      GLSL(
      out ivec2 ids;

      void main()
      { ids = ivec2(gl_VertexID, gl_InstanceID);
      }
   );
   static const char geometry[] = GLSL(
      layout(lines) in;
      layout(points, max_vertices = 1) out;
      in ivec2 ids[];
      flat out ivec4 line;

      void main()
      {
         line = ivec4(ids[0].x, ids[1].x, gl_PrimitiveIDIn, ids[0].y);
         EmitVertex();
      }
   );
   const uint16_t *indices = random_runs(COUNT);
   uint32_t(*expected)[4] = allocate(sizeof(*expected) * COUNT * INSTANCES);
   uint32_t lines = 0, vertices = 0;

   for (uint32_t instance = 0; instance < INSTANCES; instance++) {
      for (uint32_t i = 0, start = 0, id = 0; i < COUNT; i++) {
         const bool last = i + 1 == COUNT || indices[i + 1] == RESTART;
         const uint32_t line[] = {indices[i], indices[last ? start : i + 1], id,
                                  instance};

         vertices += indices[i] != RESTART;
         if (indices[i] == RESTART) {
            start = i + 1;
         } else if (!last || i > start) {
            memcpy(expected[lines++], line, sizeof(line));
            id++;
         }
      }
   }

   open_with_small_arena();
   bind_target(1, 1, 0, GL_RGBA8);
   USE_SHADERS(.version = 150, .vertex = vertex, .geometry = geometry,
               .captured = "line");
   app_bind_buffer(GL_ELEMENT_ARRAY_BUFFER, indices, sizeof(*indices) * COUNT);
   glEnable(GL_PRIMITIVE_RESTART_FIXED_INDEX);
   glEnable(GL_RASTERIZER_DISCARD);

   const GLuint query = begin_query(GL_VERTICES_SUBMITTED);
   GLuint captured;

   begin_capture(GL_POINTS, sizeof(*expected) * COUNT * INSTANCES);
   glDrawElementsInstanced(GL_LINE_LOOP, COUNT, GL_UNSIGNED_SHORT, 0,
                           INSTANCES);
   expect_words(end_capture(&captured), expected[0], 4 * (size_t)lines);
   EXPECT_EQUAL(captured, lines);
   EXPECT_EQUAL(end_query(GL_VERTICES_SUBMITTED, query), vertices);
}

static void
restart_in_one_part(void)
{
   setenv("MYGPU_DEBUG", "noparts", 1);
   primitive_restart();
}

static void
stipple_in_one_part(void)
{
   setenv("MYGPU_DEBUG", "noparts", 1);
   line_stipple();
}

static void
use_hidden_vertices(const char *captured)
{
   static const char vertex[] =
      GLSL(
      void main()
      { gl_Position = vec4(2.0, 0.0, 0.0, 1.0);
      }
   );

   bind_target(SIZE, SIZE, 0, GL_RGBA8);
   USE_SHADERS(.vertex = vertex, .fragment = counting_fragment_shader,
               .captured = captured);
}

static void
draw_restarted(int count)
{
   uint32_t *indices = NEW_ARRAY(uint32_t, count);

   for (int i = 0; i < count; i++)
      indices[i] = i % 100 ? (uint32_t)i : UINT32_MAX;

   use_hidden_vertices(NULL);
   app_bind_buffer(GL_ELEMENT_ARRAY_BUFFER, indices, sizeof(*indices) * count);
   glEnable(GL_PRIMITIVE_RESTART_FIXED_INDEX);
   glDrawElements(GL_POINTS, count, GL_UNSIGNED_INT, 0);
}

static void
draw_stippled(int count)
{
   use_hidden_vertices(NULL);
   glEnable(GL_LINE_STIPPLE);
   glDrawArrays(GL_LINE_STRIP, 0, count);
}

static void
long_scans_are_shared(void)
{
   EXPECT(count("find_runs", "", draw_restarted, 100000).path < 6000,
          "one warp looks for too many restarts");
   EXPECT(count("stipple", "", draw_stippled, 100000).path < 10000,
          "one warp counts along too many lines");
}

/* Three points of a multi-draw that might have had many, twice over. */
static void
draw_few_of_many(int most)
{
   GLuint(*commands)[4] = allocate(sizeof(*commands) * most);
   const PFNGLMULTIDRAWARRAYSINDIRECTCOUNTPROC draw_counted =
      (void *)eglGetProcAddress("glMultiDrawArraysIndirectCount");

   for (int i = 0; i < most; i++)
      commands[i][0] = commands[i][1] = 1;

   use_hidden_vertices(NULL);
   app_bind_buffer(GL_DRAW_INDIRECT_BUFFER, commands, sizeof(*commands) * most);
   app_bind_buffer(GL_PARAMETER_BUFFER, &(GLuint){3}, sizeof(GLuint));
   for (int i = 0; i < 2; i++)
      draw_counted(GL_POINTS, NULL, 0, most, 0);
}

static void
draws_past_the_count_are_skipped(void)
{
   const long few = count("plan", "", draw_few_of_many, 1000).path;

   EXPECT_EQUAL(count("plan", "", draw_few_of_many, 20000).path, few);

   app_open_gl(0, 0, 0);

   const GLuint query = begin_query(GL_VERTEX_SHADER_INVOCATIONS);

   draw_few_of_many(1000);
   EXPECT_EQUAL(end_query(GL_VERTEX_SHADER_INVOCATIONS, query), 6);
}

static void
draw_from_feedback(int bytes)
{
   use_hidden_vertices("gl_Position");
   app_bind_buffer(GL_TRANSFORM_FEEDBACK_BUFFER, NULL, bytes);
   glBeginTransformFeedback(GL_POINTS);
   glDrawArrays(GL_POINTS, 0, 10);
   glEndTransformFeedback();
   glDrawTransformFeedback(GL_POINTS, 0);
}

static void
feedback_takes_what_it_holds(void)
{
   const int bytes = 4 << 20;
   const long extra = count("", "", draw_from_feedback, bytes).peak_bytes -
                      count("", "", draw_from_feedback, 1024).peak_bytes;

   EXPECT(extra < 4 * bytes, "an empty buffer costs %ld bytes", extra);
}

/* Nothing but the map tells the driver to finish the pass. */
static void
mapping_finishes_the_rounds(void)
{
   enum {
      POINTS = 50000
   };
   static const char vertex[] =
      GLSL(
      layout(std430, binding = 0) buffer Seen { uint seen; };

      void main()
      { atomicAdd(seen, 1u);
      }
   );

   open_with_small_arena();
   bind_target(1, 1, 0, GL_RGBA8);
   USE_SHADERS(.version = 430, .vertex = vertex);
   app_bind_buffer(GL_SHADER_STORAGE_BUFFER, NULL, sizeof(uint32_t));
   glEnable(GL_RASTERIZER_DISCARD);
   glDrawArrays(GL_POINTS, 0, POINTS);
   glMemoryBarrier(GL_ALL_BARRIER_BITS);

   const uint32_t *seen = glMapBuffer(GL_SHADER_STORAGE_BUFFER, GL_READ_ONLY);

   EXPECT_EQUAL(*seen, POINTS);
}

const struct test rounds_tests[] = {
   {"line_stipple", line_stipple, 0},
   {"primitive_restart", primitive_restart, 0},
   {"restart_in_one_part", restart_in_one_part, 0},
   {"stipple_in_one_part", stipple_in_one_part, 0},
   {"long_scans_are_shared", long_scans_are_shared, 0},
   {"draws_past_the_count_are_skipped", draws_past_the_count_are_skipped, 0},
   {"feedback_takes_what_it_holds", feedback_takes_what_it_holds, 0},
   {"mapping_finishes_the_rounds", mapping_finishes_the_rounds, 0},
   {0},
};
