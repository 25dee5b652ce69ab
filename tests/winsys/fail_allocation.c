/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * usage: fail_allocation ["SIZE CALLER... "]
 * A client for test_allocations.py. With no argument it prints the size and
 * the callers of each of the driver's allocations, as offsets in its library.
 * With the start of such a line, it fails the first allocation that matches.
 */

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client.h"
#include "heap.h"

#define DEPTH 16

static char wanted[256];
static size_t wanted_size;
static bool told;

/* Returns false if the allocation is another library's. */
static bool
describe(size_t size, char *text)
{
   void *frames[DEPTH];
   const int count = backtrace(frames, DEPTH);
   bool found = false;

   text += sprintf(text, "%zu ", size);
   for (int i = 0; i < count; i++) {
      struct dl_find_object object;
      if (_dl_find_object(frames[i], &object))
         break;

      const char *name = object.dlfo_link_map->l_name;
      if (strstr(name, "/libgallium")) {
         text += sprintf(text, "%tx ",
                         (char *)frames[i] - 1 - (char *)object.dlfo_map_start);
         found = true;
      } else if (found || (name[0] && !strstr(name, "/libc.so"))) {
         break;
      }
   }
   return found;
}

static bool
refuses(size_t size)
{
   static _Thread_local bool busy;
   char text[32 + 18 * DEPTH];

   if (busy || (wanted_size && size != wanted_size))
      return false;

   busy = true;
   const bool match =
      describe(size, text) && !strncmp(text, wanted, strlen(wanted));
   if (match)
      puts(text);
   busy = false;

   if (match && wanted_size)
      heap_refuses = NULL;
   return match && wanted_size;
}

/* A wrong result is allowed only once the client has had an error. */
#define RIGHT_OR_TOLD(right)                                                   \
   CHECK((right) || (told |= glGetError() || glGetGraphicsResetStatus()))

static void
use_textures(void)
{
   static const GLenum formats[] = {GL_RGBA8, GL_COMPRESSED_RGB8_ETC2};
   static const uint32_t texels[8 * 8] = {GREEN};
   uint32_t copy[8 * 8] = {0};
   GLuint textures[2];

   glGenTextures(2, textures);
   glEnable(GL_TEXTURE_2D);
   for (int i = 1; i >= 0; i--) {
      glBindTexture(GL_TEXTURE_2D, textures[i]);
      glTexStorage2D(GL_TEXTURE_2D, i ? 1 : 4, formats[i], 8, 8);
      if (i)
         glCompressedTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 8, 8, formats[i], 32,
                                   texels);
      else
         glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 8, 8, GL_RGBA,
                         GL_UNSIGNED_BYTE, texels);
      glRectf(-1, -1, 1, 1);
   }
   glDisable(GL_TEXTURE_2D);

   glGenerateMipmap(GL_TEXTURE_2D);
   glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, copy);
   RIGHT_OR_TOLD(copy[0] == GREEN);
}

static void
use_a_list_and_a_query(void)
{
   GLuint query, samples = 0;

   glNewList(1, GL_COMPILE);
   glRectf(-1, -1, 1, 1);
   glEndList();

   glGenQueries(1, &query);
   glBeginQuery(GL_SAMPLES_PASSED, query);
   glCallList(1);
   glEndQuery(GL_SAMPLES_PASSED);
   glClientWaitSync(glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0),
                    GL_SYNC_FLUSH_COMMANDS_BIT, GL_TIMEOUT_IGNORED);
   glGetQueryObjectuiv(query, GL_QUERY_RESULT, &samples);
   RIGHT_OR_TOLD(samples == SIZE * SIZE);
}

/* Returns whether the shader linked. It is to write 7 to the buffer. */
static bool
use_shader(GLenum stage, const char *source, GLenum binding)
{
   const GLuint program = glCreateShaderProgramv(stage, 1, &source);
   GLuint buffer;
   GLint linked = 0;

   glGenBuffers(1, &buffer);
   glBindBufferBase(binding, 0, buffer);
   glBufferData(binding, 4, &linked, GL_DYNAMIC_COPY);
   glGetProgramiv(program, GL_LINK_STATUS, &linked);
   glUseProgram(linked ? program : 0);
   return linked;
}

static void
check_shader_wrote(GLenum binding)
{
   GLuint word = 0;

   glUseProgram(0);
   glMemoryBarrier(GL_ALL_BARRIER_BITS);
   glGetBufferSubData(binding, 0, 4, &word);
   RIGHT_OR_TOLD(word == 7);
}

static void
use_compute_and_feedback(void)
{
   if (use_shader(
          GL_COMPUTE_SHADER,
          "#version 430\nlayout(local_size_x = 1) in; uniform int u = 7;"
          "buffer B { int x; }; void main() { x = u; }",
          GL_SHADER_STORAGE_BUFFER)) {
      glDispatchCompute(1, 1, 1);
      check_shader_wrote(GL_SHADER_STORAGE_BUFFER);
   }

   if (use_shader(GL_VERTEX_SHADER,
                  "#version 440\nlayout(xfb_offset = 0) out int x;"
                  "void main() { x = 7; }",
                  GL_TRANSFORM_FEEDBACK_BUFFER)) {
      glBeginTransformFeedback(GL_POINTS);
      glDrawArrays(GL_POINTS, 0, 1);
      glEndTransformFeedback();
      check_shader_wrote(GL_TRANSFORM_FEEDBACK_BUFFER);
   }
}

static void
use_everything(void)
{
   use_textures();
   use_a_list_and_a_query();
   use_compute_and_feedback();
   RIGHT_OR_TOLD(try_to_draw());
   CHECK(wanted_size || !told);
}

int
main(int argc, char **argv)
{
   void *frame;

   alarm(LIMIT_SECONDS / 10);
   if (argc > 1) {
      wanted_size = strtoul(argv[1], NULL, 10);
      snprintf(wanted, sizeof(wanted), "%s", argv[1]);
   }

   /* The first one loads a library. */
   backtrace(&frame, 1);
   setvbuf(stdout, NULL, _IOLBF, 0);
   heap_refuses = refuses;
   use_context_if_possible(use_everything);
   return EXIT_SUCCESS;
}
