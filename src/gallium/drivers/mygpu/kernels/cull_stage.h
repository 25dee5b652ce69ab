/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Brings the vertex IDs of a lot's triangles into shared memory. */

#pragma once

#include "kernels/assemble.h"
#include "kernels/cull_filter.h"

/* The places in the draw's indices of each corner of a lane's triangles. */
struct corner_walk {
   /* For the lot's first chunk, and how far they move with each after it. */
   uint3 first, step;
   /* A lane that runs out of triangles repeats that of this chunk. */
   uint last_chunk;
};

static inline struct corner_walk
walk_corners(const global struct mygpu_draw *draw, uint first_prim, uint prims)
{
   const uint lane = min(mygpu_lane(), prims - 1), mode = draw->mode;
   const bool provoke_first =
      draw->state.setup->flags & MYGPU_SETUP_PROVOKE_FIRST;
   const uint3 ids =
      assemble_in_run(mode, first_prim + lane, draw->count, provoke_first).ids;

   /* Every mode repeats within a chunk, and only the hub of a fan stays. */
   const uint step = MYGPU_CHUNK_SLOTS * vertices_per_triangle(mode);
   const bool fan = mode == MESA_PRIM_TRIANGLE_FAN || mode == MESA_PRIM_POLYGON;

   return (struct corner_walk){
      draw->start + ids,
      (uint3)(fan && !ids.x ? 0 : step, step, fan && !ids.z ? 0 : step),
      (prims - 1 - lane) / MYGPU_CHUNK_SLOTS,
   };
}

/* The host has checked that a culled draw's indices are in their buffer. */
static inline uint3
load_indices(const global uchar *indices, uint3 at, uint size)
{
   return (uint3)(load_index(indices, at.x, size),
                  load_index(indices, at.y, size),
                  load_index(indices, at.z, size));
}

static inline void
stage_sized(const global struct mygpu_draw *draw, struct corner_walk walk,
            uint first_chunk, uint prims, local struct cull_warp *warp,
            uint index_size)
{
   const global uchar *indices = draw->indices;
   const uint bias = draw->bias;
   uint3 ids[STAGED_CHUNKS];

   for (uint i = 0; i < STAGED_CHUNKS; i++) {
      const uint3 at =
         walk.first + walk.step * min(first_chunk + i, walk.last_chunk);

      ids[i] = index_size ? load_indices(indices, at, index_size) : at;
   }

   for (uint i = 0; i < STAGED_CHUNKS; i++) {
      const uint prim = (first_chunk + i) * MYGPU_CHUNK_SLOTS + mygpu_lane();

      warp->staged[i][mygpu_lane()] =
         (uint4)(bias + ids[i], prim < prims ? prim : NO_TRIANGLE);
   }
}

/* The same for full chunks of separate triangles, which need one address. */
static inline void
stage_list(const global struct mygpu_draw *draw, struct corner_walk walk,
           uint first_chunk, local struct cull_warp *warp, uint index_size)
{
   const uint first = first_chunk * MYGPU_CHUNK_SLOTS, bias = draw->bias;
   const global uchar *indices =
      draw->indices + (ulong)(walk.first.x + 3 * first) * index_size;
   uint3 ids[STAGED_CHUNKS];

   for (uint i = 0; i < STAGED_CHUNKS; i++) {
      ids[i] = load_indices(
         indices, 3 * i * MYGPU_CHUNK_SLOTS + (uint3)(0, 1, 2), index_size);
   }

   for (uint i = 0; i < STAGED_CHUNKS; i++) {
      warp->staged[i][mygpu_lane()] =
         (uint4)(bias + ids[i], first + i * MYGPU_CHUNK_SLOTS + mygpu_lane());
   }
}

static inline void
stage_chunks(const global struct mygpu_draw *draw, struct corner_walk walk,
             uint first_chunk, uint prims, local struct cull_warp *warp)
{
   const uint size = draw->index_size;
   const bool is_list =
      (draw->mode == MESA_PRIM_TRIANGLES) &
      ((first_chunk + STAGED_CHUNKS) * MYGPU_CHUNK_SLOTS <= prims);

   if (is_list & (size == 4))
      stage_list(draw, walk, first_chunk, warp, 4);
   else if (is_list & (size == 2))
      stage_list(draw, walk, first_chunk, warp, 2);
   else if (size == 4)
      stage_sized(draw, walk, first_chunk, prims, warp, 4);
   else if (size == 2)
      stage_sized(draw, walk, first_chunk, prims, warp, 2);
   else if (size == 1)
      stage_sized(draw, walk, first_chunk, prims, warp, 1);
   else
      stage_sized(draw, walk, first_chunk, prims, warp, 0);
}
