/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What the host, the cull kernel and the vertex shaders' culling variants hand
 * each other. Shared between C and OpenCL C.
 */

#pragma once

#include "abi/pipeline.h"

/* A warp culls a span: consecutive triangles of one instance of a draw. These
 * bound log2 of their number, which each pass chooses.
 */
#define MYGPU_MIN_SPAN_SHIFT 7
#define MYGPU_MAX_SPAN_SHIFT 10

#define MYGPU_CULL_WARPS (MYGPU_CALLER_THREADS / MYGPU_WARP_SIZE)

/* A culling variant takes a triangle in each lane. MYGPU_ARG_ID is the address
 * in shared memory of its vertices' three IDs, and then of its number in the
 * span. These follow MYGPU_ARG_INPUT.
 */
enum mygpu_cull_arg {
   /* The address of the warp's shared memory. */
   MYGPU_CULL_ARG_WARP = MYGPU_ARG_INPUT + 1,
   /* How many triangles are queued there. It returns the new number. */
   MYGPU_CULL_ARG_TAIL,
};

struct mygpu_culled_draw {
   uint64_t shader;
   uint32_t draw;
   /* Spans are numbered through the pass. */
   uint32_t first_span;
} MYGPU_ALIGNED;
static_assert(sizeof(struct mygpu_culled_draw) == 16, "one wide load");

struct mygpu_culling {
   DEVICE(const struct mygpu_culled_draw) draws;
   /* Each span's number of survivors, which a scan turns into the number
    * before it. It has mygpu_span_table_size() bytes.
    */
   DEVICE(uint32_t) span_table;
   /* Each span has room to list all its triangles, by their numbers in it. */
   DEVICE(uint16_t) survivors;
   /* Starts at 0. */
   DEVICE(uint32_t) finished_blocks;
   uint32_t draw_count, span_count, span_shift;
};
static_assert(sizeof(struct mygpu_culling) == 48, "the same on both sides");

static inline uint32_t
mygpu_spans_per_instance(uint32_t prims, uint32_t span_shift)
{
   return ((prims - 1) >> span_shift) + 1;
}

/* The total follows the spans, and the scan reads four words at a time. */
static inline uint32_t
mygpu_span_table_size(uint32_t spans)
{
   return (spans / 4 + 1) * 4 * sizeof(uint32_t);
}
