/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Primitive assembly: from a slot's number to the vertices that it needs. */

#pragma once

#include "kernels/draw.h"
#include "kernels/tessellator.h"

struct assembly {
   /* Each corner's MYGPU_ARG_ID, and those of the vertices next to a line's
    * ends or across a triangle's edges.
    */
   uint3 ids, adjacent;
   /* Their MYGPU_ARG_INPUT. */
   uint input;
   uint primitive_id;
   /* Which corner gives flat inputs. */
   uint provoking;
   /* Bit k: the edge from corner k is on the outline of the GL primitive. */
   uint edges;
   bool restarts_stipple;
};

static inline uint
load_index(const global uchar *indices, uint at, uint size)
{
   return size == 4   ? ((const global uint *)indices)[at]
          : size == 2 ? ((const global ushort *)indices)[at]
                      : indices[at];
}

/* An index past the end of its buffer reads as 0. */
static inline uint
checked_index(const global uchar *indices, uint at, uint limit, uint size)
{
   return at < limit ? load_index(indices, at, size) : 0;
}

static inline uint3
fetch_indices(const global struct mygpu_draw *draw, uint3 elements, uint size)
{
   const global uchar *indices = draw->indices;
   const uint3 at = draw->start + elements;
   const uint limit = draw->index_limit;

   return (uint3)(checked_index(indices, at.x, limit, size),
                  checked_index(indices, at.y, limit, size),
                  checked_index(indices, at.z, limit, size));
}

static inline uint3
fetch_vertex_ids(const global struct mygpu_draw *draw, uint3 elements)
{
   const uint size = draw->index_size;

   if (size == 0)
      return draw->start + elements;

   return draw->bias + (size == 4   ? fetch_indices(draw, elements, 4)
                        : size == 2 ? fetch_indices(draw, elements, 2)
                                    : fetch_indices(draw, elements, 1));
}

static inline void
assemble_adjacent_strip(struct assembly *a, uint i, uint n, bool provoke_first)
{
   const uint previous = i ? 2 * i - 2 : 1, side = 2 * i + 3;
   const uint next = 2 * i + 8 > n ? 2 * i + 5 : 2 * i + 6;

   if (!(i & 1)) {
      a->ids = 2 * i + (uint3)(0, 2, 4);
      a->adjacent = (uint3)(previous, next, side);
   } else if (provoke_first) {
      a->ids = 2 * i + (uint3)(0, 4, 2);
      a->adjacent = (uint3)(side, next, previous);
   } else {
      a->ids = 2 * i + (uint3)(2, 0, 4);
      a->adjacent = (uint3)(previous, side, next);
   }
}

/* The i'th primitive of a run of n vertices, by their positions in the run. */
static inline struct assembly
assemble_in_run(uint mode, uint i, uint n, bool provoke_first)
{
   const uint odd = i & 1;
   struct assembly a = {
      .edges = 0b111,
      .restarts_stipple = true,
   };

   /* A switch tests its cases in turn. */
   if (mode == MESA_PRIM_TRIANGLES) {
      a.ids = 3 * i + (uint3)(0, 1, 2);
      a.provoking = provoke_first ? 0 : 2;
      return a;
   }

   a.provoking = provoke_first ? 0 : mygpu_prim_corners(mode) - 1;
   switch (mode) {
   case MESA_PRIM_POINTS:
      a.ids = i;
      break;
   case MESA_PRIM_LINES:
      a.ids = 2 * i + (uint3)(0, 1, 0);
      break;
   case MESA_PRIM_LINE_LOOP:
   case MESA_PRIM_LINE_STRIP:
      a.ids = (uint3)(i, i + 1 == n ? 0 : i + 1, i);
      a.restarts_stipple = i == 0;
      break;
   case MESA_PRIM_TRIANGLE_STRIP:
      a.ids = i + (provoke_first ? (uint3)(0, 1 + odd, 2 - odd)
                                 : (uint3)(odd, 1 - odd, 2));
      break;
   case MESA_PRIM_TRIANGLE_FAN:
      a.ids =
         provoke_first ? (uint3)(i + 1, i + 2, 0) : (uint3)(0, i + 1, i + 2);
      break;
   case MESA_PRIM_POLYGON:
      a.ids = (uint3)(0, i + 1, i + 2);
      a.provoking = 0;
      a.edges = (i == 0 ? 0b001 : 0) | 0b010 | (i + 3 == n ? 0b100 : 0);
      a.restarts_stipple = i == 0;
      break;
   case MESA_PRIM_LINES_ADJACENCY:
   case MESA_PRIM_LINE_STRIP_ADJACENCY: {
      const bool strip = mode == MESA_PRIM_LINE_STRIP_ADJACENCY;

      a.ids = (strip ? i : 4 * i) + (uint3)(1, 2, 1);
      a.adjacent = (strip ? i : 4 * i) + (uint3)(0, 3, 0);
      a.restarts_stipple = !strip || i == 0;
      break;
   }
   case MESA_PRIM_TRIANGLES_ADJACENCY:
      a.ids = 6 * i + (uint3)(0, 2, 4);
      a.adjacent = a.ids + 1;
      break;
   case MESA_PRIM_TRIANGLE_STRIP_ADJACENCY:
      assemble_adjacent_strip(&a, i, n, provoke_first);
      break;
   default:
      /* Both halves of a quad end in its provoking vertex. */
      if (mode == MESA_PRIM_QUADS)
         a.ids = 2 * (i - odd) + (uint3)(odd, 1 + odd, 3);
      else
         a.ids = i - odd + (uint3)(2 - 2 * odd, odd, 3);
      a.provoking = 2;
      a.edges = odd ? 0b011 : 0b101;
      a.restarts_stipple = !odd;
      break;
   }

   return a;
}

/* How far a mode's triangles move along its vertices, on average. */
static inline uint
vertices_per_triangle(uint mode)
{
   switch (mode) {
   case MESA_PRIM_TRIANGLES:
      return 3;
   case MESA_PRIM_TRIANGLES_ADJACENCY:
      return 6;
   case MESA_PRIM_QUADS:
   case MESA_PRIM_TRIANGLE_STRIP_ADJACENCY:
      return 2;
   default:
      return 1;
   }
}

static inline struct assembly
assemble_in_patch(const global struct mygpu_draw *draw, global uchar *arena,
                  struct mygpu_run run, uint item, bool provoke_first)
{
   const global struct mygpu_patch *patch =
      (const global struct mygpu_patch *)(arena + run.start);

   return (struct assembly){
      .ids = tessellate(patch, draw->state.tess->mode, item),
      .input = run.start,
      .primitive_id = patch->primitive_id,
      .provoking = provoke_first ? 0 : draw->state.setup->input_corners - 1,
      .edges = 0b111,
      .restarts_stipple = true,
   };
}

/* One primitive of the draw's share. Passes without patches or geometry shaders
 * leave their code out.
 */
static inline struct assembly
assemble(const global struct mygpu_draw *draw, global uchar *arena, uint item,
         bool amplified)
{
   const bool provoke_first =
      draw->state.setup->flags & MYGPU_SETUP_PROVOKE_FIRST;
   uint2 place = draw->survivors.lots
                    ? locate_survivor(draw, item)
                    : locate_item(&draw->shares[MYGPU_BACK], item, draw->prims);
   struct mygpu_run run = {.length = draw->count};

   if (draw->run_count) {
      const global struct mygpu_run *runs = draw_runs(draw, arena);
      uint index = 0;

      NEARBY_SEARCH(index, draw->run_count, i, runs[i].first_prim, place.y);
      run = runs[index];
      place.x += draw->shares[MYGPU_FRONT].instance;
   }

   const uint i = place.y - run.first_prim;
   if (amplified && draw->state.tess)
      return assemble_in_patch(draw, arena, run, i, provoke_first);

   struct assembly a =
      assemble_in_run(draw->mode, i, run.length, provoke_first);
   a.ids = fetch_vertex_ids(draw, run.start + a.ids);
   if (amplified && draw->state.setup->input_corners > 3)
      a.adjacent = fetch_vertex_ids(draw, run.start + a.adjacent);
   a.input = place.x;
   a.primitive_id = run.primitive_id + primitive_id_in_run(draw->mode, i);
   return a;
}

/* Strips and fans ignore the vertices' edge flags. */
static inline bool
mode_has_edge_flags(uint mode)
{
   return mode == MESA_PRIM_TRIANGLES || mode == MESA_PRIM_QUADS ||
          mode == MESA_PRIM_POLYGON;
}
