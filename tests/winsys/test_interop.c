/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Frames that go to CUDA without the host. The double runs work only when it
 * must, so what is already done shows what a stream was made to wait for.
 */

#include <mygpu_cuda.h>
#include <string.h>

#include "sim/cuda/double.h"

#include "client.h"

#define FRAME_BYTES ((size_t)SIZE * SIZE * 4)

static CUstream stream;
static uint32_t *pinned;
static GLuint buffer;
static const struct mygpu_cuda_mapping *mapping;

static void
start_application(void)
{
   CUcontext context;

   CHECK(!cuInit(0) && !cuDevicePrimaryCtxRetain(&context, 0));
   CHECK(!cuCtxPushCurrent_v2(context));
   CHECK(!cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
   CHECK(!cuMemHostAlloc((void **)&pinned, FRAME_BYTES, 0));
}

/* Leaves a green frame on its way to the buffer. */
static void
start_frame(void)
{
   initialize_first_device();
   open_context();

   glGenBuffers(1, &buffer);
   glBindBuffer(GL_PIXEL_PACK_BUFFER, buffer);
   glBufferStorage(GL_PIXEL_PACK_BUFFER, FRAME_BYTES, NULL, 0);

   glColor3f(0, 1, 0);
   glRectf(-1, -1, 1, 1);
   glReadPixels(0, 0, SIZE, SIZE, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
}

static void
check_mapped_frame(void)
{
   CHECK(mapping->size == FRAME_BYTES && mapping->device == 0);
   CHECK(
      !cuMemcpyAsync((uintptr_t)pinned, mapping->pointer, FRAME_BYTES, stream));
   CHECK(!cuStreamSynchronize(stream));

   for (unsigned i = 0; i < SIZE * SIZE; i++)
      CHECK(pinned[i] == 0xff00ff00);
}

static bool
is_signalled(GLsync fence)
{
   return glClientWaitSync(fence, 0, 0) == GL_ALREADY_SIGNALED;
}

static void
test_stream_waits_for_gl(void)
{
   start_application();
   start_frame();
   GLsync fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);

   CHECK(!mygpu_cuda_map_buffer(buffer, stream, &mapping));
   CHECK(!is_signalled(fence));
   CHECK(!cuStreamSynchronize(stream) && is_signalled(fence));
   check_mapped_frame();
   CHECK(!mygpu_cuda_unmap_buffer(mapping, stream));
}

static void
test_gl_waits_for_stream(void)
{
   start_frame();
   start_application();
   CHECK(!mygpu_cuda_map_buffer(buffer, stream, &mapping));

   pinned[0] = 1234;
   CHECK(!cuMemcpyAsync(mapping->pointer, (uintptr_t)pinned, 4, stream));
   CHECK(!cuMemcpyAsync((uintptr_t)&pinned[1], mapping->pointer, 4, stream));
   CHECK(!mygpu_cuda_unmap_buffer(mapping, stream));

   uint32_t words[2];
   glGetBufferSubData(GL_PIXEL_PACK_BUFFER, 0, sizeof(words), words);
   CHECK(words[0] == 1234 && words[1] == 0xff00ff00 && pinned[1] == 1234);
}

static void
test_mapping_outlives_gl(void)
{
   start_application();
   start_frame();
   CHECK(!mygpu_cuda_map_buffer(buffer, stream, &mapping));

   glDeleteBuffers(1, &buffer);
   close_context();
   CHECK(eglTerminate(display));

   check_mapped_frame();
   CHECK(!mygpu_cuda_unmap_buffer(mapping, NULL));
}

static void
test_errors(void)
{
   start_application();
   CHECK(mygpu_cuda_map_buffer(1, stream, &mapping) == MYGPU_CUDA_NO_CONTEXT);

   start_frame();
   CHECK(mygpu_cuda_map_buffer(99, stream, &mapping) ==
         MYGPU_CUDA_INVALID_BUFFER);

   GLuint mappable;
   glCreateBuffers(1, &mappable);
   glNamedBufferStorage(mappable, 64, NULL,
                        GL_MAP_READ_BIT | GL_MAP_PERSISTENT_BIT);
   CHECK(mygpu_cuda_map_buffer(mappable, stream, &mapping) ==
         MYGPU_CUDA_HOST_BUFFER);

   void *graph;
   CHECK(!cuStreamBeginCapture_v2(stream, 0));
   CHECK(mygpu_cuda_map_buffer(buffer, stream, &mapping) ==
         MYGPU_CUDA_INVALID_STREAM);
   CHECK(!mapping && !cuStreamEndCapture(stream, &graph));

   CHECK(!mygpu_cuda_map_buffer(buffer, stream, &mapping));
   check_mapped_frame();
}

static void
test_application_between_frames(void)
{
   CUcontext before, after;
   void *graph;

   start_application();
   CHECK(!cuCtxGetCurrent(&before) && !cuStreamBeginCapture_v2(stream, 0));
   initialize_first_device();
   draw_to_pbuffer();
   CHECK(!cuStreamEndCapture(stream, &graph));
   CHECK(!cuCtxGetCurrent(&after) && before == after);
}

/* Fills the GPU, and then what the driver had in hand. Returns 1 GiB of it. */
static CUdeviceptr
take_all_memory(void)
{
   CUdeviceptr first, next;

   CHECK(!cuMemAlloc_v2(&first, 1 << 30));
   for (size_t size = 1 << 30; size >= 4096; size /= 2) {
      while (!cuMemAlloc_v2(&next, size))
         ;
   }

   while (glGetError() != GL_OUT_OF_MEMORY) {
      glCreateBuffers(1, &buffer);
      glNamedBufferStorage(buffer, 1 << 16, NULL, 0);
   }
   return first;
}

static void
draw_with_a_list(void)
{
   const GLuint list = glGenLists(1);

   glNewList(list, GL_COMPILE);
   glColor3f(0, 1, 0);
   glRectf(-1, -1, 1, 1);
   glEndList();
   glCallList(list);
}

static void
test_application_takes_all_memory(void)
{
   uint32_t pixel = 0;

   start_application();
   initialize_first_device();
   open_context();
   const CUdeviceptr taken = take_all_memory();

   for (int i = 0; i < 2; i++) {
      CHECK(!try_to_draw() && glGetError() == GL_OUT_OF_MEMORY);
      draw_with_a_list();
      CHECK(glGetError() == GL_OUT_OF_MEMORY);
   }

   CHECK(!cuMemFree_v2(taken));
   glFinish();
   glGetError();

   draw();
   glDisable(GL_DEPTH_TEST);
   draw_with_a_list();
   glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &pixel);
   CHECK(pixel == 0xff00ff00 && glGetError() == GL_NO_ERROR);
}

static void
fault_between_frames(void)
{
   CUdeviceptr freed;

   draw();
   CHECK(glGetGraphicsResetStatus() == GL_NO_ERROR);

   CHECK(!cuMemAlloc_v2(&freed, 4));
   CHECK(!cuMemcpyAsync(freed, (uintptr_t)pinned, 4, stream));
   CHECK(!cuMemFree_v2(freed) && cuStreamSynchronize(stream));

   /* The pixels are undefined, and may well be those of the last frame. */
   try_to_draw();
   CHECK(glGetError() == GL_CONTEXT_LOST);
   CHECK(glGetGraphicsResetStatus() == GL_UNKNOWN_CONTEXT_RESET);
}

static void
test_application_faults(void)
{
   start_application();
   use_context_if_possible(fault_between_frames);
}

static const struct test_case cases[] = {
   {"the stream waits for GL", test_stream_waits_for_gl},
   {"GL waits for the stream", test_gl_waits_for_stream},
   {"a mapping outlives GL", test_mapping_outlives_gl},
   {"errors", test_errors},
   {"GL leaves a capture and the context alone",
    test_application_between_frames},
   {"the application takes all memory, and gives some back",
    test_application_takes_all_memory, "out of memory"},
   {"the application faults", test_application_faults, "device lost"},
};

int
main(void)
{
   return RUN_CASES(cases);
}
