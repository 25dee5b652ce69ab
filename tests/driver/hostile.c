/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A seeded generator of hostile GL calls. They may draw anything, but the
 * simulator must not fault, and what they were never given must stay as it is.
 * TEST_SEED and TEST_DRAWS choose the run.
 */

#include <stdio.h>

#include <EGL/egl.h>

#include "hostile.h"

#define DEFAULT_DRAWS 1000
#define MAX_VERTICES  48
#define CANARY_WORDS  64
#define CANARIES      32

static struct hostile_program programs[HOSTILE_PROGRAMS];
static PFNGLMULTIDRAWELEMENTSINDIRECTCOUNTPROC draw_counted;
static GLuint commands, queries[3];

static void
use_program(const struct hostile_program *program)
{
   GLint ints[4];
   float floats[4];

   for (int i = 0; i < 4; i++) {
      ints[i] = hostile_int();
      floats[i] = hostile_float();
   }

   glUseProgram(program->name);
   glUniform4iv(0, 1, ints);
   glUniform4fv(1, 1, floats);
}

/* Counts are small, to keep the run short. Everything else is wild. */
static void
write_commands(GLenum target, bool dispatch)
{
   int32_t words[2][5];

   for (int i = 0; i < 2; i++) {
      words[i][0] = random_below(dispatch ? 3 : MAX_VERTICES);
      words[i][1] = random_below(3);
      for (int j = 2; j < 5; j++)
         words[i][j] = dispatch ? (int32_t)random_below(3) : hostile_int();
   }

   glBindBuffer(target, commands);
   glBufferData(target, sizeof(words), words, GL_STREAM_DRAW);
}

static void
dispatch(void)
{
   use_program(&programs[HOSTILE_PROGRAMS - 1]);
   write_commands(GL_DISPATCH_INDIRECT_BUFFER, true);

   if (ONE_IN(2))
      glDispatchComputeIndirect(0);
   else
      glDispatchCompute(random_below(3), 2, 1);
}

static void
call_draw(GLenum mode)
{
   const GLsizei count = random_below(MAX_VERTICES),
                 instances = random_below(3);
   const GLenum type =
      PICK(GLenum, GL_UNSIGNED_BYTE, GL_UNSIGNED_SHORT, GL_UNSIGNED_INT);

   hostile_bind_buffer(GL_ELEMENT_ARRAY_BUFFER);

   switch (random_below(8)) {
   case 0:
      write_commands(GL_DRAW_INDIRECT_BUFFER, false);
      glMultiDrawArraysIndirect(mode, 0, 2, 20);
      break;
   case 1:
      write_commands(GL_DRAW_INDIRECT_BUFFER, false);
      hostile_bind_buffer(GL_PARAMETER_BUFFER);
      draw_counted(mode, type, 0, 4 * random_below(4), 2, 0);
      break;
   case 2:
   case 3:
      glDrawElementsInstancedBaseVertexBaseInstance(
         mode, count, type, (void *)(uintptr_t)(uint32_t)hostile_int(),
         instances, hostile_int(), hostile_int());
      break;
   case 4:
      glDrawArraysInstancedBaseInstance(mode, hostile_int(), count, instances,
                                        hostile_int());
      break;
   case 5:
      glDrawTransformFeedback(mode, 0);
      break;
   default:
      glDrawArrays(mode, 0, count);
   }
}

/* Returns whether GL accepted the draw. */
static bool
draw(void)
{
   static const GLenum kinds[] = {GL_SAMPLES_PASSED, GL_PRIMITIVES_GENERATED,
                                  GL_FRAGMENT_SHADER_INVOCATIONS};
   const struct hostile_program *program =
      &programs[random_below(HOSTILE_PROGRAMS - 1)];
   const GLenum mode =
      program->mode < 0 ? random_below(GL_PATCHES) : (GLenum)program->mode;
   const unsigned query = random_below(8 * APP_LENGTH(kinds));
   const bool captures = ONE_IN(6), conditional = ONE_IN(16);

   use_program(program);
   if (conditional)
      glBeginConditionalRender(queries[0], GL_QUERY_WAIT);
   if (query < APP_LENGTH(kinds))
      glBeginQuery(kinds[query], queries[query]);
   if (captures) {
      glBeginTransformFeedback(mode == GL_POINTS       ? GL_POINTS
                               : mode <= GL_LINE_STRIP ? GL_LINES
                                                       : GL_TRIANGLES);
   }

   EXPECT(glGetError() != GL_OUT_OF_MEMORY, "out of memory");
   call_draw(mode);
   const bool accepted = glGetError() == GL_NO_ERROR;

   if (captures)
      glEndTransformFeedback();
   if (query < APP_LENGTH(kinds))
      glEndQuery(kinds[query]);
   if (conditional)
      glEndConditionalRender();
   return accepted;
}

/* Small buffers that are made now and then, to lie among the others. */
static void
replace_canary(GLuint *canary)
{
   uint32_t expected[CANARY_WORDS], found[CANARY_WORDS];

   memset(expected, 0x5a, sizeof(expected));

   if (*canary) {
      glGetNamedBufferSubData(*canary, 0, sizeof(found), found);
      expect_words(found, expected, CANARY_WORDS);
      glDeleteBuffers(1, canary);
   }

   glCreateBuffers(1, canary);
   glNamedBufferData(*canary, sizeof(expected), expected,
                     PICK(GLenum, GL_STATIC_DRAW, GL_STREAM_READ));
}

static void
random_calls(void)
{
   const char *wanted = getenv("TEST_DRAWS");
   const long total = wanted ? atol(wanted) : DEFAULT_DRAWS;
   GLuint canaries[CANARIES] = {0};
   long calls = 0;

   /* Without pooling, the simulator sees where each allocation ends. */
   setenv("MYGPU_POOL", "false", 0);
   app_open_gl(0, 0, 0);
   draw_counted = (PFNGLMULTIDRAWELEMENTSINDIRECTCOUNTPROC)eglGetProcAddress(
      "glMultiDrawElementsIndirectCount");

   hostile_link_programs(programs);
   hostile_create_objects();
   glCreateBuffers(1, &commands);
   glGenQueries(APP_LENGTH(queries), queries);

   for (long draws = 0; draws < total; calls++) {
      hostile_change_something();
      if (ONE_IN(20))
         dispatch();
      if (ONE_IN(10))
         replace_canary(&canaries[random_below(CANARIES)]);

      draws += draw();
      EXPECT(calls < 1000 + 10 * draws, "GL refuses nearly every draw");
   }

   /* A fault loses the device, and then nothing more is drawn. */
   for (unsigned i = 0; i < CANARIES; i++)
      replace_canary(&canaries[i]);
   printf("# GL accepted %ld of %ld draws\n", total, calls);

   app_open_gl(0, 0, 0);
   bind_target(4, 4, 0, GL_RGBA8);
   glClearColor(1, 0, 0, 1);
   glClear(GL_COLOR_BUFFER_BIT);
   EXPECT_EQUAL(*(const uint32_t *)read_target(GL_RGBA, GL_UNSIGNED_BYTE, 4),
                0xff0000ff);
}

const struct test hostile_tests[] = {
   {"random_calls", random_calls, 0},
   {0},
};
