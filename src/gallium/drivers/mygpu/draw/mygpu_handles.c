/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_handles.h"

#include "util/hash_table.h"
#include "util/u_inlines.h"
#include "util/u_memory.h"

void
mygpu_handles_init(struct mygpu_handles *handles)
{
   *handles = (struct mygpu_handles){0};
   simple_mtx_init(&handles->lock, mtx_plain);
}

void
mygpu_handles_finish(struct mygpu_handles *handles)
{
   if (handles->table) {
      hash_table_u64_foreach(handles->table, entry)
         mygpu_handle_release(entry.data);
      _mesa_hash_table_u64_destroy(handles->table);
      util_idalloc_fini(&handles->slots);
   }
   simple_mtx_destroy(&handles->lock);
}

/* Most programs never make a handle. */
static bool
have_table(struct mygpu_handles *handles)
{
   if (!handles->table &&
       (handles->table = _mesa_hash_table_u64_create(NULL))) {
      util_idalloc_init(&handles->slots, MYGPU_HANDLES_PER_PAGE);
      util_idalloc_reserve(&handles->slots, 0);
   }
   return handles->table;
}

uint64_t
mygpu_handle_create(struct mygpu_handles *handles,
                    const struct mygpu_handle *templ)
{
   uint64_t value = 0;

   assert(templ->resource && !templ->value);
   simple_mtx_lock(&handles->lock);

   struct mygpu_handle *handle =
      have_table(handles) ? mem_dup(templ, sizeof(*templ)) : NULL;
   if (handle) {
      /* The high word is never 0, so no unit's number is a handle. */
      handles->serial = MAX2(handles->serial + 1, 1);
      value = handle->value =
         (uint64_t)handles->serial << 32 | util_idalloc_alloc(&handles->slots);

      pipe_reference_init(&handle->reference, 1);
      pipe_reference(NULL, &handle->resource->reference);
      _mesa_hash_table_u64_insert(handles->table, value, handle);
   }

   simple_mtx_unlock(&handles->lock);
   return value;
}

static struct mygpu_handle *
search(struct mygpu_handles *handles, uint64_t value)
{
   simple_mtx_assert_locked(&handles->lock);
   return handles->table ? _mesa_hash_table_u64_search(handles->table, value)
                         : NULL;
}

void
mygpu_handle_delete(struct mygpu_handles *handles, uint64_t value)
{
   simple_mtx_lock(&handles->lock);
   struct mygpu_handle *handle = search(handles, value);
   if (handle) {
      _mesa_hash_table_u64_remove(handles->table, value);
      util_idalloc_free(&handles->slots, mygpu_slot_of(value));
   }
   simple_mtx_unlock(&handles->lock);

   mygpu_handle_release(handle);
}

struct mygpu_handle *
mygpu_handle_find(struct mygpu_handles *handles, uint64_t value)
{
   simple_mtx_lock(&handles->lock);
   struct mygpu_handle *handle = search(handles, value);
   if (handle)
      pipe_reference(NULL, &handle->reference);
   simple_mtx_unlock(&handles->lock);

   return handle;
}

void
mygpu_handle_release(struct mygpu_handle *handle)
{
   if (handle && pipe_reference(&handle->reference, NULL)) {
      pipe_resource_reference(&handle->resource, NULL);
      FREE(handle);
   }
}
