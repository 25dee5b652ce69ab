/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_channel.h"

#include "util/os_time.h"

#include "mygpu_winsys.h"

/* A new channel is born with its owner's submission begun. */
static struct mygpu_channel *
create(struct mygpu_device *dev, const struct mygpu_queue *owner)
{
   struct mygpu_channels *channels = &dev->channels;
   struct mygpu_channel *channel = NULL;

   simple_mtx_lock(&channels->create_lock);
   if (channels->count < channels->limit) {
      channel = &channels->all[channels->count];
      channel->index = channels->count;

      if (dev->backend->channel_create(dev, channel)) {
         channel->owner = owner;
         channel->begun = owner != NULL;
         p_atomic_inc(&channels->count);
      } else {
         channels->limit = channels->count;
         channel = NULL;
      }
   }
   simple_mtx_unlock(&channels->create_lock);
   return channel;
}

bool
mygpu_channels_start(struct mygpu_device *dev)
{
   assert(dev->channels.count == 0);
   dev->channels.limit = MYGPU_MAX_CHANNELS;
   return create(dev, NULL);
}

static mygpu_point
last_point(const struct mygpu_channel *channel)
{
   return mygpu_point_of(channel->index, p_atomic_read(&channel->submitted));
}

/* Asks the back end, as a lost device's work may still be running. */
void
mygpu_channels_wait(struct mygpu_device *dev)
{
   for (unsigned i = 0; i < dev->channels.count; i++) {
      const mygpu_point point = last_point(&dev->channels.all[i]);

      if (!mygpu_point_is_known(dev, point))
         dev->backend->wait(dev, point, OS_TIMEOUT_INFINITE);
   }
}

void
mygpu_channels_finish(struct mygpu_device *dev)
{
   for (unsigned i = 0; i < dev->channels.count; i++)
      dev->backend->channel_destroy(dev, &dev->channels.all[i]);
}

static bool
try_to_begin(struct mygpu_device *dev, const struct mygpu_queue *queue,
             struct mygpu_channel *channel)
{
   simple_mtx_lock(&dev->channels.lock);
   const bool begins = channel->owner == queue ||
                       channel->begun == p_atomic_read(&channel->completed);
   if (begins) {
      assert(channel->begun == p_atomic_read(&channel->submitted) ||
             mygpu_device_is_lost(dev));
      p_atomic_set(&channel->owner, queue);
      channel->begun++;
   }
   simple_mtx_unlock(&dev->channels.lock);
   return begins;
}

enum search {
   /* Of a destroyed queue. */
   UNOWNED,
   KNOWN_IDLE,
   ANY,
};

static struct mygpu_channel *
take_idle(struct mygpu_device *dev, const struct mygpu_queue *queue,
          enum search search)
{
   const unsigned count = p_atomic_read(&dev->channels.count);

   for (unsigned i = 0; i < count; i++) {
      struct mygpu_channel *channel = &dev->channels.all[i];
      const mygpu_point point = last_point(channel);

      if (search == UNOWNED && p_atomic_read(&channel->owner))
         continue;

      if ((search == KNOWN_IDLE ? mygpu_point_is_known(dev, point)
                                : mygpu_point_wait(dev, point, 0)) &&
          try_to_begin(dev, queue, channel))
         return channel;
   }
   return NULL;
}

struct mygpu_channel *
mygpu_channel_begin(struct mygpu_device *dev, const struct mygpu_queue *queue,
                    struct mygpu_channel *last)
{
   assert(queue && p_atomic_read(&dev->channels.count));

   if (last && try_to_begin(dev, queue, last))
      return last;

   struct mygpu_channel *channel = take_idle(dev, queue, UNOWNED);
   if (!channel)
      channel = create(dev, queue);
   if (!channel)
      channel = take_idle(dev, queue, KNOWN_IDLE);

   const int64_t start = os_time_get_nano();
   while (!channel && !mygpu_device_is_lost(dev)) {
      channel = take_idle(dev, queue, ANY);
      if (!channel)
         mygpu_pause(start);
   }
   return channel;
}

void
mygpu_channel_disown(struct mygpu_device *dev, const struct mygpu_queue *queue,
                     struct mygpu_channel *last)
{
   simple_mtx_lock(&dev->channels.lock);
   if (last->owner == queue)
      p_atomic_set(&last->owner, NULL);
   simple_mtx_unlock(&dev->channels.lock);
}
