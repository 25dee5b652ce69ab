/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Finds a tile's primitives, in API order, by walking the boxes of groups,
 * chunks and slots. Each level's list is refilled only once it is used up, so
 * nothing can overflow.
 */

#pragma once

#include "kernels/block.h"
#include "kernels/pipeline.h"

#define WALK_BATCH MYGPU_CALLER_THREADS

/* The boxes that a thread tests at a time, and that the block does. */
#define WALK_WIDTH 4
#define WALK_STEP  (WALK_WIDTH * MYGPU_CALLER_THREADS)

struct walk_lists {
   uint groups[WALK_STEP], chunks[WALK_STEP];
   /* A ring, since a refill can pass the end of a batch. */
   uint slots[2 * WALK_STEP];
   uint sums[BLOCK_WARPS];
};

struct walk_cursor {
   uint next, end;
};

struct walk {
   uint next_group;
   struct walk_cursor groups, chunks, slots;
};

/* Compares both coordinates at once: each half keeps its top bit unless the
 * subtraction in it borrows.
 */
static inline bool
box_touches(uint2 box, int2 low, int2 high)
{
   const uint tops = 0x80008000;
   const uint first = low.x | low.y << 16, last = high.x | high.y << 16;

   return !(~((last + tops - box.x) & (box.y + (tops - first))) & tops);
}

static inline uint
group_count(constant struct mygpu_pass *pass)
{
   return DIV_ROUND_UP(pass->progress[MYGPU_BACK].chunks, MYGPU_GROUP_CHUNKS);
}

/* In a small pass each warp can tell alone, and with no barrier, that a tile
 * has nothing to draw.
 */
static inline bool
surely_untouched(constant struct mygpu_pass *pass, int2 low, int2 high)
{
   const uint groups = group_count(pass);

   return groups <= MYGPU_WARP_SIZE &&
          !mygpu_any(mygpu_lane() < groups &&
                     box_touches(
                        ((const global uint2 *)pass->group_boxes)[mygpu_lane()],
                        low, high));
}

/* Appends those of the thread's boxes that touch the tile: the ones from first
 * on, up to a number. Returns the list's new end.
 */
static inline uint
append_touching(local struct walk_lists *lists, local uint *list, uint end,
                const global struct mygpu_box *boxes, uint first, int count,
                int2 low, int2 high)
{
   uint touching = 0;

   if (count > 0) {
      const uint4 a = *(const global uint4 *)&boxes[first];
      const uint4 b = *(const global uint4 *)&boxes[first + 2];

      touching =
         box_touches(a.lo, low, high) | box_touches(a.hi, low, high) << 1 |
         box_touches(b.lo, low, high) << 2 | box_touches(b.hi, low, high) << 3;
      touching &= (1u << min(count, WALK_WIDTH)) - 1;
   }

   const uint found = mygpu_bit_count(touching);
   uint at = block_offset(found, lists->sums, &end);

   if (mygpu_any(found)) {
      at += mygpu_scan_add(found);
      for (uint i = 0; i < WALK_WIDTH; i++) {
         if (touching & BITFIELD_BIT(i))
            list[at++ % ARRAY_SIZE(lists->slots)] = first + i;
      }
   }
   mygpu_block_barrier();

   return end;
}

/* Gives each thread some children of the next parents in a list. Returns how
 * many.
 */
static inline int
take_children(const local uint *parents, struct walk_cursor *cursor,
              uint children, uint *first)
{
   const uint child = get_local_id(0) * WALK_WIDTH;
   const uint parent = cursor->next + child / children;
   const bool valid = parent < cursor->end;

   *first = parents[valid ? parent : 0] * children + child % children;
   cursor->next += WALK_STEP / children;
   return valid ? WALK_WIDTH : 0;
}

/* Returns the size of the next batch, which is 0 at the end, and each thread's
 * slot in it.
 */
static inline uint
walk_next_batch(constant struct mygpu_pass *pass, struct walk *w,
                local struct walk_lists *lists, int2 low, int2 high, uint *slot)
{
   const uint thread = get_local_id(0);
   const uint groups = group_count(pass);

   while (w->slots.end - w->slots.next < WALK_BATCH) {
      uint id;

      if (w->chunks.next < w->chunks.end) {
         const int count =
            take_children(lists->chunks, &w->chunks, MYGPU_CHUNK_SLOTS, &id);
         w->slots.end = append_touching(lists, lists->slots, w->slots.end,
                                        pass->slot_boxes, id, count, low, high);
      } else if (w->groups.next < w->groups.end) {
         const int count =
            take_children(lists->groups, &w->groups, MYGPU_GROUP_CHUNKS, &id);
         w->chunks.next = 0;
         w->chunks.end = append_touching(
            lists, lists->chunks, 0, pass->chunk_boxes, id, count, low, high);
      } else if (w->next_group < groups) {
         id = w->next_group + thread * WALK_WIDTH;
         w->next_group += WALK_STEP;
         w->groups.next = 0;
         w->groups.end =
            append_touching(lists, lists->groups, 0, pass->group_boxes, id,
                            groups - id, low, high);
      } else {
         break;
      }
   }

   const uint size = min(w->slots.end - w->slots.next, (uint)WALK_BATCH);
   *slot = lists->slots[(w->slots.next + thread) % ARRAY_SIZE(lists->slots)];
   w->slots.next += size;
   return size;
}
