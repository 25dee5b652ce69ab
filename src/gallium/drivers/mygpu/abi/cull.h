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

/* A warp takes one lot: consecutive triangles of one instance of a draw. These
 * bound log2 of their number, which each pass chooses.
 */
#define MYGPU_MIN_LOT_SHIFT 7
#define MYGPU_MAX_LOT_SHIFT 9

#define MYGPU_CULL_WARPS (MYGPU_CALLER_THREADS / MYGPU_WARP_SIZE)

/* A culling variant takes a triangle in each lane. MYGPU_ARG_ID is the address
 * in shared memory of its vertices' three IDs, and then of its number in the
 * lot. These follow MYGPU_ARG_INPUT.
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
   /* Lots are numbered through the pass. */
   uint32_t first_lot;
} MYGPU_ALIGNED;
MYGPU_ASSERT_SIZE(mygpu_culled_draw, 16);

/* A draw whose triangles land just where those of an earlier one do, as when a
 * program adds up lights. It takes that one's survivors.
 */
struct mygpu_twin {
   uint32_t draw;
   /* A place in the list of culled draws. */
   uint32_t original;
} __attribute__((aligned(8)));
MYGPU_ASSERT_SIZE(mygpu_twin, 8);

/* For the block that finishes last. */
struct mygpu_cull_end {
   /* Starts at 0. */
   uint32_t finished_blocks;
   /* If there is a report, that block plans the first round. */
   struct mygpu_budget budget;
   DEVICE(struct mygpu_report) report;
   DEVICE(const struct mygpu_twin) twins;
   uint32_t twin_count;
};
MYGPU_ASSERT_SIZE(mygpu_cull_end, 40);

struct mygpu_culling {
   DEVICE(const struct mygpu_culled_draw) draws;
   /* Each lot's number of survivors, which a scan turns into the number
    * before it. It has mygpu_lot_table_size() bytes.
    */
   DEVICE(uint32_t) lot_table;
   /* Each lot has room to list all its triangles, by their numbers in it. */
   DEVICE(uint16_t) survivors;
   DEVICE(struct mygpu_cull_end) end;
   uint32_t draw_count, lot_count, lot_shift;
};
MYGPU_ASSERT_SIZE(mygpu_culling, 48);

struct mygpu_culled_pass {
   struct mygpu_pass pass;
   struct mygpu_culling culling;
};
MYGPU_ASSERT_SIZE(mygpu_culled_pass, 248);

struct mygpu_joined_culling {
   struct mygpu_culled_pass rows[MYGPU_JOINED_PASSES];
};

static inline uint32_t
mygpu_lots_per_instance(uint32_t prims, uint32_t lot_shift)
{
   return ((prims - 1) >> lot_shift) + 1;
}

/* The total follows the lots, and the scan reads four words at a time. */
static inline uint32_t
mygpu_lot_table_size(uint32_t lots)
{
   return (lots / 4 + 1) * 4 * sizeof(uint32_t);
}
