/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * usage: test_sharing [FIRST_SEED COUNT]
 *
 * A seed fixes each thread's steps, but not how the threads interleave.
 */

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include <EGL/egl.h>
#include <EGL/eglext.h>

#include "sharing.h"

/* These are slow, so they happen once in so many chances. */
#define NEW_PROGRAM_ODDS 32
#define NEW_CONTEXT_ODDS 128

enum sync {
   FINISH,
   CLIENT_WAIT,
   SERVER_WAIT,
   /* GL promises nothing of this, but programs count on it. */
   FLUSH,
   SYNCS,
};

struct world world;

static unsigned first_seed = 1, seed_count = 200;
static bool is_traced;

static EGLDisplay display;
static EGLContext root;
static pthread_barrier_t barrier;

/* Thread 0 sets these, and everybody's roles, while the others wait. */
static unsigned phase_count;
static enum sync next_sync;

static GLsync fences[THREADS];

/* SplitMix64. */
uint32_t
below(struct thread *thread, uint32_t limit)
{
   uint64_t x = thread->random += 0x9e3779b97f4a7c15;

   x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
   x = (x ^ x >> 27) * 0x94d049bb133111eb;
   return (x ^ x >> 31) % limit;
}

void
trace(const struct thread *thread, const char *what, struct span span)
{
   const struct object *object = span.object;

   if (is_traced) {
      printf("thread %u: %s: %s %u (stride %u, usage %x, user %u), row %u, "
             "words %u+%u, now %08x\n",
             thread->index, what, object->is_texture ? "texture" : "buffer",
             object->name, object->stride, object->usage, object->user,
             span.row, span.first, span.count, *span_model(span));
   }
}

static void
meet(void)
{
   pthread_barrier_wait(&barrier);
}

/* Returns a span with no object if the choice is not the thread's to use. */
static struct span
choose_span(struct thread *thread, unsigned count, bool writes)
{
   struct object *object = &world.objects[below(thread, OBJECTS)];
   struct span span = {object, below(thread, ROWS),
                       below(thread, WORDS - count + 1), count};

   if (object->user == SPLIT)
      span.row = thread->index + THREADS * below(thread, ROWS / THREADS);
   else if (object->user != thread->index &&
            (writes || object->user != READ_BY_ALL))
      span.object = NULL;
   return span;
}

static bool
change_whole(struct thread *thread, struct object *object)
{
   if (!object || object->user != thread->index)
      return false;

   if (below(thread, 4)) {
      rewrite_object(thread, object);
   } else {
      delete_object(object);
      create_object(thread, object);
   }
   return true;
}

static bool
change_program(struct thread *thread, enum program_kind kind)
{
   if (world.programs[kind].user != thread->index ||
       below(thread, NEW_PROGRAM_ODDS))
      return false;

   create_program(thread, kind);
   return true;
}

/* Returns whether its choices could be carried out. */
static bool
try_step(struct thread *thread)
{
   const unsigned count = 1 + below(thread, WORDS);
   const struct span from = choose_span(thread, count, false);
   struct span to = choose_span(thread, count, true);
   const unsigned choice = below(thread, 20);

   if (choice < 4) {
      if (to.object)
         write_span(thread, to);
      return to.object;
   }
   if (choice < 9)
      return change_whole(thread, to.object);
   if (choice < 11)
      return change_program(thread, below(thread, PROGRAMS));
   if (!from.object)
      return false;

   if (choice == 11) {
      if (below(thread, 2))
         check_span(thread, from);
      else
         glFlush();
      return true;
   }

   if (choice < 15)
      to = (struct span){&thread->log, thread->logged++, 0, count};
   if (!to.object || to.object == from.object)
      return false;

   transfer(thread, to, from);
   return true;
}

static void
assign_roles(struct thread *thread)
{
   for (unsigned i = 0; i < OBJECTS; i++) {
      struct object *object = &world.objects[i];
      const unsigned role = below(thread, 4);

      object->user = role == 0 ? READ_BY_ALL
                     : role == 1 && !object->is_texture
                        ? SPLIT
                        : below(thread, THREADS);
   }

   for (unsigned i = 0; i < PROGRAMS; i++) {
      world.programs[i].user =
         below(thread, 4) ? READ_BY_ALL : below(thread, THREADS);
   }
   next_sync = below(thread, SYNCS);
}

static void
wait_for_fences(enum sync sync)
{
   for (unsigned i = 0; i < THREADS; i++) {
      if (sync == SERVER_WAIT)
         glWaitSync(fences[i], 0, GL_TIMEOUT_IGNORED);
      else if (glClientWaitSync(fences[i], 0, UINT64_MAX) == GL_WAIT_FAILED)
         app_fail("seed %u: a wait failed", world.seed);
   }
}

static void
end_phase(struct thread *thread)
{
   const enum sync sync = next_sync;
   const bool has_fences = sync == CLIENT_WAIT || sync == SERVER_WAIT;

   if (has_fences)
      fences[thread->index] = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
   (sync == FINISH ? glFinish : glFlush)();
   meet();

   if (has_fences)
      wait_for_fences(sync);
   if (thread->index == 0) {
      if (is_traced)
         printf("seed %u: synchronised in way %u\n", world.seed, sync);
      world.is_settled = sync == FINISH || sync == CLIENT_WAIT;
      assign_roles(thread);
   }
   meet();

   if (has_fences)
      glDeleteSync(fences[thread->index]);
}

static void
open_context(struct thread *thread)
{
   EGLContext context =
      eglCreateContext(display, EGL_NO_CONFIG_KHR, root, NULL);

   if (!context || !eglMakeCurrent(display, NULL, NULL, context))
      app_fail("cannot make a shared context");
   set_up_context(thread);
}

static void
close_context(struct thread *thread)
{
   EGLContext context = eglGetCurrentContext();

   glDeleteTextures(1, &thread->buffer_texture);
   glDeleteBuffers(1, &thread->places);
   eglMakeCurrent(display, NULL, NULL, NULL);
   eglDestroyContext(display, context);
}

static void
begin_seed(struct thread *thread, unsigned seed)
{
   thread->random = (uint64_t)(seed * THREADS + thread->index) << 32;
   thread->logged = 0;

   if (thread->index == 0) {
      world.seed = seed;
      phase_count = 2 + below(thread, MAX_PHASES - 1);
      next_sync = below(thread, SYNCS);
   }
   meet();

   create_object(thread, &thread->log);
   for (unsigned i = thread->index; i < OBJECTS; i += THREADS)
      create_object(thread, &world.objects[i]);

   end_phase(thread);
}

static void
run_seed(struct thread *thread, unsigned seed)
{
   begin_seed(thread, seed);

   for (unsigned phase = 0; phase < phase_count; phase++) {
      unsigned steps = 1 + below(thread, MAX_STEPS);

      /* A thread may have been left with nothing that it can use. */
      for (unsigned tries = 0; steps && tries < 100; tries++)
         steps -= try_step(thread);

      /* Its work may still be under way, and others must follow it. */
      if (!below(thread, NEW_CONTEXT_ODDS)) {
         if (next_sync == FINISH || next_sync == CLIENT_WAIT)
            glFinish();
         close_context(thread);
         open_context(thread);
      }
      end_phase(thread);
   }

   for (unsigned i = (thread->index + seed) % THREADS; i < OBJECTS;
        i += THREADS) {
      check_object(thread, &world.objects[i]);
      delete_object(&world.objects[i]);
   }
   check_object(thread, &thread->log);
   delete_object(&thread->log);
   app_check_gl();
   meet();
}

static void *
run_thread(void *data)
{
   struct thread *thread = data;

   eglBindAPI(EGL_OPENGL_API);
   open_context(thread);
   for (unsigned i = thread->index; i < PROGRAMS; i += THREADS)
      create_program(thread, i);

   for (unsigned i = 0; i < seed_count; i++)
      run_seed(thread, first_seed + i);
   close_context(thread);
   return NULL;
}

int
main(int argc, char **argv)
{
   static struct thread threads[THREADS];
   pthread_t handles[THREADS];

   if (argc == 3) {
      first_seed = strtoul(argv[1], NULL, 10);
      seed_count = strtoul(argv[2], NULL, 10);
   } else if (argc != 1) {
      app_fail("usage: test_sharing [FIRST_SEED COUNT]");
   }
   is_traced = getenv("SHARING_TRACE");
   setvbuf(stdout, NULL, _IOLBF, 0);

   display = app_open_display();
   eglBindAPI(EGL_OPENGL_API);
   root = eglCreateContext(display, EGL_NO_CONFIG_KHR, NULL, NULL);
   pthread_barrier_init(&barrier, NULL, THREADS);

   for (unsigned i = 0; i < OBJECTS; i++)
      world.objects[i] =
         (struct object){.is_texture = i >= BUFFERS, .rows = ROWS};

   for (unsigned i = 0; i < THREADS; i++) {
      threads[i].index = i;
      threads[i].log =
         (struct object){.is_texture = true, .rows = LOG_ROWS, .user = i};
      if (pthread_create(&handles[i], NULL, run_thread, &threads[i]))
         app_fail("cannot start a thread");
   }
   for (unsigned i = 0; i < THREADS; i++)
      pthread_join(handles[i], NULL);

   eglDestroyContext(display, root);
   eglTerminate(display);
   printf("%u seeds passed\n", seed_count);
   return EXIT_SUCCESS;
}
