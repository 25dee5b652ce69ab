/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_screen.h"

#include "util/disk_cache.h"

#include "queue/mygpu_timer.h"
#include "transfer/mygpu_transfer.h"
#include "winsys/mygpu_build_id.h"
#include "mygpu_caps.h"
#include "mygpu_context.h"
#include "mygpu_display.h"
#include "mygpu_fence.h"
#include "mygpu_interop.h"
#include "mygpu_tensor.h"
#include "mygpu_pipe_draw.h"
#include "mygpu_pipe_resource.h"
#include "mygpu_pipe_shader.h"
#include "mygpu_public.h"

static const char *
get_name(struct pipe_screen *screen)
{
   return mygpu_screen(screen)->name;
}

static const char *
get_vendor(struct pipe_screen *screen)
{
   return "Mesa";
}

static const char *
get_device_vendor(struct pipe_screen *screen)
{
   return "NVIDIA";
}

static int
get_screen_fd(struct pipe_screen *screen)
{
   return mygpu_screen(screen)->fd;
}

/* In KiB. Nothing is ever evicted, and host memory never stands in. */
static void
query_memory_info(struct pipe_screen *screen, struct pipe_memory_info *info)
{
   struct mygpu_device *dev = mygpu_screen(screen)->shared.dev;

   *info = (struct pipe_memory_info){
      .total_device_memory = mygpu_device_info(dev)->memory_size >> 10,
      .avail_device_memory = mygpu_device_free_memory(dev) >> 10,
   };
}

static struct disk_cache *
get_disk_shader_cache(struct pipe_screen *screen)
{
   return mygpu_screen(screen)->shared.programs.disk_cache;
}

/* Keyed by the build, and by the compiler's flags. */
static struct disk_cache *
create_disk_cache(void)
{
   blake3_hash hash;
   char id[BLAKE3_HEX_LEN];

   if (!mygpu_build_id(hash))
      return NULL;

   _mesa_blake3_format(id, hash);
   return disk_cache_create("mygpu", id, mygpu_compiler_cache_flags());
}

static uint64_t
get_timestamp(struct pipe_screen *screen)
{
   return mygpu_read_clock(&mygpu_screen(screen)->shared.programs);
}

static void
destroy(struct pipe_screen *pscreen)
{
   struct mygpu_screen *screen = mygpu_screen(pscreen);

   mygpu_handles_finish(&screen->handles);
   util_vertex_state_cache_deinit(&screen->vertex_states);
   slab_destroy_parent(&screen->transfer_pool);
   mygpu_tensor_queues_release(screen->tensor_queues);
   mygpu_shared_finish(&screen->shared);
   glsl_type_singleton_decref();
   FREE(screen);
}

static struct pipe_screen *
create_screen(struct mygpu_device *dev, struct sw_winsys *sw_winsys, int fd)
{
   if (!dev)
      return NULL;

   struct mygpu_screen *screen = CALLOC_STRUCT(mygpu_screen);
   if (!screen) {
      mygpu_device_close(dev);
      return NULL;
   }

   screen->sw_winsys = sw_winsys;
   screen->fd = fd;
   snprintf(screen->name, sizeof(screen->name), "mygpu (%s)",
            mygpu_device_info(dev)->name);
   slab_create_parent(&screen->transfer_pool, sizeof(struct mygpu_transfer),
                      16);
   mygpu_handles_init(&screen->handles);
   glsl_type_singleton_init_or_ref();

   struct pipe_screen *pscreen = &screen->base;
   pscreen->destroy = destroy;
   pscreen->get_name = get_name;
   pscreen->get_vendor = get_vendor;
   pscreen->get_device_vendor = get_device_vendor;
   pscreen->get_screen_fd = get_screen_fd;
   pscreen->query_memory_info = query_memory_info;
   pscreen->get_disk_shader_cache = get_disk_shader_cache;
   pscreen->get_timestamp = get_timestamp;
   pscreen->context_create = mygpu_context_create;

   mygpu_init_display_functions(pscreen);
   mygpu_init_fence_functions(pscreen);
   mygpu_init_interop_functions(pscreen);
   mygpu_init_screen_resource_functions(pscreen);
   mygpu_init_screen_shader_functions(pscreen);
   mygpu_init_vertex_state_functions(pscreen);

   screen->tensor_queues = mygpu_tensor_queues_create(dev);
   if (!mygpu_shared_init(&screen->shared, dev, create_disk_cache()) ||
       !screen->vertex_states.set || !screen->tensor_queues) {
      destroy(pscreen);
      return NULL;
   }

   mygpu_init_caps(screen);
   return pscreen;
}

struct pipe_screen *
mygpu_screen_create_sw(struct sw_winsys *winsys,
                       const struct pipe_screen_config *config)
{
   return create_screen(mygpu_device_open_default(), winsys, -1);
}

struct pipe_screen *
mygpu_screen_create_drm(int fd, const struct pipe_screen_config *config)
{
   return create_screen(mygpu_device_open_drm(fd), NULL, fd);
}
