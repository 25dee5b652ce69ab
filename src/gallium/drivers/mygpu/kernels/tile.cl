/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The tile kernel: a block draws every primitive that touches its tile, a batch
 * at a time. They go in order (tile_rows.h), but for those that can have a
 * contest (tile_contest.h).
 */

#include "kernels/tile_contest.h"
#include "kernels/tile_hide.h"
#include "kernels/tile_memory.h"
#include "kernels/tile_rows.h"
#include "kernels/tile_split.h"
#include "kernels/tile_walk.h"

/* How far the block has got. Each warp keeps its own copy. */
struct progress {
   struct walk walk;
   /* How many primitives the tile has had in order. */
   uint seen;
   /* The series of the contest that is open, or 0. */
   uint open_series;
   /* Of the batch: its size, the first left to draw, and its contestants. */
   uint count, next;
   struct contestants contestants;
} MYGPU_ALIGNED;

struct tile_shared {
   union {
      struct entry entries[WALK_BATCH];
      struct contest_shared contest;
   };
   /* For each entry, the rows that it may touch, and for each row, those
    * entries. */
   uchar rows[WALK_BATCH];
   uchar row_entries[BLOCK_WARPS][WALK_BATCH];
   uint slots[WALK_BATCH];
   struct contestant_search search;
   struct warp_shared warps[BLOCK_WARPS];
   /* A call leaves the kernel too few registers for these. */
   struct progress progress[BLOCK_WARPS];
   struct walk_lists lists;
   uint crowds[BLOCK_WARPS];
   /* The first column, the width and the layer. */
   int3 part;
};

/* A call leaves the kernel too few registers to hold these throughout. */
static inline struct tile
recall_part(struct tile t, const local struct tile_shared *shared)
{
   t.first_column = shared->part.x;
   t.size = (int2)(shared->part.x + shared->part.y, MYGPU_TILE_HEIGHT);
   t.layer = shared->part.z;
   return t;
}

/* A warp's draw before its first, until it has loaded its rows and then after.
 */
#define NOT_LOADED (~0u)
#define NO_DRAW    (~1u)

/* Fewer primitives than this are quick enough to take in order. */
#define MIN_HIDING_BATCH 32

/* Some primitives must overlap once there have been more than samples. */
static inline bool
is_crowded(struct tile t, local struct progress *progress, uint count)
{
   const uint seen = progress->seen + count;

   mygpu_warp_barrier();
   progress->seen = seen;
   return count >= MIN_HIDING_BATCH && seen > part_samples(t);
}

static inline void
load_rows(struct tile t, struct warp_state *w)
{
   if (w->draw == NOT_LOADED) {
      transfer_rows(t, TILE_LOAD);
      w->draw = NO_DRAW;
   }
}

/* Takes a range of the batch. The whole block must call this. */
static inline void
draw_in_order(struct tile t, struct warp_state *w,
              local struct tile_shared *shared, uint start, uint end)
{
   const uint thread = get_local_id(0), count = end - start;
   local struct entry *entry = &shared->entries[thread];
   local uchar *list = shared->row_entries[mygpu_warp()];
   uint listed = 0, rows = 0;

   if (thread < count)
      rows = make_entry(recall_part(t, shared), shared->slots[start + thread],
                        entry);

   if (t.zs_format != MYGPU_ZS_NONE && t.tiling->hiding &&
       is_crowded(recall_part(t, shared), &shared->progress[mygpu_warp()],
                  count)) {
      load_rows(recall_part(t, shared), w);
      mygpu_block_barrier();
      if (rows && is_hidden(recall_part(t, shared), entry))
         rows = 0;
   }

   shared->rows[thread] = rows;
   mygpu_block_barrier();

   for (uint first = 0; first < count; first += MYGPU_WARP_SIZE) {
      const bool touches =
         shared->rows[first + mygpu_lane()] & BITFIELD_BIT(mygpu_warp());
      const uint lanes = mygpu_ballot(touches);

      if (touches)
         list[listed + mygpu_rank(lanes)] = first + mygpu_lane();
      listed += mygpu_bit_count(lanes);
   }
   mygpu_warp_barrier();

   if (listed)
      load_rows(recall_part(t, shared), w);

   for (uint done = 0; done < listed;)
      done += draw_entries(t, w, shared->entries, list + done, listed - done);
}

/* Every thread must have entered its primitives. */
static inline void
close_contest(struct tile t, struct warp_state *w,
              local struct tile_shared *shared)
{
   load_rows(recall_part(t, shared), w);

   /* Queued quads come first, and may yet write depths. */
   finish_draw(t, w);
   test_winners(recall_part(t, shared), &shared->contest);
   if (!(shared->contest.rules.flags & MYGPU_TEST_SHADE))
      return;

   const uint end = recall_part(t, shared).size.x / 2u;

   for (uint quad = shared->part.x / 2u; quad < end;) {
      if (!shade_some_winners(recall_part(t, shared), w, &shared->contest,
                              quad))
         quad += WARP_QUADS;
   }
}

static inline uint2
places_of(struct tile t)
{
   return places_across(t.pass, t.origin, t.first_column, t.size.x, t.layer);
}

static inline void
fetch_batch(struct tile t, local struct tile_shared *shared,
            local struct progress *progress)
{
   const uint open = progress->open_series;
   struct walk walk = progress->walk;
   uint slot;
   const uint count =
      walk_next_batch(t.pass, &walk, &shared->lists, places_of(t), &slot);
   struct contestants c = {count, count};

   shared->slots[get_local_id(0)] = slot;
   if (t.tiling->has_contests && count >= (open ? 1 : MIN_CONTESTANTS))
      c = find_contestants(t, slot, count, open, &shared->search);

   mygpu_warp_barrier();
   progress->walk = walk;
   progress->count = count;
   progress->next = 0;
   progress->contestants = c;
   mygpu_warp_barrier();
}

/* A batch has up to three ranges, and the second joins a contest. This draws
 * the next, or past the last only closes the contest.
 */
static inline void
draw_range(struct tile t, struct warp_state *w,
           local struct tile_shared *shared, local struct progress *progress)
{
   const uint thread = get_local_id(0), open = progress->open_series;
   const uint series = progress->next == progress->contestants.first &&
                             progress->next < progress->contestants.end
                          ? shared->search.series
                          : 0;

   mygpu_warp_barrier();
   progress->open_series = series;

   /* The entries take the contest's memory, so that is a step of its own. */
   if (open && open != series) {
      progress->open_series = 0;
      close_contest(t, w, shared);
      return;
   }

   const struct contestants c = progress->contestants;
   const uint start = progress->next;
   const uint end = series            ? c.end
                    : start < c.first ? c.first
                                      : progress->count;

   mygpu_warp_barrier();
   progress->next = end;

   if (!series) {
      draw_in_order(t, w, shared, start, end);
      return;
   }

   if (!open)
      open_contest(recall_part(t, shared), &shared->contest,
                   shared->search.draw);
   if (thread >= start && thread < end)
      enter_contest(recall_part(t, shared), &shared->contest,
                    shared->slots[thread]);
}

/* Whether the tile's last batch is drawn, and no contest is open. */
static inline bool
is_done(const local struct progress *progress)
{
   mygpu_warp_barrier();
   return (progress->next < WALK_BATCH) & (progress->next == progress->count) &
          !progress->open_series;
}

static inline void
draw_tile(struct tile t, local struct tile_shared *shared)
{
   local struct progress *progress = &shared->progress[mygpu_warp()];
   struct warp_state w = {.shared = &shared->warps[mygpu_warp()],
                          .draw = NOT_LOADED};

   if (!surely_untouched(t.pass, places_of(recall_part(t, shared)))) {
      *progress = (struct progress){.count = WALK_BATCH, .next = WALK_BATCH};

      for (;;) {
         mygpu_warp_barrier();
         if (progress->next == WALK_BATCH)
            fetch_batch(recall_part(t, shared), shared, progress);
         if (is_done(progress))
            break;

         draw_range(t, &w, shared, progress);
         if (is_done(progress))
            break;
         mygpu_block_barrier();
      }
   }

   if (w.draw != NOT_LOADED) {
      finish_draw(t, &w);
      transfer_rows(recall_part(t, shared), TILE_STORE);
   } else {
      transfer_rows(recall_part(t, shared), TILE_CLEAR);
   }

   if (t.samples > 1 && t.tiling->resolve.address)
      resolve_rows(recall_part(t, shared), w.draw != NOT_LOADED);
}

/* Draws the part of a tile that starts at the block's column, if one does. */
static inline void
draw_part(struct tile t, local struct tile_shared *shared)
{
   uint width = 1 << t.tiling->shift;

   if (t.tiling->splits && has_crowd(t, shared->crowds))
      width >>= t.tiling->splits;

   shared->part = (int3)(t.first_column, width, t.layer);
   mygpu_warp_barrier();
   if (!(t.first_column & (width - 1)))
      draw_tile(t, shared);
}

/* Steps by the size of the grid. Returns false at the end. */
static inline bool
next_block(struct tile *t, int2 step, int2 *pixel)
{
   pixel->x += get_num_groups(0) * step.x;
   if (pixel->x < t->pass->width)
      return true;

   *pixel =
      (int2)(get_group_id(0) * step.x, pixel->y + get_num_groups(1) * step.y);
   if (pixel->y < t->pass->height)
      return true;

   pixel->y = get_group_id(1) * step.y;
   t->layer += get_num_groups(2);
   return t->layer < t->pass->layers;
}

/* Its variants are the depth formats, and 1, 4 or 8 samples. */
KERNEL(MYGPU_CALLER_THREADS)
mygpu_tile(constant struct mygpu_pass *pass,
           constant struct mygpu_tiling *tiling, uint zs_format__5,
           uint samples__3)
{
   local struct tile_shared shared;
   const int2 step =
      (int2)(1 << (tiling->shift - tiling->splits), MYGPU_TILE_HEIGHT);
   int2 pixel = (int2)(get_group_id(0), get_group_id(1)) * step;
   struct tile t = {
      .pass = pass,
      .tiling = tiling,
      .layer = get_group_id(2),
      .zs_format = zs_format__5,
      .samples = samples__3 ? 4 * samples__3 : 1,
      .stretch = 1,
   };

   for (;;) {
      t.origin = (int2)(pixel.x & -(1 << tiling->shift), pixel.y);
      t.first_column = pixel.x - t.origin.x;
      draw_part(t, &shared);
      if (!tiling->looped)
         break;

      t = recall_part(t, &shared);
      pixel.x = t.origin.x + t.first_column;
      if (!next_block(&t, step, &pixel))
         break;
      mygpu_block_barrier();
   }
}
