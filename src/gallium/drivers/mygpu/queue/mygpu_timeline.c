/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_timeline.h"

bool
mygpu_timeline_init(struct mygpu_timeline *tl, struct mygpu_shared *shared)
{
   *tl = (struct mygpu_timeline){
      .shared = shared,
      .queue = mygpu_queue_create(shared->dev),
      .serial = mygpu_next_serial(shared),
      .flushes = 1,
      .failure.dev = shared->dev,
   };

   return tl->queue;
}

void
mygpu_timeline_finish(struct mygpu_timeline *tl)
{
   assert(!tl->writes && !tl->complete && !tl->timer.mem);
   mygpu_storage_reference(&tl->failure.stopped, NULL);
   if (tl->queue)
      mygpu_queue_destroy(tl->queue);
}

void
mygpu_timeline_begin(struct mygpu_timeline *tl, const struct mygpu_use *uses,
                     unsigned count)
{
   mygpu_timeline_settle(tl);

   for (unsigned i = 0; i < count; i++) {
      mygpu_queue_wait_for_mem(tl->queue, uses[i].storage->mem,
                               uses[i].access & MYGPU_ANY_WRITE);
   }

   if ((tl->shared->debug & MYGPU_DEBUG_PROFILE) && !tl->timer.mem &&
       mygpu_timer_init(&tl->timer, &tl->shared->programs))
      mygpu_timer_mark(&tl->timer, tl->queue, NULL);
}

void
mygpu_timeline_launch(struct mygpu_timeline *tl,
                      const struct mygpu_launch *launch)
{
   mygpu_queue_launch(tl->queue, launch);
   mygpu_timer_mark(&tl->timer, tl->queue, launch->name);
}

mygpu_point
mygpu_timeline_end(struct mygpu_timeline *tl, const struct mygpu_use *uses,
                   unsigned count)
{
   tl->last_point = mygpu_queue_submit(tl->queue);

   for (unsigned i = 0; i < count; i++) {
      mygpu_mem_note_use(uses[i].storage->mem, tl->last_point,
                         uses[i].access & MYGPU_ANY_WRITE);
   }

   if (tl->timer.mem)
      mygpu_timer_report(&tl->timer, tl->shared->dev, tl->last_point);
   return tl->last_point;
}
