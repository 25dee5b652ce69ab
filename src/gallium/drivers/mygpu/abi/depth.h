/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Records of a pass that only keeps the least or the greatest depth, and of the
 * tiled state that it can leave a texture in. Shared between C and OpenCL C.
 */

#pragma once

#include "abi/state.h"

/* Its tiles are square, and it stores whole stretches of pixels. */
#define MYGPU_DEPTH_TILE_SHIFT 6
#define MYGPU_DEPTH_STRETCH    4

/* What a draw's fragments do. */
enum mygpu_effect {
   MYGPU_KEEPS_LEAST_DEPTH = BITFIELD_BIT(0),
   MYGPU_KEEPS_GREATEST_DEPTH = BITFIELD_BIT(1),
   /* More than one of those, or anything else. */
   MYGPU_NEEDS_ORDER = BITFIELD_BIT(2),
};

/* A small triangle, which is drawn straight to memory and needs no slot. */
struct mygpu_splat {
   /* In subpixels: the first corner, and the others from there. */
   int32_t origin[2];
   int16_t sides[2][2];
   /* At the first corner, then the gradient. */
   float depth[3];
   uint16_t layer;
   uint8_t flags;
   /* It stands for one of 2^n runs of its rows: n, and above 2 bits the run. */
   uint8_t piece;
} MYGPU_ALIGNED;
MYGPU_ASSERT_SIZE(mygpu_splat, 32);

/* A block takes a few strips, each of this many tiles if planes are kept. */
#define MYGPU_STRIP_TILES  4
#define MYGPU_BLOCK_STRIPS 4

/* Stands for stencil values that differ, or that only the GPU knows. */
#define MYGPU_UNKNOWN_STENCIL 1

/* What the pass's blocks tell each other. It starts as zeros. */
struct mygpu_depth_work {
   /* These two are also read as one word. Splats past the capacity count. */
   uint32_t splats, started_blocks;
   /* How many warps have done their part to make the tiles ready for splats. */
   uint32_t ready_warps;
   /* Only the first round has any, as only there a splat comes with each. */
   uint32_t shares;
} __attribute__((aligned(8)));
MYGPU_ASSERT_SIZE(mygpu_depth_work, 16);

/* Where planes are kept, a tile with both splats and too many other primitives
 * is left to the blocks that draw splats, in up to this many shares. Their list
 * follows the splats.
 */
#define MYGPU_TILE_SHARES 4

struct mygpu_tile_share {
   uint32_t tile;
   /* Its number, and how many the tile has, which is a power of two. */
   uint16_t index, count;
} __attribute__((aligned(8)));
MYGPU_ASSERT_SIZE(mygpu_tile_share, 8);

/* The most primitives that a tile can keep as planes. */
#define MYGPU_TILE_PLANES 15

/* A texel is the best of its base and of those planes that cover it. Zeros say
 * that the tile is just what is in memory.
 */
struct mygpu_tile_state {
   uint8_t planes;
   /* Whether the least depth is the best. */
   uint8_t least;
   /* If set, the base is the clear's depth, as stored, and not in memory. */
   uint16_t is_clear;
   uint32_t clear_depth;
} __attribute__((aligned(8)));
MYGPU_ASSERT_SIZE(mygpu_tile_state, 8);

/* A primitive that was not rasterised, from its tile's corner. */
struct mygpu_tile_plane {
   /* Three edge functions, each followed by a word: the corner's x and y from
    * the depth's origin, as floats, and then a box that cuts it or 0.
    */
   int32_t edges[3][4];
   float depth[3];
} MYGPU_ALIGNED;
MYGPU_ASSERT_SIZE(mygpu_tile_plane, 64);

/* A texture's states come first, and then room for each tile's planes. */
static inline uint32_t
mygpu_tile_planes_offset(uint32_t tiles, uint32_t tile)
{
   const uint32_t size = sizeof(struct mygpu_tile_plane);

   return ALIGN_POT(tiles * (uint32_t)sizeof(struct mygpu_tile_state), size) +
          tile * MYGPU_TILE_PLANES * size;
}

static inline uint32_t
mygpu_depth_tiles_across(uint32_t pixels)
{
   return DIV_ROUND_UP(pixels, 1u << MYGPU_DEPTH_TILE_SHIFT);
}

struct mygpu_depth_pass {
   DEVICE(struct mygpu_depth_work) work;
   /* For each tile, whether a splat may touch it. These start as zeros too. */
   DEVICE(uint8_t) splatted;
   DEVICE(struct mygpu_splat) splats;
   /* Null unless the attachment is left tiled. */
   DEVICE(struct mygpu_tile_state) states;
   /* 0 in a pass of any other kind. */
   uint32_t splat_capacity;
   /* In tiles. */
   uint32_t columns, rows, strip_width;
   uint32_t strips_in_row;
   /* The top byte of every sample of Z24_S8, in place. */
   uint32_t stencil;
   /* The launch's other blocks draw splats. */
   uint32_t tile_blocks;
};
MYGPU_ASSERT_SIZE(mygpu_depth_pass, 64);
