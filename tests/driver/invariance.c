/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The same geometry gives the same bits, whatever else changes. */

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

#define SIZE     96
#define VERTICES 3000

/* Tiny and large, in perspective, and some of them clipped. */
static void
bind_triangles(void)
{
   static struct vec4 vertices[VERTICES];
   static bool chosen;

   for (int i = 0; i < VERTICES && !chosen; i += 3) {
      const float x = random_between(-1, 1), y = random_between(-1, 1);
      const float size = i % 150 == 0 ? 1.5f : i % 15 == 0 ? 0.2f : 0.03f;

      for (int j = 0; j < 3; j++) {
         const float w = random_between(0.5f, 3);

         vertices[i + j] = (struct vec4){w * (x + random_between(-size, size)),
                                         w * (y + random_between(-size, size)),
                                         w * random_between(-1.2f, 1), w};
      }
   }

   chosen = true;
   bind_attribute(0, vertices, VERTICES);
}

static const char *const fragment_shaders[] = {
   GLSL(
      out vec4 result;

      void main()
      {
         result = vec4(1.0);
      }
   ),
   GLSL(
      in vec4 detail;
      out vec4 result;

      void main()
      {
         result = vec4(1.0, fract(detail.yzw));
      }
   ),
   GLSL(
      in vec4 detail;
      out vec4 result;

      void main()
      {
         if (detail.x > 1e9)
            discard;
         result = vec4(1.0, fwidth(detail.yzw));
      }
   ),
};

/* `detail` shares terms with the position, which tempts the optimiser. */
static void
draw_triangles(size_t shader)
{
   static const char vertex[] = GLSL(
      invariant gl_Position;
      uniform mat4 matrix;
      in vec4 position;
      out vec4 detail;

      void main()
      {
         gl_Position = matrix * position;
         detail = matrix[0] * position.x + matrix[2] * position.z;
      }
   );

   static const float matrix[] = {0.93f, 0.11f, 0.02f, 0.01f,  -0.13f, 0.97f,
                                  0.03f, 0.02f, 0.05f, -0.04f, 0.91f,  0.07f,
                                  0.01f, 0.03f, 0.02f, 0.99f};

   USE_SHADERS(.vertex = vertex, .fragment = fragment_shaders[shader]);
   glUniformMatrix4fv(app_uniform("matrix"), 1, GL_FALSE, matrix);
   glDrawArrays(GL_TRIANGLES, 0, VERTICES);
}

/* After a depth-only pass, every shader finds exactly its own depths. */
static void
depth_across_shaders(void)
{
   bind_triangles();
   glEnable(GL_DEPTH_TEST);

   for (int samples = 0; samples <= 4; samples += 4) {
      bind_target(SIZE, SIZE, samples, GL_RGBA8);
      glDepthFunc(GL_ALWAYS);
      draw_triangles(0);

      const uint8_t *covered = read_target(GL_RED, GL_UNSIGNED_BYTE, 1);

      glClear(GL_DEPTH_BUFFER_BIT);
      glDepthFunc(GL_LEQUAL);
      glDrawBuffer(GL_NONE);
      draw_triangles(0);
      glDrawBuffer(GL_COLOR_ATTACHMENT0);
      glDepthFunc(GL_EQUAL);

      for (size_t i = 0; i < APP_LENGTH(fragment_shaders); i++) {
         glClear(GL_COLOR_BUFFER_BIT);
         draw_triangles(i);
         EXPECT(!memcmp(read_target(GL_RED, GL_UNSIGNED_BYTE, 1), covered,
                        SIZE * SIZE),
                "shader %zu has other depths with %d samples", i, samples);
      }

      EXPECT(memchr(covered, 255, SIZE * SIZE), "nothing was drawn");
   }
}

/* Size and format decide how a target is cut into tiles. */
static void
depth_across_targets(void)
{
   static const struct {
      int width, height;
      GLenum format;
   } targets[] = {
      {SIZE, SIZE, GL_RGBA8},
      {SIZE + 5, SIZE + 3, GL_RGBA32F},
      {2048, 1024, GL_R8},
      /* Its bands are several tiles high. */
      {SIZE, 9000, GL_RGBA8},
   };
   static uint32_t depths[APP_LENGTH(targets)][SIZE * SIZE];

   bind_triangles();
   glEnable(GL_DEPTH_TEST);
   glEnable(GL_POLYGON_OFFSET_FILL);
   glPolygonOffset(1, 2);

   for (size_t i = 0; i < APP_LENGTH(targets); i++) {
      bind_target(targets[i].width, targets[i].height, 0, targets[i].format);
      glViewport(0, 0, SIZE, SIZE);
      draw_triangles(i % APP_LENGTH(fragment_shaders));
      glReadPixels(0, 0, SIZE, SIZE, GL_DEPTH_COMPONENT, GL_UNSIGNED_INT,
                   depths[i]);
      expect_words(depths[i], depths[0], SIZE * SIZE);
   }

   EXPECT(depths[0][SIZE * SIZE / 2 + SIZE / 2] != UINT32_MAX,
          "nothing was drawn");
}

static void
compare_depth_kernels(int width, int height, bool has_stencil, int variant)
{
   const uint32_t *depths[2];

   glDepthFunc(variant & 1 ? GL_GEQUAL : GL_LESS);
   glClearDepth(variant & 1 ? 0.1 : 0.9);
   glScissor(13, 7, 290, 250);

   for (int color = 0; color < 2; color++) {
      glDrawBuffer(color ? GL_COLOR_ATTACHMENT0 : GL_NONE);

      /* The pass that draws clears all, only depth, or nothing. */
      glClearStencil(0xa5 + variant);
      glClear(GL_STENCIL_BUFFER_BIT);
      if (variant & 2)
         glFlush();
      glClear(GL_DEPTH_BUFFER_BIT);
      if (variant == 3)
         glFlush();

      if (variant & 2)
         glEnable(GL_SCISSOR_TEST);
      draw_triangles(0);
      glDisable(GL_SCISSOR_TEST);

      depths[color] = read_target(GL_DEPTH_COMPONENT, GL_FLOAT, 4);

      const uint8_t *stencil =
         has_stencil ? read_target(GL_STENCIL_INDEX, GL_UNSIGNED_BYTE, 1)
                     : NULL;
      for (int i = 0; stencil && i < width * height; i++)
         EXPECT_EQUAL(stencil[i], 0xa5 + variant);
   }

   const size_t middle_row = (size_t)width * (height / 2);

   expect_words(depths[0], depths[1], (size_t)width * height);
   EXPECT(depths[0][middle_row] != depths[0][middle_row + width / 2],
          "nothing was drawn");
}

/* A pass that only keeps the nearest or farthest depth has its own kernel. */
static void
depth_without_color(void)
{
   static const struct {
      GLenum format;
      bool has_stencil;
      int width;
   } targets[] = {
      {GL_DEPTH24_STENCIL8, true, 333},    {GL_DEPTH_COMPONENT16, false, 331},
      {GL_DEPTH_COMPONENT32F, false, 330}, {GL_DEPTH32F_STENCIL8, true, 335},
      {GL_DEPTH32F_STENCIL8, true, 333},
   };
   const int height = 301;

   bind_triangles();
   glEnable(GL_DEPTH_TEST);

   for (size_t i = 0; i < APP_LENGTH(targets); i++) {
      GLuint buffer;

      bind_target(targets[i].width, height, 0, GL_R8);
      glGenRenderbuffers(1, &buffer);
      glBindRenderbuffer(GL_RENDERBUFFER, buffer);
      glRenderbufferStorage(GL_RENDERBUFFER, targets[i].format,
                            targets[i].width, height);
      glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT,
                                GL_RENDERBUFFER, buffer);
      glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_STENCIL_ATTACHMENT,
                                GL_RENDERBUFFER,
                                targets[i].has_stencil ? buffer : 0);

      for (int variant = 0; variant < 4; variant++)
         compare_depth_kernels(targets[i].width, height, targets[i].has_stencil,
                               variant);
   }
}

/* A draw samples what a later one, to the same framebuffer, overwrites. */
static void
sampling_before_drawing(void)
{
   static const char mirror[] = GLSL(
      uniform sampler2D depths;
      out vec4 result;

      void main()
      {
         result = texelFetch(depths, textureSize(depths, 0) - 1 - ivec2(gl_FragCoord), 0);
      }
   );
   static const struct vec4 corners[] = {
      {-1, -1, -1, 1}, {3, -1, -1, 1}, {-1, 3, -1, 1}};
   GLuint texture;

   bind_target(SIZE, SIZE, 0, GL_R8);
   glGenTextures(1, &texture);
   glBindTexture(GL_TEXTURE_2D, texture);
   glTexStorage2D(GL_TEXTURE_2D, 1, GL_DEPTH24_STENCIL8, SIZE, SIZE);
   glFramebufferTexture2D(GL_FRAMEBUFFER, GL_DEPTH_STENCIL_ATTACHMENT,
                          GL_TEXTURE_2D, texture, 0);
   glClear(GL_DEPTH_BUFFER_BIT);
   glFlush();

   bind_attribute(0, corners, 3);
   USE_SHADERS(.vertex = plain_vertex_shader, .fragment = mirror);
   glDrawArrays(GL_TRIANGLES, 0, 3);

   USE_SHADERS(.vertex = plain_vertex_shader, .fragment = fragment_shaders[0]);
   glColorMask(GL_FALSE, GL_FALSE, GL_FALSE, GL_FALSE);
   glEnable(GL_DEPTH_TEST);
   glDrawArrays(GL_TRIANGLES, 0, 3);

   const uint8_t *sampled = read_target(GL_RED, GL_UNSIGNED_BYTE, 1);
   for (int i = 0; i < SIZE * SIZE; i++)
      EXPECT_EQUAL(sampled[i], 255);
}

static const uint32_t *
draw_frame_in_new_context(void)
{
   app_open_gl(0, 0, 0);
   bind_triangles();
   bind_target(SIZE, SIZE, 4, GL_RGBA8);
   glEnable(GL_DEPTH_TEST);
   glEnable(GL_BLEND);
   glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
   draw_triangles(1);
   glDepthFunc(GL_GEQUAL);
   draw_triangles(2);
   return read_target(GL_RGBA, GL_UNSIGNED_BYTE, 4);
}

static void
frames_across_contexts(void)
{
   const uint32_t *first = draw_frame_in_new_context();

   for (int i = 0; i < 2; i++)
      expect_words(draw_frame_in_new_context(), first, (size_t)SIZE * SIZE);
}

static void
draw_frame_in_child(const char *simulator_seed, uint32_t *pixels)
{
   int status = -1;

   if (fork() == 0) {
      setenv("MYGPU_SIM_SEED", simulator_seed, 1);
      memcpy(pixels, draw_frame_in_new_context(), SIZE * SIZE * 4);
      exit(EXIT_SUCCESS);
   }

   wait(&status);
   EXPECT_EQUAL(status, 0);
}

static void
frames_across_runs(void)
{
   static const char *const seeds[] = {"0", "0", "1", "2"};
   uint32_t(*frames)[SIZE * SIZE] =
      mmap(NULL, APP_LENGTH(seeds) * sizeof(*frames), PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_ANONYMOUS, -1, 0);

   EXPECT(frames != MAP_FAILED, "out of memory");
   for (size_t i = 0; i < APP_LENGTH(seeds); i++) {
      draw_frame_in_child(seeds[i], frames[i]);
      expect_words(frames[i], frames[0], SIZE * SIZE);
   }

   EXPECT(frames[0][SIZE * SIZE / 2 + SIZE / 2], "nothing was drawn");
}

const struct test invariance_tests[] = {
   {"depth_across_shaders", depth_across_shaders, 31},
   {"depth_across_targets", depth_across_targets, 31},
   {"depth_without_color", depth_without_color, 31},
   {"sampling_before_drawing", sampling_before_drawing, 42},
   {"frames_across_contexts", frames_across_contexts, 0},
   {"frames_across_runs", frames_across_runs, 0},
   {0},
};
