/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The tile kernel for a pass whose draws only keep the least, or the greatest,
 * depth, as shadow maps do. Order cannot matter then, and rounding to the
 * depth format keeps it, so depths stay floats until the tile is stored.
 *
 * A lane holds 4x4 pixels in registers for large primitives. A small one is
 * drawn by one lane alone, with atomics on shared memory.
 */

#include "kernels/tile_entry.h"
#include "kernels/tile_memory.h"
#include "kernels/tile_walk.h"

#define SIDE      (1 << MYGPU_DEPTH_TILE_SHIFT)
#define RUN       4
#define WARP_AREA ((int2)(8, 4) * RUN)

/* A primitive is small if its box has at most this many runs of pixels. */
#define SMALL_RUNS 24

#define SIGN 0x80000000u

struct depth_shared {
   struct entry entries[WALK_BATCH];
   uchar is_large[WALK_BATCH];
   uint4 small[SIDE][SIDE / RUN];
   struct walk_lists lists;
};

/* Keys are the bits of depths from 0 to 1. One with its sign set never wins. */
static inline uint
keep(uint a, uint b, bool greatest)
{
   return greatest ? (uint)max((int)a, (int)b) : min(a, b);
}

static inline uint
losing_key(bool greatest)
{
   return as_uint(greatest ? 0.0f : 1.0f);
}

static inline void
find_keys(uint *keys, const struct entry *entry, int2 pixel, const int *outside)
{
   const float2 corner = entry->corner + convert_float2(pixel);

   for (uint i = 0; i < RUN; i++) {
      const float z = sample_depth(entry->depth_slot.xyz, corner,
                                   (int2)(i * PIXEL, 0) + PIXEL / 2);

      keys[i] = as_uint(mygpu_saturate(z)) | (outside[i] & SIGN);
   }
}

static inline void
keep_in_shared(local struct depth_shared *shared, const struct entry *entry,
               int2 pixel, const int *outside, bool greatest)
{
   local uint *to = (local uint *)&shared->small[pixel.y][pixel.x / (uint)RUN];
   uint keys[RUN];

   find_keys(keys, entry, pixel, outside);
   for (uint i = 0; i < RUN; i++) {
      if (greatest)
         atomic_max((local int *)to + i, (int)keys[i]);
      else
         atomic_min(to + i, keys[i]);
   }
}

static inline void
draw_small(const struct entry *entry, int4 box,
           local struct depth_shared *shared, bool greatest)
{
   const int first_x = box.x & -RUN;

   for (int2 pixel = (int2)(first_x, box.y); pixel.y <= box.w;) {
      int outside[RUN] = {0};

      apply_edges(entry, pixel, entry->flags, 1, RUN, outside);
      if (any_inside(outside, RUN))
         keep_in_shared(shared, entry, pixel, outside, greatest);

      pixel = pixel.x + RUN <= box.z ? (int2)(pixel.x + RUN, pixel.y)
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
   return warp_corner() + (int2)(mygpu_lane() & 7, mygpu_lane() >> 3) * RUN;
}

static inline void
draw_large(const struct entry *entry, bool crossed, uint flags,
           uint kept[RUN][RUN], bool greatest)
{
   for (uint y = 0; y < RUN; y++) {
      const int2 pixel = lane_corner() + (int2)(0, y);
      int outside[RUN] = {0};
      uint keys[RUN];

      if (crossed)
         apply_edges(entry, pixel, flags, 1, RUN, outside);

      find_keys(keys, entry, pixel, outside);
      for (uint i = 0; i < RUN; i++)
         kept[y][i] = keep(kept[y][i], keys[i], greatest);
   }
}

/* These are few, so this favours short code and goes through shared memory. */
static inline void
draw_rare(struct tile t, const struct entry *entry,
          local struct depth_shared *shared, bool greatest)
{
   for (int2 pixel = lane_corner(); pixel.y < lane_corner().y + RUN;
        pixel.y++) {
      int outside[RUN] = {0};

      apply_edges(entry, pixel, entry->flags, 1, RUN, outside);
      apply_rare_rules(t, entry, pixel, entry->flags, outside);
      keep_in_shared(shared, entry, pixel, outside, greatest);
   }
}

/* Returns the sign set if the warp's pixels are all outside, in x, and if any
 * may be, in y.
 */
static inline int2
classify(const struct entry *entry)
{
   const int2 low = warp_corner(), high = low + WARP_AREA - 1;
   const int4 box = entry_box(entry);
   const int2 apart = (box.zw - low) | (high - box.xy);
   const int2 range = edge_range(entry->edge0_box.xyz, low, high, 1) |
                      edge_range(entry->edge1_draw.xyz, low, high, 1) |
                      edge_range(entry->edge2.xyz, low, high, 1) |
                      edge_range(entry->edge3.xyz, low, high, 1);

   return (int2)(range.y | apart.x | apart.y, range.x);
}

static inline void
draw_batch(struct tile t, local struct depth_shared *shared, uint slot,
           uint count, uint kept[RUN][RUN], bool greatest)
{
   const uint thread = get_local_id(0);
   struct entry mine;
   bool large = false;

   if (thread < count && make_entry(t, slot, &mine)) {
      const int4 box = entry_box(&mine);

      large =
         (mine.flags & ENTRY_RARE) ||
         ((box.z >> 2) - (box.x >> 2) + 1) * (box.w - box.y + 1) > SMALL_RUNS;
      if (large)
         shared->entries[thread] = mine;
      else
         draw_small(&mine, box, shared, greatest);
   }

   shared->is_large[thread] = large;
   mygpu_block_barrier();

   for (uint first = 0; first < count; first += MYGPU_WARP_SIZE) {
      int2 outside = -1;

      if (shared->is_large[first + mygpu_lane()]) {
         const struct entry candidate = shared->entries[first + mygpu_lane()];
         outside = classify(&candidate);
      }

      const uint crossed = mygpu_ballot(outside.y < 0);

      for (uint left = mygpu_ballot(outside.x >= 0); left; left &= left - 1) {
         const struct entry entry =
            shared->entries[first + mygpu_find_lsb(left)];

         if (mygpu_any(entry.flags & ENTRY_RARE))
            draw_rare(t, &entry, shared, greatest);
         else if (!(crossed & left & -left))
            draw_large(&entry, false, 0, kept, greatest);
         else if (mygpu_any(entry.flags & MYGPU_PRIM_QUAD))
            draw_large(&entry, true, MYGPU_PRIM_QUAD, kept, greatest);
         else
            draw_large(&entry, true, 0, kept, greatest);
      }
   }
   mygpu_block_barrier();
}

/* Merges what was kept into the attachment's tile. */
static inline void
merge_kept(struct tile t, local struct depth_shared *shared,
           uint kept[RUN][RUN], bool greatest)
{
   const struct mygpu_tile_layout layout = t.pass->tiles[MYGPU_ZS_ATTACHMENT];

   for (uint y = 0; y < RUN; y++) {
      const int2 pixel = lane_corner() + (int2)(0, y);
      local uchar *at =
         (local uchar *)(size_t)(layout.offset + pixel.y * layout.pitch +
                                 pixel.x * mygpu_zs_size(t.zs_format));
      struct zs_pixel zs = load_zs(at, t.zs_format, RUN);
      uint small[RUN];

      vstore4(shared->small[pixel.y][pixel.x / (uint)RUN], 0, small);
      for (uint i = 0; i < RUN; i++) {
         const float z = as_float(keep(kept[y][i], small[i], greatest));

         zs.depth[i] =
            keep(zs.depth[i], stored_depth(z, t.zs_format), greatest);
      }
      store_zs(at, &zs, t.zs_format, RUN);
   }
}

/* Its variants are the depth formats but none, and which depth is kept. */
KERNEL(MYGPU_CALLER_THREADS)
mygpu_depth_tile(constant struct mygpu_pass *pass, uint format__4,
                 uint greatest__2)
{
   local struct depth_shared shared;
   const struct tile t = {
      .pass = pass,
      .origin = (int2)(get_group_id(0), get_group_id(1)) * SIDE,
      .size = SIDE,
      .layer = get_group_id(2),
      .zs_format = format__4 + 1,
      .samples = 1,
      .run = RUN,
   };
   const int3 origin = (int3)(t.origin, t.layer);
   struct walk walk = {0};
   uint kept[RUN][RUN], slot;

   for (uint y = 0; y < RUN; y++) {
      shared.small[lane_corner().y + y][lane_corner().x / (uint)RUN] =
         losing_key(greatest__2);
      for (uint i = 0; i < RUN; i++)
         kept[y][i] = losing_key(greatest__2);
   }

   for (uint count;
        (count = walk_next_batch(pass, &walk, &shared.lists, t.origin,
                                 t.origin + SIDE - 1, &slot));)
      draw_batch(t, &shared, slot, count, kept, greatest__2);

   if (!walk.slots.end) {
      transfer_tile(pass, origin, SIDE, TILE_CLEAR);
      return;
   }

   transfer_tile(pass, origin, SIDE, TILE_LOAD);
   mygpu_block_barrier();
   merge_kept(t, &shared, kept, greatest__2);
   mygpu_block_barrier();
   transfer_tile(pass, origin, SIDE, TILE_STORE);
}
