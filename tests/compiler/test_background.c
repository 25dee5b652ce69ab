/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Compiling in the background. Each case has a process of its own. */

#include <ftw.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <EGL/egl.h>

#include "app.h"
#include "count_compiles.h"

#define PROGRAMS  12
#define PROCESSES 6

static void
expect(unsigned actual, unsigned expected, const char *what)
{
   if (actual != expected)
      app_fail("%s: %u, not %u", what, actual, expected);
}

static void
open_gl(void)
{
   static const float corners[] = {-1, -1, 3, -1, -1, 3};

   app_open_gl(0, 0, 0);
   app_bind_framebuffer(4, 4, 0, GL_RGBA8);
   app_bind_buffer(GL_ARRAY_BUFFER, corners, sizeof(corners));
   glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
   glEnableVertexAttribArray(0);
}

/* Both of its shaders differ from those of any other shade. */
static GLuint
link_shade(unsigned shade)
{
   char common[64];

   snprintf(common, sizeof(common), "#define SHADE %u.0\n", shade);
   return USE_SHADERS(.common = common,
      .vertex = GLSL(in vec2 position; out vec2 p; void main() {
         gl_Position = vec4(position, SHADE / 256, 1);
         p = position;
      }),
      .fragment = GLSL(in vec2 p; out vec4 c; void main() {
         c = vec4(SHADE / 255, p, 1);
      }));
}

static void
draw_shade(unsigned expected)
{
   uint8_t pixel[4];

   glDrawArrays(GL_TRIANGLES, 0, 3);
   glReadPixels(1, 1, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixel);
   app_check_gl();
   expect(pixel[0], expected, "the shade");
}

static bool
is_complete(GLuint program)
{
   GLint complete;

   glGetProgramiv(program, GL_COMPLETION_STATUS_KHR, &complete);
   return complete;
}

static void
wait_for(GLuint program)
{
   while (!is_complete(program))
      usleep(1000);
}

/* These two return how many shaders were compiled. */
static unsigned
link_and_wait(unsigned shade)
{
   compiles_begin();
   wait_for(link_shade(shade));
   return compiles_end();
}

static unsigned
count_draw(unsigned shade)
{
   compiles_begin();
   draw_shade(shade);
   return compiles_end();
}

static void
complete_program_draws_without_compiling(void)
{
   open_gl();
   for (unsigned shade = 1; shade <= 3; shade++) {
      expect(link_and_wait(shade), 2, "compiled before completion");
      expect(count_draw(shade), 0, "compiled for the draw");
   }
}

static void
early_draw_compiles_nothing_twice(void)
{
   open_gl();
   compiles_begin();
   for (unsigned shade = 1; shade <= PROGRAMS; shade++) {
      link_shade(shade);
      draw_shade(shade);
   }
   expect(compiles_end(), 2 * PROGRAMS, "compiled");
}

static void
wrong_guess_is_not_used(void)
{
   open_gl();
   link_and_wait(20);
   draw_shade(20);

   link_and_wait(30);
   glEnable(GL_BLEND);
   glBlendFunc(GL_ONE, GL_ONE);
   expect(count_draw(50), 1, "compiled for the draw");
}

static void
no_threads_means_no_background(void)
{
   open_gl();
   APP_GL(glMaxShaderCompilerThreadsKHR)(0);
   expect(link_and_wait(1), 0, "compiled before completion");
   expect(count_draw(1), 2, "compiled for the draw");

   APP_GL(glMaxShaderCompilerThreadsKHR)(UINT32_MAX);
   expect(link_and_wait(2), 2, "compiled with threads again");
}

static void
pending_programs_can_be_deleted(void)
{
   open_gl();
   compiles_begin();
   for (unsigned shade = 1; shade <= 100; shade++) {
      glDeleteProgram(link_shade(shade));
      APP_GL(glMaxShaderCompilerThreadsKHR)(1 + shade % 4);
   }
   draw_shade(100);
   compiles_end();
}

/* No guess has integer attributes, so a draw with these starts a compile. */
static void
use_unguessed_corners(void)
{
   static const int16_t corners[] = {-1, -1, 3, -1, -1, 3};

   app_bind_buffer(GL_ARRAY_BUFFER, corners, sizeof(corners));
   glVertexAttribPointer(0, 2, GL_SHORT, GL_FALSE, 0, NULL);
}

static unsigned
red_at(int x, int y)
{
   uint8_t pixel[4];

   glReadPixels(x, y, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixel);
   app_check_gl();
   return pixel[0];
}

static void
draws_outlive_programs_that_are_compiling(void)
{
   open_gl();
   use_unguessed_corners();
   glEnable(GL_BLEND);

   compiles_begin();
   for (unsigned i = 0; i < PROGRAMS; i++) {
      const GLuint program = link_shade(i + 1);

      /* Nor has any guess this draw's blending. */
      glBlendFunc(i % 2 ? GL_ONE : GL_SRC_ALPHA, GL_ZERO);
      glViewport(i % 4, i / 4, 1, 1);
      glDrawArrays(GL_TRIANGLES, 0, 3);
      glDeleteProgram(program);
   }

   glUseProgram(0);
   for (unsigned i = 0; i < PROGRAMS; i++)
      expect(red_at(i % 4, i / 4), i + 1, "the shade");
   compiles_end();
}

/* The first pass waits for the second before its stacks are known. */
static void
late_code_gets_stacks_and_quads(void)
{
   open_gl();
   use_unguessed_corners();

   compiles_begin();
   const GLuint first = app_bind_framebuffer(4, 4, 0, GL_RGBA8);
   const GLuint plain = link_shade(9);

   wait_for(USE_SHADERS(
      .vertex = GLSL(in vec2 position; out float value; void main() {
         float table[600];

         for (int i = 0; i < 600; i++)
            table[i] = float(i + gl_InstanceID);
         value = table[500 + gl_VertexID / 3] - 480.0;
         gl_Position = vec4(position, 0, 1);
      }),
      .fragment = GLSL(in float value; out vec4 c; void main() {
         c = vec4((value + dFdx(gl_FragCoord.x * gl_FragCoord.x)) / 255);
      })));
   glEnable(GL_BLEND);
   glBlendFunc(GL_ONE, GL_ZERO);
   glColorMask(GL_TRUE, GL_FALSE, GL_TRUE, GL_TRUE);
   glEnable(GL_SCISSOR_TEST);
   glScissor(1, 1, 1, 1);
   glDrawArrays(GL_TRIANGLES, 0, 3);

   app_bind_framebuffer(2, 2, 0, GL_RGBA8);
   glUseProgram(plain);
   draw_shade(9);

   glBindFramebuffer(GL_FRAMEBUFFER, first);
   expect(red_at(1, 1), 22, "the shade");
   compiles_end();
}

static void
programs_share_the_code_that_culls(void)
{
   setenv("MYGPU_DEBUG", "cull", 1);
   open_gl();
   APP_GL(glMaxShaderCompilerThreadsKHR)(0);

   for (unsigned shade = 1; shade <= 3; shade++) {
      char common[64];

      /* The last one's position differs. */
      snprintf(common, sizeof(common), "#define SHADE %u.0\n#define W %u\n",
               shade, shade < 3 ? 1 : 2);
      USE_SHADERS(.common = common,
         .vertex = GLSL(in vec2 position; out float value; void main() {
            gl_Position = vec4(position, 0, W);
            value = (SHADE + max(position.x - 9, 0)) / 255;
         }),
         .fragment = GLSL(in float value; out vec4 c; void main() {
            c = vec4(value);
         }));
      expect(count_draw(shade), shade == 2 ? 2 : 3, "compiled for the draw");
   }
}

static pid_t
start(void (*run)(void))
{
   fflush(NULL);

   const pid_t child = fork();
   if (child == 0) {
      run();
      exit(EXIT_SUCCESS);
   }
   return child;
}

static bool
succeeds(pid_t child)
{
   int status;

   return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static void
link_another(void)
{
   wait_for(link_shade(200));
}

static void
child_links_while_parent_compiles(void)
{
   open_gl();
   for (unsigned shade = 1; shade <= PROGRAMS; shade++) {
      link_shade(shade);
      expect(succeeds(start(link_another)), true, "the child's success");
      draw_shade(shade);
   }
}

static unsigned
draw_all(void)
{
   open_gl();
   compiles_begin();
   for (unsigned shade = 1; shade <= PROGRAMS; shade++) {
      link_shade(shade);
      draw_shade(shade);
   }
   return compiles_end();
}

/* The cache's thread has written all by the time the display is closed. */
static void
draw_cold(void)
{
   draw_all();
   eglMakeCurrent(app_open_display(), NULL, NULL, NULL);
   eglTerminate(app_open_display());
}

static void
draw_warm(void)
{
   expect(draw_all(), 0, "compiled with a warm cache");
}

static int
remove_entry(const char *path, const struct stat *stat, int type,
             struct FTW *walk)
{
   return remove(path);
}

static void
use_new_cache(char *folder)
{
   if (!mkdtemp(folder))
      app_fail("cannot make a folder");
   setenv("MESA_SHADER_CACHE_DIR", folder, 1);
   unsetenv("MESA_SHADER_CACHE_DISABLE");
}

static void
light_twice(void)
{
   open_gl();
   glEnable(GL_LIGHTING);
   glLightModelfv(GL_LIGHT_MODEL_AMBIENT, (float[4]){0});

   for (unsigned i = 1; i <= 2; i++) {
      glLightfv(GL_LIGHT0 + i, GL_AMBIENT, (float[4]){i});
      glEnable(GL_LIGHT0 + i);
      expect(count_draw(51 * i), i == 1 ? 2 : 0, "compiled for the light");
      glDisable(GL_LIGHT0 + i);
   }
}

static void
lights_share_their_code(void)
{
   char folder[] = "/tmp/mygpu-cache-XXXXXX";

   use_new_cache(folder);

   const bool ok = succeeds(start(light_twice));

   nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
   expect(ok, true, "the child's success");
}

static void
processes_share_one_cache(void)
{
   char folder[] = "/tmp/mygpu-cache-XXXXXX";
   pid_t children[PROCESSES];
   bool ok = true;

   use_new_cache(folder);
   for (unsigned i = 0; i < PROCESSES; i++)
      children[i] = start(draw_cold);
   for (unsigned i = 0; i < PROCESSES; i++)
      ok &= succeeds(children[i]);
   ok &= succeeds(start(draw_warm));

   nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
   expect(ok, true, "the processes' success");
}

#define CASE(name)                                                             \
   {                                                                           \
#name, name                                                              \
   }

int
main(void)
{
   static const struct {
      const char *name;
      void (*run)(void);
   } cases[] = {
      CASE(complete_program_draws_without_compiling),
      CASE(early_draw_compiles_nothing_twice),
      CASE(wrong_guess_is_not_used),
      CASE(no_threads_means_no_background),
      CASE(pending_programs_can_be_deleted),
      CASE(draws_outlive_programs_that_are_compiling),
      CASE(late_code_gets_stacks_and_quads),
      CASE(programs_share_the_code_that_culls),
      CASE(lights_share_their_code),
#ifndef __SANITIZE_THREAD__
      /* TSan cannot follow a child that starts threads. */
      CASE(child_links_while_parent_compiles),
#endif
      CASE(processes_share_one_cache),
   };
   bool all = true;

   compiles_enable();
   setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);

   printf("1..%zu\n", APP_LENGTH(cases));
   for (unsigned i = 0; i < APP_LENGTH(cases); i++) {
      const bool ok = succeeds(start(cases[i].run));

      printf("%s - %s\n", ok ? "ok" : "not ok", cases[i].name);
      all &= ok;
   }
   return !all;
}
