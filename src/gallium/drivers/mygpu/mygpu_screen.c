/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_screen.h"

#include "util/disk_cache.h"
#include "util/log.h"
#include "util/mesa-blake3.h"
#include "util/strtod.h"
#include "util/u_debug.h"

#include "mygpu_context.h"
#include "mygpu_interop.h"
#include "mygpu_public.h"
#include "mygpu_timer.h"
#include "resource/mygpu_resource.h"
#include "texture/mygpu_format.h"
#include "winsys/mygpu_egl.h"

/* The default is less on a GPU that has under eight times as much. */
#define DEFAULT_ARENA_MIB 768
#define MAX_ARENA_MIB     2047

static const struct debug_named_value debug_options[] = {
   {"flush", MYGPU_DEBUG_FLUSH, "Say why each render pass ends"},
   {"profile", MYGPU_DEBUG_PROFILE | MYGPU_DEBUG_FLUSH,
    "Also wait for each launch and print its time"},
   DEBUG_NAMED_VALUE_END,
};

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
   struct mygpu_device *dev = mygpu_screen(screen)->dev;

   *info = (struct pipe_memory_info){
      .total_device_memory = mygpu_device_info(dev)->memory_size >> 10,
      .avail_device_memory = mygpu_device_free_memory(dev) >> 10,
   };
}

static struct disk_cache *
get_disk_shader_cache(struct pipe_screen *screen)
{
   return mygpu_screen(screen)->disk_cache;
}

static bool
hash_build(blake3_hash hash)
{
   blake3_hasher hasher;

   _mesa_blake3_init(&hasher);
   const bool known = disk_cache_get_function_identifier(hash_build, &hasher);
   _mesa_blake3_final(&hasher, hash);
   return known;
}

PUBLIC void
mygpu_egl_driver_uuid(uint8_t uuid[PIPE_UUID_SIZE])
{
   blake3_hash hash;

   hash_build(hash);
   memcpy(uuid, hash, PIPE_UUID_SIZE);
}

/* Keyed by the build, and by the compiler's flags. */
static struct disk_cache *
create_disk_cache(void)
{
   blake3_hash hash;
   char id[BLAKE3_HEX_LEN];

   if (!hash_build(hash))
      return NULL;

   _mesa_blake3_format(id, hash);
   return disk_cache_create("mygpu", id, mygpu_compiler_cache_flags());
}

double
mygpu_number_option(const char *name, double fallback)
{
   const char *text = os_get_option(name);
   char *end;

   if (!text || !text[0])
      return fallback;

   const double value = _mesa_strtod(text, &end);
   if (!*end && value >= 0)
      return value;

   mesa_loge("mygpu: %s is '%s', not a number from 0 up, so %g is used", name,
             text, fallback);
   return fallback;
}

static uint32_t
arena_limit(struct mygpu_device *dev)
{
   const int64_t fallback =
      MIN2(mygpu_device_info(dev)->memory_size >> 23, DEFAULT_ARENA_MIB);
   const double limit = mygpu_number_option("MYGPU_ARENA_MIB", fallback);

   return (uint32_t)CLAMP(limit, 1, MAX_ARENA_MIB) << 20;
}

static struct mygpu_mem *
create_zeros(struct mygpu_device *dev)
{
   struct mygpu_mem *zeros =
      mygpu_mem_create(dev, MYGPU_HEAP_HOST, MYGPU_MAX_UBO_SIZE);

   if (zeros)
      memset(zeros->map, 0, MYGPU_MAX_UBO_SIZE);
   return zeros;
}

bool
mygpu_screen_init_zeros(struct mygpu_screen *screen)
{
   simple_mtx_lock(&screen->lock);
   if (!screen->queue)
      screen->queue = mygpu_queue_create(screen->dev);
   if (screen->queue && !screen->zeros)
      screen->zeros = create_zeros(screen->dev);

   const bool ready = screen->zeros;
   simple_mtx_unlock(&screen->lock);

   return ready;
}

static void
destroy(struct pipe_screen *pscreen)
{
   struct mygpu_screen *screen = mygpu_screen(pscreen);

   /* Passes read the zeros without saying so. */
   if (screen->zeros) {
      mygpu_mem_stamp(screen->zeros, MYGPU_READ,
                      mygpu_queue_submit(screen->queue));
      mygpu_mem_reference(&screen->zeros, NULL);
   }

   if (screen->queue)
      mygpu_queue_destroy(screen->queue);

   mygpu_programs_finish(screen);
   disk_cache_destroy(screen->disk_cache);
   slab_destroy_parent(&screen->transfer_pool);
   simple_mtx_destroy(&screen->lock);
   mygpu_device_close(screen->dev);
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

   screen->dev = dev;
   screen->sw_winsys = sw_winsys;
   screen->fd = fd;
   screen->debug = debug_get_flags_option("MYGPU_DEBUG", debug_options, 0);
   screen->arena_limit = arena_limit(dev);
   screen->disk_cache = create_disk_cache();
   snprintf(screen->name, sizeof(screen->name), "mygpu (%s)",
            mygpu_device_info(dev)->name);
   simple_mtx_init(&screen->lock, mtx_plain);
   simple_mtx_init(&screen->queue_lock, mtx_plain);
   slab_create_parent(&screen->transfer_pool, sizeof(struct mygpu_transfer),
                      16);
   glsl_type_singleton_init_or_ref();

   struct pipe_screen *pscreen = &screen->base;
   pscreen->destroy = destroy;
   pscreen->get_name = get_name;
   pscreen->get_vendor = get_vendor;
   pscreen->get_device_vendor = get_device_vendor;
   pscreen->get_screen_fd = get_screen_fd;
   pscreen->query_memory_info = query_memory_info;
   pscreen->get_disk_shader_cache = get_disk_shader_cache;
   pscreen->get_timestamp = mygpu_get_timestamp;
   pscreen->is_format_supported = mygpu_is_format_supported;
   pscreen->context_create = mygpu_context_create;

   mygpu_init_caps(screen);
   mygpu_init_fence_functions(pscreen);
   mygpu_init_interop_functions(pscreen);
   mygpu_init_screen_resource_functions(pscreen);
   mygpu_init_vertex_state_functions(pscreen);

   if (!mygpu_programs_init(screen)) {
      destroy(pscreen);
      return NULL;
   }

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
