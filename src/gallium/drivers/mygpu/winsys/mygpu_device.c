/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The life of a device: found, shared, started on first use, lost, forked. */

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <xf86drm.h>

#include "util/os_time.h"

#include "mygpu_cuda.h"
#include "mygpu_drm.h"
#include "mygpu_drm_node.h"
#include "mygpu_egl.h"
#include "mygpu_winsys.h"

/* A free takes less than this, unless it has to wait for kernels. */
#define FREE_WAIT_NS 5000000

static simple_mtx_t devices_lock = SIMPLE_MTX_INITIALIZER;
static struct list_head devices = {&devices, &devices};

static void
init_locks(struct mygpu_device *dev)
{
   simple_mtx_init(&dev->start_lock, mtx_plain);
   simple_mtx_init(&dev->channels.lock, mtx_plain);
   simple_mtx_init(&dev->channels.create_lock, mtx_plain);
   simple_mtx_init(&dev->reaper.lock, mtx_plain);
   simple_mtx_init(&dev->code.lock, mtx_plain);
}

/* The threads that held locks are gone, and what the parent had started is
 * still the parent's.
 */
static void
after_fork(void)
{
   simple_mtx_init(&devices_lock, mtx_plain);

   list_for_each_entry(struct mygpu_device, dev, &devices, link) {
      init_locks(dev);
      if (dev->state != MYGPU_DEVICE_FOUND)
         dev->state = MYGPU_DEVICE_FORKED;
   }
}

static void
watch_forks(void)
{
   pthread_atfork(NULL, NULL, after_fork);
}

static struct mygpu_device *
find_open_device(const struct mygpu_target *target)
{
   list_for_each_entry(struct mygpu_device, dev, &devices, link) {
      if (memcmp(dev->target.info.uuid, target->info.uuid,
                 sizeof(target->info.uuid)) == 0 &&
          p_atomic_read(&dev->state) != MYGPU_DEVICE_FORKED &&
          !p_atomic_read(&dev->lost))
         return dev;
   }
   return NULL;
}

static struct mygpu_device *
create_device(const struct mygpu_target *target)
{
   struct mygpu_device *dev = calloc(1, sizeof(*dev));
   if (!dev)
      return NULL;

   dev->target = *target;
   dev->backend = target->kind == MYGPU_TARGET_CUDA ? &mygpu_cuda_backend
                                                    : &mygpu_drm_backend;
   init_locks(dev);
   for (unsigned heap = 0; heap < MYGPU_NUM_HEAPS; heap++)
      mygpu_pool_init(&dev->pools[heap], dev, heap);

   list_addtail(&dev->link, &devices);
   return dev;
}

static struct mygpu_device *
open_target(const struct mygpu_target *target)
{
   static pthread_once_t once = PTHREAD_ONCE_INIT;
   pthread_once(&once, watch_forks);

   simple_mtx_lock(&devices_lock);
   struct mygpu_device *dev = find_open_device(target);
   if (!dev)
      dev = create_device(target);
   if (dev)
      dev->users++;
   simple_mtx_unlock(&devices_lock);
   return dev;
}

static struct mygpu_device *
open_one_of(const struct mygpu_targets *targets)
{
   if (!targets->count) {
      mesa_loge("mygpu: %s", targets->error);
      return NULL;
   }

   const struct mygpu_target *target =
      mygpu_targets_pick(targets, mygpu_selected_uuid());
   return target ? open_target(target) : NULL;
}

struct mygpu_device *
mygpu_device_open_default(void)
{
   struct mygpu_targets targets;

   mygpu_targets_find_default(&targets);
   return open_one_of(&targets);
}

/* An address space belongs to an open file, so we open the node for ourselves
 * and leave the caller's file alone.
 */
struct mygpu_device *
mygpu_device_open_drm(int fd)
{
   char *path = drmGetRenderDeviceNameFromFd(fd);
   if (!path) {
      mesa_loge("mygpu: the file is not a DRM device with a render node");
      return NULL;
   }

   struct mygpu_targets targets = {0};
   mygpu_targets_add_node(&targets, path);
   free(path);
   return open_one_of(&targets);
}

struct mygpu_device *
mygpu_device_share(struct mygpu_device *dev)
{
   simple_mtx_lock(&devices_lock);
   dev->users++;
   simple_mtx_unlock(&devices_lock);
   return dev;
}

void
mygpu_device_close(struct mygpu_device *dev)
{
   simple_mtx_lock(&devices_lock);
   assert(dev->users);
   bool last = --dev->users == 0;
   if (last)
      list_del(&dev->link);
   simple_mtx_unlock(&devices_lock);

   if (!last || dev->state == MYGPU_DEVICE_FORKED)
      return;

   if (dev->state == MYGPU_DEVICE_RUNNING) {
      mygpu_channels_wait(dev);
      mygpu_reaper_finish(&dev->reaper);
      p_atomic_set(&dev->state, MYGPU_DEVICE_STOPPING);

      mygpu_code_finish(dev);
      for (unsigned heap = 0; heap < MYGPU_NUM_HEAPS; heap++)
         mygpu_pool_finish(&dev->pools[heap]);
      mygpu_channels_finish(dev);
      dev->backend->stop(dev);
   }
   free(dev);
}

const struct mygpu_device_info *
mygpu_device_info(struct mygpu_device *dev)
{
   return &dev->target.info;
}

int
mygpu_device_cuda_ordinal(struct mygpu_device *dev)
{
   return dev->target.ordinal;
}

static bool
start(struct mygpu_device *dev)
{
   if (!dev->backend->start(dev))
      return false;
   if (mygpu_channels_start(dev))
      return true;

   mesa_loge("mygpu: cannot start %s: it gives no channel",
             dev->target.info.name);
   dev->backend->stop(dev);
   return false;
}

bool
mygpu_device_start(struct mygpu_device *dev)
{
   if (likely(p_atomic_read(&dev->state) == MYGPU_DEVICE_RUNNING))
      return true;

   simple_mtx_lock(&dev->start_lock);
   if (dev->state == MYGPU_DEVICE_FOUND) {
      p_atomic_set(&dev->state, MYGPU_DEVICE_STARTING);
      const bool started = start(dev);
      if (!started)
         p_atomic_set(&dev->lost, true);
      p_atomic_set(&dev->state,
                   started ? MYGPU_DEVICE_RUNNING : MYGPU_DEVICE_FAILED);
   }
   simple_mtx_unlock(&dev->start_lock);

   return !mygpu_device_is_lost(dev);
}

uint64_t
mygpu_device_free_memory(struct mygpu_device *dev)
{
   if (!mygpu_device_start(dev) || mygpu_device_is_lost(dev))
      return 0;

   const uint64_t size = dev->backend->free_memory(dev) +
                         p_atomic_read(&dev->reaper.pending) +
                         mygpu_pool_spare(&dev->pools[MYGPU_HEAP_DEVICE]);
   return MIN2(size, dev->target.info.memory_size);
}

void
mygpu_device_trim(struct mygpu_device *dev)
{
   if (p_atomic_read(&dev->state) != MYGPU_DEVICE_RUNNING)
      return;

   for (unsigned heap = 0; heap < MYGPU_NUM_HEAPS; heap++)
      mygpu_pool_trim(&dev->pools[heap]);
}

void
mygpu_device_let_frees_end(struct mygpu_device *dev)
{
   const int64_t start = os_time_get_nano();

   while (p_atomic_read(&dev->reaper.chunks) &&
          os_time_get_nano() - start < FREE_WAIT_NS)
      mygpu_pause(start);
}

void
mygpu_device_lose(struct mygpu_device *dev, const char *what, const char *why)
{
   if (!p_atomic_xchg(&dev->lost, true))
      mesa_loge("mygpu: device lost: %s: %s", what, why);
}

bool
mygpu_device_is_lost(struct mygpu_device *dev)
{
   if (unlikely(p_atomic_read(&dev->state) == MYGPU_DEVICE_FORKED)) {
      mygpu_device_lose(dev, "it was in use before a fork",
                        "fork before creating a GL context, or start workers "
                        "with 'spawn'");
   }
   return p_atomic_read(&dev->lost);
}
