/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Culling changes what a frame costs, and none of its bytes. */

#include <math.h>
#include <stdio.h>
#include <sys/mman.h>

#include "paths.h"

#define SIZE     64
#define VERTICES 3000

struct frame {
   uint32_t color[SIZE * SIZE], depth[SIZE * SIZE];
};

/* Children draw into this, and the test compares what they leave. */
static struct frame *drawn;

/* Blending that depends on order, of colours that tell primitives apart. */
static void
use_shaders(void)
{
   static const char vertex[] = GLSL(
      uniform vec4 plane;
      in vec4 position;
      out vec2 place;

      void main()
      {
         gl_Position = position;
         gl_Position.x += 0.013 * float(gl_InstanceID) * position.w;
         gl_ClipDistance[0] = dot(plane, gl_Position);
         place = vec2(gl_VertexID % 7, gl_InstanceID);
      }
   );
   static const char fragment[] = GLSL(
      in vec2 place;
      out vec4 color;

      void main()
      {
         color = vec4(fract(vec3(place, float(gl_PrimitiveID)) * 0.37), 0.6);
         color.r += gl_FrontFacing ? 0.3 : 0.0;
      }
   );

   USE_SHADERS(.version = 150, .vertex = vertex, .fragment = fragment);
   glEnable(GL_BLEND);
   glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
   glEnable(GL_DEPTH_TEST);
}

/* A walk whose steps are mostly under a pixel. It strays out of the view and
 * the depth range, and some vertices are far off, behind the eye or no number.
 */
static void
bind_walk(void)
{
   struct vec4 *vertices = NEW_ARRAY(struct vec4, VERTICES);
   const float step = 0.004f * (float)(1 << random_below(5));
   struct vec4 at = {0, 0, 0, 1};

   for (int i = 0; i < VERTICES; i++) {
      const float w = random_between(0.5f, 2);

      if (i % 50 == 0) {
         at = (struct vec4){random_between(-1.1f, 1.1f),
                            random_between(-1.1f, 1.1f),
                            random_between(-1.2f, 1.2f), 1};
      }
      at.x += random_between(-step, step);
      at.y += random_between(-step, step);
      at.z += random_between(-0.05f, 0.05f);
      vertices[i] = (struct vec4){at.x * w, at.y * w, at.z * w, w};

      const float odd[] = {NAN, INFINITY, -1, 0, 3, 300, 1e20f};
      float *members[] = {&vertices[i].x, &vertices[i].z, &vertices[i].w};

      if (random_below(300) == 0)
         *members[random_below(3)] = odd[random_below(APP_LENGTH(odd))];
   }

   bind_attribute(0, vertices, VERTICES);
}

static void
set_enabled(GLenum capability, uint32_t one_in)
{
   if (random_below(one_in) == 0)
      glEnable(capability);
   else
      glDisable(capability);
}

static void
choose_state(void)
{
   const float x = random_between(-3, 3), y = random_between(-3, 3);

   set_enabled(GL_CULL_FACE, 2);
   set_enabled(GL_CLIP_DISTANCE0, 3);
   set_enabled(GL_SCISSOR_TEST, 4);
   set_enabled(GL_DEPTH_CLAMP, 6);
   set_enabled(GL_POLYGON_OFFSET_FILL, 3);
   glPolygonOffset(1, 2);
   glCullFace(random_below(2) ? GL_FRONT : GL_BACK);
   glProvokingVertex(random_below(2) ? GL_FIRST_VERTEX_CONVENTION
                                     : GL_LAST_VERTEX_CONVENTION);
   glClipControl(random_below(2) ? GL_LOWER_LEFT : GL_UPPER_LEFT,
                 random_below(4) ? GL_NEGATIVE_ONE_TO_ONE : GL_ZERO_TO_ONE);
   glScissor(5, 9, SIZE - 20, SIZE - 13);
   glViewportIndexedf(0, x, y, SIZE - 2.3f, SIZE - 1.6f);

   /* Steep in depth, so that it cuts many of the triangles. */
   glUniform4f(app_uniform("plane"), 0.1f, 0.2f, 1, 0.1f);
}

static void
draw_indexed(GLenum mode, GLsizei count, GLsizei instances)
{
   static const GLenum types[] = {GL_UNSIGNED_BYTE, GL_UNSIGNED_SHORT,
                                  GL_UNSIGNED_INT};
   const size_t shift = random_below(3), skipped = 5;
   uint8_t *indices = allocate((skipped + count) << shift);

   for (uint32_t i = 0; i < (uint32_t)count; i++) {
      const uint32_t index = i / 2 + random_below(4);

      memcpy(&indices[(skipped + i) << shift], &index, (size_t)1 << shift);
   }

   app_bind_buffer(GL_ELEMENT_ARRAY_BUFFER, indices,
                   (skipped + count) << shift);
   glDrawElementsInstancedBaseVertex(mode, count, types[shift],
                                     (void *)(skipped << shift), instances, 77);
}

/* Lines and indirect draws are not culled, and must keep their places. */
static void
draw_randomly(void)
{
   static const GLenum modes[] = {
      GL_TRIANGLES,
      GL_TRIANGLES,
      GL_TRIANGLE_STRIP,
      GL_TRIANGLE_FAN,
      GL_QUADS,
      GL_QUAD_STRIP,
      GL_POLYGON,
      GL_TRIANGLES_ADJACENCY,
      GL_TRIANGLE_STRIP_ADJACENCY,
      GL_LINES,
   };
   const GLenum mode = modes[random_below(APP_LENGTH(modes))];
   const bool has_hub = mode == GL_TRIANGLE_FAN || mode == GL_POLYGON;
   const GLuint count = random_below(has_hub ? 200 : VERTICES - 100);
   const GLuint command[] = {count, 1 + random_below(3), 9, 0};

   bind_walk();
   choose_state();

   if (random_below(25) == 0) {
      app_bind_buffer(GL_DRAW_INDIRECT_BUFFER, command, sizeof(command));
      glDrawArraysIndirect(mode, NULL);
   } else if (random_below(2)) {
      draw_indexed(mode, (GLsizei)count, (GLsizei)command[1]);
   } else {
      glDrawArraysInstanced(mode, 9, (GLsizei)count, (GLsizei)command[1]);
   }
}

static void
draw_frame(int samples)
{
   bind_target(SIZE, SIZE, samples, GL_RGBA8);
   use_shaders();

   for (int i = 0; i < 40; i++) {
      glDepthFunc(i % 4 ? GL_ALWAYS : GL_LESS);
      draw_randomly();
      if (i % 10 == 9)
         glFlush();
   }

   glDisable(GL_SCISSOR_TEST);
   memcpy(drawn->color, read_target(GL_RGBA, GL_UNSIGNED_BYTE, 4),
          sizeof(drawn->color));
   memcpy(drawn->depth, read_target(GL_DEPTH_COMPONENT, GL_UNSIGNED_INT, 4),
          sizeof(drawn->depth));
}

/* The middle of a target that is large enough for the depth kernel. */
static void
draw_depth_frame(int samples)
{
   enum {
      SIDE = 256
   };

   bind_target(SIDE, SIDE, samples, GL_RGBA8);
   use_shaders();
   glFinish();
   glColorMask(GL_FALSE, GL_FALSE, GL_FALSE, GL_FALSE);

   for (int i = 0; i < 20; i++)
      draw_randomly();

   glReadPixels(0, 0, SIZE, SIZE, GL_DEPTH_COMPONENT, GL_UNSIGNED_INT,
                drawn->depth);
}

static void
expect_same_frames(void (*draw)(int), int samples)
{
   drawn = mmap(NULL, sizeof(*drawn), PROT_READ | PROT_WRITE,
                MAP_SHARED | MAP_ANONYMOUS, -1, 0);
   EXPECT(drawn != MAP_FAILED, "no memory to share");
   EXPECT_EQUAL(count("cull", "nocull,general", draw, samples).launches, 0);

   const struct frame expected = *drawn;
   int covered = 0;

   for (int i = 0; i < SIZE * SIZE; i++)
      covered += expected.depth[i] != UINT32_MAX;
   EXPECT(covered > SIZE * SIZE / 8, "only %d pixels are drawn", covered);

   /* The second arena overflows in each pass. */
   for (int small = 0; small < 2; small++) {
      setenv("MYGPU_ARENA_MIB", small ? "1" : "32", 1);
      memset(drawn, 0, sizeof(*drawn));
      EXPECT(count("cull", "cull", draw, samples).launches,
             "nothing is culled");
      expect_words(drawn->color, expected.color, APP_LENGTH(expected.color));
      expect_words(drawn->depth, expected.depth, APP_LENGTH(expected.depth));
   }
}

static void
one_sample(void)
{
   expect_same_frames(draw_frame, 0);
}

static void
four_samples(void)
{
   expect_same_frames(draw_frame, 4);
}

static void
eight_samples(void)
{
   expect_same_frames(draw_frame, 8);
}

static void
depth_only(void)
{
   expect_same_frames(draw_depth_frame, 0);
}

enum mesh_variation {
   /* Set-up then looks for shared vertices, unless survivors are sparse. */
   LONG_SHADER = 1,
   SPARSE = 2,
   /* The fragment shader then needs its vertices' positions. */
   NO_PERSPECTIVE = 4,
   MESH_VARIATIONS = 8,
};

/* A mesh in perspective, of which nothing is clipped. */
static void
draw_whole_mesh(int variation)
{
   static const char vertex[] = GLSL(
      in vec4 position;
      INTERPOLATION out vec3 shade;
      flat out int id;

      void main()
      {
         shade = sin(position.xyx * vec3(40, 50, 9));
         for (int i = 0; i < STEPS; i++)
            shade = sin(shade.yzx * 1.5 + shade);
         id = gl_VertexID;
         gl_Position = vec4(position.xy * 0.9, shade.x * 0.5, 1.0) *
                       (2.0 + float(gl_VertexID % 3));
      }
   );
   static const char fragment[] = GLSL(
      INTERPOLATION in vec3 shade;
      flat in int id;
      out vec4 color;

      void main()
      { color = vec4(abs(shade), float(id % 256) / 255.0);
      }
   );
   const int cells = variation & SPARSE ? 200 : 45;
   char common[80];

   snprintf(common, sizeof(common),
            "#define STEPS %d\n#define INTERPOLATION %s\n",
            variation & LONG_SHADER ? 16 : 0,
            variation & NO_PERSPECTIVE ? "noperspective" : "smooth");
   bind_target(SIZE, SIZE, 0, GL_RGBA8);
   USE_SHADERS(.version = 150, .common = common, .vertex = vertex,
               .fragment = fragment);
   glDrawElements(GL_TRIANGLES, app_bind_grid(cells, cells), GL_UNSIGNED_INT,
                  NULL);
   see(read_target(GL_RGBA, GL_UNSIGNED_BYTE, 4), 4 * SIZE * SIZE);
}

static void
whole_meshes_are_the_same(void)
{
   for (int i = 0; i < MESH_VARIATIONS; i++) {
      const struct outcome all =
         try_drawing("cull", "nocull", draw_whole_mesh, i);
      const struct outcome culled =
         try_drawing("cull", "cull", draw_whole_mesh, i);

      EXPECT(culled.counts.launches, "nothing is culled");
      EXPECT(culled.digest == all.digest, "variation %d differs", i);
   }
}

/* Half a million triangles, of which few cover a sample. */
static void
draw_fine_mesh(int passes)
{
   bind_target(SIZE, SIZE, 0, GL_RGBA8);
   USE_SHADERS(.vertex = plain_vertex_shader,
               .fragment = counting_fragment_shader);

   const GLsizei indices = app_bind_grid(500, 500);

   for (int i = 0; i < passes; i++) {
      glDrawElements(GL_TRIANGLES, indices, GL_UNSIGNED_INT, NULL);
      glFlush();
   }
}

static void
fine_mesh_is_cheap(void)
{
   setenv("MYGPU_ARENA_MIB", "1024", 1);

   const struct counts all = count("mygpu_", "nocull", draw_fine_mesh, 1);
   const struct counts culled = count("mygpu_", "", draw_fine_mesh, 1);

   EXPECT(culled.instructions < all.instructions / 2,
          "%ld instructions against %ld", culled.instructions,
          all.instructions);
   EXPECT(all.peak_bytes - culled.peak_bytes > 128 << 20,
          "%ld bytes against %ld", culled.peak_bytes, all.peak_bytes);
   EXPECT_EQUAL(culled.launches, all.launches + 1);
}

/* Every triangle is off the screen, and must still be counted and captured. */
static void
hidden_triangles_keep_their_effects(void)
{
   enum {
      TRIANGLES = 200
   };
   static const char storing[] = GLSL(
      layout(std430, binding = 0) buffer Seen { uint seen[]; };

      void main()
      {
         seen[gl_VertexID] += 1u;
         gl_Position = vec4(9.0, float(gl_VertexID), 0.0, 1.0);
      }
   );
   static const char captured[] = GLSL(
      flat out int id;

      void main()
      {
         id = gl_VertexID;
         gl_Position = vec4(9.0, float(gl_VertexID), 0.0, 1.0);
      }
   );
   uint32_t ones[3 * TRIANGLES], ids[3 * TRIANGLES];
   GLuint written;

   for (uint32_t i = 0; i < 3 * TRIANGLES; i++) {
      ones[i] = 1;
      ids[i] = i;
   }

   setenv("MYGPU_DEBUG", "cull", 1);
   app_open_gl(0, 0, 0);
   bind_target(SIZE, SIZE, 0, GL_RGBA8);

   USE_SHADERS(.version = 430, .vertex = storing,
               .fragment = counting_fragment_shader);
   app_bind_buffer(GL_SHADER_STORAGE_BUFFER, NULL, sizeof(ones));
   glDrawArrays(GL_TRIANGLES, 0, 3 * TRIANGLES);
   glMemoryBarrier(GL_ALL_BARRIER_BITS);
   expect_words(read_buffer(GL_SHADER_STORAGE_BUFFER, sizeof(ones)), ones,
                APP_LENGTH(ones));

   USE_SHADERS(.vertex = captured, .fragment = counting_fragment_shader,
               .captured = "id");
   begin_capture(GL_TRIANGLES, sizeof(ids));
   glDrawArrays(GL_TRIANGLES, 0, 3 * TRIANGLES);
   expect_words(end_capture(&written), ids, APP_LENGTH(ids));

   const GLuint query = begin_query(GL_VERTEX_SHADER_INVOCATIONS);

   glDrawArrays(GL_TRIANGLES, 0, 3 * TRIANGLES);
   EXPECT_EQUAL(end_query(GL_VERTEX_SHADER_INVOCATIONS, query), 3 * TRIANGLES);
}

const struct test culling_tests[] = {
   {"one_sample", one_sample, 0},
   {"four_samples", four_samples, 0},
   {"eight_samples", eight_samples, 0},
   {"depth_only", depth_only, 0},
   {"whole_meshes_are_the_same", whole_meshes_are_the_same, 0},
   {"fine_mesh_is_cheap", fine_mesh_is_cheap, 0},
   {"hidden_triangles_keep_their_effects", hidden_triangles_keep_their_effects,
    0},
   {0},
};
