/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Small kernels round a pass, for what the host would have to wait to know. */

#include "kernels/assemble.h"
#include "kernels/block.h"

/* Takes room for as many whole primitives as all of a stream's buffers can
 * hold. Returns how many it has none for.
 */
static inline uint
reserve_feedback(global struct mygpu_draw *draw, uint stream, uint prims)
{
   const global struct mygpu_feedback_buffer *buffers =
      draw->state.counting->buffers;
   const uint corners = draw->state.setup->corners;
   uint used = 0, captured = prims;

   for (uint i = 0; i < MYGPU_FEEDBACK_BUFFERS; i++) {
      if (buffers[i].filled && buffers[i].stream == stream) {
         used |= 1 << i;
         captured = min(captured, sub_sat(buffers[i].size, *buffers[i].filled) /
                                     (corners * buffers[i].stride));
      }
   }

   for (uint left = used; left; left &= left - 1) {
      const uint i = mygpu_find_lsb(left);

      draw->capture_at[i] = *buffers[i].filled;
      *buffers[i].filled += captured * corners * buffers[i].stride;
   }

   draw->captured[stream] = used ? captured : 0;
   return used ? prims - captured : 0;
}

/* Numbers the primitives that a geometry shader made in a stream. */
static inline uint
sum_emitted(const global struct mygpu_draw *draw, global uchar *arena,
            uint stream, local uint *sums)
{
   const uint count =
      draw->shares[MYGPU_BACK].count * draw->state.gs->invocations;
   uint total = 0;

   for (uint first = 0; first < count; first += MYGPU_CALLER_THREADS) {
      const uint i = first + get_local_id(0);
      global uint *prims =
         &((global struct mygpu_gs_output *)(arena + gs_output_offset(draw, i)))
             ->prims[stream];
      const uint before = block_scan(i < count ? *prims : 0, sums, &total);

      if (i < count)
         *prims = before;
   }

   return total;
}

static inline void
count_stream(global struct mygpu_draw *draw, uint stream, uint prims)
{
   const uint dropped = reserve_feedback(draw, stream, prims);

   add_to_counter(draw, MYGPU_COUNT_GENERATED + stream, prims);
   add_to_counter(draw, MYGPU_COUNT_WRITTEN + stream, draw->captured[stream]);
   add_to_counter(draw, MYGPU_COUNT_DROPPED + stream, dropped);
   add_to_counter(draw, MYGPU_COUNT_ANY_DROPPED, dropped);
   if (draw->state.gs)
      add_to_counter(draw, MYGPU_COUNT_GS_PRIMS, prims);

   /* GL lets the clipper's output count what it removes. */
   if (stream == 0) {
      add_to_counter(draw, MYGPU_COUNT_CLIPPER_IN, prims);
      add_to_counter(draw, MYGPU_COUNT_CLIPPER_OUT, prims);
   }
}

static inline void
count_draw(global struct mygpu_draw *draw, global uchar *arena,
           local uint *sums)
{
   const global struct mygpu_gs_state *gs = draw->state.gs;
   const uint assembled = draw->shares[MYGPU_BACK].count;
   const bool leader = get_local_id(0) == 0;

   for (uint stream = 0; stream < (gs ? gs->streams : 1); stream++) {
      const uint prims =
         gs ? sum_emitted(draw, arena, stream, sums) : assembled;

      if (leader)
         count_stream(draw, stream, prims);
   }

   if (leader && gs)
      add_to_counter(draw, MYGPU_COUNT_GS, assembled * gs->invocations);
   if (leader && !draw->state.tess)
      add_to_counter(draw, MYGPU_COUNT_PRIMS, assembled);
}

/* One block, because each draw's feedback follows the last one's. */
KERNEL(MYGPU_CALLER_THREADS)
mygpu_count(constant struct mygpu_pass *pass, const global uint *list,
            uint count)
{
   local uint sums[BLOCK_WARPS];

   for (uint i = 0; i < count; i++) {
      if (draw_is_in_round(pass, MYGPU_BACK, list[i]))
         count_draw(&pass->draws[list[i]], pass->arena, sums);
   }
}

KERNEL(MYGPU_WARP_SIZE)
mygpu_make_moves(const global struct mygpu_move *moves, uint count)
{
   if (get_global_id(0) >= count)
      return;

   const struct mygpu_move move = moves[get_global_id(0)];
   ulong value = move.from ? *move.from : move.limit;

   if (move.flags & MYGPU_MOVE_TIME)
      value = mygpu_time() - (move.from ? value : 0);
   if (move.flags & MYGPU_MOVE_BOOLEAN)
      value = value != 0;
   value = min(value, move.limit);

   /* A buffer may be aligned to only one word. */
   ((global uint *)move.to)[0] = value;
   if (!(move.flags & MYGPU_MOVE_32_BITS))
      *(volatile global uint *)(move.to + 4) = value >> 32;
}
