/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A context's work, on a queue of its own. It is ordered against other
 * contexts' only by fences and by the memory that both use. One thread at a
 * time uses it.
 */

#pragma once

#include "queue/mygpu_failure.h"
#include "queue/mygpu_shared.h"
#include "queue/mygpu_timer.h"

struct mygpu_timeline {
   struct mygpu_shared *shared;
   struct mygpu_queue *queue;
   /* Whether a pass has had to end since the last flush or wait for results. */
   bool is_mid_frame;
   uint64_t serial;
   /* The end of all that is submitted. */
   mygpu_point last_point;
   /* Counts, from 1, the program's flushes and its changes of framebuffer. */
   uint64_t flushes;

   struct mygpu_failure failure;
   /* NULL until the first is deferred. */
   struct mygpu_writes *writes;
   /* How often it has renamed a buffer that no other context has used. */
   uint32_t renames;
   /* Times the work being submitted, when profiling. */
   struct mygpu_timer timer;

   /* Submits what may be left of the last work. NULL if that is complete. */
   void (*complete)(void *data);
   void *complete_data;
};

/* Call finish even if this fails. */
bool mygpu_timeline_init(struct mygpu_timeline *tl,
                         struct mygpu_shared *shared);
void mygpu_timeline_finish(struct mygpu_timeline *tl);

/* Work goes between begin and end, which take the same uses. Begin orders it
 * after other queues' conflicting work, and may be repeated with more uses. End
 * submits it. Most callers want mygpu_work.h, which also sees to stale levels
 * and deferred writes.
 */
void mygpu_timeline_begin(struct mygpu_timeline *tl,
                          const struct mygpu_use *uses, unsigned count);
void mygpu_timeline_launch(struct mygpu_timeline *tl,
                           const struct mygpu_launch *launch);
mygpu_point mygpu_timeline_end(struct mygpu_timeline *tl,
                               const struct mygpu_use *uses, unsigned count);

/* Says that the last work may have more to it, which the function submits. */
static inline void
mygpu_timeline_defer(struct mygpu_timeline *tl, void (*complete)(void *),
                     void *data)
{
   assert(!tl->complete);
   tl->complete = complete;
   tl->complete_data = data;
}

/* Completes such work. Begin does this, and so must anything else that goes by
 * what is submitted: a fence, or a look at whether memory is in use.
 */
static inline void
mygpu_timeline_settle(struct mygpu_timeline *tl)
{
   void (*complete)(void *) = tl->complete;

   if (complete) {
      tl->complete = NULL;
      complete(tl->complete_data);
   }
}

/* Changes whenever a buffer that the context has used gets other storage. */
static inline uint32_t
mygpu_timeline_renames(const struct mygpu_timeline *tl)
{
   return tl->renames + p_atomic_read(&tl->shared->renames);
}
