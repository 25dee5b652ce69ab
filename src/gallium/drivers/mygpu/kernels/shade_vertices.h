/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Shades the vertices of a warp's primitives, a shared one only once. */

#pragma once

#include "kernels/assemble.h"

#define CHUNK_CORNERS (3 * MYGPU_CHUNK_SLOTS)
#define HASH_BUCKETS  256

struct vertex_table {
   /* Each corner's arguments. */
   uint2 keys[CHUNK_CORNERS];
   /* Some corner with each hash. */
   uchar buckets[HASH_BUCKETS];
   /* The corners to shade, and the place of each in that list. */
   uchar unique[CHUNK_CORNERS];
   uchar places[CHUNK_CORNERS];
};

/* Neighbouring indices never collide, and points in a patch seldom do. */
static inline uint
hash_vertex(uint2 key)
{
   const uint rest = (key.x / HASH_BUCKETS + key.y * 0x10001) * 0x9e3779b1;

   return (key.x + (rest >> 24)) % HASH_BUCKETS;
}

/* Finds for each corner the one that stands for all with its key. Keys that
 * lose their bucket to another try again.
 */
static inline void
find_owners(uint3 ids, uint input, uint corners,
            local struct vertex_table *table, uint owners[3])
{
   uint pending = (1u << corners) - 1, hashes[3];

   mygpu_warp_barrier();
   for (uint k = 0; k < 3; k++) {
      const uint2 key = (uint2)(pick(ids, k), input);

      table->keys[k * MYGPU_CHUNK_SLOTS + mygpu_lane()] = key;
      hashes[k] = hash_vertex(key);
   }

   do {
      mygpu_warp_barrier();
      for (uint k = 0; k < 3; k++) {
         if (pending & 1u << k)
            table->buckets[hashes[k]] = k * MYGPU_CHUNK_SLOTS + mygpu_lane();
      }
      mygpu_warp_barrier();

      for (uint k = 0; k < 3; k++) {
         if (pending & 1u << k) {
            owners[k] = table->buckets[hashes[k]];

            const uint2 theirs = table->keys[owners[k]];
            if ((theirs.x == pick(ids, k)) & (theirs.y == input))
               pending &= ~(1u << k);
         }
      }
   } while (mygpu_any(pending != 0));
}

/* Returns how many vertices there are, and each corner's place among them. They
 * are in their primitives' order, which subgroup operations can see.
 */
static inline uint
list_vertices(uint3 ids, uint input, uint corners,
              local struct vertex_table *table, uint3 *places)
{
   uint owners[3] = {0}, count = 0, place = 0;
   bool owns[3];

   find_owners(ids, input, corners, table, owners);

   for (uint k = 0; k < 3; k++) {
      owns[k] =
         k < corners && owners[k] == k * MYGPU_CHUNK_SLOTS + mygpu_lane();

      const uint all = mygpu_ballot(owns[k]);
      place += mygpu_rank(all);
      count += mygpu_bit_count(all);
   }

   for (uint k = 0; k < 3; k++) {
      if (owns[k]) {
         table->unique[place] = owners[k];
         table->places[owners[k]] = place;
      }
      place += owns[k];
   }
   mygpu_warp_barrier();

   *places = (uint3)(corners > 0 ? table->places[owners[0]] : 0,
                     corners > 1 ? table->places[owners[1]] : 0,
                     corners > 2 ? table->places[owners[2]] : 0);
   return count;
}

/* Where in the arena a chunk's vertices go, in x, and their positions, in y. */
struct vertex_room {
   uint2 start, stride;
};

static inline struct vertex_room
whole_vertices(const global struct mygpu_draw *draw, uint start)
{
   return (struct vertex_room){start, draw->state.setup->input_size};
}

/* Returns each corner's place in the room. A lane without a primitive has no
 * corners.
 */
static inline uint3
shade_vertices(const global struct mygpu_draw *draw, global uchar *arena,
               uint3 ids, uint input, uint corners, struct vertex_room room,
               local struct vertex_table *table)
{
   const uint64_t shader = draw->state.setup->input_shader;
   uint3 places;
   const uint count = list_vertices(ids, input, corners, table, &places);

   if (draw->state.counting && mygpu_lane() == 0)
      add_to_counter(draw, draw->state.tess ? MYGPU_COUNT_TES : MYGPU_COUNT_VS,
                     count);

   for (uint first = 0; first < count; first += MYGPU_WARP_SIZE) {
      const uint i = first + mygpu_lane();
      const uint2 key = table->keys[table->unique[min(i, count - 1)]];
      const uint2 output = room.start + i * room.stride;

      call_vertex_stage(
         shader, draw, arena, key.x, key.y,
         (uint2)(i < count ? output.x : MYGPU_IDLE_LANE, output.y));
   }
   mygpu_warp_barrier();

   return places;
}

/* The same for triangles, with no search for shared vertices. The live lanes
 * are the first, and nothing may count the shader's invocations.
 */
static inline uint3
shade_corners(const global struct mygpu_draw *draw, global uchar *arena,
              uint3 ids, uint input, bool live, struct vertex_room room)
{
   const uint64_t shader = draw->state.setup->input_shader;
   const uint3 places =
      mygpu_lane() + mygpu_bit_count(mygpu_ballot(live)) * (uint3)(0, 1, 2);

   for (uint k = 0; k < 3; k++) {
      const uint2 output = room.start + pick(places, k) * room.stride;

      call_vertex_stage(shader, draw, arena, pick(ids, k), input,
                        (uint2)(live ? output.x : MYGPU_IDLE_LANE, output.y));
   }
   mygpu_warp_barrier();

   return live ? places : 0;
}
