/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Streams, events, and the launches and copies that go through them. */

#include <stdlib.h>
#include <string.h>

#include "isa/sm90.h"

#include "double.h"

#define STACK_POINTER_OFFSET 0x28
#define STACK_TOP            0xfffdc0

/* Not what the DRM back end gives, so that code cannot count on either. */
#define DESCRIPTOR UINT64_C(0x14f0000000000000)

#define MAX_BLOCK_SIZE  1024
#define MAX_BLOCK_DEPTH 64

/* An SM has four schedulers, which each hold this many for a lane. */
#define REGISTERS_PER_SCHEDULER 512

struct CUstream_st {
   CUcontext context;
   struct sim_queue *queue;
};

struct CUevent_st {
   CUcontext context;
   struct sim_mark mark;
};

struct work {
   struct sim_job job;
   CUcontext context;

   /* A copy, if it has a size. */
   CUdeviceptr dst;
   CUdeviceptr src;
   size_t size;

   struct sim_launch launch;
   alignas(16) uint8_t cbuf[];
};

static _Thread_local CUevent last_queried;

/* The default stream would wait for the application's work, so it is refused.
 */
#define BELONGS(handle, owner) ((handle) && (handle)->context == (owner))

/* The application may name it, though, for us to order against. */
static struct sim_queue *
queue_of(CUcontext context, CUstream stream)
{
   if (stream)
      return BELONGS(stream, context) ? stream->queue : NULL;

   if (!context->default_queue)
      context->default_queue = sim_queue_create(&context->scheduler);
   return context->default_queue;
}

CUresult
cuStreamCreate(CUstream *stream, unsigned flags)
{
   DOUBLE_ENTER(context, DOUBLE_SAFE);
   if (flags != CU_STREAM_NON_BLOCKING)
      return CUDA_ERROR_INVALID_VALUE;
   if (context->stream_count == sim_host_channel_limit())
      return CUDA_ERROR_OUT_OF_MEMORY;

   struct sim_queue *queue = context->planted.kind == DOUBLE_FAULT_SERIAL
                                ? queue_of(context, NULL)
                                : sim_queue_create(&context->scheduler);
   *stream = queue ? malloc(sizeof(**stream)) : NULL;
   if (!*stream)
      return CUDA_ERROR_OUT_OF_MEMORY;

   **stream = (struct CUstream_st){context, queue};
   context->stream_count++;
   return CUDA_SUCCESS;
}

CUresult
cuStreamSynchronize(CUstream stream)
{
   DOUBLE_ENTER(context, DOUBLE_UNSAFE);
   if (!BELONGS(stream, context))
      return CUDA_ERROR_INVALID_HANDLE;

   sim_mark_wait(sim_queue_end(stream->queue), SIM_FOREVER);
   return p_atomic_read(&context->error);
}

CUresult
cuStreamDestroy_v2(CUstream stream)
{
   DOUBLE_ENTER(context, DOUBLE_CLEANUP);
   if (!BELONGS(stream, context))
      return CUDA_ERROR_INVALID_HANDLE;

   context->stream_count--;
   sim_queue_release(stream->queue);
   free(stream);
   return CUDA_SUCCESS;
}

CUresult
cuEventCreate(CUevent *event, unsigned flags)
{
   DOUBLE_ENTER(context, DOUBLE_SAFE);
   if (flags & ~CU_EVENT_DISABLE_TIMING)
      return CUDA_ERROR_INVALID_VALUE;

   *event = calloc(1, sizeof(**event));
   if (!*event)
      return CUDA_ERROR_OUT_OF_MEMORY;

   (*event)->context = context;
   return CUDA_SUCCESS;
}

CUresult
cuEventRecord(CUevent event, CUstream stream)
{
   DOUBLE_ENTER(context, DOUBLE_SAFE);
   struct sim_queue *queue = queue_of(context, stream);
   if (!BELONGS(event, context) || !queue)
      return CUDA_ERROR_INVALID_HANDLE;

   event->mark = sim_queue_end(queue);
   return CUDA_SUCCESS;
}

CUresult
cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
   DOUBLE_ENTER(context, DOUBLE_SAFE);
   struct sim_queue *queue = queue_of(context, stream);
   if (!BELONGS(event, context) || !queue)
      return CUDA_ERROR_INVALID_HANDLE;
   if (flags)
      return CUDA_ERROR_INVALID_VALUE;

   return sim_queue_follow(queue, event->mark) ? CUDA_SUCCESS
                                               : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult
cuStreamIsCapturing(CUstream stream, int *status)
{
   DOUBLE_ENTER(context, DOUBLE_SAFE);
   *status = double_is_capturing(stream);
   return queue_of(context, stream) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult
cuEventQuery(CUevent event)
{
   DOUBLE_ENTER(context, DOUBLE_UNSAFE);
   if (!BELONGS(event, context))
      return CUDA_ERROR_INVALID_HANDLE;

   /* A thread that asks again, having queued nothing since, is waiting. */
   const bool is_waiting = event == last_queried;
   last_queried = event;
   return sim_mark_poll(event->mark, is_waiting)
             ? p_atomic_read(&context->error)
             : CUDA_ERROR_NOT_READY;
}

CUresult
cuEventSynchronize(CUevent event)
{
   DOUBLE_ENTER(context, DOUBLE_UNSAFE);
   if (!BELONGS(event, context))
      return CUDA_ERROR_INVALID_HANDLE;

   sim_mark_wait(event->mark, SIM_FOREVER);
   return p_atomic_read(&context->error);
}

CUresult
cuEventDestroy_v2(CUevent event)
{
   DOUBLE_ENTER(context, DOUBLE_CLEANUP);
   if (!BELONGS(event, context))
      return CUDA_ERROR_INVALID_HANDLE;

   free(event);
   return CUDA_SUCCESS;
}

static bool
do_work(CUcontext context, struct work *work)
{
   if (!work->size) {
      double_fault_alter_launch(&context->planted, &work->launch);
      return sim_launch(context->dev, &work->launch);
   }

   if (!sim_copy(context->dev, work->dst, work->src, work->size))
      return false;

   double_fault_alter_code(&context->planted, work->dst,
                           sim_translate(context->dev, work->dst, work->size),
                           work->size);
   return true;
}

static void
run_work(struct sim_job *job)
{
   struct work *work = container_of(job, struct work, job);
   CUcontext context = work->context;

   if (!p_atomic_read(&context->error) && !do_work(context, work)) {
      sim_host_report("%s", sim_fault(context->dev));
      p_atomic_set(&context->error, CUDA_ERROR_ILLEGAL_ADDRESS);
   }
   free(work);
}

static CUresult
enqueue(CUstream stream, struct work *work)
{
   work->job.run = run_work;
   work->context = stream->context;
   last_queried = NULL;
   sim_queue_push(stream->queue, &work->job);
   sim_queue_limit(stream->queue);
   return CUDA_SUCCESS;
}

CUresult
cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t size, CUstream stream)
{
   DOUBLE_ENTER(context, DOUBLE_SAFE);
   if (!BELONGS(stream, context))
      return CUDA_ERROR_INVALID_HANDLE;
   if (size == 0)
      return CUDA_SUCCESS;
   if (!sim_translate(context->dev, dst, size) ||
       !sim_translate(context->dev, src, size))
      return CUDA_ERROR_INVALID_VALUE;

   if (double_is_host_memory(context, dst) &&
       double_is_host_memory(context, src)) {
      sim_host_report("a copy within host memory would wait for the stream");
      return CUDA_ERROR_INVALID_VALUE;
   }

   struct work *work = malloc(sizeof(*work));
   if (!work)
      return CUDA_ERROR_OUT_OF_MEMORY;

   *work = (struct work){.dst = dst, .src = src, .size = size};
   return enqueue(stream, work);
}

static CUresult
check_shape(const struct sim_launch *launch)
{
   const uint32_t *grid = launch->grid, *block = launch->block;
   if (block[0] > MAX_BLOCK_SIZE || block[1] > MAX_BLOCK_SIZE ||
       block[2] > MAX_BLOCK_DEPTH)
      return CUDA_ERROR_INVALID_VALUE;

   const uint32_t threads = block[0] * block[1] * block[2];
   if (!threads || threads > MAX_BLOCK_SIZE || !grid[0] || !grid[1] ||
       !grid[2] || grid[0] > INT32_MAX || grid[1] > UINT16_MAX ||
       grid[2] > UINT16_MAX)
      return CUDA_ERROR_INVALID_VALUE;

   const uint32_t warps_per_scheduler = DIV_ROUND_UP(threads, 4 * 32);
   if (warps_per_scheduler * ALIGN_POT(launch->registers, 8) >
       REGISTERS_PER_SCHEDULER)
      return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
   return CUDA_SUCCESS;
}

CUresult
cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
               unsigned grid_z, unsigned block_x, unsigned block_y,
               unsigned block_z, unsigned shared_size, CUstream stream,
               void **params, void **extra)
{
   DOUBLE_ENTER(context, DOUBLE_SAFE);
   if (!BELONGS(function, context) || !BELONGS(stream, context))
      return CUDA_ERROR_INVALID_HANDLE;
   if (!params || extra || shared_size > function->max_shared_size)
      return CUDA_ERROR_INVALID_VALUE;

   const struct sim_launch launch = {
      /* Without one, the profile would get a row for each new address. */
      .name = "cuLaunchKernel",
      .code = function->code,
      .registers = function->registers,
      .shared_size = function->static_shared_size + shared_size,
      .shared_reserved =
         MIN2(function->static_shared_size, DOUBLE_RESERVED_SHARED_SIZE),
      .local_base = STACK_TOP - function->stack_size,
      .local_size = function->stack_size,
      .grid = {grid_x, grid_y, grid_z},
      .block = {block_x, block_y, block_z},
      .cbuf_size = DOUBLE_PARAMS_OFFSET + function->params_size,
   };
   const CUresult result = check_shape(&launch);
   if (result)
      return result;

   struct work *work = calloc(1, sizeof(*work) + launch.cbuf_size);
   if (!work)
      return CUDA_ERROR_OUT_OF_MEMORY;

   const uint32_t stack_top = STACK_TOP;
   const uint64_t descriptor = DESCRIPTOR;
   sim_poison(work->cbuf, DOUBLE_PARAMS_OFFSET);
   memcpy(work->cbuf + STACK_POINTER_OFFSET, &stack_top, sizeof(stack_top));
   memcpy(work->cbuf + SM90_CBUF_DESCRIPTOR, &descriptor, sizeof(descriptor));
   memcpy(work->cbuf + DOUBLE_PARAMS_OFFSET, params[0], function->params_size);

   work->launch = launch;
   work->launch.cbuf = work->cbuf;
   return enqueue(stream, work);
}
