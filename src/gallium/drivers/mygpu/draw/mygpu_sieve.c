/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_sieve.h"

#include "pass/mygpu_framebuffer.h"

/* In a pass, for draws that may turn out to have few points. */
#define MAX_UNSURE_SIEVES 2

/* Whether a point's box and depth say all about its fragments' fate. */
static bool
can_sieve(const struct mygpu_pipeline *pipeline, const struct mygpu_draw *draw)
{
   const struct mygpu_setup_state *setup = &pipeline->setup;

   return draw->opaque_series && setup->corners == 1 && !draw->state.tess &&
          !draw->state.gs && !draw->restarts && !setup->layer_offset &&
          !(setup->flags &
            (MYGPU_SETUP_MULTISAMPLE | MYGPU_SETUP_POINT_SMOOTH));
}

void
mygpu_add_sieve(struct mygpu_batch *batch,
                const struct mygpu_pipeline *pipeline, struct mygpu_draw *draw)
{
   if ((uint64_t)draw->prims * draw->instances < MYGPU_MIN_SIEVED ||
       !can_sieve(pipeline, draw) ||
       (mygpu_batch_shared(batch)->debug & MYGPU_DEBUG_NO_SIEVE))
      return;

   if (draw->indirect && ++batch->pass->unsure_sieves > MAX_UNSURE_SIEVES)
      return;

   struct mygpu_sieve *sieve =
      mygpu_batch_alloc(batch, sizeof(*sieve), &draw->sieve);
   const struct mygpu_compare c = pipeline->fragment.depth_compare;

   if (!sieve)
      return;

   sieve->depth_compare = c;
   sieve->format = pipeline->can_be_hidden
                      ? mygpu_shape_zs_format(&batch->pass->shape)
                      : MYGPU_ZS_NONE;
   memset(sieve->keys, 0, sizeof(sieve->keys));

   /* That is so if equal depths pass. */
   batch->pass->backwards |= !pipeline->can_be_hidden || -c.first < c.count;
}
