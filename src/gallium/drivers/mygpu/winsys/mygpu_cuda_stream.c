/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_cuda_stream.h"

#include <stdlib.h>

#include "util/os_time.h"

#include "mygpu_cuda.h"

/* How many submissions a channel may have in flight. They take turns to use
 * its events.
 */
#define NUM_EVENTS 128

#define LARGE_RELAY_SIZE (UINT64_C(2) << 20)

struct stream {
   CUstream handle;
   /* Each is made for its first submission. */
   CUevent events[NUM_EVENTS];
   /* Orders the stream with the application's. */
   CUevent order_event;
};

static struct stream *
stream_of(struct mygpu_device *dev, mygpu_point point)
{
   assert(mygpu_channel_of(dev, point)->backend_data);
   return mygpu_channel_of(dev, point)->backend_data;
}

static CUevent *
event_of(struct mygpu_device *dev, mygpu_point point)
{
   assert(mygpu_point_count(point));
   return &stream_of(dev, point)
              ->events[(mygpu_point_count(point) - 1) % NUM_EVENTS];
}

void
mygpu_cuda_channel_destroy(struct mygpu_device *dev,
                           struct mygpu_channel *channel)
{
   const struct mygpu_cuda *cuda = dev->backend_data;
   struct stream *stream = channel->backend_data;
   MYGPU_CUDA_VISIT(dev);

   for (unsigned i = 0; i < NUM_EVENTS && stream->events[i]; i++)
      cuda->api.cuEventDestroy_v2(stream->events[i]);
   if (stream->order_event)
      cuda->api.cuEventDestroy_v2(stream->order_event);
   if (stream->handle)
      cuda->api.cuStreamDestroy_v2(stream->handle);
   free(stream);
   channel->backend_data = NULL;
}

bool
mygpu_cuda_channel_create(struct mygpu_device *dev,
                          struct mygpu_channel *channel)
{
   const struct mygpu_cuda *cuda = dev->backend_data;
   struct stream *stream = calloc(1, sizeof(*stream));
   if (!stream)
      return false;

   MYGPU_CUDA_VISIT(dev);
   const bool ok =
      !cuda->api.cuStreamCreate(&stream->handle, CU_STREAM_NON_BLOCKING) &&
      !cuda->api.cuEventCreate(&stream->order_event, CU_EVENT_DISABLE_TIMING);

   channel->backend_data = stream;
   if (!ok)
      mygpu_cuda_channel_destroy(dev, channel);
   return ok;
}

void
mygpu_cuda_drain(struct mygpu_device *dev)
{
   const struct mygpu_cuda *cuda = dev->backend_data;

   for (unsigned i = 0; i < p_atomic_read(&dev->channels.count); i++)
      cuda->api.cuStreamSynchronize(
         stream_of(dev, mygpu_point_of(i, 0))->handle);
}

/* New code is at addresses that never ran, so there is nothing to flush. */
bool
mygpu_cuda_launch(struct mygpu_device *dev, CUstream stream,
                  const struct mygpu_launch *launch)
{
   const struct mygpu_cuda *cuda = dev->backend_data;

   unsigned entry = 0;
   while (mygpu_cuda_entry_registers[entry] < launch->registers)
      entry++;
   assert(entry < MYGPU_CUDA_ENTRIES);

   alignas(8) uint8_t block[MYGPU_LAUNCH_BLOCK_SIZE] = {0};
   void *params[] = {block};
   mygpu_launch_pack(launch, block);

   return MYGPU_CUDA_CALL(dev, cuLaunchKernel, cuda->entries[entry],
                          launch->grid[0], launch->grid[1], launch->grid[2],
                          launch->block[0], launch->block[1], launch->block[2],
                          launch->shared_size, stream, params, NULL);
}

static bool
is_host_memory(struct mygpu_device *dev, uint64_t va)
{
   unsigned type = 0;

   return MYGPU_CUDA_CALL(dev, cuPointerGetAttribute, &type,
                          CU_POINTER_ATTRIBUTE_MEMORY_TYPE, va) &&
          type == CU_MEMORYTYPE_HOST;
}

/* CUDA makes the caller wait for a copy within host memory, and so for all the
 * work before it. By way of the device, neither half waits. A large copy
 * borrows a larger relay than the channel's own, if there is memory for one.
 */
static bool
relay_copy(struct mygpu_device *dev, struct mygpu_submission *submission,
           const struct mygpu_copy *copy)
{
   const struct mygpu_cuda *cuda = dev->backend_data;
   CUstream stream = stream_of(dev, submission->point)->handle;
   uint64_t size = MYGPU_CUDA_RELAY_SIZE;
   uint64_t relay =
      cuda->relays.va + mygpu_point_channel(submission->point) * size;

   if (copy->size > size && !submission->borrowed) {
      submission->borrowed = mygpu_mem_create(
         dev, MYGPU_HEAP_DEVICE, MIN2(copy->size, LARGE_RELAY_SIZE));
   }
   if (submission->borrowed) {
      relay = submission->borrowed->va;
      size = submission->borrowed->size;
   }

   for (uint64_t done = 0; done < copy->size; done += size) {
      const uint64_t piece = MIN2(copy->size - done, size);

      if (!MYGPU_CUDA_CALL(dev, cuMemcpyAsync, relay, copy->src + done, piece,
                           stream) ||
          !MYGPU_CUDA_CALL(dev, cuMemcpyAsync, copy->dst + done, relay, piece,
                           stream))
         return false;
   }
   return true;
}

/* A refusal is the caller's mistake, and does not lose the device. */
static bool
order_stream(const struct mygpu_cuda *cuda, const struct stream *ours,
             CUstream theirs, bool ours_first)
{
   CUevent event = ours->order_event;

   /* An event would pull our stream into the capture. */
   int capturing = 0;
   return !cuda->api.cuStreamIsCapturing(theirs, &capturing) && !capturing &&
          !cuda->api.cuEventRecord(event, ours_first ? ours->handle : theirs) &&
          !cuda->api.cuStreamWaitEvent(ours_first ? theirs : ours->handle,
                                       event, 0);
}

static bool
run_command(struct mygpu_device *dev, struct mygpu_submission *submission,
            const struct mygpu_command *command)
{
   const struct stream *stream = stream_of(dev, submission->point);
   const struct mygpu_copy *copy = &command->copy;

   switch (command->kind) {
   case MYGPU_COMMAND_LAUNCH:
      return mygpu_cuda_launch(dev, stream->handle, &command->launch);
   case MYGPU_COMMAND_COPY:
      if (is_host_memory(dev, copy->dst) && is_host_memory(dev, copy->src))
         return relay_copy(dev, submission, copy);
      return !mygpu_device_is_lost(dev) &&
             MYGPU_CUDA_CALL(dev, cuMemcpyAsync, copy->dst, copy->src,
                             copy->size, stream->handle);
   case MYGPU_COMMAND_SIGNAL_STREAM:
   case MYGPU_COMMAND_WAIT_STREAM:
      submission->refused =
         !order_stream(dev->backend_data, stream, command->stream,
                       command->kind == MYGPU_COMMAND_SIGNAL_STREAM);
      return true;
   }
   UNREACHABLE("unknown command");
}

void
mygpu_cuda_submit(struct mygpu_device *dev, struct mygpu_submission *submission)
{
   const mygpu_point point = submission->point;
   const uint64_t count = mygpu_point_count(point);
   CUstream stream = stream_of(dev, point)->handle;

   /* The last submission that had this event. */
   if (count > NUM_EVENTS) {
      mygpu_point_wait(
         dev, mygpu_point_of(mygpu_point_channel(point), count - NUM_EVENTS),
         OS_TIMEOUT_INFINITE);
   }

   MYGPU_CUDA_VISIT(dev);
   bool ok = !mygpu_device_is_lost(dev) &&
             (count > NUM_EVENTS ||
              MYGPU_CUDA_CALL(dev, cuEventCreate, event_of(dev, point),
                              CU_EVENT_DISABLE_TIMING));

   for (unsigned i = 0; ok && i < submission->wait_count; i++) {
      ok = MYGPU_CUDA_CALL(dev, cuStreamWaitEvent, stream,
                           *event_of(dev, submission->waits[i]), 0);
   }
   for (unsigned i = 0; ok && i < submission->command_count; i++)
      ok = run_command(dev, submission, &submission->commands[i]);
   if (ok)
      MYGPU_CUDA_CALL(dev, cuEventRecord, *event_of(dev, point), stream);
}

/* cuEventSynchronize has no timeout, and whether it spins is the application's
 * choice. So this polls.
 */
bool
mygpu_cuda_wait(struct mygpu_device *dev, mygpu_point point,
                uint64_t timeout_ns)
{
   const struct mygpu_cuda *cuda = dev->backend_data;
   const int64_t start = timeout_ns ? os_time_get_nano() : 0;
   CUresult result;
   MYGPU_CUDA_VISIT(dev);

   while ((result = cuda->api.cuEventQuery(*event_of(dev, point))) ==
          CUDA_ERROR_NOT_READY) {
      /* Another thread may have seen it done, and used the event again. */
      if (mygpu_point_is_known(dev, point))
         return true;
      if (!timeout_ns || (uint64_t)(os_time_get_nano() - start) >= timeout_ns)
         return false;
      mygpu_pause(start);
   }
   return mygpu_cuda_check(dev, result, "cuEventQuery");
}
