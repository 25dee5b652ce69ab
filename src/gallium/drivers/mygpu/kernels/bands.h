/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Binning: what set-up writes so that a tile can find its primitives. Each
 * group has a box, and each chunk a mask of its slots in each band of the
 * target. Masks are written only for the bands that the group's box touches.
 */

#pragma once

#include "kernels/intrinsics.h"
#include "abi/pipeline.h"

/* A box here is its least x and y, then its greatest. */
#define NO_BOX ((int4)(SHRT_MAX, SHRT_MAX, 0, 0))

static inline struct mygpu_box
pack_box(int4 box)
{
   return (struct mygpu_box){box.x, box.y, box.z, box.w};
}

static inline uint
group_count(constant struct mygpu_pass *pass)
{
   return DIV_ROUND_UP(pass->progress[MYGPU_BACK].chunks, MYGPU_GROUP_CHUNKS);
}

/* As in struct mygpu_group_box. Each part has a spare bit above it. */
#define PLACE_SPARE_BITS 0x08008080u
#define PLACE_LAST_LAYER 0x7ffu

static inline uint
place_of(constant struct mygpu_pass *pass, int2 pixel, uint layer)
{
   return pixel.x >> pass->bands[0].shift |
          pixel.y >> pass->bands[1].shift << 8 | layer << 16;
}

/* The first and last place of some columns from a pixel. */
static inline uint2
places_across(constant struct mygpu_pass *pass, int2 origin, int first, int end,
              uint layer)
{
   const int last = min(origin.x + end, (int)pass->width) - 1;

   return (uint2)(place_of(pass, (int2)(origin.x + first, origin.y), layer),
                  place_of(pass, (int2)(last, origin.y), layer));
}

/* Compares the three parts of places at once: each keeps its spare bit unless
 * the subtraction in it borrows.
 */
static inline bool
group_touches(uint2 box, uint2 places)
{
   const uint spare = PLACE_SPARE_BITS;

   return !(~((places.y + spare - box.x) & (box.y + (spare - places.x))) &
            spare);
}

/* A band's masks lie together, as a tile reads many. */
static inline global uint *
band_mask(constant struct mygpu_pass *pass, uint band, uint chunk)
{
   const uint index = band * pass->band_stride + chunk;

   return (global uint *)((global uchar *)pass->band_masks + 4 * index);
}

/* Gives lane i a word of every lane's bit 31 - i. Once each word is rotated by
 * its lane, every column of bits has only to move by its own number of lanes.
 */
static inline uint
transpose_bits(uint bits)
{
   const uint lane = mygpu_lane();
   const uint columns[] = {0xaaaaaaaa, 0xcccccccc, 0xf0f0f0f0, 0xff00ff00,
                           0xffff0000};

   bits = rotate(bits, lane + 1);
   for (uint i = 0; i < ARRAY_SIZE(columns); i++) {
      const uint theirs = mygpu_shuffle(bits, lane + (1 << i));

      bits ^= (bits ^ theirs) & columns[i];
   }

   return rotate(bits, lane);
}

/* Counts bits from the top. Takes the first and the end, which may be outside
 * the word. */
static inline uint
bit_range(int2 range)
{
   const uint2 shifts = min(as_uint2(max(range, 0)), 32u);

   return (uint)(0xfffffffful >> shifts.x) & ~(uint)(0xfffffffful >> shifts.y);
}

/* Takes the boxes of the lane's slot and of the group, in pixels. An empty one
 * starts past every band.
 */
static inline void
store_band_masks(constant struct mygpu_pass *pass, uint chunk, int4 slot,
                 int4 group)
{
   const int4 shifts = (int2)(pass->bands[0].shift, pass->bands[1].shift).xyxy;

   group >>= shifts;

   /* The group's columns are numbered first, and then its rows. */
   const int columns = group.z - group.x + 1,
             count = columns + group.w - group.y + 1;
   const int2 starts = (int2)(group.x, group.y - columns);
   int4 mine = (slot >> shifts) - starts.xyxy + (int4)(0, 0, 1, 1);

   for (int first = 0; first < count;
        first += MYGPU_WARP_SIZE, mine -= MYGPU_WARP_SIZE) {
      const uint mask = transpose_bits(bit_range(mine.xz) | bit_range(mine.yw));
      const int i = first + mygpu_lane();
      const uint band =
         i + (i < columns ? starts.x : starts.y + pass->bands[1].first);

      if (i < count)
         *band_mask(pass, band, chunk) = mask;
   }
}

static inline int4
bound_warp(int4 box)
{
   return (int4)(mygpu_reduce_min(box.x), mygpu_reduce_min(box.y),
                 mygpu_reduce_max(box.z), mygpu_reduce_max(box.w));
}

/* Each chunk's box, and its first and last layer. */
struct group_bounds {
   int4 boxes[MYGPU_GROUP_CHUNKS];
   uint2 layers[MYGPU_GROUP_CHUNKS];
};

/* Takes the box and the layer of each thread's slot. The whole block must call
 * this, and pass a barrier before it uses the same bounds again.
 */
static inline void
bin_group(constant struct mygpu_pass *pass, uint group, int4 box, uint layer,
          local struct group_bounds *bounds)
{
   const uint lane = mygpu_lane(), warp = mygpu_warp();
   const uint chunk = group * MYGPU_GROUP_CHUNKS + warp;
   uint2 layers = 0;

   bounds->boxes[warp] = bound_warp(box);
   if (pass->layers > 1) {
      const bool live = box.x <= box.z;
      const uint mask =
         transpose_bits(live ? 0x80000000u >> layer % MYGPU_LAYER_BANDS : 0);

      if (lane < pass->layers)
         *band_mask(pass, pass->bands[2].first + lane, chunk) = mask;
      bounds->layers[warp] = (uint2)(mygpu_reduce_min(live ? layer : SHRT_MAX),
                                     mygpu_reduce_max(live ? layer : 0));
   }
   mygpu_block_barrier();

   const int4 theirs = bounds->boxes[lane % MYGPU_GROUP_CHUNKS];
   const int4 all = bound_warp(theirs);

   if (pass->layers > 1) {
      layers = bounds->layers[lane % MYGPU_GROUP_CHUNKS];
      layers = (uint2)(mygpu_reduce_min(layers.x), mygpu_reduce_max(layers.y));
   }

   /* An empty box starts in the last layer, and ends in the first. */
   if (get_local_id(0) == 0) {
      pass->group_boxes[group] = (struct mygpu_group_box){
         all.x <= all.z ? place_of(pass, all.xy, layers.x)
                        : PLACE_LAST_LAYER << 16,
         place_of(pass, all.zw, layers.y),
      };
   }

   store_band_masks(pass, chunk, box, all);
}
