/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_resource.h"

#include "util/u_memory.h"

#include "shader/mygpu_key.h"
#include "mygpu_work.h"
#include "mygpu_tiled.h"
#include "mygpu_writes.h"

/* Every SM may read all of it across the bus. */
#define MAX_HOST_UNIFORM_BUFFER 4096

/* A buffer that is meant to change starts with a mirror, up to this size. */
#define MAX_FIRST_MIRROR (4 * 1024 * 1024)

#define NO_BYTES ((struct mygpu_span){UINT32_MAX, 0})

enum mygpu_heap
mygpu_resource_heap(const struct pipe_resource *templ)
{
   const unsigned mapped =
      PIPE_RESOURCE_FLAG_MAP_PERSISTENT | PIPE_RESOURCE_FLAG_MAP_COHERENT;

   if (templ->usage == PIPE_USAGE_STAGING && templ->nr_samples <= 1)
      return MYGPU_HEAP_HOST;

   if (templ->target == PIPE_BUFFER &&
       (templ->usage == PIPE_USAGE_STREAM || (templ->flags & mapped)))
      return MYGPU_HEAP_HOST;

   /* These change between draws, and the host can rename its own memory alone.
    */
   if (templ->bind == PIPE_BIND_CONSTANT_BUFFER &&
       templ->usage == PIPE_USAGE_DYNAMIC &&
       templ->width0 <= MAX_HOST_UNIFORM_BUFFER)
      return MYGPU_HEAP_HOST;

   return MYGPU_HEAP_DEVICE;
}

static struct mygpu_storage *
allocate(struct mygpu_shared *shared, const struct mygpu_resource *rsc)
{
   return mygpu_shared_allocate(shared, mygpu_resource_heap(&rsc->base),
                                rsc->layout.size);
}

static struct mygpu_storage *
allocate_zeroed(struct mygpu_shared *shared, const struct mygpu_resource *rsc)
{
   const struct mygpu_layout *layout = &rsc->layout;
   struct mygpu_storage *storage = allocate(shared, rsc);

   if (!storage)
      return NULL;

   /* Unsynchronised maps would race with the GPU's zeroing. */
   if (storage->map && rsc->base.target == PIPE_BUFFER) {
      memset(storage->map, 0, layout->size);
      return storage;
   }

   /* Decoded copies lie apart from their levels, so all is zeroed as one. */
   storage->level_count = layout->decoded_copies ? 1 : rsc->base.last_level + 1;
   for (unsigned i = 1; i < storage->level_count; i++)
      storage->level_ends[i - 1] = layout->levels[i].offset;

   /* Without the record, the room for states just goes unused. */
   if (layout->tile_states && !(shared->debug & MYGPU_DEBUG_NO_PLANES)) {
      storage->tiled = mygpu_tiled_create(&rsc->base, layout);
      storage->level_ends[0] = layout->tile_states;
      storage->level_count = MYGPU_STATES_LEVEL + 1;
   }

   storage->stale = BITFIELD_MASK(storage->level_count);
   storage->level_ends[storage->level_count - 1] = layout->size;
   return storage;
}

struct mygpu_resource *
mygpu_resource_create(struct mygpu_shared *shared, struct pipe_screen *screen,
                      const struct pipe_resource *templ)
{
   struct mygpu_resource *rsc = CALLOC_STRUCT_CL(mygpu_resource);
   if (!rsc)
      return NULL;

   rsc->base = *templ;
   rsc->base.screen = screen;
   if (templ->target == PIPE_BUFFER)
      rsc->base.format = PIPE_FORMAT_R8_UNORM;

   if (mygpu_layout_init(&rsc->layout, templ))
      rsc->storage = allocate_zeroed(shared, rsc);

   if (!rsc->storage) {
      FREE_CL(rsc);
      return NULL;
   }

   if (templ->target == PIPE_BUFFER && templ->usage == PIPE_USAGE_DYNAMIC &&
       !rsc->storage->map && templ->width0 <= MAX_FIRST_MIRROR)
      rsc->mirror.bytes = calloc(1, templ->width0);

   pipe_reference_init(&rsc->base.reference, 1);
   simple_mtx_init(&rsc->lock, mtx_plain);
   rsc->valid = NO_BYTES;
   return rsc;
}

void
mygpu_resource_destroy(struct mygpu_resource *rsc)
{
   /* This also shows TSan the last release, which may be in Mesa's code. */
   assert(!p_atomic_read(&rsc->base.reference.count));
   assert(!rsc->maps);
   free(rsc->mirror.bytes);
   simple_mtx_destroy(&rsc->lock);
   mygpu_storage_reference(&rsc->storage, NULL);
   FREE_CL(rsc);
}

static void
note_user(struct mygpu_resource *rsc, const struct mygpu_timeline *tl)
{
   simple_mtx_assert_locked(&rsc->lock);
   rsc->user =
      !rsc->user || rsc->user == tl->serial ? tl->serial : MYGPU_MANY_USERS;
}

struct mygpu_use
mygpu_resource_hold(struct mygpu_resource *rsc, struct mygpu_timeline *tl,
                    uint32_t access, uint32_t levels)
{
   if (rsc->base.target != PIPE_BUFFER)
      return mygpu_use_hold(rsc->storage, access, levels);

   simple_mtx_lock(&rsc->lock);
   note_user(rsc, tl);
   const struct mygpu_use use = mygpu_use_hold(rsc->storage, access, levels);
   simple_mtx_unlock(&rsc->lock);

   return use;
}

static bool
overlap(struct mygpu_span a, struct mygpu_span b)
{
   return MAX2(a.start, b.start) < MIN2(a.end, b.end);
}

static void
note_write(struct mygpu_resource *rsc, struct mygpu_span span)
{
   assert(rsc->base.target == PIPE_BUFFER && span.start <= span.end);
   rsc->valid.start = MIN2(rsc->valid.start, span.start);
   rsc->valid.end = MAX2(rsc->valid.end, span.end);
   rsc->mirror.writes++;
}

void
mygpu_buffer_note_gpu_write(struct mygpu_resource *rsc, struct mygpu_span span)
{
   simple_mtx_lock(&rsc->lock);
   note_write(rsc, span);
   free(rsc->mirror.bytes);
   rsc->mirror.bytes = NULL;
   rsc->mirror.wanted = false;
   simple_mtx_unlock(&rsc->lock);
}

bool
mygpu_buffer_note_host_write(struct mygpu_resource *rsc, struct mygpu_span span)
{
   simple_mtx_lock(&rsc->lock);
   const bool was_valid = overlap(rsc->valid, span);
   note_write(rsc, span);
   simple_mtx_unlock(&rsc->lock);

   return was_valid;
}

bool
mygpu_buffer_has_valid_bytes(struct mygpu_resource *rsc, struct mygpu_span span)
{
   simple_mtx_lock(&rsc->lock);
   const bool valid = overlap(rsc->valid, span);
   simple_mtx_unlock(&rsc->lock);

   return valid;
}

void
mygpu_resource_overwrite(const struct mygpu_resource *rsc,
                         struct mygpu_storage *storage, unsigned level,
                         const struct pipe_box *box)
{
   const struct pipe_resource *base = &rsc->base;

   /* Shaders may read the padding of a buffer this short. */
   if (rsc->layout.decoded_copies ||
       (base->target == PIPE_BUFFER && base->width0 < MYGPU_MIN_UBO_SIZE))
      return;

   if (box->x == 0 && box->y == 0 && box->z == 0 &&
       (unsigned)box->width >= u_minify(base->width0, level) &&
       box->height >= u_minify(base->height0, level) &&
       box->depth >= util_num_layers(base, level))
      mygpu_storage_define(storage, level);
}

/* Returns the old storage, to be let go outside the lock. Contexts that have
 * recorded its address see the count change, and record the new one.
 */
static struct mygpu_storage *
replace_storage(struct mygpu_resource *rsc, struct mygpu_timeline *tl,
                struct mygpu_storage *storage)
{
   struct mygpu_storage *old = rsc->storage;

   assert(rsc->base.target == PIPE_BUFFER && !rsc->maps);
   note_user(rsc, tl);
   p_atomic_set(&rsc->storage, storage);

   if (rsc->user == MYGPU_MANY_USERS)
      p_atomic_inc(&tl->shared->renames);
   else
      tl->renames++;
   return old;
}

bool
mygpu_buffer_discard(struct mygpu_resource *rsc, struct mygpu_timeline *tl,
                     bool rename)
{
   struct mygpu_storage *spare =
      rename ? allocate_zeroed(tl->shared, rsc) : NULL;

   simple_mtx_lock(&rsc->lock);
   const bool discarded = !rsc->maps && (spare || !rename);

   if (discarded)
      rsc->valid = NO_BYTES;
   if (discarded && rename)
      spare = replace_storage(rsc, tl, spare);
   simple_mtx_unlock(&rsc->lock);

   mygpu_storage_reference(&spare, NULL);
   return discarded;
}

static bool
copy_contents(struct mygpu_resource *rsc, struct mygpu_timeline *tl,
              struct mygpu_storage *to)
{
   struct mygpu_storage *from = rsc->storage;

   /* Writers arrive under the lock, so none can come until it is let go. */
   simple_mtx_assert_locked(&rsc->lock);
   if (rsc->maps || p_atomic_read(&from->writers))
      return false;

   if (!from->map)
      return mygpu_defer_copy(tl, to, from, rsc->layout.size);

   if (mygpu_work_is_using(tl, from, MYGPU_READ))
      return false;

   memcpy(to->map, from->map, rsc->layout.size);
   return true;
}

bool
mygpu_buffer_rename(struct mygpu_resource *rsc, struct mygpu_timeline *tl)
{
   struct mygpu_storage *spare = rsc->layout.size <= MYGPU_MAX_DEFERRED_COPY
                                    ? allocate(tl->shared, rsc)
                                    : NULL;
   if (!spare)
      return false;

   simple_mtx_lock(&rsc->lock);
   const bool renamed = copy_contents(rsc, tl, spare);

   if (renamed)
      spare = replace_storage(rsc, tl, spare);
   simple_mtx_unlock(&rsc->lock);

   mygpu_storage_reference(&spare, NULL);
   return renamed;
}
