/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_ahead.h"

#include "pass/mygpu_submit.h"
#include "queue/mygpu_work.h"

struct mygpu_use
mygpu_hold_box(struct mygpu_batch *batch, struct mygpu_resource *rsc,
               uint32_t access, unsigned level, const struct pipe_box *box)
{
   const struct mygpu_use use =
      mygpu_resource_hold(rsc, batch->timeline, access, BITFIELD_BIT(level));
   const bool writes_buffer =
      (access & MYGPU_WRITE) && rsc->base.target == PIPE_BUFFER;
   const struct mygpu_span span =
      writes_buffer ? mygpu_box_span(box) : MYGPU_WHOLE;

   assert(level <= rsc->base.last_level);

   /* No draw depends on bytes that have never been written. */
   if ((!writes_buffer || mygpu_buffer_has_valid_bytes(rsc, span)) &&
       mygpu_batch_conflicts(batch, use.storage, access, span)) {
      mygpu_submit_batch(batch, "a copy");
      if (writes_buffer)
         p_atomic_set(&rsc->read_by_span, true);
   }

   if (writes_buffer)
      mygpu_buffer_note_gpu_write(rsc, span);
   if (access == MYGPU_WRITE)
      mygpu_resource_overwrite(rsc, use.storage, level, box);
   return use;
}

void
mygpu_submit_launch(struct mygpu_timeline *tl,
                    const struct mygpu_launch *launch,
                    const struct mygpu_use *uses, unsigned count)
{
   mygpu_work_begin(tl, uses, count);
   mygpu_timeline_launch(tl, launch);
   mygpu_timeline_end(tl, uses, count);
}

void
mygpu_submit_copy(struct mygpu_timeline *tl, struct mygpu_use dst,
                  uint64_t dst_offset, struct mygpu_use src,
                  uint64_t src_offset, uint64_t size)
{
   const struct mygpu_use uses[] = {dst, src};

   assert((dst.access & MYGPU_WRITE) && (src.access & MYGPU_READ));
   assert(dst_offset + size <= dst.storage->mem->size);
   assert(src_offset + size <= src.storage->mem->size);

   mygpu_work_begin(tl, uses, ARRAY_SIZE(uses));
   mygpu_queue_copy(tl->queue, dst.storage->va + dst_offset,
                    src.storage->va + src_offset, size);
   mygpu_timeline_end(tl, uses, ARRAY_SIZE(uses));
}

bool
mygpu_is_busy(const struct mygpu_batch *batch, struct mygpu_storage *storage,
              enum mygpu_access access, struct mygpu_span span)
{
   return mygpu_batch_conflicts(batch, storage, access, span) ||
          mygpu_work_is_using(batch->timeline, storage, access);
}

void
mygpu_wait_until_idle(struct mygpu_batch *batch, struct mygpu_storage *storage,
                      enum mygpu_access access, struct mygpu_span span)
{
   if (mygpu_batch_conflicts(batch, storage, access, span))
      mygpu_submit_batch(batch, "host access");

   mygpu_work_wait(batch->timeline, storage, access);
}
