/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Finding a draw, and the parts of its share of the arena. */

#pragma once

#include "kernels/intrinsics.h"
#include "abi/cull.h"

/* Moves first on to the last of so many places i at which a condition holds.
 * It must hold up to there, and at none after. Each lane tries one place.
 */
#define WARP_SEARCH(first, places, i, condition)                               \
   for (uint step = (places), end = (first) + step; step > 1;) {               \
      step = DIV_ROUND_UP(step, MYGPU_WARP_SIZE);                              \
                                                                               \
      const uint i = (first) + mygpu_lane() * step;                            \
                                                                               \
      (first) += mygpu_find_msb(mygpu_ballot(i < end && (condition))) * step;  \
   }

/* The same for a lane alone. */
#define LANE_SEARCH(first, places, i, condition)                               \
   for (uint left = (places); left > 1; left -= left / 2) {                    \
      const uint i = (first) + left / 2;                                       \
                                                                               \
      (first) = (condition) ? i : (first);                                     \
   }

/* The same for a whole warp whose lanes' keys lie close together, in an array
 * that is in order. Each of a lane's own steps would wait for memory.
 */
#define NEARBY_SEARCH(first, places, i, element, key)                          \
   {                                                                           \
      const uint least = mygpu_reduce_min(key), most = mygpu_reduce_max(key);  \
                                                                               \
      WARP_SEARCH(first, places, i, (element) <= least);                       \
                                                                               \
      const uint rest = (places) - (first), i = (first) + mygpu_lane();        \
      const uint near =                                                        \
         mygpu_ballot(mygpu_lane() < rest && (element) <= most);               \
                                                                               \
      LANE_SEARCH(first, near == ~0u ? rest : mygpu_bit_count(near), i,        \
                  (element) <= (key));                                         \
   }

static inline uint
first_chunk_of(const global struct mygpu_draw *draw, uint level)
{
   return draw[draw->skipped_draws].shares[level].first_chunk;
}

/* The last draw that starts at or before a chunk. */
static inline uint
draw_of_chunk(constant struct mygpu_pass *pass, uint level, uint chunk)
{
   uint draw = pass->progress[level].first_draw;

   WARP_SEARCH(draw, pass->progress[level].end_draw - draw, i,
               first_chunk_of(&pass->draws[i], level) <= chunk);
   return draw;
}

static inline bool
draw_is_in_round(constant struct mygpu_pass *pass, uint level, uint draw)
{
   return draw >= pass->progress[level].first_draw &&
          draw < pass->progress[level].end_draw;
}

/* The front share is the runs, then any patches. */
static inline global struct mygpu_run *
draw_runs(const global struct mygpu_draw *draw, global uchar *arena)
{
   return (global struct mygpu_run *)(arena + draw->shares[MYGPU_FRONT].memory);
}

static inline uint
patch_offset(const global struct mygpu_draw *draw, uint patch)
{
   const global struct mygpu_share *share = &draw->shares[MYGPU_FRONT];

   return share->memory + share->count * sizeof(struct mygpu_run) +
          patch * draw->state.tess->patch_size;
}

/* The back share is the input vertices, each slot's extra bytes, and then the
 * geometry shader's inputs and outputs.
 */
static inline uint
input_vertices_offset(const global struct mygpu_draw *draw, uint lane)
{
   const global struct mygpu_setup_state *state = draw->state.setup;

   return draw->shares[MYGPU_BACK].memory +
          lane * state->input_corners * state->input_size;
}

/* Culling may have shown that no slot needs them. */
static inline bool
has_extra_bytes(const global struct mygpu_draw *draw)
{
   return !draw->survivors.lots | (draw->survivors.may_be_clipped != 0);
}

static inline uint
extra_offset(const global struct mygpu_draw *draw, uint slot)
{
   const global struct mygpu_setup_state *state = draw->state.setup;

   /* Without a geometry shader, the lane of each edge assembles its own. */
   const uint lanes =
      draw->shares[MYGPU_BACK].count * (draw->state.gs ? 1 : state->edges);

   return input_vertices_offset(draw, lanes) + slot * state->extra_size;
}

static inline uint
gs_input_offset(const global struct mygpu_draw *draw, uint prim)
{
   return extra_offset(draw, draw->shares[MYGPU_BACK].count *
                                draw->state.setup->cost.slots) +
          prim * sizeof(struct mygpu_gs_input);
}

static inline uint
gs_output_offset(const global struct mygpu_draw *draw, uint invocation)
{
   return gs_input_offset(draw, draw->shares[MYGPU_BACK].count) +
          invocation * draw->state.gs->output_size;
}

/* The instance of a share's item, in x, and its number there, in y. */
static inline uint2
locate_item(const global struct mygpu_share *share, uint item,
            uint per_instance)
{
   const uint left = per_instance - share->first;

   if (item < left)
      return (uint2)(share->instance, share->first + item);

   const uint whole = (item - left) / per_instance;
   return (uint2)(share->instance + 1 + whole,
                  item - left - whole * per_instance);
}

/* The instance of one of a culled draw's lots, in x, and the number there of
 * its first primitive, in y.
 */
static inline uint2
locate_lot(const global struct mygpu_draw *draw, uint lot, uint lot_shift)
{
   uint instance = 0;

   if (draw->instances > 1) {
      const uint per_instance = mygpu_lots_per_instance(draw->prims, lot_shift);

      instance = lot / per_instance;
      lot -= instance * per_instance;
   }
   return (uint2)(instance, lot << lot_shift);
}

/* The same for one of the survivors in its share. */
static inline uint2
locate_survivor(const global struct mygpu_draw *draw, uint item)
{
   const struct mygpu_survivors s = draw->survivors;
   const uint in_pass = s.before_lot[0] + draw->shares[MYGPU_BACK].first + item;
   uint lot = 0;

   NEARBY_SEARCH(lot, s.lots, i, s.before_lot[i], in_pass);

   const uint prim =
      s.lists[(lot << s.lot_shift) + in_pass - s.before_lot[lot]];
   return locate_lot(draw, lot, s.lot_shift) + (uint2)(0, prim);
}

/* Primitives are numbered as the program drew them, not as triangles. This
 * gives the number within a run of one that is assembled.
 */
static inline uint
primitive_id_in_run(uint mode, uint prim)
{
   const uint quads = 1 << MESA_PRIM_QUADS | 1 << MESA_PRIM_QUAD_STRIP;

   return mode == MESA_PRIM_POLYGON ? 0 : prim >> (quads >> mode & 1);
}

static inline uint
patches_per_instance(const global struct mygpu_draw *draw)
{
   return draw->count / draw->state.tess->input_vertices;
}

/*
 * The most indices whose runs surely fit the arena. A longer draw with restart
 * takes a round for each such window of each instance, and a window has the
 * runs that start in it.
 */
static inline uint
restart_window(constant struct mygpu_pass *pass,
               const global struct mygpu_draw *draw)
{
   return (pass->room_for_runs / (uint)sizeof(struct mygpu_run) - 1) *
          (mygpu_prim_corners(draw->mode) + 1);
}

static inline bool
has_windows(constant struct mygpu_pass *pass,
            const global struct mygpu_draw *draw)
{
   const uint window = restart_window(pass, draw);

   return (draw->restarts != 0) & (draw->count > window);
}

/* How many instances the front level's work in one round is for. */
static inline uint
instances_in_round(constant struct mygpu_pass *pass,
                   const global struct mygpu_draw *draw)
{
   const uint instances = draw->instances;
   const bool in_windows = has_windows(pass, draw);

   return ((draw->state.tess != NULL) | in_windows) ? 1 : instances;
}

/* The start and the end of one of a range's equal parts. The last may be empty.
 */
static inline uint2
part_of(uint2 range, uint part, uint parts)
{
   const uint length = range.y - range.x, size = length / parts + 1;
   const uint start = min((ulong)part * size, (ulong)length);

   return range.x + (uint2)(start, start + min(size, length - start));
}

static inline void
add_to_counter(const global struct mygpu_draw *draw, uint counter, ulong amount)
{
   const global struct mygpu_counting *counting = draw->state.counting;

   if (counting && counting->counters[counter])
      mygpu_atomic_add64(counting->counters[counter], amount);
}

static inline bool
condition_fails(struct mygpu_condition condition)
{
   return condition.value && (*condition.value != 0) == condition.skip_if;
}

/* Takes MYGPU_ARG_OUTPUT and MYGPU_ARG_POSITION together. A lane without work
 * passes MYGPU_IDLE_LANE as the first.
 */
static inline void
call_vertex_stage(uint64_t shader, const global struct mygpu_draw *draw,
                  global uchar *arena, uint id, uint input, uint2 output)
{
   mygpu_call(shader, (uint8)(as_uint2((ulong)draw), id, input, output.x,
                              as_uint2((ulong)arena), output.y));
}

/* Lowers the bound that the host had on a draw's primitives. */
static inline void
set_prim_count(global struct mygpu_draw *draw, uint prims)
{
   global struct mygpu_share *share = &draw->shares[MYGPU_BACK];

   draw->prims = prims;
   share->count = min((ulong)share->count, (ulong)prims * draw->instances);
}
