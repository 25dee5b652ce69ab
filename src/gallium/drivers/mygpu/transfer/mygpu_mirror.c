/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_mirror.h"

#include "queue/mygpu_work.h"
#include "queue/mygpu_writes.h"
#include "mygpu_ahead.h"

#define MAX_MIRROR_SIZE (64 * 1024 * 1024)

static void
read_back(struct mygpu_batch *batch, struct mygpu_resource *rsc,
          struct mygpu_span span, struct mygpu_storage *to, unsigned offset)
{
   struct mygpu_use from = mygpu_hold_box(batch, rsc, MYGPU_READ, 0, NULL);

   mygpu_submit_copy(batch->timeline, (struct mygpu_use){to, MYGPU_WRITE},
                     offset, from, span.start, span.end - span.start);
   mygpu_use_release(&from);
   mygpu_work_wait(batch->timeline, to, MYGPU_READ);
}

/* Gives up if another context writes the buffer meanwhile. */
static void
make_mirror(struct mygpu_batch *batch, struct mygpu_resource *rsc,
            uint64_t writes)
{
   const unsigned size = rsc->base.width0;
   struct mygpu_storage *whole = mygpu_storage_create(
      mygpu_batch_shared(batch)->dev, MYGPU_HEAP_HOST, size);

   if (!whole)
      return;

   read_back(batch, rsc, (struct mygpu_span){0, size}, whole, 0);

   simple_mtx_lock(&rsc->lock);
   if (!rsc->mirror.bytes && rsc->mirror.writes == writes)
      rsc->mirror.bytes = mem_dup(whole->map, size);
   simple_mtx_unlock(&rsc->lock);

   mygpu_storage_reference(&whole, NULL);
}

static bool
read_mirror(struct mygpu_resource *rsc, struct mygpu_span span, void *to)
{
   simple_mtx_lock(&rsc->lock);
   const bool mirrored = rsc->mirror.bytes;

   if (mirrored)
      memcpy(to, rsc->mirror.bytes + span.start, span.end - span.start);
   rsc->mirror.wanted = true;
   simple_mtx_unlock(&rsc->lock);

   return mirrored;
}

void
mygpu_fetch_bytes(struct mygpu_batch *batch, struct mygpu_resource *rsc,
                  struct mygpu_span span, struct mygpu_storage *to,
                  unsigned offset)
{
   assert(to->map && span.start < span.end && span.end <= rsc->base.width0);

   /* The second time that the old bytes are needed, it is likely a habit. */
   simple_mtx_lock(&rsc->lock);
   const uint64_t writes = rsc->mirror.writes;
   const bool needs_mirror = !rsc->mirror.bytes && rsc->mirror.wanted &&
                             rsc->base.width0 <= MAX_MIRROR_SIZE &&
                             !p_atomic_read(&rsc->storage->writers);
   simple_mtx_unlock(&rsc->lock);

   if (needs_mirror)
      make_mirror(batch, rsc, writes);
   if (!read_mirror(rsc, span, to->map + offset))
      read_back(batch, rsc, span, to, offset);
}

void
mygpu_mirror_update(struct mygpu_resource *rsc, struct mygpu_span span,
                    const void *data)
{
   const unsigned size = span.end - span.start;

   simple_mtx_lock(&rsc->lock);

   /* After the first, a large upload is not worth copying twice on a guess. */
   if (size > MYGPU_MAX_DEFERRED_WRITE && rsc->mirror.writes &&
       !rsc->mirror.wanted) {
      free(rsc->mirror.bytes);
      rsc->mirror.bytes = NULL;
   }

   if (rsc->mirror.bytes)
      memcpy(rsc->mirror.bytes + span.start, data, size);
   rsc->mirror.writes++;
   simple_mtx_unlock(&rsc->lock);
}
