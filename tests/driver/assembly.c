/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Which vertices make which primitives, as transform feedback records them. */

#include "harness.h"

struct mode {
   GLenum mode, captured_as;
   /* A primitive takes `size` vertices, and the next starts `step` later. */
   int size, step;
};

static const struct mode modes[] = {
   {GL_POINTS, GL_POINTS, 1, 1},
   {GL_LINES, GL_LINES, 2, 2},
   {GL_LINE_STRIP, GL_LINES, 2, 1},
   {GL_LINE_LOOP, GL_LINES, 2, 1},
   {GL_TRIANGLES, GL_TRIANGLES, 3, 3},
   {GL_TRIANGLE_STRIP, GL_TRIANGLES, 3, 1},
   {GL_TRIANGLE_FAN, GL_TRIANGLES, 3, 1},
   {GL_QUADS, GL_TRIANGLES, 4, 4},
   {GL_QUAD_STRIP, GL_TRIANGLES, 4, 2},
   {GL_POLYGON, GL_TRIANGLES, 3, 1},
};

struct checker {
   const struct mode *mode;
   const uint32_t *captured;
   GLuint primitives, seen;
};

/* The next primitive must take some of these vertices, in this cyclic order. GL
 * leaves open where a triangle starts and how a quad is split.
 */
static void
expect_primitive(struct checker *c, const uint32_t *outline, int count)
{
   const int size = c->mode->size > 3 ? 3 : c->mode->size;
   const uint32_t *actual = &c->captured[size * c->seen];
   bool found = false;

   EXPECT(c->seen++ < c->primitives, "mode %u gives too few primitives",
          c->mode->mode);

   for (int start = 0; start < (size == 3 ? count : 1) && !found; start++) {
      int matched = 0;

      for (int i = 0; i < count && matched < size; i++)
         matched += outline[(start + i) % count] == actual[matched];
      found = matched == size;
   }

   EXPECT(found, "primitive %u of mode %u has the wrong vertices", c->seen - 1,
          c->mode->mode);
}

/* Checks the primitives between two restarts. */
static void
expect_run(struct checker *c, const uint32_t *v, int count)
{
   const struct mode *mode = c->mode;

   for (int i = 0; i + mode->size <= count; i += mode->step) {
      uint32_t outline[4];

      memcpy(outline, &v[i], mode->size * sizeof(*v));
      if (mode->mode == GL_TRIANGLE_FAN) {
         outline[0] = v[0];
      } else if (mode->mode == GL_QUAD_STRIP ||
                 (mode->mode == GL_TRIANGLE_STRIP && i % 2)) {
         outline[mode->size - 2] = v[i + mode->size - 1];
         outline[mode->size - 1] = v[i + mode->size - 2];
      }

      if (mode->mode == GL_POLYGON)
         expect_primitive(c, v, count);
      else
         expect_primitive(c, outline, mode->size);

      if (mode->size == 4)
         expect_primitive(c, outline, 4);
   }

   if (mode->mode == GL_LINE_LOOP && count > 1)
      expect_primitive(c, (uint32_t[]){v[count - 1], v[0]}, 2);
}

static void
check_restart(const struct mode *mode, GLenum type, size_t index_size)
{
   enum {
      COUNT = 9000,
      INSTANCES = 2,
      SKIPPED = 3
   };
   const uint32_t restart =
      index_size == 2 ? 77 : UINT32_MAX >> (32 - 8 * index_size);
   uint32_t *indices = NEW_ARRAY(uint32_t, COUNT + 1);
   uint8_t *bytes = NEW_ARRAY(uint8_t, (SKIPPED + COUNT) * index_size);

   /* Short runs, empty ones too, and one that is longer than any workgroup. */
   for (int i = 0; i < COUNT; i++) {
      const bool in_long_run = i > 2000 && i < 5000;

      indices[i] =
         !in_long_run && !random_below(6) ? restart : 78 + random_below(170);
      memcpy(&bytes[(SKIPPED + i) * index_size], &indices[i], index_size);
   }
   indices[COUNT] = restart;

   app_bind_buffer(GL_ELEMENT_ARRAY_BUFFER, bytes,
                   (SKIPPED + COUNT) * index_size);
   glPrimitiveRestartIndex(restart);

   struct checker checker = {mode};

   begin_capture(mode->captured_as, INSTANCES * COUNT * sizeof(uint32_t[3]));
   glDrawElementsInstanced(mode->mode, COUNT, type,
                           (void *)(SKIPPED * index_size), INSTANCES);
   checker.captured = end_capture(&checker.primitives);

   for (int instance = 0; instance < INSTANCES; instance++) {
      for (int i = 0, start = 0; i <= COUNT; i++) {
         if (indices[i] == restart) {
            expect_run(&checker, &indices[start], i - start);
            start = i + 1;
         }
      }
   }

   EXPECT_EQUAL(checker.primitives, checker.seen);
}

static void
restart(void)
{
   static const char vertex[] = GLSL(
      flat out int id;

      void main()
      {
         id = gl_VertexID;
         gl_Position = vec4(0.0);
      }
   );

   bind_target(8, 8, 0, GL_RGBA8);
   USE_SHADERS(.vertex = vertex, .captured = "id");
   glEnable(GL_RASTERIZER_DISCARD);
   glEnable(GL_PRIMITIVE_RESTART);

   for (size_t i = 0; i < APP_LENGTH(modes); i++) {
      check_restart(&modes[i], GL_UNSIGNED_BYTE, 1);
      check_restart(&modes[i], GL_UNSIGNED_SHORT, 2);
      check_restart(&modes[i], GL_UNSIGNED_INT, 4);
   }
}

struct command {
   uint32_t count, instances, first_index, base_vertex, base_instance;
};

/* The commands pass through a compute shader, so only the GPU knows them. */
static void
bind_commands(const struct command *commands, size_t count)
{
   static const char compute[] = GLSL(
      layout(local_size_x = 5) in;
      layout(std430, binding = 0) buffer Out
      {
         uint to[];
      };
      layout(std430, binding = 1) buffer In
      {
         uint from[];
      };

      void main()
      {
         to[gl_GlobalInvocationID.x] = from[gl_GlobalInvocationID.x];
      }
   );

   USE_SHADERS(.version = 430, .compute = compute);

   const size_t size = count * sizeof(*commands);
   const GLuint from =
      app_bind_buffer(GL_SHADER_STORAGE_BUFFER, commands, size);
   const GLuint to = app_bind_buffer(GL_SHADER_STORAGE_BUFFER, NULL, size);

   glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 1, from);
   glDispatchCompute(count, 1, 1);
   glMemoryBarrier(GL_COMMAND_BARRIER_BIT);
   glBindBuffer(GL_DRAW_INDIRECT_BUFFER, to);
}

static void
multi_draw_indirect(void)
{
   static const char vertex[] = GLSL(
      in vec4 color;
      flat out ivec3 id;

      void main()
      {
         id = ivec3(gl_VertexID, gl_InstanceID, color.x);
         gl_Position = vec4(0.0);
      }
   );

   enum {
      DRAWS = 70,
      INDICES = 1000,
      MAX_COUNT = 300,
      MAX_INSTANCES = 4
   };
   static uint32_t expected[DRAWS * MAX_COUNT * MAX_INSTANCES][3];
   static struct command commands[DRAWS];
   static struct vec4 numbers[64];
   static uint16_t indices[INDICES];
   size_t vertices = 0;

   for (int i = 0; i < INDICES; i++)
      indices[i] = random_below(500);
   for (size_t i = 0; i < APP_LENGTH(numbers); i++)
      numbers[i].x = i;

   for (struct command *c = commands; c < &commands[DRAWS]; c++) {
      *c =
         (struct command){random_below(MAX_COUNT), random_below(MAX_INSTANCES),
                          random_below(INDICES - MAX_COUNT), random_below(9999),
                          random_below(APP_LENGTH(numbers) - MAX_INSTANCES)};

      for (uint32_t instance = 0; instance < c->instances; instance++) {
         for (uint32_t i = 0; i < c->count / 3 * 3; i++, vertices++) {
            expected[vertices][0] =
               indices[c->first_index + i] + c->base_vertex;
            expected[vertices][1] = instance;
            expected[vertices][2] = c->base_instance + instance;
         }
      }
   }

   bind_commands(commands, DRAWS);
   bind_target(8, 8, 0, GL_RGBA8);
   app_bind_buffer(GL_ELEMENT_ARRAY_BUFFER, indices, sizeof(indices));
   bind_attribute(1, numbers, APP_LENGTH(numbers));
   glVertexAttribDivisor(1, 1);
   USE_SHADERS(.vertex = vertex, .captured = "id");

   GLuint triangles;

   begin_capture(GL_TRIANGLES, sizeof(expected));
   glMultiDrawElementsIndirect(GL_TRIANGLES, GL_UNSIGNED_SHORT, NULL, DRAWS, 0);
   expect_words(end_capture(&triangles), expected[0], sizeof(expected) / 4);
   EXPECT_EQUAL(triangles, vertices / 3);
}

const struct test assembly_tests[] = {
   {"restart", restart, 31},
   {"multi_draw_indirect", multi_draw_indirect, 43},
   {0},
};
