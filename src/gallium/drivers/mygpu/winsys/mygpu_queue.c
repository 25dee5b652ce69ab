/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A queue only records. It hands whole submissions to the back end, so it needs
 * a channel just for that moment, and knows every wait before the first launch.
 */

#include "mygpu_queue.h"

#include <stdlib.h>
#include <string.h>

#include "util/bitscan.h"

#include "mygpu_winsys.h"

struct mygpu_queue {
   struct mygpu_device *dev;
   /* Where the last submission went, and its point. */
   struct mygpu_channel *channel;
   mygpu_point last;

   /* For each channel, how many of its submissions later work here follows. */
   uint64_t follows[MYGPU_MAX_CHANNELS];
   /* The channels for which that needs a wait in the next submission. */
   uint64_t waits;

   bool has_launch;
   unsigned count;
   struct mygpu_command commands[MYGPU_MAX_COMMANDS];
};

struct mygpu_queue *
mygpu_queue_create(struct mygpu_device *dev)
{
   struct mygpu_queue *queue =
      mygpu_device_start(dev) ? malloc(sizeof(*queue)) : NULL;

   if (queue) {
      memset(queue, 0, offsetof(struct mygpu_queue, commands));
      queue->dev = dev;
   }
   return queue;
}

void
mygpu_queue_destroy(struct mygpu_queue *queue)
{
   if (queue->channel)
      mygpu_channel_disown(queue->dev, queue, queue->channel);
   free(queue);
}

bool
mygpu_queue_follows(const struct mygpu_queue *queue, mygpu_point point)
{
   return mygpu_point_count(point) <=
          queue->follows[mygpu_point_channel(point)];
}

void
mygpu_queue_wait_for(struct mygpu_queue *queue, mygpu_point point)
{
   if (mygpu_queue_follows(queue, point) ||
       mygpu_point_is_known(queue->dev, point))
      return;

   queue->follows[mygpu_point_channel(point)] = mygpu_point_count(point);
   queue->waits |= BITFIELD64_BIT(mygpu_point_channel(point));
}

void
mygpu_queue_wait_for_mem(struct mygpu_queue *queue, struct mygpu_mem *mem,
                         bool writes)
{
   const struct mygpu_range *range = mygpu_range(mem);
   const struct mygpu_point_set *set = writes ? &range->uses : &range->writes;

   assert(range->dev == queue->dev);
   if (likely(!p_atomic_read(&set->others))) {
      mygpu_queue_wait_for(queue, p_atomic_read(&set->first));
      return;
   }

   mygpu_point points[MYGPU_MAX_CHANNELS + 1];
   const unsigned count = mygpu_point_set_list(queue->dev, set, points);
   for (unsigned i = 0; i < count; i++)
      mygpu_queue_wait_for(queue, points[i]);
}

static struct mygpu_command *
add_command(struct mygpu_queue *queue, enum mygpu_command_kind kind)
{
   if (queue->count == MYGPU_MAX_COMMANDS)
      mygpu_queue_submit(queue);

   assert(queue->count < MYGPU_MAX_COMMANDS);
   queue->commands[queue->count].kind = kind;
   return &queue->commands[queue->count++];
}

void
mygpu_queue_launch(struct mygpu_queue *queue, const struct mygpu_launch *launch)
{
   assert(launch->code && launch->registers <= UINT8_MAX);
   assert(launch->params_size <= MYGPU_MAX_PARAM_SIZE);
   assert(launch->shared_size <= MYGPU_MAX_SHARED_SIZE);
   assert(launch->grid[1] <= UINT16_MAX && launch->grid[2] <= UINT16_MAX);

   if (!launch->grid[0] || !launch->grid[1] || !launch->grid[2])
      return;

   struct mygpu_command *command = add_command(queue, MYGPU_COMMAND_LAUNCH);
   const size_t length =
      launch->name ? strnlen(launch->name, sizeof(command->name) - 1) : 0;

   command->launch = *launch;
   command->launch.name = length ? command->name : NULL;
   command->launch.params = command->params;
   command->name[length] = '\0';
   if (length)
      memcpy(command->name, launch->name, length);
   if (launch->params_size)
      memcpy(command->params, launch->params, launch->params_size);
   queue->has_launch = true;
}

void
mygpu_queue_copy(struct mygpu_queue *queue, uint64_t dst, uint64_t src,
                 uint64_t size)
{
   assert(dst + size <= src || src + size <= dst);

   if (size) {
      add_command(queue, MYGPU_COMMAND_COPY)->copy =
         (struct mygpu_copy){dst, src, size};
   }
}

static void
send(struct mygpu_queue *queue, struct mygpu_submission *submission)
{
   struct mygpu_device *dev = queue->dev;
   const mygpu_point code = queue->has_launch ? mygpu_code_flush(dev) : 0;

   mygpu_queue_wait_for(queue, code);
   if (queue->channel)
      mygpu_pools_throttle(dev, queue->last);

   struct mygpu_channel *channel =
      mygpu_channel_begin(dev, queue, queue->channel);

   /* The upload of code, or a wait above, may have lost the device. */
   if (!channel || mygpu_device_is_lost(dev))
      return;

   /* A queue loses its channel only while that is idle. */
   assert(channel == queue->channel || mygpu_point_is_known(dev, queue->last));

   mygpu_point waits[MYGPU_MAX_CHANNELS];
   u_foreach_bit64(i, queue->waits & ~BITFIELD64_BIT(channel->index)) {
      const mygpu_point point = mygpu_point_of(i, queue->follows[i]);

      if (!mygpu_point_is_known(dev, point))
         waits[submission->wait_count++] = point;
   }

   const uint64_t count = channel->submitted + 1;
   submission->point = mygpu_point_of(channel->index, count);
   submission->waits = waits;
   submission->commands = queue->commands;
   submission->command_count = queue->count;
   submission->new_code = code && code != channel->code;
   if (code)
      channel->code = code;

   dev->backend->submit(dev, submission);
   submission->waits = NULL;

   /* What failed has no event or fence that could be waited for. */
   if (mygpu_device_is_lost(dev))
      submission->point = queue->last;
   else
      p_atomic_set(&channel->submitted, count);

   queue->channel = channel;
   queue->last = submission->point;
   queue->follows[channel->index] = count;

   if (submission->borrowed) {
      mygpu_mem_note_use(submission->borrowed, queue->last, false);
      mygpu_mem_reference(&submission->borrowed, NULL);
   }
}

/* Returns whether the back end took every command. */
static bool
submit(struct mygpu_queue *queue)
{
   struct mygpu_submission submission = {0};

   if (!mygpu_device_is_lost(queue->dev))
      send(queue, &submission);

   queue->count = 0;
   queue->waits = 0;
   queue->has_launch = false;
   return !submission.refused && !mygpu_device_is_lost(queue->dev);
}

bool
mygpu_queue_order_stream(struct mygpu_queue *queue, void *stream,
                         enum mygpu_order order)
{
   assert(queue->dev->target.kind == MYGPU_TARGET_CUDA);

   add_command(queue, order == MYGPU_QUEUE_FIRST ? MYGPU_COMMAND_SIGNAL_STREAM
                                                 : MYGPU_COMMAND_WAIT_STREAM)
      ->stream = stream;
   return submit(queue);
}

mygpu_point
mygpu_queue_submit(struct mygpu_queue *queue)
{
   if (queue->count || queue->waits)
      submit(queue);
   return queue->last;
}
