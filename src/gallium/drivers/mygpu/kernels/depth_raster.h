/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A block rasterises one tile of a depth pass, into keys in shared memory. Each
 * lane has 4x4 pixels of a large primitive. A small one that is no splat, such
 * as a point, is drawn by one lane alone, with atomics.
 */

#pragma once

#include "kernels/depth_keep.h"
#include "kernels/tile_entry.h"
#include "kernels/tile_walk.h"

#define WARP_AREA ((int2)(8, 4) * STRETCH)

/* A primitive is small if its box has at most this many stretches of pixels. */
#define SMALL_STRETCHES 24

struct raster_shared {
   struct entry entries[WALK_BATCH];
   uchar is_large[WALK_BATCH];
   uint4 keys[SIDE][SIDE / STRETCH];
   struct walk_lists lists;
};

static inline void
apply_edges(const struct entry *entry, int2 pixel, uint flags, int *outside)
{
   apply_edge(outside, entry->edge0_box.xyz, pixel, 1, STRETCH);
   apply_edge(outside, entry->edge1_draw.xyz, pixel, 1, STRETCH);
   apply_edge(outside, entry->edge2.xyz, pixel, 1, STRETCH);
   if (flags & MYGPU_PRIM_QUAD)
      apply_edge(outside, entry->edge3.xyz, pixel, 1, STRETCH);
}

static inline void
find_keys(uint *keys, const struct entry *entry, int2 pixel, int row,
          const int *outside)
{
   const float2 corner = entry->corner + convert_float2(pixel);

   for (uint i = 0; i < STRETCH; i++) {
      const float z = sample_depth(entry->depth_slot.xyz, corner,
                                   (int2)(i, row) * PIXEL + PIXEL / 2);

      keys[i] = as_uint(mygpu_saturate(z)) | (outside[i] & SIGN);
   }
}

static inline void
keep_in_shared(local struct raster_shared *shared, const struct entry *entry,
               int2 pixel, const int *outside, bool greatest)
{
   local uint *to =
      (local uint *)&shared->keys[pixel.y][pixel.x / (uint)STRETCH];
   uint keys[STRETCH];

   find_keys(keys, entry, pixel, 0, outside);
   for (uint i = 0; i < STRETCH; i++) {
      if (greatest)
         atomic_max((local int *)to + i, (int)keys[i]);
      else
         atomic_min(to + i, keys[i]);
   }
}

static inline void
draw_small(const struct entry *entry, int4 box,
           local struct raster_shared *shared, bool greatest)
{
   const int first_x = box.x & -STRETCH;

   for (int2 pixel = (int2)(first_x, box.y); pixel.y <= box.w;) {
      int outside[STRETCH] = {0};

      apply_edges(entry, pixel, entry->flags, outside);
      if (any_inside(outside, STRETCH))
         keep_in_shared(shared, entry, pixel, outside, greatest);

      pixel = pixel.x + STRETCH <= box.z ? (int2)(pixel.x + STRETCH, pixel.y)
                                         : (int2)(first_x, pixel.y + 1);
   }
}

static inline int2
warp_corner(void)
{
   return (int2)(mygpu_warp() & 1, mygpu_warp() >> 1) * WARP_AREA;
}

static inline int2
lane_corner(void)
{
   return warp_corner() + (int2)(mygpu_lane() & 7, mygpu_lane() >> 3) * STRETCH;
}

static inline local uint4 *
lane_keys(local struct raster_shared *shared, uint row)
{
   return &shared->keys[lane_corner().y + row][lane_corner().x / (uint)STRETCH];
}

static inline void
cut_keys(uint keys[STRETCH][STRETCH], edge_function e, int2 corner)
{
   const int first = edge_at(e, corner);

   for (uint y = 0; y < STRETCH; y++) {
      const int row = edge_at((int3)(e.xy, first), (int2)(0, y));

      for (uint i = 0; i < STRETCH; i++)
         keys[y][i] |= edge_at((int3)(e.xy, row), (int2)(i, 0)) & SIGN;
   }
}

/* What else, beside the four edges, may cross a warp's pixels. */
#define CROSSED_BY_BOX BITFIELD_BIT(4)
#define CROSSED_RARELY BITFIELD_BIT(5)

static inline void
draw_large(const local struct entry *entry, uint crossed,
           local struct raster_shared *shared, bool greatest)
{
   const int2 corner = lane_corner();
   const edge_function edges[] = {entry->edge0_box.xyz, entry->edge1_draw.xyz,
                                  entry->edge2.xyz, entry->edge3.xyz};
   const int none[STRETCH] = {0};
   uint keys[STRETCH][STRETCH];

   for (uint y = 0; y < STRETCH; y++)
      find_keys(keys[y], entry, corner, y, none);

   for (uint i = 0; i < ARRAY_SIZE(edges); i++) {
      if (crossed & BITFIELD_BIT(i))
         cut_keys(keys, edges[i], corner);
   }

   if (crossed & CROSSED_BY_BOX) {
      for (uint y = 0; y < STRETCH; y++) {
         for (uint i = 0; i < STRETCH; i++)
            keys[y][i] |= box_margin(entry, corner + (int2)(i, y)) & SIGN;
      }
   }

   for (uint y = 0; y < STRETCH; y++) {
      local uint4 *stretch = lane_keys(shared, y);
      uint4 kept = *stretch;

      for (uint i = 0; i < STRETCH; i++)
         kept[i] = keep(kept[i], keys[y][i], greatest);
      *stretch = kept;
   }
}

/* These are few, so this favours short code. */
static inline void
draw_rare(struct tile t, const struct entry *entry,
          local struct raster_shared *shared, bool greatest)
{
   for (int2 pixel = lane_corner(); pixel.y < lane_corner().y + STRETCH;
        pixel.y++) {
      int outside[STRETCH];
      uint left = 0;

      for (uint i = 0; i < STRETCH; i++)
         left |= (apply_rare_rules(t, entry, pixel + (int2)(i, 0)) & 1) << i;
      for (uint i = 0; i < STRETCH; i++)
         outside[i] = ~left << (31 - i);

      apply_edges(entry, pixel, entry->flags, outside);
      keep_in_shared(shared, entry, pixel, outside, greatest);
   }
}

/* Returns a bit for each edge that crosses the warp's pixels, or the sign set
 * if those are all outside.
 */
static inline int
classify(const struct entry *entry)
{
   const int2 low = warp_corner(), high = low + WARP_AREA - 1;
   const int4 box = entry_box(entry);
   const int2 apart = (box.zw - low) | (high - box.xy);
   const edge_function edges[] = {entry->edge0_box.xyz, entry->edge1_draw.xyz,
                                  entry->edge2.xyz, entry->edge3.xyz};
   int outside = apart.x | apart.y;
   int crossed = entry->flags & ENTRY_BOX ? CROSSED_BY_BOX : 0;

   for (uint i = 0; i < ARRAY_SIZE(edges); i++) {
      const int2 range = edge_range(edges[i], low, high, 1);

      outside |= range.y;
      crossed |= range.x < 0 ? BITFIELD_BIT(i) : 0;
   }

   return crossed | (outside & SIGN) |
          (entry->flags & ENTRY_RARE & ~ENTRY_BOX ? CROSSED_RARELY : 0);
}

static inline void
draw_batch(struct tile t, local struct raster_shared *shared, uint slot,
           uint count, bool is_taken, bool greatest)
{
   const uint thread = get_local_id(0);
   struct entry mine;
   bool large = false;

   if (thread < count && is_taken && make_entry(t, slot, &mine)) {
      const int4 box = entry_box(&mine);

      large = (mine.flags & ENTRY_RARE) ||
              ((box.z >> 2) - (box.x >> 2) + 1) * (box.w - box.y + 1) >
                 SMALL_STRETCHES;
      if (large)
         shared->entries[thread] = mine;
      else
         draw_small(&mine, box, shared, greatest);
   }

   shared->is_large[thread] = large;
   mygpu_block_barrier();

   for (uint first = 0; first < count; first += MYGPU_WARP_SIZE) {
      const local struct entry *entries = &shared->entries[first];
      const int classes = shared->is_large[first + mygpu_lane()]
                             ? classify(&entries[mygpu_lane()])
                             : -1;

      for (uint left = mygpu_ballot(classes >= 0); left; left &= left - 1) {
         const uint i = mygpu_find_lsb(left),
                    crossed = mygpu_read_lane(classes, i);

         if (crossed & CROSSED_RARELY)
            draw_rare(t, &entries[i], shared, greatest);
         else
            draw_large(&entries[i], crossed, shared, greatest);
      }
   }
   mygpu_block_barrier();
}

/* Merges what was kept, if any, into the attachment, which is cleared first or
 * not. */
static inline void
store_kept(struct tile t, local struct raster_shared *shared, bool clear,
           bool drawn, bool greatest)
{
   const struct mygpu_attachment a = *depth_attachment(t.pass, t.layer);
   const int2 first = t.origin + lane_corner();
   const int rows =
      first.x * mygpu_zs_size(t.zs_format) < a.stride ? a.height - first.y : 0;

   for (int y = 0; y < STRETCH; y++) {
      global uchar *at =
         texel_address(&a, first + (int2)(0, y), t.layer, t.zs_format);

      if (y < rows) {
         struct zs_pixel zs = clear ? load_cleared(&a, at, t.zs_format)
                                    : load_zs(at, t.zs_format, STRETCH);

         const uint4 keys = *lane_keys(shared, y);

         for (uint i = 0; drawn && i < STRETCH; i++) {
            const float z = as_float(keys[i]);

            zs.depth[i] =
               keep(zs.depth[i], scale_depth(z, t.zs_format), greatest);
         }
         store_zs(at, &zs, t.zs_format, STRETCH);
      }
   }
}

/* The same for a tile that splats are being drawn to. A warp's atomics are on
 * one row at a time.
 */
static inline void
merge_kept(struct tile t, local struct raster_shared *shared, bool greatest)
{
   const struct mygpu_attachment a = *depth_attachment(t.pass, t.layer);

   for (int y = 0; y < WARP_AREA.y; y++) {
      const int2 pixel = warp_corner() + (int2)(mygpu_lane(), y);
      const int2 at = t.origin + pixel;
      const uint key = ((local uint *)shared->keys[pixel.y])[pixel.x];

      if (key != losing_key(greatest) && at.x < t.pass->width &&
          at.y < t.pass->height) {
         keep_in_memory(texel_address(&a, at, t.layer, t.zs_format),
                        as_float(key), t.pass->depth.stencil, t.zs_format,
                        greatest);
      }
   }
}

/* What a tile needs. */
enum raster_job {
   RASTER_NOTHING,
   RASTER_OVER_MEMORY,
   RASTER_OVER_CLEAR,
   RASTER_AMONG_SPLATS,
};

/* A tile's shares take turns with this many of its primitives. */
#define SHARE_SLICE 16

#define WHOLE_TILE ((struct mygpu_tile_share){.count = 1})

static inline void
rasterize_tile(struct tile t, enum raster_job job,
               struct mygpu_tile_share share,
               local struct raster_shared *shared, bool greatest)
{
   const uint place = place_of(t.pass, t.origin, t.layer);
   struct walk walk = {0};
   uint slot, count;
   bool drawn = false;

   for (uint y = 0; y < STRETCH; y++)
      *lane_keys(shared, y) = losing_key(greatest);

   /* A walk that finds anything has a barrier, which orders those stores. */
   do {
      count = walk_next_batch(t.pass, &walk, &shared->lists, place, &slot);
      if (count > share.index * SHARE_SLICE) {
         const uint slice = get_local_id(0) / SHARE_SLICE;

         draw_batch(t, shared, slot, count,
                    (slice & (share.count - 1)) == share.index, greatest);
         drawn = true;
      }
   } while (count == WALK_BATCH);

   if (drawn && job == RASTER_AMONG_SPLATS)
      merge_kept(t, shared, greatest);
   else if (drawn || job == RASTER_OVER_CLEAR)
      store_kept(t, shared, job == RASTER_OVER_CLEAR, drawn, greatest);
}
