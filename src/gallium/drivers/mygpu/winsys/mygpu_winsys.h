/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What the parts of the winsys share. Locks are taken in the order queue,
 * code, pool.
 */

#pragma once

#include "util/list.h"
#include "util/log.h"
#include "util/simple_mtx.h"
#include "util/u_atomic.h"
#include "util/u_dynarray.h"

#include "abi/launch.h"
#include "mygpu_device.h"
#include "mygpu_target.h"

#define MYGPU_NUM_HEAPS 2
#define MYGPU_MEM_ALIGN 256

/* The instruction cache fetches ahead and is never flushed for us, so nothing
 * may be written this close after code that has run. NVK records that NVIDIA
 * asks for 2 KiB, and this is twice that.
 */
#define MYGPU_CODE_GAP 4096

#define MYGPU_LAUNCH_BLOCK_SIZE                                                \
   (sizeof(struct mygpu_launch_header) + MYGPU_MAX_PARAM_SIZE)

/* One allocation of the back end. */
struct mygpu_bo {
   uint64_t va;
   uint64_t size;
   void *map;
   uint32_t handle;
};

struct mygpu_backend {
   /* Sets backend_data. On failure it logs why and leaves nothing behind. */
   bool (*start)(struct mygpu_device *dev);
   /* Called with the queue idle and every buffer of the pools destroyed. */
   void (*stop)(struct mygpu_device *dev);

   bool (*bo_create)(struct mygpu_device *dev, enum mygpu_heap heap,
                     uint64_t size, struct mygpu_bo *bo);
   void (*bo_destroy)(struct mygpu_device *dev, const struct mygpu_bo *bo);
   /* In bytes of device memory. A failure gives 0. */
   uint64_t (*free_memory)(struct mygpu_device *dev);

   /* These four run under the queue's lock. Only CUDA has streams. */
   void (*launch)(struct mygpu_device *dev, const struct mygpu_launch *launch,
                  bool new_code);
   void (*copy)(struct mygpu_device *dev, uint64_t dst, uint64_t src,
                uint64_t size);
   bool (*order_stream)(struct mygpu_device *dev, void *stream,
                        enum mygpu_order order);
   void (*submit)(struct mygpu_device *dev, uint64_t point);

   /* The point has been submitted. */
   bool (*wait)(struct mygpu_device *dev, uint64_t point, uint64_t timeout_ns);
};

struct mygpu_pool {
   simple_mtx_t lock;
   enum mygpu_heap heap;
   /* Gives every range a buffer of its own, so that overruns fault. */
   bool disabled;

   /* Chunks that hold many ranges, and the sum of their sizes. */
   struct list_head shared;
   uint64_t shared_size;
   /* Empty chunks, oldest first. */
   struct list_head cache;
   uint64_t cache_size;
   /* Freed ranges that the queue may still use, by last use. */
   struct list_head busy;
   uint64_t busy_size;
};

struct mygpu_code_buffer {
   simple_mtx_t lock;
   /* struct mygpu_bo. Code goes in the last. */
   struct util_dynarray bos;
   uint64_t used;
   /* What is in them, by hash. */
   struct set *residents;
   /* Uploads that the next launch must copy first. */
   struct util_dynarray uploads;
   bool has_uploads;
};

enum mygpu_device_state {
   MYGPU_DEVICE_FOUND,
   MYGPU_DEVICE_STARTING,
   MYGPU_DEVICE_RUNNING,
   MYGPU_DEVICE_FAILED,
   /* Started by the parent of this process, so not ours to touch. */
   MYGPU_DEVICE_FORKED,
};

struct mygpu_device {
   struct list_head link;
   unsigned users;

   struct mygpu_target target;
   const struct mygpu_backend *backend;
   void *backend_data;

   simple_mtx_t start_lock;
   enum mygpu_device_state state;
   bool lost;

   simple_mtx_t queue_lock;
   uint64_t submitted;
   uint64_t completed;
   /* Host memory for what the open submission points to. */
   struct mygpu_mem *stream;
   uint64_t stream_used;

   struct mygpu_pool pools[MYGPU_NUM_HEAPS];
   struct mygpu_code_buffer code;
};

/* Starts the back end on first use. Returns whether it is running. */
bool mygpu_device_start(struct mygpu_device *dev);

void mygpu_device_lose(struct mygpu_device *dev, const char *what,
                       const char *why);

void mygpu_pool_init(struct mygpu_pool *pool, enum mygpu_heap heap);
void mygpu_pool_finish(struct mygpu_device *dev, struct mygpu_pool *pool);

/* Queues the copies of new code, and returns whether there were any. */
bool mygpu_code_flush(struct mygpu_device *dev);
void mygpu_code_finish(struct mygpu_device *dev);

/* Host memory that lasts until the open submission is done. Loses the device
 * and returns NULL if there is none.
 */
void *mygpu_queue_alloc(struct mygpu_device *dev, uint32_t size, uint64_t *va);

/* Writes the header and the parameters, as they lie in constant bank 0. */
void mygpu_launch_pack(const struct mygpu_launch *launch, void *block);

/* The point of the work being recorded, for who holds the queue's lock. */
static inline uint64_t
mygpu_queue_open_point(const struct mygpu_device *dev)
{
   return dev->submitted + 1;
}
