/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Finds a tile's primitives in API order: first the groups whose boxes touch
 * it, then the slots of their chunks that are in all its bands. Each level's
 * list is refilled only once it is used up, so nothing can overflow.
 */

#pragma once

#include "kernels/bands.h"
#include "kernels/block.h"

#define WALK_BATCH MYGPU_CALLER_THREADS

/* The groups or chunks that a thread looks at in a step, and the block. */
#define WALK_WIDTH 4
#define WALK_STEP  (WALK_WIDTH * MYGPU_CALLER_THREADS)

struct walk_lists {
   uint groups[WALK_STEP];
   /* Each thread's chunks: their slots, the first's number, and how many slots
    * come before them.
    */
   uint4 masks[MYGPU_CALLER_THREADS];
   uint first_chunks[MYGPU_CALLER_THREADS], starts[MYGPU_CALLER_THREADS];
   uint sums[BLOCK_WARPS];
};

struct walk_cursor {
   uint next, end;
};

struct walk {
   uint next_group;
   struct walk_cursor groups, slots;
};

/* In a small pass each warp can tell alone, and with no barrier, that a tile
 * has nothing to draw.
 */
static inline bool
surely_untouched(constant struct mygpu_pass *pass, uint2 places)
{
   const uint groups = group_count(pass);

   return groups <= MYGPU_WARP_SIZE &&
          !mygpu_any(mygpu_lane() < groups &&
                     group_touches(
                        ((const global uint2 *)pass->group_boxes)[mygpu_lane()],
                        places));
}

/* A bit for each of a few groups from the first, which is aligned to them. */
static inline uint
touching_groups(constant struct mygpu_pass *pass, uint first, uint groups,
                uint2 places)
{
   uint touching = 0;

   if (first < groups) {
      const global uint4 *boxes =
         (const global uint4 *)&pass->group_boxes[first];
      const uint4 a = boxes[0], b = boxes[1];

      touching =
         group_touches(a.lo, places) | group_touches(a.hi, places) << 1 |
         group_touches(b.lo, places) << 2 | group_touches(b.hi, places) << 3;
      touching &= (1u << min(groups - first, (uint)WALK_WIDTH)) - 1;
   }

   return touching;
}

/* Lists those of the next groups that touch the tile. */
static inline void
find_groups(constant struct mygpu_pass *pass, struct walk *w,
            local struct walk_lists *lists, uint groups, uint2 places)
{
   const uint first = w->next_group + get_local_id(0) * WALK_WIDTH;
   const uint touching = touching_groups(pass, first, groups, places);

   w->next_group += WALK_STEP;
   w->groups = (struct walk_cursor){0};

   const uint found = mygpu_bit_count(touching);
   uint at = block_offset(found, lists->sums, &w->groups.end);

   if (mygpu_any(found)) {
      at += mygpu_scan_add(found);
      for (uint i = 0; i < WALK_WIDTH; i++) {
         if (touching & BITFIELD_BIT(i))
            lists->groups[at++] = first + i;
      }
   }
   mygpu_block_barrier();
}

static inline uint4
band_masks(constant struct mygpu_pass *pass, uint axis, uint band, uint chunk)
{
   return *(const global uint4 *)band_mask(
      pass, (axis ? pass->bands[axis].first : 0) + band, chunk);
}

/* A tile may have several columns of bands, and not all in the group's box. */
static inline uint4
column_masks(constant struct mygpu_pass *pass, uint2 places, uint group,
             uint chunk)
{
   uint4 masks = 0;

   if (places.x == places.y) {
      masks = band_masks(pass, 0, places.x & 0xff, chunk);
   } else {
      const struct mygpu_group_box box = pass->group_boxes[group];
      const uint last = min(places.y & 0xff, box.last & 0xff);

      /* A few at a time, so that their loads overlap. */
      for (uint band = max(places.x & 0xff, box.first & 0xff); band <= last;
           band += 4) {
         for (uint i = 0; i < 4; i++)
            masks |= band_masks(pass, 0, min(band + i, last), chunk);
      }
   }

   return masks;
}

/* For four chunks from one, of a group that touches the places. */
static inline uint4
slots_in_places(constant struct mygpu_pass *pass, uint2 places, uint group,
                uint chunk)
{
   uint4 masks = band_masks(pass, 1, places.x >> 8 & 0xff, chunk) &
                 column_masks(pass, places, group, chunk);

   if (pass->layers > 1)
      masks &= band_masks(pass, 2, (places.x >> 16) % MYGPU_LAYER_BANDS, chunk);
   return masks;
}

static inline uint
count_slots(uint4 masks)
{
   return mygpu_bit_count(masks.x) + mygpu_bit_count(masks.y) +
          mygpu_bit_count(masks.z) + mygpu_bit_count(masks.w);
}

/* Finds the tile's slots in the next listed groups. */
static inline void
find_slots(constant struct mygpu_pass *pass, struct walk *w,
           local struct walk_lists *lists, uint2 places)
{
   const uint thread = get_local_id(0), first = thread * WALK_WIDTH;
   const uint listed = w->groups.next + first / MYGPU_GROUP_CHUNKS;
   uint chunk = 0, found = 0;
   uint4 masks = 0;

   if (listed < w->groups.end) {
      const uint group = lists->groups[listed];

      chunk = group * MYGPU_GROUP_CHUNKS + first % MYGPU_GROUP_CHUNKS;
      masks = slots_in_places(pass, places, group, chunk);
      found = count_slots(masks);
   }

   w->groups.next += WALK_STEP / MYGPU_GROUP_CHUNKS;
   w->slots = (struct walk_cursor){0};

   uint start = block_offset(found, lists->sums, &w->slots.end);

   if (mygpu_any(found)) {
      start += mygpu_scan_add(found);
      lists->masks[thread] = masks;
      lists->first_chunks[thread] = chunk;
   }
   lists->starts[thread] = start;
   mygpu_block_barrier();
}

/* Where the set bit is that has n others below it. */
static inline uint
nth_bit(uint mask, uint n)
{
   uint above = 32;

   for (uint step = 16; step; step /= 2)
      above =
         mygpu_bit_count(mask << (above - step)) <= n ? above - step : above;
   return 32 - above;
}

/* The nth of the slots that were last found. */
static inline uint
found_slot(const local struct walk_lists *lists, uint n)
{
   const local uchar *starts = (const local uchar *)lists->starts;
   uint offset = 0;

   /* In bytes, which saves each step a shift. */
   for (uint step = sizeof(lists->starts) / 2; step >= sizeof(uint);
        step /= 2) {
      if (*(const local uint *)(starts + step + offset) <= n)
         offset += step;
   }

   const uint owner = offset / sizeof(uint);
   uint4 masks = lists->masks[owner];
   uint chunk = lists->first_chunks[owner];

   n -= lists->starts[owner];

   const uint first = mygpu_bit_count(masks.x);
   const uint two = first + mygpu_bit_count(masks.y);
   const bool upper = n >= two;

   masks.lo = upper ? masks.hi : masks.lo;
   n -= upper ? two : 0;

   const uint one = mygpu_bit_count(masks.x);
   const bool odd = n >= one;

   return (chunk + 2 * upper + odd) * MYGPU_CHUNK_SLOTS +
          nth_bit(odd ? masks.y : masks.x, odd ? n - one : n);
}

/* A pass of one group, such as a full-screen quad, has a thread for each slot.
 */
static inline uint
walk_only_group(constant struct mygpu_pass *pass,
                local struct walk_lists *lists, uint2 places, uint *slot)
{
   const uint chunk = mygpu_warp();
   uint mask = 0, size = 0;

   if (group_touches(*(const global uint2 *)pass->group_boxes, places)) {
      const uint4 masks = slots_in_places(pass, places, 0, chunk & -WALK_WIDTH);
      const uint2 pair = chunk & 2 ? masks.hi : masks.lo;

      mask = chunk & 1 ? pair.y : pair.x;
   }

   const bool touches = mask >> mygpu_lane() & 1;
   const uint place =
      block_offset(touches, lists->sums, &size) + mygpu_rank(mask);

   if (touches)
      lists->starts[place] = get_local_id(0);
   mygpu_block_barrier();

   *slot = get_local_id(0) < size ? lists->starts[get_local_id(0)] : 0;
   return size;
}

/* Returns the size of the next batch, which is 0 at the end, and each thread's
 * slot in it. Where bands are wider than tiles, a slot may miss the tile.
 */
static inline uint
walk_next_batch(constant struct mygpu_pass *pass, struct walk *w,
                local struct walk_lists *lists, uint2 places, uint *slot)
{
   const uint groups = group_count(pass);
   uint size = 0;

   if (groups == 1 && !w->next_group) {
      w->next_group = 1;
      return walk_only_group(pass, lists, places, slot);
   }

   *slot = 0;
   for (;;) {
      if (w->slots.next < w->slots.end) {
         const uint taken =
            min(w->slots.end - w->slots.next, WALK_BATCH - size);
         const uint mine = (uint)get_local_id(0) - size;

         if (mine < taken)
            *slot = found_slot(lists, w->slots.next + mine);

         w->slots.next += taken;
         size += taken;
         if (size == WALK_BATCH)
            return size;
      }

      if (w->groups.next >= w->groups.end && w->next_group >= groups)
         return size;

      if (w->groups.next >= w->groups.end)
         find_groups(pass, w, lists, groups, places);
      if (w->groups.end)
         find_slots(pass, w, lists, places);
   }
}
