/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Life beside a training job: many threads and processes, and a device whose
 * calls fail.
 */

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client.h"

#define THREADS   4
#define PROCESSES 8

static void *
render_alone(void *unused)
{
   open_context();
   for (int i = 0; i < 20; i++)
      draw();
   close_context();
   return NULL;
}

static void
test_threads_render_at_once(void)
{
   pthread_t threads[THREADS];

   initialize_first_device();
   for (int i = 0; i < THREADS; i++)
      CHECK(!pthread_create(&threads[i], NULL, render_alone, NULL));
   for (int i = 0; i < THREADS; i++)
      pthread_join(threads[i], NULL);
}

static void *
borrow_context(void *context)
{
   CHECK(eglBindAPI(EGL_OPENGL_API));
   CHECK(eglMakeCurrent(display, NULL, NULL, context));
   draw();

   /* Work that is left for the next thread. */
   glRectf(-1, -1, 1, 1);
   CHECK(eglMakeCurrent(display, NULL, NULL, NULL));
   return NULL;
}

static void
test_context_moves_between_threads(void)
{
   initialize_first_device();
   EGLContext context = open_context();
   borrow_context(context);

   for (int i = 0; i < THREADS; i++) {
      pthread_t thread;
      CHECK(!pthread_create(&thread, NULL, borrow_context, context));
      pthread_join(thread, NULL);
   }
}

/* Draws a frame, says so, and draws more once the other pipe closes. */
static pid_t
start_renderer(const int ready[2], const int go[2])
{
   const pid_t child = fork();
   CHECK(child >= 0);
   if (child)
      return child;

   char byte = 0;
   close(go[1]);
   alarm(LIMIT_SECONDS);
   open_context();
   draw();
   CHECK(write(ready[1], &byte, 1) == 1 && read(go[0], &byte, 1) == 0);
   draw();
   _exit(EXIT_SUCCESS);
}

static void
test_processes(void)
{
   pid_t children[PROCESSES];
   int ready[2], go[2], status;
   char byte;

   CHECK(!pipe(ready) && !pipe(go));
   initialize_first_device();
   for (int i = 0; i < PROCESSES; i++)
      children[i] = start_renderer(ready, go);
   for (int i = 0; i < PROCESSES; i++)
      CHECK(read(ready[0], &byte, 1) == 1);

   CHECK(!kill(children[0], SIGKILL) && waitpid(children[0], NULL, 0) > 0);
   close(go[1]);
   for (int i = 1; i < PROCESSES; i++)
      CHECK(waitpid(children[i], &status, 0) > 0 && status == 0);
}

/* Whatever fails, the client gets the right picture or is told. */
static void
draw_or_be_told(void)
{
   CHECK(try_to_draw() || glGetError() || glGetGraphicsResetStatus());
}

static void
survive(void)
{
   use_context_if_possible(draw_or_be_told);
}

static void
test_each_call_fails(void)
{
   char log[4096];
   long n = 0;

   /* Loads the libraries once for all children. */
   CHECK(eglQueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS));

   do {
      snprintf(log, sizeof(log), "%ld", ++n);
      setenv("MYGPU_SIM_FAIL", log, 1);
      if (!passes_with_log(survive, log, sizeof(log)))
         check_failed(__FILE__, __LINE__, log);
   } while (strstr(log, "on purpose"));

   printf("# %ld calls were failed\n", n - 1);
   CHECK(n > 20);
}

static const struct test_case cases[] = {
   {"threads render at once", test_threads_render_at_once},
   {"a context moves between threads", test_context_moves_between_threads},
   {"eight processes, and one is killed", test_processes},
   {"each call to the device fails in turn", test_each_call_fails},
};

int
main(void)
{
   return RUN_CASES(cases);
}
