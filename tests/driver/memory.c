/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Memory follows the work. */

#include <unistd.h>

#include "harness.h"
#include "profile.h"

#define SIDE         256
#define SMALL_PASSES 200

/* Every triangle is in view, so the pass needs an arena of some size. */
static void
draw_dense_grid(void)
{
   USE_SHADERS(.vertex = plain_vertex_shader,
               .fragment = "out vec4 color; void main() { color = vec4(1); }");
   bind_target(SIDE, SIDE, 0, GL_RGBA8);
   glDrawElements(GL_TRIANGLES, app_bind_grid(192, 192), GL_UNSIGNED_INT, NULL);
   glFinish();
}

static long
free_kib(void)
{
   GLint kib;

   glGetIntegerv(GL_GPU_MEMORY_INFO_CURRENT_AVAILABLE_VIDMEM_NVX, &kib);
   return kib;
}

/* Each context stays, with its buffers and its framebuffer. */
static void
take_turns(int contexts)
{
   for (int i = 0; i < contexts; i++) {
      app_open_gl(0, 0, 0);
      draw_dense_grid();
   }
}

static void
contexts_share_an_arena(void)
{
   const long one = count("", "", take_turns, 1).peak_bytes;
   const long each = (count("", "", take_turns, 16).peak_bytes - one) / 15;

   /* Its own memory is 2 MiB, which pools round up. An arena is over 8. */
   EXPECT(each <= 4 << 20, "%ld bytes for each context", each);
}

static void
arena_is_given_back(void)
{
   draw_dense_grid();
   const long busy = free_kib();

   for (int i = 0; i < SMALL_PASSES; i++) {
      if (i == SMALL_PASSES / 2)
         usleep(1100000);
      glDrawElements(GL_TRIANGLES, 3, GL_UNSIGNED_INT, NULL);
      glFinish();
   }

   EXPECT(free_kib() > busy, "%ld KiB were free, and now %ld", busy,
          free_kib());
}

/* Untouched textures stand for the application's own memory. */
static void
full_gpu_drops_nothing(void)
{
   draw_dense_grid();
   const void *expected = read_target(GL_RGBA, GL_UNSIGNED_BYTE, 4);
   const GLsizei indices = app_bind_grid(192, 192);
   GLuint spared, texture;

   glCreateTextures(GL_TEXTURE_2D, 1, &spared);
   glTextureStorage2D(spared, 1, GL_RGBA8, 1024, 768);

   for (int side = 8192; side >= 256; side /= 2) {
      while (glGetError() == GL_NO_ERROR) {
         glCreateTextures(GL_TEXTURE_2D, 1, &texture);
         glTextureStorage2D(texture, 1, GL_RGBA8, side, side);
      }
   }

   glDeleteTextures(1, &spared);
   for (int frame = 0; frame < 2; frame++) {
      glClear(GL_COLOR_BUFFER_BIT);
      glDrawElements(GL_TRIANGLES, indices, GL_UNSIGNED_INT, NULL);
      expect_words(read_target(GL_RGBA, GL_UNSIGNED_BYTE, 4), expected,
                   (size_t)SIDE * SIDE);
   }
}

/* Not a whole number of pieces. */
#define LOADED_WORDS ((8 << 20) + 7)

static void
load_buffer(int reads_back)
{
   uint32_t *words = NEW_ARRAY(uint32_t, LOADED_WORDS);

   for (uint32_t i = 0; i < LOADED_WORDS; i++)
      words[i] = i * 2654435761u;

   app_bind_buffer(GL_ARRAY_BUFFER, NULL, 4);
   glBufferData(GL_ARRAY_BUFFER, 4 * LOADED_WORDS, words, GL_STATIC_DRAW);
   glFinish();
   if (reads_back)
      expect_words(read_buffer(GL_ARRAY_BUFFER, 4 * LOADED_WORDS), words,
                   LOADED_WORDS);
}

static void
large_buffer_loads_in_pieces(void)
{
   EXPECT(count("", "", load_buffer, false).copies > 32, "it went whole");
   count("", "", load_buffer, true);
}

const struct test memory_tests[] = {
   {"contexts_share_an_arena", contexts_share_an_arena, 0},
   {"arena_is_given_back", arena_is_given_back, 45},
   {"large_buffer_loads_in_pieces", large_buffer_loads_in_pieces, 0},
   {"full_gpu_drops_nothing", full_gpu_drops_nothing, 45},
   {0},
};
