/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The geometry kernel takes every draw of a pass from indices to primitives
 * that are ready for the tiles. A warp handles one chunk of one draw.
 */

#include "kernels/fetch.h"
#include "kernels/setup_slot.h"
#include "kernels/shade_vertices.h"

/* A slot's primitive, with its vertices shaded. */
struct source {
   struct assembly assembly;
   /* Where in the arena its vertices are, and their positions. */
   uint3 at, positions;
   bool live;
   /* Its stream, and its number among the share's primitives in that. */
   uint stream, in_stream;
};

static inline struct vertex_room
room_of_chunk(constant struct mygpu_pass *pass,
              const global struct mygpu_draw *draw, uint chunk, uint first_slot)
{
   struct vertex_room room =
      whole_vertices(draw, input_vertices_offset(draw, first_slot));

   if (draw->survivors.drops_positions) {
      room.start =
         (uint2)(room.start.x - (3 * first_slot + 1) * MYGPU_POSITION_SIZE,
                 (global uchar *)&pass->prims[chunk * MYGPU_CHUNK_SLOTS] -
                    pass->arena);
      room.stride =
         (uint2)(room.stride.x - MYGPU_POSITION_SIZE, MYGPU_POSITION_SIZE);
   }

   return room;
}

static inline struct source
shade_source(const global struct mygpu_draw *draw, global uchar *arena,
             struct vertex_room room, uint prim, uint corners, bool amplified,
             local struct vertex_table *table)
{
   const bool live = prim < draw->shares[MYGPU_BACK].count;
   const struct assembly a = assemble(draw, arena, live ? prim : 0, amplified);
   const uint3 places =
      !draw->survivors.is_unshared
         ? shade_vertices(draw, arena, a.ids, a.input, live ? corners : 0, room,
                          table)
         : shade_corners(draw, arena, a.ids, a.input, live, room);

   return (struct source){
      .assembly = a,
      .at = room.start.x + places * room.stride.x,
      .positions = room.start.y + places * room.stride.y,
      .live = live,
      .in_stream = prim,
   };
}

/* An invocation has a place for the primitive that each vertex may complete. */
static inline struct source
emitted_source(const global struct mygpu_draw *draw, global uchar *arena,
               uint place)
{
   const global struct mygpu_setup_state *state = draw->state.setup;
   const global struct mygpu_gs_state *gs = draw->state.gs;
   const uint invocation = place / gs->prims,
              first = place - invocation * gs->prims;
   const uint last = first + state->corners - 1;
   const uint at = gs_output_offset(draw, invocation);
   const global struct mygpu_gs_output *output =
      (const global struct mygpu_gs_output *)(arena + at);
   struct source source = {.at = gs_output_offset(draw, 0),
                           .positions = gs_output_offset(draw, 0)};

   if (invocation >= draw->shares[MYGPU_BACK].count * gs->invocations ||
       last >= output->vertex_count)
      return source;

   const struct mygpu_gs_tag tag =
      ((const global struct mygpu_gs_tag *)(output + 1))[last];
   if (!tag.in_strip)
      return source;

   const uint i = tag.in_strip - 1;
   source.assembly = assemble_in_run(gs->output_mode, i, UINT_MAX,
                                     state->flags & MYGPU_SETUP_PROVOKE_FIRST);
   source.at = at + gs->vertices_offset +
               (first - i + source.assembly.ids) * state->vertex_size;
   source.positions = source.at;
   source.live = true;
   source.stream = tag.in_stream % MYGPU_STREAMS;
   source.in_stream =
      output->prims[source.stream] + tag.in_stream / MYGPU_STREAMS;
   return source;
}

static inline void
capture(const global struct mygpu_draw *draw, uint stream, uint prim,
        struct shaded v)
{
   const global struct mygpu_counting *counting = draw->state.counting;
   const uint corners = v.state->corners;

   for (uint i = 0; i < counting->word_count; i++) {
      const struct mygpu_feedback_word word = counting->words[i];
      const struct mygpu_feedback_buffer to = counting->buffers[word.buffer];

      for (uint k = 0; k < corners && to.stream == stream; k++) {
         const uint at = draw->capture_at[word.buffer] +
                         (prim * corners + k) * to.stride + word.offset;

         *(global float *)(to.address + at) =
            shaded_float(v, pick(v.at, k), word.source);
      }
   }
}

/* Reads what the provoking vertex decides for the whole primitive. */
static inline void
choose_target(struct shape *shape, struct shaded *v, uint provoking)
{
   const global struct mygpu_setup_state *state = v->state;

   shape->prim.depth.vertex = provoking;

   shape->prim.layer = state->first_layer;
   if (state->layer_offset) {
      shape->prim.layer +=
         min(as_uint(shaded_float(*v, provoking, state->layer_offset)),
             state->last_layer);
   }

   if (state->viewport_offset) {
      const uint index =
         as_uint(shaded_float(*v, provoking, state->viewport_offset));

      v->viewport_index = index < MYGPU_VIEWPORTS ? index : 0;
      v->viewport += v->viewport_index;
      shape->prim.viewport = v->viewport_index;
   }
}

/* Returns the box of this lane's slot, and sets its layer if it has one. */
static inline int4
process_chunk(constant struct mygpu_pass *pass, uint chunk,
              enum mygpu_geometry_kind kind, local struct vertex_table *table,
              local union polygon *polygon, uint *layer)
{
   const uint index = draw_of_chunk(pass, MYGPU_BACK, chunk);
   const global struct mygpu_draw *draw = &pass->draws[index];
   const global struct mygpu_share *share = &draw->shares[MYGPU_BACK];
   const global struct mygpu_setup_state *state = draw->state.setup;
   const uint first_slot = (chunk - share->first_chunk) * MYGPU_CHUNK_SLOTS;

   if (first_slot >= share->count * state->cost.slots)
      return NO_BOX;

   const bool plain = !(kind & MYGPU_GEOMETRY_GENERAL);
   const bool amplified = kind & MYGPU_GEOMETRY_AMPLIFIED;
   const struct topology t = {plain ? 3 : state->corners,
                              plain ? 1 : state->edges,
                              !plain && pass->depth.splat_capacity};
   const uint slot = first_slot + mygpu_lane();
   const uint prim = t.edges == 1 ? slot : slot / 3;
   const uint edge = slot - prim * t.edges;
   const struct source source =
      amplified && !plain && draw->state.gs
         ? emitted_source(draw, pass->arena, prim)
         : shade_source(draw, pass->arena,
                        room_of_chunk(pass, draw, chunk, first_slot), prim,
                        t.corners, amplified, table);
   struct shaded v = {state, state->viewports, pass->arena, source.at};

   if (!plain && source.live && edge == 0 &&
       source.in_stream < draw->captured[source.stream])
      capture(draw, source.stream, source.in_stream, v);

   if (!plain && (state->flags & MYGPU_SETUP_DISCARD))
      return NO_BOX;

   struct shape shape = new_shape(state);
   shape.prim.draw = index - draw->alike_before;
   shape.prim.extra = plain ? 0 : extra_offset(draw, slot);
   global struct mygpu_stipple *extra =
      (global struct mygpu_stipple *)(pass->arena + shape.prim.extra);
   struct mygpu_stipple stipple = {0};
   const bool live = source.live && source.stream == 0;
   int4 box = NO_BOX;

   if (mygpu_any(live)) {
      choose_target(&shape, &v, pick(v.at, source.assembly.provoking));
      *layer = shape.prim.layer;
      box = setup_slot(pass, draw, chunk * MYGPU_CHUNK_SLOTS + mygpu_lane(),
                       shape, v, source.positions, t, source.assembly, edge,
                       live, &stipple, polygon);
   }

   if (!plain && (state->flags & MYGPU_SETUP_LINE_STIPPLE) &&
       slot < share->count * state->cost.slots)
      *extra = stipple;
   return box;
}

/* Its variants are the masks of mygpu_geometry_kind. */
KERNEL(MYGPU_CALLER_THREADS)
mygpu_geometry(constant struct mygpu_joined_passes *passes,
               constant struct mygpu_fetch *fetch, uint kind__4)
{
   constant struct mygpu_pass *pass = &passes->rows[(uint)get_group_id(1)];
   local struct vertex_table tables[MYGPU_GROUP_CHUNKS];
   local union polygon polygons[MYGPU_GROUP_CHUNKS];
   /* Two sets, so that a warp may go on to its next group at once. */
   local struct group_bounds bounds[2];
   local uint last_fetch;

   fetch_uploads(fetch, &last_fetch);

   const uint warp = mygpu_warp();
   const uint chunks = pass->progress[MYGPU_BACK].chunks;

   for (uint i = get_group_id(0), turn = 0; i * MYGPU_GROUP_CHUNKS < chunks;
        i += get_num_groups(0), turn++) {
      const uint group = (kind__4 & MYGPU_GEOMETRY_GENERAL) && pass->backwards
                            ? (chunks - 1) / MYGPU_GROUP_CHUNKS - i
                            : i;
      const uint chunk = group * MYGPU_GROUP_CHUNKS + warp;
      uint layer = 0;
      const int4 box = chunk < chunks
                          ? process_chunk(pass, chunk, kind__4, &tables[warp],
                                          &polygons[warp], &layer)
                          : NO_BOX;

      bin_group(pass, group, box, layer, &bounds[turn % 2]);
   }
}
