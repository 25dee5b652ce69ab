/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Most draws differ from the one before only in their range and uniforms. They
 * have nothing to derive, and start as a copy of its record.
 */

#pragma once

#include "draw/mygpu_call.h"

struct mygpu_drawer;

struct mygpu_repeat {
   /* The number of draws up to which the pass takes repeats. 0 for none. */
   unsigned until;
   uint64_t batch_serial;

   /* NULL for a draw without indices. */
   const struct mygpu_storage *indices;
   /* A mask of modes that make the same kind of primitive. */
   uint32_t modes;
   /* How many more primitives the arena is sure to hold. */
   int64_t spare_prims;
};

/* Call once a draw is recorded, with the count of draws at which the pass must
 * be looked at again.
 */
void mygpu_allow_repeats(struct mygpu_drawer *drawer,
                         const struct mygpu_call *call, unsigned until);

/* Records a direct draw, or returns false if it is not like the last. The
 * vertex state, if any, must be the same.
 */
bool mygpu_try_repeat(struct mygpu_drawer *drawer,
                      const struct pipe_draw_info *info,
                      const struct pipe_draw_start_count_bias *range,
                      unsigned draw_id);
