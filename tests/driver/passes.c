/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What may come between draws without ending their pass, and what may not. */

#include "harness.h"
#include "profile.h"

#define SIDE    8
#define PIXELS  (SIDE * SIDE)
#define TARGETS 12
#define STEPS   100

static const char cover[] = GLSL(
   layout(location = 0) uniform float depth;

   void main()
   {
      gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, depth, 1);
   }
);

static long
passes(void (*draw)(int), int argument)
{
   return count("mygpu_tile", "", draw, argument).launches;
}

static GLuint
new_texture(GLenum format, int layers)
{
   GLuint texture;

   glCreateTextures(GL_TEXTURE_2D_ARRAY, 1, &texture);
   glTextureStorage3D(texture, 1, format, SIDE, SIDE, layers);
   return texture;
}

/* Framebuffers of one shape. Each holds one value and one depth throughout. */
static struct target {
   GLuint framebuffer, texture;
   int layer;
   uint32_t value;
   float *depth, own_depth;
} targets[TARGETS];

/* Some are layers of one texture. The last two can share a depth buffer. */
static void
make_targets(bool share_depth)
{
   const GLuint array = new_texture(GL_R32UI, TARGETS);
   GLuint depth = 0;

   for (int i = 0; i < TARGETS; i++) {
      struct target *t = &targets[i];
      const bool shares = share_depth && i == TARGETS - 1;

      t->texture = i % 2 ? array : new_texture(GL_R32UI, 1);
      t->layer = i % 2 ? i : 0;
      t->depth = &targets[i - shares].own_depth;
      depth = shares ? depth : new_texture(GL_DEPTH24_STENCIL8, 1);

      glCreateFramebuffers(1, &t->framebuffer);
      glNamedFramebufferTextureLayer(t->framebuffer, GL_COLOR_ATTACHMENT0,
                                     t->texture, 0, t->layer);
      glNamedFramebufferTextureLayer(t->framebuffer,
                                     GL_DEPTH_STENCIL_ATTACHMENT, depth, 0, 0);
   }
}

static void
clear_target(struct target *t)
{
   if (random_below(2)) {
      t->value = random_below(1000);
      glClearBufferuiv(GL_COLOR, 0, (const GLuint[4]){t->value});
   } else {
      *t->depth = 1;
      glClear(GL_DEPTH_BUFFER_BIT);
   }
}

/* Adds a number to what another target has, if there is one. */
static void
draw_to_target(struct target *t, const struct target *source)
{
   const float depth = (float)(1 + random_below(63)) / 64;
   const uint32_t number = random_below(1000);

   glBindTextureUnit(0, source ? source->texture : 0);
   glUniform1f(0, 2 * depth - 1);
   glUniform2i(1, (GLint)number, source ? source->layer : -1);
   glDrawArrays(GL_TRIANGLES, 0, 3);

   if (depth < *t->depth) {
      *t->depth = depth;
      t->value = number + (source ? source->value : 0);
   }
}

static void
visit_targets(int dependent)
{
   static const char fragment[] = GLSL(
      layout(location = 1) uniform ivec2 what;
      uniform usampler2DArray source;
      out uint result;

      void main()
      {
         result = uint(what.x + gl_Layer);
         if (what.y >= 0)
            result += texelFetch(source, ivec3(1, 1, what.y), 0).x;
      }
   );

   USE_SHADERS(.version = 450, .vertex = cover, .fragment = fragment);
   make_targets(dependent);
   glViewport(0, 0, SIDE, SIDE);
   glEnable(GL_DEPTH_TEST);

   for (int i = 0; i < 10 * STEPS; i++) {
      struct target *t = &targets[random_below(TARGETS)];
      const struct target *source = &targets[random_below(TARGETS)];

      glBindFramebuffer(GL_FRAMEBUFFER, t->framebuffer);
      if (random_below(3) == 0)
         clear_target(t);
      else if (dependent && source->texture != t->texture && !random_below(8))
         draw_to_target(t, source);
      else
         draw_to_target(t, NULL);
   }

   for (const struct target *t = targets; t < targets + TARGETS; t++) {
      uint32_t pixels[PIXELS];

      glBindFramebuffer(GL_FRAMEBUFFER, t->framebuffer);
      glReadPixels(0, 0, SIDE, SIDE, GL_RED_INTEGER, GL_UNSIGNED_INT, pixels);
      for (int i = 0; i < PIXELS; i++)
         EXPECT_EQUAL(pixels[i], t->value);
   }
}

static void
small_framebuffers(void)
{
   EXPECT_EQUAL(passes(visit_targets, false), 1);
   EXPECT(passes(visit_targets, true) <
             count("mygpu_tile", "nomerge", visit_targets, true).launches / 2,
          "dependencies keep independent framebuffers apart");
}

static void
count_with_two_programs(int barriers)
{
   static const char fragment[] =
      GLSL(
      layout(std430, binding = 0) buffer B { uint total; };

      void main() { atomicAdd(total, 1u); }
   );
   GLuint programs[2];

   for (int i = 0; i < 2; i++)
      programs[i] =
         USE_SHADERS(.version = 450, .vertex = cover, .fragment = fragment);
   bind_target(SIDE, SIDE, 0, GL_RGBA8);
   app_bind_buffer(GL_SHADER_STORAGE_BUFFER, NULL, 16);

   for (int i = 0; i < STEPS; i++) {
      glUseProgram(programs[i % 2]);
      glDrawArrays(GL_TRIANGLES, 0, 3);
      if (barriers)
         glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
   }

   glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
   EXPECT_EQUAL(*(const uint32_t *)read_buffer(GL_SHADER_STORAGE_BUFFER, 4),
                (int64_t)STEPS * PIXELS);
}

static void
start_plain(void)
{
   USE_SHADERS(.version = 450, .vertex = cover,
               .fragment = "out vec4 color; void main() { color = vec4(1); }");
   bind_target(SIDE, SIDE, 0, GL_RGBA8);
}

static void
draw_indirectly(int barriers)
{
   start_plain();
   app_bind_buffer(GL_DRAW_INDIRECT_BUFFER, (const GLuint[4]){3, 1}, 16);
   for (int i = 0; i < STEPS; i++) {
      glDrawArraysIndirect(GL_TRIANGLES, NULL);
      glMemoryBarrier(barriers);
   }
}

static void
barriers_order_only_shader_writes(void)
{
   EXPECT_EQUAL(passes(count_with_two_programs, false), 1);
   EXPECT_EQUAL(passes(count_with_two_programs, true), STEPS);
   EXPECT_EQUAL(passes(draw_indirectly, GL_COMMAND_BARRIER_BIT), 1);
}

static bool
draws_on_condition(GLuint query, GLenum mode)
{
   glClear(GL_COLOR_BUFFER_BIT);
   glBeginConditionalRender(query, mode);
   glDrawArrays(GL_TRIANGLES, 0, 3);
   glEndConditionalRender();
   return *(const uint32_t *)read_target(GL_RGBA, GL_UNSIGNED_BYTE, 4);
}

static void
check_conditions(int mode)
{
   GLuint query = 0;

   start_plain();
   for (int i = 0; i < STEPS; i++) {
      query = begin_query(GL_SAMPLES_PASSED);
      glEndQuery(GL_SAMPLES_PASSED);
      glBeginConditionalRender(query, mode);
      glDrawArrays(GL_TRIANGLES, 0, 3);
      glEndConditionalRender();
   }

   EXPECT_EQUAL(draws_on_condition(query, mode), mode == GL_QUERY_NO_WAIT);
   glFlush();
   EXPECT(!draws_on_condition(query, mode), "a flushed query was ignored");
}

static void
conditions_that_need_not_wait(void)
{
   EXPECT(passes(check_conditions, GL_QUERY_NO_WAIT) <= 3,
          "conditions end passes");
   EXPECT(passes(check_conditions, GL_QUERY_WAIT) >= STEPS,
          "conditions are ignored");
}

static void
time_draws(int number)
{
   GLuint *queries = NEW_ARRAY(GLuint, number), time;

   start_plain();
   for (int i = 0; i < number; i++) {
      queries[i] = begin_query(GL_TIME_ELAPSED);
      glDrawArrays(GL_TRIANGLES, 0, 3);
      glEndQuery(GL_TIME_ELAPSED);
   }

   for (int i = 0; i < number; i++) {
      glGetQueryObjectuiv(queries[i], GL_QUERY_RESULT, &time);
      EXPECT(time, "a draw took no time");
   }
}

static void
timers_share_a_wait(void)
{
   EXPECT_EQUAL(count("", "", time_draws, STEPS).waits, 1);
}

const struct test passes_tests[] = {
   {"small_framebuffers", small_framebuffers, 0},
   {"barriers_order_only_shader_writes", barriers_order_only_shader_writes, 0},
   {"conditions_that_need_not_wait", conditions_that_need_not_wait, 0},
   {"timers_share_a_wait", timers_share_a_wait, 0},
   {0},
};
