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

struct walk_lists {
   uint groups[WALK_BATCH], chunks[WALK_BATCH];
   /* A ring, since a refill can pass the end of a batch. */
   uint slots[2 * WALK_BATCH];
   uint counts[BLOCK_WARPS];
};

struct walk_cursor {
   uint next, end;
};

struct walk {
   uint next_group;
   struct walk_cursor groups, chunks, slots;
};

static inline bool
box_touches(struct mygpu_box box, int2 low, int2 high)
{
   return (box.x0 <= high.x) & (box.x1 >= low.x) & (box.y0 <= high.y) &
          (box.y1 >= low.y);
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
                     box_touches(pass->group_boxes[mygpu_lane()], low, high));
}

/* Appends the candidates whose boxes touch the tile. Returns the new end. */
static inline uint
append_touching(local struct walk_lists *lists, local uint *list, uint end,
                const global struct mygpu_box *boxes, uint candidate,
                bool valid, int2 low, int2 high)
{
   const bool touches = valid && box_touches(boxes[candidate], low, high);

   uint total;
   const uint at = end + block_rank(touches, lists->counts, &total);

   if (touches)
      list[at % ARRAY_SIZE(lists->slots)] = candidate;
   mygpu_block_barrier();

   return end + total;
}

/* Gives each thread one child of the next few parents in a list. */
static inline bool
take_child(const local uint *parents, struct walk_cursor *cursor, uint children,
           uint *child)
{
   const uint thread = get_local_id(0);
   const uint parent = cursor->next + thread / children;
   const bool valid = parent < cursor->end;

   *child = parents[valid ? parent : 0] * children + thread % children;
   cursor->next += WALK_BATCH / children;
   return valid;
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
         const bool valid =
            take_child(lists->chunks, &w->chunks, MYGPU_CHUNK_SLOTS, &id);
         w->slots.end = append_touching(lists, lists->slots, w->slots.end,
                                        pass->slot_boxes, id, valid, low, high);
      } else if (w->groups.next < w->groups.end) {
         const bool valid =
            take_child(lists->groups, &w->groups, MYGPU_GROUP_CHUNKS, &id);
         w->chunks.next = 0;
         w->chunks.end = append_touching(
            lists, lists->chunks, 0, pass->chunk_boxes, id, valid, low, high);
      } else if (w->next_group < groups) {
         id = w->next_group + thread;
         w->next_group += WALK_BATCH;
         w->groups.next = 0;
         w->groups.end =
            append_touching(lists, lists->groups, 0, pass->group_boxes, id,
                            id < groups, low, high);
      } else {
         break;
      }
   }

   const uint count = min(w->slots.end - w->slots.next, (uint)WALK_BATCH);
   *slot = lists->slots[(w->slots.next + thread) % ARRAY_SIZE(lists->slots)];
   w->slots.next += count;
   return count;
}
