/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A context whose shader never ends delays only those who wait for it. */

#include <stdint.h>
#include <stdlib.h>

#include "../winsys/client.h"

/* Long enough for the simulator to let other work past a kernel. */
#define A_WHILE_NS 250000000

#define ANSWER 42

static const char spinner[] =
   "#version 450\n"
   "layout(local_size_x = 1) in;\n"
   "layout(binding = 0) coherent volatile buffer g { uint gate; };\n"
   "layout(binding = 1) buffer r { uint result; };\n"
   "void main() { while (gate == 0u); result = gate; }\n";

static GLuint result;
static uint32_t *gate;
static GLsync stopped;

static GLuint
create_mapped(uint32_t **map)
{
   const GLbitfield flags = GL_MAP_READ_BIT | GL_MAP_WRITE_BIT |
                            GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
   GLuint buffer;

   glCreateBuffers(1, &buffer);
   glNamedBufferStorage(buffer, 4, &(uint32_t){0}, flags);
   *map = glMapNamedBufferRange(buffer, 0, 4, flags);
   CHECK(*map);
   return buffer;
}

static GLsync
flush_fence(void)
{
   GLsync fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);

   glFlush();
   return fence;
}

static bool
is_reached(GLsync fence, uint64_t timeout)
{
   return glClientWaitSync(fence, 0, timeout) != GL_TIMEOUT_EXPIRED;
}

/* Leaves a second context of the stopped one's share group current. */
static void
stop_a_context(void)
{
   setenv("MYGPU_TIMEOUT_MS", "30000", 1);
   initialize_first_device();

   EGLContext first = open_context();
   glUseProgram(
      glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &(const char *){spinner}));
   glCreateBuffers(1, &result);
   glNamedBufferData(result, 4, &(uint32_t){0}, GL_STATIC_DRAW);
   glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, create_mapped(&gate));
   glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 1, result);
   glDispatchCompute(1, 1, 1);
   glMemoryBarrier(GL_ALL_BARRIER_BITS);

   stopped = flush_fence();
   CHECK(!is_reached(stopped, A_WHILE_NS));

   EGLContext second =
      eglCreateContext(display, EGL_NO_CONFIG_KHR, first, NULL);
   CHECK(second && eglMakeCurrent(display, NULL, NULL, second));
   bind_new_framebuffer();
}

static void
open_gate(void)
{
   __atomic_store_n(gate, ANSWER, __ATOMIC_RELEASE);
}

static void
test_others_go_on(void)
{
   stop_a_context();
   EGLContext sharer = eglGetCurrentContext();
   draw();
   glFinish();

   for (int i = 0; i < 3; i++) {
      open_context();
      draw();
      close_context();
   }

   CHECK(eglMakeCurrent(display, NULL, NULL, sharer));
   CHECK(!is_reached(stopped, 0));
   open_gate();
   CHECK(is_reached(stopped, UINT64_MAX));
}

static void
test_wait_sync_waits_on_the_gpu(void)
{
   uint32_t *copied;

   stop_a_context();
   const GLuint copy = create_mapped(&copied);

   /* This has no object in common with the stopped work. */
   glWaitSync(stopped, 0, GL_TIMEOUT_IGNORED);
   glClear(GL_COLOR_BUFFER_BIT);
   GLsync cleared = flush_fence();
   CHECK(!is_reached(cleared, A_WHILE_NS));

   glCopyNamedBufferSubData(result, copy, 0, 0, 4);
   GLsync done = flush_fence();
   open_gate();
   CHECK(is_reached(done, UINT64_MAX) && *copied == ANSWER);
}

static const struct test_case cases[] = {
   {"other contexts go on", test_others_go_on},
   {"glWaitSync waits on the GPU", test_wait_sync_waits_on_the_gpu},
};

int
main(void)
{
   return RUN_CASES(cases);
}
