/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The kernel for a pass whose draws only keep the least, or the greatest,
 * depth, as shadow maps do. Its first blocks take tiles, and the rest draw
 * splats and the shares of tiles that the first have left to them.
 *
 * A splat must wait for its tile's clear. A block therefore takes its number
 * from a counter as it starts, and waits only for blocks with lower numbers.
 * Those are running or done, in whatever order the GPU starts them.
 */

#include "kernels/depth_planes.h"
#include "kernels/depth_raster.h"
#include "kernels/depth_splats.h"

#define BLOCK_TILES (MYGPU_BLOCK_STRIPS * MYGPU_STRIP_TILES)

struct depth_shared {
   union {
      struct raster_shared raster;
      struct splat_shared splats[BLOCK_WARPS];
      struct plane_lists planes[MYGPU_BLOCK_STRIPS];
   };

   /* The block's number, the splats, and the round. */
   uint4 start;
   uint shares;
   /* For each tile, its origin, layer and enum raster_job. */
   int4 jobs[BLOCK_TILES];
};

/* The counters of blocks go on through a pass's rounds. */
static inline uint4
start_block(constant struct mygpu_depth_pass *pass)
{
   const uint blocks = get_num_groups(0);
   const uint2 counts =
      as_uint2(mygpu_atomic_add64((global ulong *)pass->work, 1ul << 32));
   const uint round = counts.y / blocks, block = counts.y - round * blocks;

   /* Every block has now read it, and the next round starts a new list. */
   if (block == blocks - 1)
      atomic_sub(&pass->work->splats, counts.x);

   return (uint4)(block, min(counts.x, pass->splat_capacity), round, 0);
}

static inline struct tile
depth_tile(constant struct mygpu_pass *pass, int2 origin, uint layer,
           uint format)
{
   return (struct tile){
      .pass = pass,
      .origin = origin,
      .size = SIDE,
      .layer = layer,
      .zs_format = format,
      .samples = 1,
      .stretch = STRETCH,
   };
}

/* One past the last has no tiles. */
static inline struct strip
numbered_strip(constant struct mygpu_pass *pass, uint index, uint format)
{
   constant struct mygpu_depth_pass *d = &pass->depth;
   const uint row = index / d->strips_in_row;
   const uint column = (index - row * d->strips_in_row) * d->strip_width;
   const uint layer = pass->layers > 1 ? row / d->rows : row >= d->rows;

   return (struct strip){
      .first = depth_tile(pass, (int2)(column, row - layer * d->rows) * SIDE,
                          layer, format),
      .index = row * d->columns + column,
      .tiles =
         layer < pass->layers ? min(d->strip_width, d->columns - column) : 0,
   };
}

/* One warp writes the tile's clear to memory. */
static inline void
clear_tile(struct tile t)
{
   const struct mygpu_attachment a = *depth_attachment(t.pass, t.layer);
   const uint stretches = SIDE / STRETCH, rows = MYGPU_WARP_SIZE / stretches;
   const int2 first = t.origin + (int2)(mygpu_lane() % stretches * STRETCH,
                                        mygpu_lane() / stretches);
   const int end = first.x * mygpu_zs_size(t.zs_format) < a.stride
                      ? min(t.origin.y + SIDE, (int)a.height)
                      : 0;
   global uchar *at = texel_address(&a, first, t.layer, t.zs_format);

   if (a.cleared == MYGPU_FULLY_CLEARED && end == t.origin.y + SIDE) {
      const struct zs_pixel zs = repeat_sample(a.clear.value, t.zs_format);

      for (uint y = 0; y < SIDE; y += rows)
         store_zs(at + y * a.stride, &zs, t.zs_format, STRETCH);
   } else {
      for (int y = first.y; y < end; y += rows, at += rows * a.stride) {
         const struct zs_pixel zs = load_cleared(&a, at, t.zs_format);

         store_zs(at, &zs, t.zs_format, STRETCH);
      }
   }
}

/* As this round finds it. Only a pass that clears makes a texture tiled. */
static inline struct mygpu_tile_state
first_state(struct tile t, uint index)
{
   const global struct mygpu_attachment *a = depth_attachment(t.pass, t.layer);
   struct mygpu_tile_state state = {
      .is_clear = t.pass->cleared && a->cleared,
      .clear_depth = repeat_sample(a->clear.value, t.zs_format).depth[0],
   };

   if (t.pass->depth.states && !t.pass->cleared)
      state = t.pass->depth.states[index];
   return state;
}

static inline void
say_ready(constant struct mygpu_depth_pass *pass, bool has_written)
{
   if (has_written)
      mygpu_release();
   mygpu_warp_barrier();
   if (mygpu_lane() == 0)
      atomic_inc(&pass->work->ready_warps);
}

/* Takes a bit for each tile that splats need and that is not in memory. */
static inline void
prepare_for_splats(struct strip s, uint tiles)
{
   for (uint left = tiles; left; left &= left - 1)
      clear_tile(tile_of_strip(s, mygpu_find_lsb(left)));

   say_ready(&s.first.pass->depth, tiles);
}

static inline global struct mygpu_tile_share *
share_list(constant struct mygpu_depth_pass *pass)
{
   return (global struct mygpu_tile_share *)&pass->splats[pass->splat_capacity];
}

static inline void
leave_shares(constant struct mygpu_depth_pass *pass, uint tile, uint prims)
{
   const uint count = prims > 3 * SHARE_SLICE ? MYGPU_TILE_SHARES
                      : prims > SHARE_SLICE + SHARE_SLICE / 2 ? 2
                                                              : 1;
   const uint first = atomic_add(&pass->work->shares, count);

   for (uint i = 0; i < count; i++)
      share_list(pass)[first + i] = (struct mygpu_tile_share){tile, i, count};
}

/* Takes the job of each of the first lanes' tiles. Returns 0 if its primitives
 * are kept, and otherwise about how many it has.
 */
static inline uint
keep_planes(struct strip s, struct mygpu_tile_state state, enum raster_job job,
            local struct plane_lists *lists)
{
   const uint planes = add_planes(s, state.planes, lists);
   const bool fit = planes <= MYGPU_TILE_PLANES;

   state.planes = fit ? planes : state.planes;
   state.is_clear &= fit && job != RASTER_AMONG_SPLATS;
   if (mygpu_lane() < s.tiles)
      s.first.pass->depth.states[s.index + mygpu_lane()] = state;

   return fit || mygpu_lane() >= s.tiles ? 0 : planes;
}

static_assert(2 * MYGPU_BLOCK_STRIPS == BLOCK_WARPS, "a strip has two warps");

/* For each strip, one warp clears for splats while another keeps planes. The
 * block then rasterises what is left. Its strips lie far apart, as such tiles
 * come in clumps.
 */
static inline void
draw_tiles(constant struct mygpu_pass *pass, uint block,
           local struct depth_shared *shared, uint format, bool greatest)
{
   const uint lane = mygpu_lane(), which = mygpu_warp() % MYGPU_BLOCK_STRIPS;
   const struct strip s =
      numbered_strip(pass, block + which * pass->depth.tile_blocks, format);
   enum raster_job job = RASTER_NOTHING;
   struct mygpu_tile_state state = {0};

   if (lane < s.tiles) {
      state = first_state(s.first, s.index + lane);
      job = pass->depth.splatted[s.index + lane] ? RASTER_AMONG_SPLATS
            : state.is_clear                     ? RASTER_OVER_CLEAR
                                                 : RASTER_OVER_MEMORY;
   }

   state.least = !greatest;

   /* Both warps have read the states before one writes them. */
   mygpu_block_barrier();

   if (mygpu_warp() >= MYGPU_BLOCK_STRIPS) {
      prepare_for_splats(
         s, mygpu_ballot(job == RASTER_AMONG_SPLATS && state.is_clear));
   } else {
      bool is_left = false;

      if (pass->depth.states && s.tiles) {
         const uint prims = keep_planes(s, state, job, &shared->planes[which]);

         is_left = prims && job == RASTER_AMONG_SPLATS && !shared->start.z;
         if (is_left)
            leave_shares(&pass->depth, s.index + lane, prims);
         job = prims && !is_left ? job : RASTER_NOTHING;
      }

      say_ready(&pass->depth, mygpu_any(is_left));
      if (lane < MYGPU_STRIP_TILES) {
         shared->jobs[which * MYGPU_STRIP_TILES + lane] =
            (int4)(tile_of_strip(s, lane).origin, s.first.layer, job);
      }
   }
   mygpu_block_barrier();

   for (uint left = mygpu_ballot(shared->jobs[lane % BLOCK_TILES].w) &
                    BITFIELD_MASK(BLOCK_TILES);
        left; left &= left - 1) {
      const int4 theirs = shared->jobs[mygpu_find_lsb(left)];

      rasterize_tile(depth_tile(pass, theirs.xy, theirs.z, format), theirs.w,
                     WHOLE_TILE, &shared->raster, greatest);
      mygpu_block_barrier();
   }
}

static inline void
wait_for_tiles(constant struct mygpu_depth_pass *pass,
               local struct depth_shared *shared)
{
   if (get_local_id(0) == 0) {
      const uint round = shared->start.z;
      const uint ready = (round + 1) * pass->tile_blocks * BLOCK_WARPS;

      while (atomic_or(&pass->work->ready_warps, 0) != ready)
         ;
      shared->shares = round ? 0 : atomic_or(&pass->work->shares, 0);
   }
   mygpu_block_barrier();
}

/* The block's number among those that draw splats, and how many do. Read anew,
 * these take no registers from rasterising, and four blocks fit an SM.
 */
static inline uint2
splatting_blocks(constant struct mygpu_depth_pass *pass,
                 const local struct depth_shared *shared)
{
   return (
      uint2)(shared->start.x - pass->tile_blocks,
             min((uint)get_num_groups(0) - pass->tile_blocks, shared->start.y));
}

/* The last blocks have the fewest splats, and so take the first shares. */
static inline void
draw_shares(constant struct mygpu_pass *pass, local struct depth_shared *shared,
            uint format, bool greatest)
{
   const uint2 blocks = splatting_blocks(&pass->depth, shared);

   for (uint i = blocks.y - 1 - blocks.x; i < shared->shares;
        i += splatting_blocks(&pass->depth, shared).y) {
      mygpu_acquire();

      const struct mygpu_tile_share share = share_list(&pass->depth)[i];
      const uint row = share.tile / pass->depth.columns;
      const int2 origin =
         (int2)(share.tile - row * pass->depth.columns, row) * SIDE;

      rasterize_tile(depth_tile(pass, origin, 0, format), RASTER_AMONG_SPLATS,
                     share, &shared->raster, greatest);
      mygpu_block_barrier();
   }
}

/* Its variants are the depth formats but none, and which depth is kept. */
KERNEL(MYGPU_CALLER_THREADS)
mygpu_depth_tile(constant struct mygpu_pass *pass, uint format__4,
                 uint greatest__2)
{
   local struct depth_shared shared;
   const uint format = format__4 + 1, tile_blocks = pass->depth.tile_blocks;

   if (get_local_id(0) == 0)
      shared.start = start_block(&pass->depth);
   mygpu_block_barrier();

   const uint block = shared.start.x;

   if (block < tile_blocks) {
      draw_tiles(pass, block, &shared, format, greatest__2);
   } else if (block - tile_blocks < shared.start.y) {
      wait_for_tiles(&pass->depth, &shared);
      draw_shares(pass, &shared, format, greatest__2);

      const uint2 warps = splatting_blocks(&pass->depth, &shared) * BLOCK_WARPS;

      draw_splats(pass, shared.start.y, warps.x + mygpu_warp(), warps.y,
                  &shared.splats[mygpu_warp()], format, greatest__2);
   }
}
