/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* From a primitive's shaded vertices to the record and the box in its slot. */

#pragma once

#include "kernels/assemble.h"
#include "kernels/bands.h"
#include "kernels/setup_triangle.h"
#include "kernels/setup_wide.h"
#include "kernels/sieve.h"
#include "kernels/splat.h"

/* What a draw's slots may become. In a plain pass these are constants. */
struct topology {
   /* As in mygpu_setup_state. */
   uint corners, edges;
   bool splats;
};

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

static inline uint
place_in_share(const global struct mygpu_draw *draw, uint slot)
{
   return slot - draw->shares[MYGPU_BACK].first_chunk * MYGPU_CHUNK_SLOTS;
}

/* Stores the outline if it is filled, and returns its box. The whole warp must
 * call this.
 */
static inline int4
setup_outline(constant struct mygpu_pass *pass,
              const global struct mygpu_draw *draw, uint slot,
              struct shape shape, struct shaded v, const struct outline *o,
              bool live, struct topology t, bool first_edge,
              struct wide_slot *wide)
{
   const global struct mygpu_setup_state *state = v.state;
   const long area = triangle_area(o->a.xy, o->b.xy, o->c.xy);
   const uint fill = live ? triangle_fill(state, area) : MYGPU_FILL_CULL;
   int4 box = NO_BOX;

   *wide =
      (struct wide_slot){fill, faces_front(state, area) ? MYGPU_PRIM_FRONT : 0};
   shape.prim.flags |= wide->flags;

   live =
      setup_solid(&shape, v, o, area, fill == MYGPU_FILL_SOLID && first_edge);

   if (t.edges > 1 || mygpu_any(live)) {
      set_triangle_planes(&shape, o, area);
      set_vertices(&shape, v.at);
      if (state->offset_fills & BITFIELD_BIT(fill))
         wide->depth_offset = polygon_offset(state, shape.prim.depth, o);
      box = store_triangle(pass, slot, &shape, v, o, wide->depth_offset, live,
                           draw->survivors.lots, t.splats);
   }

   return box;
}

/* The same for a triangle, whose positions are at some places in the arena. */
static inline int4
setup_triangle(constant struct mygpu_pass *pass,
               const global struct mygpu_draw *draw, uint slot,
               struct shape shape, struct shaded v, uint3 positions, bool live,
               struct topology t, bool first_edge, struct wide_slot *wide,
               local union polygon *polygon)
{
   struct shaded placed = v;
   struct outline o;
   int4 box;

   placed.at = positions;

   const uint planes =
      cutting_planes(placed, t.edges == 1, has_extra_bytes(draw), &live);

   /* Most warps get a copy of the rest that knows there are no polygons. */
   if (!mygpu_any(planes)) {
      outline_whole(&o, placed);

      /* The records may be about to replace the positions. */
      mygpu_warp_barrier();
      box = setup_outline(pass, draw, slot, shape, v, &o, live, t, first_edge,
                          wide);
   } else {
      shape.prim.extra = extra_offset(draw, place_in_share(draw, slot));

      const struct clip_memory memory = {
         (global struct clipped_outline *)&pass->prims[slot],
         (global int2 *)(pass->arena + shape.prim.extra +
                         sizeof(struct mygpu_stipple)),
      };
      const bool is_clipped = clip_triangles(v, planes, memory, polygon);

      outline_whole(&o, v);
      if (is_clipped)
         load_polygon(&o, memory);
      box = setup_outline(pass, draw, slot, shape, v, &o,
                          is_clipped | (live & !planes), t, first_edge, wide);
   }

   return box;
}

/* For a draw that has a slot for each primitive, counting through instances. */
static inline ulong
number_in_draw(const global struct mygpu_draw *draw, uint slot)
{
   const global struct mygpu_share *share = &draw->shares[MYGPU_BACK];

   return (ulong)share->instance * draw->prims + share->first +
          place_in_share(draw, slot);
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
           struct shaded v, uint3 positions, struct topology t,
           struct assembly a, uint edge, bool live,
           struct mygpu_stipple *stipple, local union polygon *polygon)
{
   const uint corners = t.corners;
   struct wide_slot wide = {corners == 1 ? MYGPU_FILL_POINT : MYGPU_FILL_LINE,
                            MYGPU_PRIM_FRONT};
   int4 box = NO_BOX;

   shape.prim.primitive_id = a.primitive_id;
   if (v.state->cull_planes)
      live = live && !is_culled(v, corners);

   if (corners == 3) {
      box = setup_triangle(pass, draw, slot, shape, v, positions, live, t,
                           edge == 0, &wide, polygon);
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
