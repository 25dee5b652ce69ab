/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Drops the hidden primitives of a crowd before any warp has to take them in
 * order. A thread looks at one tiny primitive, which is hidden at a sample if
 * it is worse than the tile's depth, or than another of its opaque series.
 * Equal depths hide nothing, so what is left draws exactly the same.
 */

#pragma once

#include "kernels/block.h"
#include "kernels/tile_entry.h"

/* A part with more samples is not looked at, nor is a box with more pixels. */
#define MAX_HIDING_SAMPLES (2 * MYGPU_CALLER_THREADS)
#define MAX_HIDING_PIXELS  9

struct hiding_shared {
   /* For each sample, the best key of the one series that hides. */
   uint2 best[MAX_HIDING_SAMPLES / 2];
   uint series;
} MYGPU_ALIGNED;

static inline uint
part_samples(struct tile t)
{
   return (t.size.x - t.first_column) * MYGPU_TILE_HEIGHT * t.samples;
}

/* Keys are stored depths, flipped so that the greatest is the best. */
static inline uint
hiding_flip(struct tile t)
{
   return t.pass->hiding == MYGPU_KEEPS_LEAST_DEPTH ? INT_MAX : 0;
}

/* Samples that are not covered get a negative key. */
static inline void
find_hiding_keys(struct tile t, const struct entry *entry, int2 pixel,
                 int *keys)
{
   int outside[MYGPU_MAX_SAMPLES] = {0};
   float z[MYGPU_MAX_SAMPLES];

   apply_edge(outside, entry->edge0_box.xyz, pixel, t.samples, 1);
   apply_edge(outside, entry->edge1_draw.xyz, pixel, t.samples, 1);
   apply_edge(outside, entry->edge2.xyz, pixel, t.samples, 1);
   apply_edge(outside, entry->edge3.xyz, pixel, t.samples, 1);
   find_depths(z, entry->depth_slot.xyz, entry->corner + convert_float2(pixel),
               MYGPU_PRIM_MULTISAMPLE, t.samples);

   for (uint s = 0; s < t.samples; s++) {
      keys[s] =
         (scale_depth(mygpu_saturate(z[s]), t.zs_format) ^ hiding_flip(t)) |
         (outside[s] & INT_MIN);
   }
}

static inline local int *
best_keys(struct tile t, local struct hiding_shared *shared, int2 pixel)
{
   const uint width = t.size.x - t.first_column;

   return (local int *)shared->best +
          (pixel.y * width + pixel.x - t.first_column) * t.samples;
}

static inline void
offer_keys(struct tile t, const struct entry *entry,
           local struct hiding_shared *shared)
{
   const int4 box = entry_box(entry);

   for (int2 pixel = box.xy; pixel.y <= box.w;
        pixel = next_in_box(pixel, box)) {
      int keys[MYGPU_MAX_SAMPLES];

      find_hiding_keys(t, entry, pixel, keys);
      for (uint s = 0; s < t.samples; s++) {
         if (keys[s] >= 0)
            atomic_max(best_keys(t, shared, pixel) + s, keys[s]);
      }
   }
}

static inline bool
may_show(struct tile t, const struct entry *entry, bool in_series,
         local struct hiding_shared *shared)
{
   const int4 box = entry_box(entry);
   const uint points = min(t.samples, (uint)ZS_GROUP);
   bool shows = false;

   for (int2 pixel = box.xy; pixel.y <= box.w;
        pixel = next_in_box(pixel, box)) {
      int keys[MYGPU_MAX_SAMPLES];

      find_hiding_keys(t, entry, pixel, keys);
      for (uint first = 0; first < t.samples; first += points) {
         const struct zs_pixel zs =
            load_zs(zs_in_tile(t, pixel) + first * mygpu_zs_size(t.zs_format),
                    t.zs_format, points);

         for (uint s = 0; s < points; s++) {
            const int best = best_keys(t, shared, pixel)[first + s];

            shows |= keys[first + s] >= max((int)(zs.depth[s] ^ hiding_flip(t)),
                                            in_series ? best : 0);
         }
      }
   }

   return shows;
}

static inline bool
is_tiny(struct tile t, const struct entry *entry)
{
   const int4 box = entry_box(entry);

   return !(entry->flags & ENTRY_RARE) &&
          tested_samples(entry->flags, t.samples) == t.samples &&
          (box.z - box.x + 1) * (box.w - box.y + 1) <= MAX_HIDING_PIXELS;
}

/* Takes each thread's entry, if it is live, and returns whether it still is.
 * The tile must be loaded, and the whole block must call this.
 */
static inline bool
hide_entries(struct tile t, const local struct entry *entry, bool live,
             uint count, local struct hiding_shared *shared)
{
   const uint thread = get_local_id(0);
   const uint series =
      thread < count ? t.pass->draws[entry->edge1_draw.w].hiding_series : 0;

   /* The series in the middle of a batch is likely to be its longest. */
   if (thread == count / 2)
      shared->series = series;
   shared->best[thread] = 0;
   mygpu_block_barrier();

   const bool hideable = live && series && is_tiny(t, entry);
   const bool in_series =
      series == shared->series && series != MYGPU_HIDES_NOTHING;

   if (hideable && in_series)
      offer_keys(t, entry, shared);
   mygpu_block_barrier();

   if (hideable)
      live = may_show(t, entry, in_series, shared);
   return live;
}
