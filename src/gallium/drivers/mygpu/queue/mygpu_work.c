/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_work.h"

#include "util/os_time.h"

#include "mygpu_tiled.h"
#include "mygpu_writes.h"
#include "mygpu_zero.h"

void
mygpu_work_prepare(struct mygpu_timeline *tl, const struct mygpu_use *uses,
                   unsigned count)
{
   bool stale = false;

   for (unsigned i = 0; i < count; i++) {
      if (p_atomic_read(&uses[i].storage->deferred))
         mygpu_writes_settle(tl, uses[i].storage);
      if (uses[i].storage->tiled)
         mygpu_tiled_prepare(tl, &uses[i]);
      stale |= p_atomic_read(&uses[i].storage->stale) != 0;
   }

   if (stale)
      mygpu_zero_stale(tl, uses, count);
}

void
mygpu_work_begin(struct mygpu_timeline *tl, const struct mygpu_use *uses,
                 unsigned count)
{
   mygpu_work_prepare(tl, uses, count);
   mygpu_timeline_begin(tl, uses, count);
}

bool
mygpu_work_is_using(struct mygpu_timeline *tl, struct mygpu_storage *storage,
                    enum mygpu_access access)
{
   mygpu_timeline_settle(tl);
   return p_atomic_read(&storage->deferred) ||
          !mygpu_mem_wait(storage->mem, access & MYGPU_ANY_WRITE, 0);
}

void
mygpu_work_wait(struct mygpu_timeline *tl, struct mygpu_storage *storage,
                enum mygpu_access access)
{
   mygpu_timeline_settle(tl);
   mygpu_writes_settle(tl, storage);
   mygpu_mem_wait(storage->mem, access & MYGPU_ANY_WRITE, OS_TIMEOUT_INFINITE);
   tl->is_mid_frame = false;
   mygpu_check_results(&tl->failure);
}
