/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The geometry kernel takes every draw of a pass from indices to primitives
 * that are ready for the tiles. A warp handles one chunk of one draw.
 */

#include "kernels/assemble.h"
#include "kernels/block.h"
#include "kernels/setup_triangle.h"
#include "kernels/setup_wide.h"

#define CHUNK_CORNERS (3 * MYGPU_CHUNK_SLOTS)
#define HASH_BUCKETS  256

/* Finds the corners of a chunk that share a vertex. */
struct vertex_table {
   /* Each corner's vertex and instance. */
   uint2 keys[CHUNK_CORNERS];
   /* Some corner with each hash. A collision only shades a vertex twice. */
   uchar buckets[HASH_BUCKETS];
   /* The corners to shade, and the place of each in that list. */
   uchar unique[CHUNK_CORNERS];
   uchar places[CHUNK_CORNERS];
};

static inline uint
hash_vertex(uint2 key)
{
   return (key.x + (key.x / HASH_BUCKETS + key.y) * 83) % HASH_BUCKETS;
}

static inline const global struct mygpu_draw *
draw_of_chunk(constant struct mygpu_pass *pass, uint group, uint chunk)
{
   /* Each draw has a chunk, so the rest of the group's follow its first. */
   const uint first = pass->group_draws[group];
   const uint mine = first + mygpu_lane();
   const bool started = mygpu_lane() < MYGPU_GROUP_CHUNKS &&
                        mine < pass->draw_count &&
                        pass->draws[mine].first_chunk <= chunk;

   return &pass->draws[first + mygpu_bit_count(mygpu_ballot(started)) - 1];
}

/* Returns how many vertices there are, and each corner's place among them. */
static inline uint
list_vertices(const global struct mygpu_draw *draw, struct assembly a,
              bool live, local struct vertex_table *table, uint3 *places)
{
   const uint corners = mygpu_prim_corners(draw->mode);
   uint2 keys[3];
   uint owners[3], count = 0;

   for (uint k = 0; k < 3; k++) {
      const uint corner = k * MYGPU_CHUNK_SLOTS + mygpu_lane();

      if (live && k < corners) {
         keys[k] =
            (uint2)(fetch_vertex_id(draw, pick(a.elements, k)), a.instance);
         table->keys[corner] = keys[k];
         table->buckets[hash_vertex(keys[k])] = corner;
      }
   }
   mygpu_warp_barrier();

   for (uint k = 0; k < 3; k++) {
      const uint corner = k * MYGPU_CHUNK_SLOTS + mygpu_lane();
      bool owns = false;

      if (live && k < corners) {
         const uint other = table->buckets[hash_vertex(keys[k])];
         const uint2 key = table->keys[other];

         owners[k] = key.x == keys[k].x && key.y == keys[k].y ? other : corner;
         owns = owners[k] == corner;
      }

      const uint all = mygpu_ballot(owns);
      if (owns) {
         table->unique[count + mygpu_rank(all)] = corner;
         table->places[corner] = count + mygpu_rank(all);
      }
      count += mygpu_bit_count(all);
   }
   mygpu_warp_barrier();

   *places = 0;
   if (live) {
      *places = table->places[owners[0]];
      if (corners > 1)
         places->y = table->places[owners[1]];
      if (corners > 2)
         places->z = table->places[owners[2]];
   }

   return count;
}

/* Returns where in the arena each corner's vertex is. */
static inline uint3
shade_vertices(const global struct mygpu_draw *draw, uint chunk_in_draw,
               struct assembly a, bool live, local struct vertex_table *table)
{
   const global struct mygpu_setup_state *state = draw->state.setup;
   const uint base = draw->vertices + chunk_in_draw * MYGPU_CHUNK_SLOTS *
                                         mygpu_prim_corners(draw->mode) *
                                         state->vertex_size;
   uint3 places;
   const uint count = list_vertices(draw, a, live, table, &places);

   for (uint first = 0; first < count; first += MYGPU_WARP_SIZE) {
      /* The call needs the whole warp, so spare lanes repeat a vertex. */
      const uint i = min(first + mygpu_lane(), count - 1);

      mygpu_call(state->vertex_shader,
                 (uint8)(as_uint2((ulong)draw), table->keys[table->unique[i]],
                         base + i * state->vertex_size, 0, 0, 0));
   }
   mygpu_warp_barrier();

   return base + places * state->vertex_size;
}

static inline void
capture(const global struct mygpu_draw *draw, uint prim, struct shaded v)
{
   const global struct mygpu_counting *counting = draw->state.counting;
   const uint corners = mygpu_prim_corners(draw->mode);

   for (uint i = 0; i < counting->word_count; i++) {
      const struct mygpu_feedback_word word = counting->words[i];
      const struct mygpu_feedback_buffer to = counting->buffers[word.buffer];

      for (uint k = 0; k < corners; k++) {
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

/* Returns whether the slot has a shape. The whole warp must call this. */
static inline bool
setup_slot(struct shape *shape, struct shaded v, struct assembly a, uint mode,
           uint edge, bool live, global struct mygpu_stipple *extra,
           local struct clip_point *polygon)
{
   const global struct mygpu_setup_state *state = v.state;
   const bool stippled = live && (state->flags & MYGPU_SETUP_LINE_STIPPLE);
   const uint corners = mygpu_prim_corners(mode);
   uint fill = corners == 1 ? MYGPU_FILL_POINT : MYGPU_FILL_LINE;
   bool front = true;
   float offset = 0;

   shape->prim.depth.vertex = pick(v.at, a.provoking);
   shape->prim.flags =
      (state->flags & MYGPU_SETUP_MULTISAMPLE ? MYGPU_PRIM_MULTISAMPLE : 0) |
      (state->flags & MYGPU_SETUP_BOTTOM_EDGE ? MYGPU_PRIM_BOTTOM_EDGE : 0);

   if (corners == 3) {
      struct outline o;
      live = find_outline(&o, v, live, (global int2 *)(extra + 1), polygon);

      const long area = triangle_area(o.a.xy, o.b.xy, o.c.xy);
      front = (area < 0) == !!(state->flags & MYGPU_SETUP_FRONT_CCW);
      fill = front ? state->front_fill : state->back_fill;
      live &= fill != MYGPU_FILL_CULL;

      set_triangle_planes(shape, &o, area);
      set_vertices(shape, v.at);
      if (state->offset_fills & BITFIELD_BIT(fill))
         offset = polygon_offset(state, shape->prim.depth, o.max_z);

      if (live && fill == MYGPU_FILL_SOLID) {
         live = edge == 0 && setup_solid(shape, state, &o, area);
      } else if (live) {
         live = edge_is_drawn(v, a, mode, edge);
         v.at =
            (uint3)(pick(v.at, edge), pick(v.at.yzx, edge), pick(v.at, edge));
      }
   }

   uint pixels = 0;
   if (live && fill == MYGPU_FILL_LINE)
      live = setup_line(shape, v, &pixels);
   else if (live && fill == MYGPU_FILL_POINT)
      live = setup_point(shape, v);

   if (stippled)
      *extra = (struct mygpu_stipple){pixels, a.restarts_stipple && edge == 0};

   shape->prim.depth.at_origin += offset;
   shape->prim.flags |= front ? MYGPU_PRIM_FRONT : 0;
   return live;
}

/* Returns whether this lane's slot has a shape. */
static inline bool
process_chunk(constant struct mygpu_pass *pass, uint group, uint chunk,
              struct shape *shape, local struct vertex_table *table,
              local struct clip_point *polygon)
{
   const global struct mygpu_draw *draw = draw_of_chunk(pass, group, chunk);
   const global struct mygpu_setup_state *state = draw->state.setup;
   const uint chunk_in_draw = chunk - draw->first_chunk;
   const uint slot = chunk_in_draw * MYGPU_CHUNK_SLOTS + mygpu_lane();
   const uint prim = state->slots_per_prim == 1 ? slot : slot / 3;
   const uint edge = slot - prim * state->slots_per_prim;
   const bool live = prim < draw->prims;

   if (!mygpu_any(live))
      return false;

   const struct assembly a = assemble(draw, pass->arena, live ? prim : 0,
                                      state->flags & MYGPU_SETUP_PROVOKE_FIRST);
   const struct shaded v = {
      state,
      pass->arena,
      shade_vertices(draw, chunk_in_draw, a, live, table),
   };

   if (prim < draw->captured && edge == 0)
      capture(draw, prim, v);

   if (state->flags & MYGPU_SETUP_DISCARD)
      return false;

   shape->prim.draw = draw - pass->draws;
   shape->prim.extra = draw->extras + slot * state->extra_size;
   return setup_slot(
      shape, v, a, draw->mode, edge, live,
      (global struct mygpu_stipple *)(pass->arena + shape->prim.extra),
      polygon);
}

static inline struct mygpu_box
bound_warp(struct mygpu_box box)
{
   return (struct mygpu_box){
      mygpu_reduce_min((int)box.x0),
      mygpu_reduce_min((int)box.y0),
      mygpu_reduce_max((int)box.x1),
      mygpu_reduce_max((int)box.y1),
   };
}

struct group_state {
   struct mygpu_box slot_boxes[MYGPU_GROUP_SLOTS];
   struct mygpu_box chunk_boxes[MYGPU_GROUP_CHUNKS];
   uint counts[MYGPU_GROUP_CHUNKS];
};

/* Packs the group's shapes at its start, in order, and writes its boxes. */
static inline void
store_group(constant struct mygpu_pass *pass, uint group,
            const struct shape *shape, bool live, local struct group_state *g)
{
   const uint thread = get_local_id(0), warp = mygpu_warp();
   const uint first = group * MYGPU_GROUP_SLOTS;
   uint total;
   const uint at = block_rank(live, g->counts, &total);

   if (live) {
      pass->prims[first + at] = shape->prim;
      g->slot_boxes[at] = (struct mygpu_box){shape->low.x, shape->low.y,
                                             shape->high.x, shape->high.y};
   }
   mygpu_block_barrier();

   struct mygpu_box box = thread < total ? g->slot_boxes[thread] : empty_box();
   pass->slot_boxes[first + thread] = box;

   box = bound_warp(box);
   if (mygpu_lane() == 0) {
      g->chunk_boxes[warp] = box;
      pass->chunk_boxes[group * MYGPU_GROUP_CHUNKS + warp] = box;
   }
   mygpu_block_barrier();

   if (warp == 0) {
      box = bound_warp(g->chunk_boxes[thread % MYGPU_GROUP_CHUNKS]);
      if (thread == 0)
         pass->group_boxes[group] = box;
   }
}

KERNEL(MYGPU_CALLER_THREADS)
mygpu_geometry(constant struct mygpu_pass *pass)
{
   local struct vertex_table tables[MYGPU_GROUP_CHUNKS];
   local struct clip_point polygons[MYGPU_GROUP_CHUNKS][CLIP_MAX_CORNERS];
   local struct group_state state;
   const uint warp = mygpu_warp();

   for (uint group = get_group_id(0); group < pass->group_count;
        group += get_num_groups(0)) {
      const uint chunk = group * MYGPU_GROUP_CHUNKS + warp;
      struct shape shape = {0};
      const bool live = chunk < pass->chunk_count &&
                        process_chunk(pass, group, chunk, &shape, &tables[warp],
                                      polygons[warp]);

      store_group(pass, group, &shape, live, &state);
   }
}
