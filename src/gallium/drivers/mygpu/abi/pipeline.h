/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What the driver records for a render pass, and what the pipeline's kernels
 * and the shaders hand each other. Shared between C and OpenCL C.
 */

#pragma once

#include "abi/depth.h"
#include "abi/sieve.h"
#include "abi/state.h"
#include "abi/launch.h"

/* Primitives have one slot each, in API order. A warp sets up a chunk of slots
 * from one draw, and a block sets up a group, which has a bounding box.
 */
#define MYGPU_CHUNK_SLOTS  MYGPU_WARP_SIZE
#define MYGPU_GROUP_CHUNKS 8
#define MYGPU_GROUP_SLOTS  (MYGPU_GROUP_CHUNKS * MYGPU_CHUNK_SLOTS)

/* A queued quad has this many bits for its slot. */
#define MYGPU_SLOT_BITS 26

#define MYGPU_SUBPIXEL_BITS 8

/* Window coordinates that need no clipping. With room for wide lines they
 * span 2^23 subpixels, so an edge function fits 32 bits for 64 steps each way.
 */
#define MYGPU_GUARD_MIN (-7936.0f)
#define MYGPU_GUARD_MAX 24320.0f
#define MYGPU_MAX_WIDTH 255.0f

/* A point's edges are no longer than this, so it needs no such room. */
#define MYGPU_MAX_POINT_SIZE 2047.0f

/* A tile is a power of two wide, up to this many steps of the sample grid. */
#define MYGPU_TILE_HEIGHT    16
#define MYGPU_MAX_TILE_STEPS 128

/* A crowded tile may be halved this often, into parts with a block each. */
#define MYGPU_MAX_TILE_SPLITS 3

/* The target is cut into at most this many bands each way, which are whole
 * columns or rows of those parts. A chunk has a mask of its slots in each band.
 */
#define MYGPU_MAX_BANDS 128

/* A target with several layers also has a band for each, modulo this. */
#define MYGPU_LAYER_BANDS 32

#define MYGPU_MAX_SAMPLES 8

/* The standard patterns put n samples at the centres of an n by n grid. */
#define MYGPU_SAMPLE_COLUMN(n, s)                                              \
   ((((n) == 8 ? 0x75012634 : (n) == 4 ? 0x2031 : 0) >> (4 * (s))) & 7)
#define MYGPU_SAMPLE_ROW(n, s)                                                 \
   ((((n) == 8 ? 0x07361452 : (n) == 4 ? 0x3210 : 0) >> (4 * (s))) & 7)

#define MYGPU_COLOR_ATTACHMENTS 8
#define MYGPU_ZS_ATTACHMENT     MYGPU_COLOR_ATTACHMENTS
#define MYGPU_ATTACHMENTS       (MYGPU_COLOR_ATTACHMENTS + 1)

enum mygpu_zs_format {
   MYGPU_ZS_NONE,
   MYGPU_ZS_Z16,
   MYGPU_ZS_Z24_S8,
   MYGPU_ZS_Z32F,
   MYGPU_ZS_Z32F_S8,
};

/* Every shader takes its draw's address in the first two words. */
enum mygpu_vertex_arg {
   /* A vertex's index, a point in a patch as two halves, or an invocation. */
   MYGPU_ARG_ID = 2,
   /* A vertex shader's instance, or where in the arena the inputs are. */
   MYGPU_ARG_INPUT,
   /* Where in the arena the outputs go. */
   MYGPU_ARG_OUTPUT,
   /* The arena's address, in two words. */
   MYGPU_ARG_ARENA,
   /* Where a vertex's position goes, in place of the start of its outputs. */
   MYGPU_ARG_POSITION = MYGPU_ARG_ARENA + 2,
};

#define MYGPU_POSITION_SIZE 16

/* In place of the output, for a lane that has no work. */
#define MYGPU_IDLE_LANE 0xffffffffu

/* 1.0 in a point in a patch. */
#define MYGPU_TESS_ONE 0x8000

enum mygpu_fragment_arg {
   MYGPU_FS_ARG_SLOT = 2,
   MYGPU_FS_ARG_X,
   MYGPU_FS_ARG_Y,
   MYGPU_FS_ARG_COVERAGE,
   /* How many lanes must write this pixel first. */
   MYGPU_FS_ARG_TURN,
};

/* Indices between two restarts, or what one patch is tessellated into. */
struct mygpu_run {
   uint32_t first_prim;
   /* For a patch, its place in the arena. */
   uint32_t start;
   uint32_t length;
   /* That of its first primitive. A patch keeps its own. */
   uint32_t primitive_id;
} MYGPU_ALIGNED;
MYGPU_ASSERT_SIZE(mygpu_run, 16);

/* The pass's memory goes to the draws in two steps. */
enum mygpu_plan_level {
   /* Patches, or the windows of indices that restarts are looked for in. */
   MYGPU_FRONT,
   /* The primitives that are then assembled. */
   MYGPU_BACK,
   MYGPU_LEVELS,
};

/* The items of a draw that one round of a pass takes on. */
struct mygpu_share {
   /* Where the first is. The rest may go on into later instances. */
   uint32_t instance, first;
   uint32_t count;
   uint32_t first_chunk;
   /* Their place in the arena. */
   uint32_t memory;
};
MYGPU_ASSERT_SIZE(mygpu_share, 20);

/* Where the GPU finds a draw's size. */
struct mygpu_indirect {
   DEVICE(const uint32_t) command;
   /* The draw is skipped unless this is above its index. */
   DEVICE(const uint32_t) draw_count;
   uint32_t index;
   /* How many more draws the same call has. */
   uint32_t later_draws;
   /* If not 0, the command is a count of bytes with this many in a vertex. */
   uint32_t feedback_stride;
};
MYGPU_ASSERT_SIZE(mygpu_indirect, 32);

/* The triangles of a draw that the cull kernel has left: see abi/cull.h. */
struct mygpu_survivors {
   /* How many of the pass's survivors come before each of the draw's lots. */
   DEVICE(const uint32_t) before_lot;
   DEVICE(const uint16_t) lists;
   /* A draw that is not culled has no lots. */
   uint32_t lots, lot_shift, count;
   /* If not, they have no room for clipped polygons. */
   uint8_t may_be_clipped;
   /* Their positions wait in their slots' records, and last only until set-up.
    * Each vertex then overlaps the end of the one before.
    */
   uint8_t drops_positions;
   /* Whether each has three vertices of its own. */
   uint8_t is_unshared;
};
MYGPU_ASSERT_SIZE(mygpu_survivors, 32);

struct mygpu_draw {
   struct mygpu_draw_state state;

   uint32_t mode, start, count;
   int32_t bias;
   uint32_t instances, base_instance, draw_id;

   /* The primitives in an instance, or all that the round's patches or window
    * make. It and the share are upper bounds until the GPU has counted.
    */
   uint32_t prims;
   struct mygpu_share shares[MYGPU_LEVELS];
   /* If the draw is past its call's count, so are this many after it. Planning
    * may jump to the last of them, and then only that has a share.
    */
   uint32_t skipped_draws;
   uint32_t run_count;

   /* Consecutive draws share a number if each fragment that passes replaces all
    * that the others did at its sample. The rest have 0.
    */
   uint32_t opaque_series;
   /* How many draws just before it have its state for fragments. Tiles take
    * them all for the first, so that one call of the shader serves several.
    */
   uint16_t alike_before;
   /* Whether a fragment that fails the depth test does nothing. */
   uint8_t can_be_hidden;

   uint8_t restarts;
   DEVICE(const uint8_t) indices;
   uint32_t index_size, index_limit, restart_index;

   /* These carry a draw on from one round to the next. */
   uint32_t stipple_counter;
   uint32_t next_run_start, next_primitive_id;

   DEVICE(const struct mygpu_indirect) indirect;

   /* How many of each stream's primitives are captured, and where to. */
   uint32_t captured[MYGPU_STREAMS];
   uint32_t capture_at[MYGPU_FEEDBACK_BUFFERS];

   struct mygpu_survivors survivors;
   /* Null unless it is of very many points. */
   DEVICE(struct mygpu_sieve) sieve;
};
MYGPU_ASSERT_SIZE(mygpu_draw, 352);

/* How far one level of a pass has got. */
struct mygpu_progress {
   /* The draws with a share in this round, and their chunks. */
   uint32_t first_draw, end_draw, chunks;

   /* Where the next round starts. */
   uint32_t next_draw, next_instance, next_item;
};
MYGPU_ASSERT_SIZE(mygpu_progress, 24);

/* What a round's plan tells the host. */
struct mygpu_report {
   struct mygpu_progress progress[MYGPU_LEVELS];
   /* If the back level has more to do: about what all its draws need. */
   float bytes, chunks;
   /* How many splats culling has wanted to make. */
   uint32_t splats;
};
MYGPU_ASSERT_SIZE(mygpu_report, 60);

/* A value that is linear in the window, from a primitive's origin. */
struct mygpu_plane {
   float at_origin, dx, dy;
   /* Spare room in a 16-byte load, for a vertex's place in the arena. */
   uint32_t vertex;
} MYGPU_ALIGNED;
MYGPU_ASSERT_SIZE(mygpu_plane, 16);

struct mygpu_prim {
   /* In subpixels, wound so that the area is positive. */
   int32_t corners[4][2];

   float origin_x, origin_y;
   uint32_t flags;
   /* Its own, or an earlier one that has the same state for fragments. */
   uint32_t draw;

   /* Its vertex is the provoking one. */
   struct mygpu_plane depth;

   /* 1 / w, then the weights of the second and third vertices over w. A point
    * has its sprite coordinates in those two instead, and a line its distance
    * from the centre in the last; their vertices repeat, so inputs ignore them.
    */
   struct mygpu_plane weights[3];

   uint32_t extra, primitive_id;
   /* Half the width of a smooth point or line with its fringe, else 0. */
   float smooth_radius;
   uint16_t layer;
   uint8_t viewport, corner_count;
} MYGPU_ALIGNED;
MYGPU_ASSERT_SIZE(mygpu_prim, 128);

/* Heads a slot's extra bytes, before a clipped polygon's corners. */
struct mygpu_stipple {
   /* Setup writes the line's length, and a scan turns it into the counter. */
   uint32_t pixels;
   /* The first pixel along the major axis. */
   int16_t start;
   uint16_t restarts;
} __attribute__((aligned(8)));
MYGPU_ASSERT_SIZE(mygpu_stipple, 8);

/*
 * A scan along a long draw is cut into parts, which are the grid's rows. One
 * launch sums each part up, in this many bytes, and a second does the work. A
 * scan in one part needs only the second.
 */
#define MYGPU_MAX_PARTS 256
#define MYGPU_PART_SIZE 48

/* Turns each 16 bytes of an attachment into (bytes & keep) | value. */
struct mygpu_clear {
   uint32_t keep[4], value[4];
} MYGPU_ALIGNED;
MYGPU_ASSERT_SIZE(mygpu_clear, 32);

/* Where a tile of an attachment lies in shared memory. */
struct mygpu_tile_layout {
   uint32_t offset, pitch;
} __attribute__((aligned(8)));
MYGPU_ASSERT_SIZE(mygpu_tile_layout, 8);

/* How much of each sample a pass's clear sets. */
enum mygpu_cleared {
   MYGPU_NOT_CLEARED,
   MYGPU_PARTLY_CLEARED,
   MYGPU_FULLY_CLEARED,
};

struct mygpu_attachment {
   struct mygpu_clear clear;
   DEVICE(uint8_t) address;
   uint32_t stride, layer_stride;
   struct mygpu_tile_layout tile;
   uint32_t height;
   /* log2 of the bytes in a pixel. */
   uint8_t pixel_shift;
   /* An enum mygpu_cleared. It counts only with its bit in the pass's mask. */
   uint8_t cleared;
};
MYGPU_ASSERT_SIZE(mygpu_attachment, 64);

/* The watchdog's unit of time, about a millisecond, as log2 of nanoseconds. */
#define MYGPU_TICK_SHIFT 20

/*
 * Measures how long work has run, on a clock that goes on while the process is
 * stopped or the GPU serves another. Running work looks at it at a steady rate,
 * so a gap counts for no more than twice the last one's count and some slack.
 * All are ticks, and all but the slack start at 0.
 */
struct mygpu_stopwatch {
   uint32_t last_look;
   uint32_t spent;
   uint32_t longest_gap;
   uint32_t slack;
};
MYGPU_ASSERT_SIZE(mygpu_stopwatch, 16);

/* Limits how long the loops of a pass or a dispatch may run. */
struct mygpu_watchdog {
   struct mygpu_stopwatch stopwatch;
   uint32_t limit;
   /* The context's flag in host memory, which a loop that gives up sets. */
   DEVICE(uint32_t) stopped;
};
MYGPU_ASSERT_SIZE(mygpu_watchdog, 32);

struct mygpu_bands {
   /* log2 of the pixels across each, and the first's number in the pass. */
   uint32_t shift, first;
};
MYGPU_ASSERT_SIZE(mygpu_bands, 8);

/* The least and the greatest place that a group's primitives touch. A place
 * is a byte for the column's band, one for the row's, and then the layer.
 */
struct mygpu_group_box {
   uint32_t first, last;
} __attribute__((aligned(8)));
MYGPU_ASSERT_SIZE(mygpu_group_box, 8);

/* The first parameter of the pipeline's kernels, which shaders see too. */
struct mygpu_pass {
   DEVICE(struct mygpu_draw) draws;
   DEVICE(struct mygpu_progress) progress;
   DEVICE(uint8_t) arena;
   DEVICE(struct mygpu_prim) prims;
   DEVICE(struct mygpu_box) slot_boxes;

   DEVICE(struct mygpu_group_box) group_boxes;
   DEVICE(uint32_t) band_masks;
   DEVICE(const struct mygpu_attachment) attachments;
   DEVICE(struct mygpu_watchdog) watchdog;
   uint32_t draw_count;
   /* If not 0, each layer has this many attachments of its own. */
   uint32_t attachments_per_layer;
   /* A bit for each attachment that any layer clears. */
   uint32_t cleared;
   /* The bytes of the arena that one draw's runs may take. */
   uint32_t room_for_runs;
   uint32_t width, height, layers;
   /* How many chunks each band has room for. */
   uint32_t band_stride;
   /* Along x, y and the layers. */
   struct mygpu_bands bands[3];
   /* Set-up starts from the last group, as a sieve then drops more. */
   uint32_t backwards;
   struct mygpu_depth_pass depth;
};
MYGPU_ASSERT_SIZE(mygpu_pass, 200);

/* One launch of the cull or the geometry kernel serves up to this many passes,
 * with a row of its grid for each. Shaders see only the first.
 */
#define MYGPU_JOINED_PASSES 4

struct mygpu_joined_passes {
   struct mygpu_pass rows[MYGPU_JOINED_PASSES];
};

/* Where tiles also store the averages of an attachment's samples. */
struct mygpu_resolve {
   /* Null if there is nowhere. */
   DEVICE(uint8_t) address;
   uint32_t stride;
   /* Its place among the pass's attachments. */
   uint32_t attachment;
};
MYGPU_ASSERT_SIZE(mygpu_resolve, 16);

/* The tile kernel's second parameter, which fragment shaders see too. */
struct mygpu_tiling {
   /* log2 of a tile's width, and of the blocks that the launch has for it. */
   uint32_t shift, splits;
   /* Scratch memory has limited the grid to fewer blocks than tiles. */
   uint32_t looped;
   /* The enum mygpu_effect by which depths only ever improve, or else 0. */
   uint16_t hiding;
   /* Whether any draw is in an opaque series, and whether all are. */
   uint8_t has_contests, is_all_opaque;
   uint32_t attachment_count;
   /* A bit for each attachment that any layer writes. */
   uint32_t written;
   struct mygpu_tile_layout tiles[MYGPU_ATTACHMENTS];
   struct mygpu_resolve resolve;
};
MYGPU_ASSERT_SIZE(mygpu_tiling, 112);

/* The geometry kernel has a variant for each mask of these, as each takes more
 * registers and instructions.
 */
enum mygpu_geometry_kind {
   /* Filled triangles that are rasterised, and not captured or splatted. */
   MYGPU_GEOMETRY_PLAIN = 0,
   MYGPU_GEOMETRY_GENERAL = BITFIELD_BIT(0),
   /* Tessellation, and with both of these, geometry shaders. */
   MYGPU_GEOMETRY_AMPLIFIED = BITFIELD_BIT(1),
};

/* The part of the arena that the GPU shares out at one level. */
struct mygpu_budget {
   uint32_t memory, bytes, chunks;
};
MYGPU_ASSERT_SIZE(mygpu_budget, 12);

enum mygpu_move_flags {
   /* The value is the time since the source's. */
   MYGPU_MOVE_TIME = 1 << 0,
   MYGPU_MOVE_BOOLEAN = 1 << 1,
   MYGPU_MOVE_32_BITS = 1 << 2,
};

/* Stores the least of a counter and a limit, or the limit if there is none. */
struct mygpu_move {
   uint64_t to;
   DEVICE(const uint64_t) from;
   uint64_t limit;
   uint32_t flags;
};
MYGPU_ASSERT_SIZE(mygpu_move, 32);

/* Quads and polygons count as their triangles. */
static inline uint32_t
mygpu_prim_count(uint32_t mode, uint32_t vertices)
{
   switch (mode) {
   case MESA_PRIM_POINTS:
      return vertices;
   case MESA_PRIM_LINES:
      return vertices / 2;
   case MESA_PRIM_LINE_LOOP:
      return vertices < 2 ? 0 : vertices;
   case MESA_PRIM_LINE_STRIP:
      return vertices < 2 ? 0 : vertices - 1;
   case MESA_PRIM_TRIANGLES:
      return vertices / 3;
   case MESA_PRIM_QUADS:
      return vertices / 4 * 2;
   case MESA_PRIM_QUAD_STRIP:
      return vertices < 4 ? 0 : (vertices - 2) & ~1u;
   case MESA_PRIM_LINES_ADJACENCY:
      return vertices / 4;
   case MESA_PRIM_LINE_STRIP_ADJACENCY:
      return vertices < 4 ? 0 : vertices - 3;
   case MESA_PRIM_TRIANGLES_ADJACENCY:
      return vertices / 6;
   case MESA_PRIM_TRIANGLE_STRIP_ADJACENCY:
      return vertices < 6 ? 0 : (vertices - 4) / 2;
   default:
      return vertices < 3 ? 0 : vertices - 2;
   }
}

/* Leaves out adjacent vertices. */
static inline uint32_t
mygpu_prim_corners(uint32_t mode)
{
   const uint32_t lines = 1 << MESA_PRIM_LINES | 1 << MESA_PRIM_LINE_LOOP |
                          1 << MESA_PRIM_LINE_STRIP |
                          1 << MESA_PRIM_LINES_ADJACENCY |
                          1 << MESA_PRIM_LINE_STRIP_ADJACENCY;

   return mode == MESA_PRIM_POINTS ? 1 : lines >> mode & 1 ? 2 : 3;
}

/* Each run has a primitive, and all but the last end in a restart. */
static inline uint64_t
mygpu_runs_size(uint32_t mode, uint32_t indices)
{
   return (uint64_t)(indices / (mygpu_prim_corners(mode) + 1) + 1) *
          sizeof(struct mygpu_run);
}

static inline uint32_t
mygpu_chunk_count(struct mygpu_cost cost, uint32_t items)
{
   return DIV_ROUND_UP(items * cost.slots, MYGPU_CHUNK_SLOTS);
}

/* The stored value of depth 1, or 0 for float formats. */
static inline uint32_t
mygpu_depth_scale(uint32_t format)
{
   return format == MYGPU_ZS_Z16      ? 0xffff
          : format == MYGPU_ZS_Z24_S8 ? 0xffffff
                                      : 0;
}

/* The bytes in a sample. */
static inline uint32_t
mygpu_zs_size(uint32_t format)
{
   return format == MYGPU_ZS_Z16 ? 2 : format == MYGPU_ZS_Z32F_S8 ? 8 : 4;
}
