/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Bindless handles. Any context may use or delete one that another made. */

#pragma once

#include "util/simple_mtx.h"
#include "util/u_idalloc.h"

#include "layout/mygpu_texture.h"

/* It does not change, and holds a reference to its resource. */
struct mygpu_handle {
   struct pipe_reference reference;
   uint64_t value;
   struct pipe_resource *resource;

   bool is_image;
   union {
      struct {
         struct mygpu_sampler_view view;
         struct pipe_sampler_state sampler;
      };
      struct pipe_image_view image;
   };
};

/* A screen's handles. It is thread-safe. */
struct mygpu_handles {
   simple_mtx_t lock;
   /* The slots that are taken, and from each value to its handle. */
   struct util_idalloc slots;
   struct hash_table_u64 *table;
   /* Goes in the high word, so that a deleted handle does not come back. */
   uint32_t serial;
};

void mygpu_handles_init(struct mygpu_handles *handles);
void mygpu_handles_finish(struct mygpu_handles *handles);

/* Keeps a copy of a handle that has no value or references yet, and returns
 * its value. That is 0 if memory runs out.
 */
uint64_t mygpu_handle_create(struct mygpu_handles *handles,
                             const struct mygpu_handle *templ);
void mygpu_handle_delete(struct mygpu_handles *handles, uint64_t value);

/* Returns a new reference, or NULL if there is no such handle. */
struct mygpu_handle *mygpu_handle_find(struct mygpu_handles *handles,
                                       uint64_t value);

/* Drops a reference. The handle may be NULL. */
void mygpu_handle_release(struct mygpu_handle *handle);

static inline uint32_t
mygpu_slot_of(uint64_t value)
{
   return (uint32_t)value;
}
