/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Primitive assembly: from a slot's number to the vertices that it needs. */

#pragma once

#include "kernels/intrinsics.h"
#include "kernels/pipeline.h"

struct assembly {
   /* Positions in the draw's sequence of vertices. */
   uint3 elements;
   uint instance;
   /* Which corner gives flat inputs. */
   uint provoking;
   /* Bit k: the edge from corner k is on the outline of the GL primitive. */
   uint edges;
   bool restarts_stipple;
};

/* An index past the end of its buffer reads as 0. */
static inline uint
fetch_index(const global struct mygpu_draw *draw, uint element)
{
   const uint at = draw->start + element;

   if (at >= draw->index_limit)
      return 0;
   if (draw->index_size == 2)
      return ((const global ushort *)draw->indices)[at];
   if (draw->index_size == 4)
      return ((const global uint *)draw->indices)[at];
   return draw->indices[at];
}

static inline uint
fetch_vertex_id(const global struct mygpu_draw *draw, uint element)
{
   return draw->index_size ? fetch_index(draw, element) + draw->bias
                           : draw->start + element;
}

/* The i'th primitive of a run of n vertices. */
static inline struct assembly
assemble_in_run(uint mode, uint i, uint n, bool provoke_first)
{
   const uint odd = i & 1;
   struct assembly a = {
      .provoking = provoke_first ? 0 : mygpu_prim_corners(mode) - 1,
      .edges = 0b111,
      .restarts_stipple = true,
   };

   switch (mode) {
   case MESA_PRIM_POINTS:
      a.elements = i;
      break;
   case MESA_PRIM_LINES:
      a.elements = 2 * i + (uint3)(0, 1, 0);
      break;
   case MESA_PRIM_LINE_LOOP:
   case MESA_PRIM_LINE_STRIP:
      a.elements = (uint3)(i, i + 1 == n ? 0 : i + 1, i);
      a.restarts_stipple = i == 0;
      break;
   case MESA_PRIM_TRIANGLES:
      a.elements = 3 * i + (uint3)(0, 1, 2);
      break;
   case MESA_PRIM_TRIANGLE_STRIP:
      a.elements = i + (provoke_first ? (uint3)(0, 1 + odd, 2 - odd)
                                      : (uint3)(odd, 1 - odd, 2));
      break;
   case MESA_PRIM_TRIANGLE_FAN:
      a.elements =
         provoke_first ? (uint3)(i + 1, i + 2, 0) : (uint3)(0, i + 1, i + 2);
      break;
   case MESA_PRIM_POLYGON:
      a.elements = (uint3)(0, i + 1, i + 2);
      a.provoking = 0;
      a.edges = (i == 0 ? 0b001 : 0) | 0b010 | (i + 3 == n ? 0b100 : 0);
      a.restarts_stipple = i == 0;
      break;
   default:
      /* Both halves of a quad end in its provoking vertex. */
      if (mode == MESA_PRIM_QUADS)
         a.elements = 2 * (i - odd) + (uint3)(odd, 1 + odd, 3);
      else
         a.elements = i - odd + (uint3)(2 - 2 * odd, odd, 3);
      a.provoking = 2;
      a.edges = odd ? 0b011 : 0b101;
      a.restarts_stipple = !odd;
      break;
   }

   return a;
}

static inline struct mygpu_run
find_run(const global struct mygpu_run *runs, uint count, uint prim)
{
   while (count > 1) {
      const uint lower = count / 2;
      const bool above = runs[lower].first_prim <= prim;

      runs += above ? lower : 0;
      count = above ? count - lower : lower;
   }

   return *runs;
}

static inline struct assembly
assemble(const global struct mygpu_draw *draw, const global uchar *arena,
         uint prim, bool provoke_first)
{
   uint instance = 0;

   prim += draw->first_prim;
   if (draw->instances > 1) {
      instance = prim / draw->prims_per_instance;
      prim -= instance * draw->prims_per_instance;
   }

   struct mygpu_run run = {.length = draw->count};
   if (draw->run_count) {
      run = find_run((const global struct mygpu_run *)(arena + draw->runs),
                     draw->run_count, prim);
   }

   struct assembly a = assemble_in_run(draw->mode, prim - run.first_prim,
                                       run.length, provoke_first);
   a.elements += run.start;
   a.instance = draw->first_instance + instance;
   return a;
}

/* Strips and fans ignore the vertices' edge flags. */
static inline bool
mode_has_edge_flags(uint mode)
{
   return mode == MESA_PRIM_TRIANGLES || mode == MESA_PRIM_QUADS ||
          mode == MESA_PRIM_POLYGON;
}
