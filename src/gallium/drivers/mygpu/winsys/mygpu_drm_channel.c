/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_drm_channel.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "drm-uapi/nouveau_drm.h"
#include "util/bitscan.h"
#include "util/os_time.h"

#include "clc8b5.h"
#include "clcbc0.h"
#include "mygpu_drm.h"
#include "mygpu_drm_file.h"
#include "mygpu_drm_node.h"

static int
fd_of(const struct mygpu_device *dev)
{
   return ((const struct mygpu_drm *)dev->backend_data)->fd;
}

static struct mygpu_drm_channel *
channel_at(const struct mygpu_device *dev, unsigned index)
{
   assert(dev->channels.all[index].backend_data);
   return dev->channels.all[index].backend_data;
}

void
mygpu_drm_channel_destroy(struct mygpu_device *dev,
                          struct mygpu_channel *channel)
{
   struct mygpu_drm_channel *own = channel->backend_data;
   struct drm_nouveau_channel_free args = {.channel = own->id};
   struct drm_syncobj_destroy syncobj = {.handle = own->syncobj};

   if (own->syncobj)
      mygpu_drm_ioctl(fd_of(dev), DRM_IOCTL_SYNCOBJ_DESTROY, &syncobj);
   mygpu_drm_ioctl(fd_of(dev), DRM_IOCTL_NOUVEAU_CHANNEL_FREE, &args);
   free(own);
   channel->backend_data = NULL;
}

bool
mygpu_drm_channel_create(struct mygpu_device *dev,
                         struct mygpu_channel *channel)
{
   const int fd = fd_of(dev);
   struct mygpu_drm_channel *own = calloc(1, sizeof(*own));

   /* With the first field all ones, the second names an engine. */
   struct drm_nouveau_channel_alloc args = {
      .fb_ctxdma_handle = UINT32_MAX,
      .tt_ctxdma_handle = NOUVEAU_FIFO_ENGINE_GR,
   };
   if (!own || mygpu_drm_ioctl(fd, DRM_IOCTL_NOUVEAU_CHANNEL_ALLOC, &args)) {
      free(own);
      return false;
   }

   struct drm_syncobj_create syncobj = {0};

   own->id = args.channel;
   channel->backend_data = own;
   if (mygpu_nvif_create_engine(fd, own->id, HOPPER_DMA_COPY_A) ||
       mygpu_nvif_create_engine(fd, own->id, HOPPER_COMPUTE_A) ||
       mygpu_drm_ioctl(fd, DRM_IOCTL_SYNCOBJ_CREATE, &syncobj)) {
      mygpu_drm_channel_destroy(dev, channel);
      return false;
   }

   own->syncobj = syncobj.handle;
   return true;
}

static struct drm_nouveau_sync
sync_of(const struct mygpu_device *dev, mygpu_point point)
{
   assert(mygpu_point_count(point));
   return (struct drm_nouveau_sync){
      .flags = DRM_NOUVEAU_SYNC_TIMELINE_SYNCOBJ,
      .handle = channel_at(dev, mygpu_point_channel(point))->syncobj,
      .timeline_value = mygpu_point_count(point),
   };
}

static int
exec(const struct mygpu_device *dev, struct drm_nouveau_exec args)
{
   return mygpu_drm_ioctl(fd_of(dev), DRM_IOCTL_NOUVEAU_EXEC, &args);
}

static int
wait_for_syncobj(const struct mygpu_device *dev, mygpu_point point,
                 uint64_t timeout_ns)
{
   const struct drm_nouveau_sync sync = sync_of(dev, point);
   const uint64_t deadline =
      timeout_ns ? os_time_get_absolute_timeout(timeout_ns) : 0;
   struct drm_syncobj_timeline_wait args = {
      .handles = (uintptr_t)&sync.handle,
      .points = (uintptr_t)&sync.timeline_value,
      .timeout_nsec = (int64_t)MIN2(deadline, INT64_MAX),
      .count_handles = 1,
   };

   return mygpu_drm_ioctl(fd_of(dev), DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT, &args);
}

/* A lost device counts as idle, so every channel's work must really be over. */
static void
lose(struct mygpu_device *dev, const char *what, const char *why)
{
   for (unsigned i = 0; i < p_atomic_read(&dev->channels.count); i++) {
      const uint64_t count = p_atomic_read(&dev->channels.all[i].submitted);

      if (count)
         wait_for_syncobj(dev, mygpu_point_of(i, count), OS_TIMEOUT_INFINITE);
   }
   mygpu_device_lose(dev, what, why);
}

void
mygpu_drm_submit(struct mygpu_device *dev, struct mygpu_submission *submission)
{
   const struct mygpu_drm *drm = dev->backend_data;
   struct mygpu_drm_channel *own =
      channel_at(dev, mygpu_point_channel(submission->point));
   struct mygpu_mem *mem =
      mygpu_mem_create(dev, MYGPU_HEAP_HOST, mygpu_push_size(submission));

   if (!mem) {
      lose(dev, "recording commands", "out of memory");
      return;
   }
   submission->borrowed = mem;

   struct drm_nouveau_sync waits[MYGPU_MAX_CHANNELS];
   assert(submission->wait_count <= ARRAY_SIZE(waits));
   for (unsigned i = 0; i < submission->wait_count; i++) {
      const mygpu_point point = submission->waits[i];

      waits[i] = sync_of(dev, point);
      __atomic_fetch_or(&own->upstream,
                        BITFIELD64_BIT(mygpu_point_channel(point)),
                        __ATOMIC_ACQ_REL);
   }

   const struct drm_nouveau_sync signal = sync_of(dev, submission->point);
   const struct drm_nouveau_exec_push push = {
      .va = mem->va,
      .va_len = mygpu_push_write(submission, mem, drm->stacks.va),
   };
   const int ret = exec(dev, (struct drm_nouveau_exec){
                                .channel = own->id,
                                .push_count = 1,
                                .push_ptr = (uintptr_t)&push,
                                .wait_count = submission->wait_count,
                                .wait_ptr = (uintptr_t)waits,
                                .sig_count = 1,
                                .sig_ptr = (uintptr_t)&signal,
                             });
   if (ret)
      lose(dev, "submitting work", strerror(-ret));
}

/* The fences of a killed channel signal too, to the host and to the channels
 * that wait for them. Only an EXEC on that channel tells.
 */
static int
check_alive(struct mygpu_device *dev, mygpu_point point)
{
   const struct mygpu_channel *channel = mygpu_channel_of(dev, point);
   struct mygpu_drm_channel *own = channel->backend_data;
   const uint64_t upstream =
      mygpu_point_count(point) == p_atomic_read(&channel->submitted)
         ? p_atomic_xchg(&own->upstream, 0)
         : p_atomic_read(&own->upstream);

   u_foreach_bit64(i, upstream | BITFIELD64_BIT(channel->index)) {
      const int ret = exec(
         dev, (struct drm_nouveau_exec){.channel = channel_at(dev, i)->id});
      if (ret)
         return ret;
   }
   return 0;
}

bool
mygpu_drm_wait(struct mygpu_device *dev, mygpu_point point, uint64_t timeout_ns)
{
   int ret = wait_for_syncobj(dev, point, timeout_ns);
   if (ret == -ETIME)
      return false;

   if (!ret)
      ret = check_alive(dev, point);
   if (ret)
      lose(dev, "waiting for work", strerror(-ret));
   return ret == 0;
}
