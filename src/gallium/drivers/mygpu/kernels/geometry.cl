/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The geometry kernel takes every draw of a pass from indices to primitives
 * that are ready for the tiles. A warp handles one chunk of one draw.
 */

#include "kernels/bands.h"
#include "kernels/block.h"
#include "kernels/setup_triangle.h"
#include "kernels/setup_wide.h"
#include "kernels/shade_vertices.h"
#include "kernels/sieve.h"
#include "kernels/splat.h"

/* What a draw's slots may become. In a plain pass these are constants. */
struct topology {
   /* As in mygpu_setup_state. */
   uint corners, edges;
   bool splats;
};

/* A slot's primitive, with its vertices shaded. */
struct source {
   struct assembly assembly;
   uint3 at;
   bool live;
   /* Its stream, and its number among the share's primitives in that. */
   uint stream, in_stream;
};

static inline struct source
shade_source(const global struct mygpu_draw *draw, global uchar *arena,
             uint first_slot, uint prim, uint corners, bool amplified,
             local struct vertex_table *table)
{
   const bool live = prim < draw->shares[MYGPU_BACK].count;
   const struct assembly a = assemble(draw, arena, live ? prim : 0, amplified);

   return (struct source){
      .assembly = a,
      .at = shade_vertices(draw, arena, a.ids, a.input, live ? corners : 0,
                           input_vertices_offset(draw, first_slot), table),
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
   struct source source = {.at = gs_output_offset(draw, 0)};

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

static inline bool
edge_is_drawn(struct shaded v, struct assembly a, uint mode, uint edge)
{
   const uint offset = v.state->edge_flag_offset;

   return (a.edges & BITFIELD_BIT(edge)) &&
          !(offset && mode_has_edge_flags(mode) &&
            shaded_float(v, pick(v.at, edge), offset) == 0);
}

static inline int4
store_shape(constant struct mygpu_pass *pass, uint slot,
            const struct shape *shape)
{
   const int4 box = (int4)(shape->low, shape->high);

   pass->prims[slot] = shape->prim;
   pass->slot_boxes[slot] = pack_box(box);
   return box;
}

/* What a slot becomes if it is not a filled triangle. */
struct wide_slot {
   uint fill, flags;
   float depth_offset;
};

/*
 * Returns the box, unless the triangle turns out to need no slot. The tests
 * come after the store, which frees enough registers for another block on each
 * SM. Culling has tested the samples of its survivors. The whole warp must call
 * this.
 */
static inline int4
store_triangle(constant struct mygpu_pass *pass, uint slot, struct shape *shape,
               struct shaded v, const struct outline *o, float depth_offset,
               bool live, bool survivor, bool splats)
{
   shape->prim.depth.at_origin += depth_offset;
   if (live)
      store_shape(pass, slot, shape);

   if (!survivor)
      live = live && solid_may_hit(shape);

   /* The vote keeps the other tests out of the way of small triangles. */
   const bool rough = o->clipped || !(shape->prim.flags & MYGPU_PRIM_SMALL);

   if (mygpu_any(live && rough) && live)
      refine_planes(&pass->prims[slot], v, o);
   if (splats)
      live &= !splat_triangle(pass, &pass->prims[slot], live && !o->clipped);
   return live ? (int4)(shape->low, shape->high) : NO_BOX;
}

/* Stores the triangle if it is filled, and returns its box. The whole warp must
 * call this.
 */
static inline int4
setup_triangle(constant struct mygpu_pass *pass,
               const global struct mygpu_draw *draw, uint slot,
               struct shape shape, struct shaded v, bool live,
               struct topology t, bool first_edge, struct wide_slot *wide,
               local union polygon *polygon)
{
   const global struct mygpu_setup_state *state = v.state;
   const struct clip_memory memory = {
      (global struct clipped_outline *)&pass->prims[slot],
      has_extra_bytes(draw) ? (global int2 *)(pass->arena + shape.prim.extra +
                                              sizeof(struct mygpu_stipple))
                            : NULL,
   };
   const bool filled = t.edges == 1;
   struct outline o;
   int4 box = NO_BOX;

   live = find_outline(&o, v, live, filled, memory, polygon);

   const long area = triangle_area(o.a.xy, o.b.xy, o.c.xy);
   const uint fill = live ? triangle_fill(state, area) : MYGPU_FILL_CULL;

   *wide =
      (struct wide_slot){fill, faces_front(state, area) ? MYGPU_PRIM_FRONT : 0};
   shape.prim.flags |= wide->flags;

   live =
      setup_solid(&shape, v, &o, area, fill == MYGPU_FILL_SOLID && first_edge);

   if (!filled || mygpu_any(live)) {
      set_triangle_planes(&shape, &o, area);
      set_vertices(&shape, v.at);
      if (state->offset_fills & BITFIELD_BIT(fill))
         wide->depth_offset = polygon_offset(state, shape.prim.depth, &o);
      box = store_triangle(pass, slot, &shape, v, &o, wide->depth_offset, live,
                           draw->survivors.lots, t.splats);
   }

   return box;
}

/* For a draw that has a slot for each primitive, counting through instances. */
static inline ulong
number_in_draw(const global struct mygpu_draw *draw, uint slot)
{
   const global struct mygpu_share *share = &draw->shares[MYGPU_BACK];

   return (ulong)share->instance * draw->prims + share->first +
          (slot - share->first_chunk * MYGPU_CHUNK_SLOTS);
}

/* Stores the slot's shape, if it has one, and returns its box. The whole warp
 * must call this.
 *
 * Neither this nor setup_triangle returns early. NIR would keep the result in a
 * variable that seems live round the kernel's loop, and across its calls.
 */
static inline int4
setup_slot(constant struct mygpu_pass *pass,
           const global struct mygpu_draw *draw, uint slot, struct shape shape,
           struct shaded v, struct topology t, struct assembly a, uint edge,
           bool live, struct mygpu_stipple *stipple,
           local union polygon *polygon)
{
   const uint corners = t.corners;
   struct wide_slot wide = {corners == 1 ? MYGPU_FILL_POINT : MYGPU_FILL_LINE,
                            MYGPU_PRIM_FRONT};
   int4 box = NO_BOX;

   shape.prim.primitive_id = a.primitive_id;
   live = live && !is_culled(v, corners);

   if (corners == 3) {
      box = setup_triangle(pass, draw, slot, shape, v, live, t, edge == 0,
                           &wide, polygon);
   }
   if (corners == 3 && t.edges > 1) {
      live = live && edge_is_drawn(v, a, draw->mode, edge);
      v.at = (uint3)(pick(v.at, edge), pick(v.at.yzx, edge), pick(v.at, edge));
   }

   if (corners < 3 || t.edges > 1) {
      shape.prim.flags |= wide.flags;
      stipple->restarts = a.restarts_stipple && edge == 0;

      live =
         live && (wide.fill == MYGPU_FILL_LINE
                     ? setup_line(&shape, v, stipple)
                     : wide.fill == MYGPU_FILL_POINT && setup_point(&shape, v));
      shape.prim.depth.at_origin += wide.depth_offset;
      if (live && draw->sieve)
         live = !is_sieved_out(draw->sieve, &shape, number_in_draw(draw, slot));
      if (live)
         box = store_shape(pass, slot, &shape);
   }

   return box;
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
         : shade_source(draw, pass->arena, first_slot, prim, t.corners,
                        amplified, table);
   struct shaded v = {state, state->viewports, pass->arena, source.at};

   if (!plain && source.live && edge == 0 &&
       source.in_stream < draw->captured[source.stream])
      capture(draw, source.stream, source.in_stream, v);

   if (!plain && (state->flags & MYGPU_SETUP_DISCARD))
      return NO_BOX;

   struct shape shape = new_shape(state);
   shape.prim.draw = index - draw->alike_before;
   shape.prim.extra = extra_offset(draw, slot);
   global struct mygpu_stipple *extra =
      (global struct mygpu_stipple *)(pass->arena + shape.prim.extra);
   struct mygpu_stipple stipple = {0};
   const bool live = source.live && source.stream == 0;
   int4 box = NO_BOX;

   if (mygpu_any(live)) {
      choose_target(&shape, &v, pick(v.at, source.assembly.provoking));
      *layer = shape.prim.layer;
      box =
         setup_slot(pass, draw, chunk * MYGPU_CHUNK_SLOTS + mygpu_lane(), shape,
                    v, t, source.assembly, edge, live, &stipple, polygon);
   }

   if (!plain && (state->flags & MYGPU_SETUP_LINE_STIPPLE) &&
       slot < share->count * state->cost.slots)
      *extra = stipple;
   return box;
}

/* Its variants are the masks of mygpu_geometry_kind. */
KERNEL(MYGPU_CALLER_THREADS)
mygpu_geometry(constant struct mygpu_joined_passes *passes, uint kind__4)
{
   constant struct mygpu_pass *pass = &passes->rows[(uint)get_group_id(1)];
   local struct vertex_table tables[MYGPU_GROUP_CHUNKS];
   local union polygon polygons[MYGPU_GROUP_CHUNKS];
   /* Two sets, so that a warp may go on to its next group at once. */
   local struct group_bounds bounds[2];
   const uint warp = mygpu_warp();
   const uint chunks = pass->progress[MYGPU_BACK].chunks;

   for (uint i = get_group_id(0), set = 0; i * MYGPU_GROUP_CHUNKS < chunks;
        i += get_num_groups(0), set ^= 1) {
      const uint group = (kind__4 & MYGPU_GEOMETRY_GENERAL) && pass->backwards
                            ? (chunks - 1) / MYGPU_GROUP_CHUNKS - i
                            : i;
      const uint chunk = group * MYGPU_GROUP_CHUNKS + warp;
      uint layer = 0;
      const int4 box = chunk < chunks
                          ? process_chunk(pass, chunk, kind__4, &tables[warp],
                                          &polygons[warp], &layer)
                          : NO_BOX;

      bin_group(pass, group, box, layer, &bounds[set]);
   }
}
