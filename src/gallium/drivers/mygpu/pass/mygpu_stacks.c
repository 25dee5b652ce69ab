/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_stacks.h"

/* Enough for every SM to have a block whose threads take 4 KiB each. */
#define MAX_SIZE (UINT64_C(144) << 20)

static uint64_t
block_size(const struct mygpu_launch *launch)
{
   return (uint64_t)launch->scratch_size *
          ALIGN_POT(launch->block[0] * launch->block[1] * launch->block[2],
                    MYGPU_WARP_SIZE);
}

/* Returns the bytes that the launch then needs. */
static uint64_t
shrink_grid(struct mygpu_launch *launch, uint64_t room)
{
   uint64_t size = block_size(launch);

   if (!size || !launch->grid[0] || !launch->grid[1])
      return 0;

   uint64_t blocks = MAX2(room / size, 1);

   for (unsigned i = 0; i < 3; i++) {
      launch->grid[i] = MIN2(launch->grid[i], blocks);
      blocks /= launch->grid[i];
      size *= launch->grid[i];
   }

   return size;
}

bool
mygpu_provide_stacks(struct mygpu_batch *batch,
                     struct mygpu_launch *const *launches, unsigned count,
                     struct mygpu_storage **piece)
{
   *piece = NULL;

   for (uint64_t room = MAX_SIZE; room && !*piece;) {
      uint64_t size = 0;

      for (unsigned i = 0; i < count; i++) {
         const uint64_t needed = shrink_grid(launches[i], room);
         size = MAX2(size, needed);
      }

      if (!size)
         return true;

      *piece = mygpu_scratch_borrow(&mygpu_batch_shared(batch)->scratch,
                                    batch->timeline->queue, size, MAX_SIZE);

      /* More than the room is a single block, which cannot shrink. */
      room = size > room ? 0 : size / 2;
   }

   for (unsigned i = 0; *piece && i < count; i++)
      launches[i]->scratch =
         mygpu_batch_use_storage(batch, *piece, MYGPU_WRITE);
   return *piece;
}
