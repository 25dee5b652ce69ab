/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Drops the hidden primitives of a crowd before any warp has to take them in
 * order. A thread looks at one tiny primitive, which is hidden at a sample if
 * it is worse than the tile's depth there. That only improves in such a pass.
 */

#pragma once

#include "kernels/tile_hits.h"

/* A box with more pixels is not looked at. */
#define MAX_HIDING_PIXELS 9

/* The tile must be loaded, and no warp may be drawing. */
static inline bool
is_hidden(struct tile t, const struct entry *entry)
{
   const int4 box = entry_box(entry);
   const uint flip = t.tiling->hiding == MYGPU_KEEPS_LEAST_DEPTH ? ~0u : 0;
   bool hidden = t.pass->draws[entry->edge1_draw.w].can_be_hidden &&
                 is_plain(t, entry->flags) &&
                 box_pixels(box) <= MAX_HIDING_PIXELS;

   for (int2 column = box.xy; hidden & (column.x <= box.z);
        column = next_column(t, box, column)) {
      struct hits hits = find_hits(t, entry, box, column, true);

      while (hidden & (hits.mask != 0)) {
         const struct hit hit = take_hit(t, entry, &hits);
         const struct zs_pixel zs =
            load_zs(zs_in_tile(t, hits.pixel + hit.step) +
                       hit.sample * mygpu_zs_size(t.zs_format),
                    t.zs_format, 1);

         hidden = (hit.depth ^ flip) < (zs.depth[0] ^ flip);
      }
   }

   return hidden;
}
