/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "pipe/p_screen.h"
#include "util/simple_mtx.h"
#include "util/slab.h"

#include "compiler/mygpu_compiler.h"
#include "winsys/mygpu_device.h"

#define MYGPU_MAX_SIZE 16384

enum mygpu_debug {
   MYGPU_DEBUG_FLUSH = BITFIELD_BIT(0),
   MYGPU_DEBUG_PROFILE = BITFIELD_BIT(1),
};

/* Machine code on the device. */
struct mygpu_loaded {
   const char *name;
   uint64_t code;
   struct mygpu_shader_info info;
   uint32_t block[3];
};

struct mygpu_screen {
   struct pipe_screen base;
   struct mygpu_device *dev;
   struct mygpu_queue *queue;
   simple_mtx_t queue_lock;

   /* NULL on the DRM path, where fd is the node. Otherwise fd is -1. */
   struct sw_winsys *sw_winsys;
   int fd;

   uint64_t debug;
   /* The most bytes of vertices and primitives that a pass has at a time. */
   uint32_t arena_limit;
   char name[160];
   struct slab_parent_pool transfer_pool;
   struct disk_cache *disk_cache;

   uint64_t last_serial;

   /* Guards the rest, which is made on first use. */
   simple_mtx_t lock;
   struct mygpu_loaded *kernels;
   struct hash_table *programs;
   struct mygpu_mem *zeros;
};

static inline struct mygpu_screen *
mygpu_screen(struct pipe_screen *screen)
{
   return (struct mygpu_screen *)screen;
}

/* Tells objects apart where addresses cannot, as those are used again. */
static inline uint64_t
mygpu_screen_next_serial(struct mygpu_screen *screen)
{
   return p_atomic_inc_return(&screen->last_serial);
}

/* A variable's value. One that is negative or no number gets a message. */
double mygpu_number_option(const char *name, double fallback);

void mygpu_init_caps(struct mygpu_screen *screen);
void mygpu_init_vertex_state_functions(struct pipe_screen *screen);

void mygpu_init_fence_functions(struct pipe_screen *screen);
struct pipe_fence_handle *mygpu_fence_create(uint64_t point);

/* MYGPU_MAX_UBO_SIZE bytes that nothing writes. Exists once a context does. */
bool mygpu_screen_init_zeros(struct mygpu_screen *screen);
