/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What the driver records for a render pass, and what the pipeline's kernels
 * and the shaders hand each other. Shared between C and OpenCL C.
 */

#pragma once

#include "compiler/libcl/libcl.h"
#include "compiler/shader_enums.h"

#include "mygpu_abi.h"

#define MYGPU_ALIGNED __attribute__((aligned(16)))

/* Primitives have one slot each, in API order. A warp sets up a chunk of slots
 * from one draw and a block sets up a group, and each has a bounding box.
 */
#define MYGPU_CHUNK_SLOTS  MYGPU_WARP_SIZE
#define MYGPU_GROUP_CHUNKS 8
#define MYGPU_GROUP_SLOTS  (MYGPU_GROUP_CHUNKS * MYGPU_CHUNK_SLOTS)

#define MYGPU_SUBPIXEL_BITS 8

/* Window coordinates that need no clipping. With room for wide primitives they
 * span 2^23 subpixels, so an edge function fits 32 bits for 64 steps each way.
 */
#define MYGPU_GUARD_MIN (-7936.0f)
#define MYGPU_GUARD_MAX 24320.0f
#define MYGPU_MAX_WIDTH 255.0f

/* The sides of a tile, as powers of two. Multisampled tiles step in quarter
 * pixels, so they are always the smallest.
 */
#define MYGPU_MIN_TILE_SHIFT 4
#define MYGPU_MAX_TILE_SHIFT 6

#define MYGPU_MAX_SAMPLES 4

/* The standard pattern lies on a grid of quarter pixels that starts at 1/8. */
#define MYGPU_SAMPLE_COLUMN(s) ((0x2031 >> (4 * (s))) & 3)
#define MYGPU_SAMPLE_ROW(s)    (s)

#define MYGPU_FRUSTUM_PLANES 6
#define MYGPU_USER_PLANES    8

#define MYGPU_COLOR_ATTACHMENTS 8
#define MYGPU_ZS_ATTACHMENT     MYGPU_COLOR_ATTACHMENTS
#define MYGPU_ATTACHMENTS       (MYGPU_COLOR_ATTACHMENTS + 1)

#define MYGPU_FEEDBACK_BUFFERS 4

enum mygpu_pipeline_stage {
   MYGPU_VERTEX,
   MYGPU_FRAGMENT,
   MYGPU_STAGES,
};

enum mygpu_zs_format {
   MYGPU_ZS_NONE,
   MYGPU_ZS_Z16,
   MYGPU_ZS_Z24_S8,
   MYGPU_ZS_Z32F,
   MYGPU_ZS_Z32F_S8,
   MYGPU_ZS_FORMATS,
};

/* Both kinds of shader take their draw's address in the first two words. */
enum mygpu_vertex_arg {
   MYGPU_VS_ARG_VERTEX = 2,
   MYGPU_VS_ARG_INSTANCE,
   /* Where in the arena the outputs go. */
   MYGPU_VS_ARG_OUTPUT,
};

enum mygpu_fragment_arg {
   MYGPU_FS_ARG_SLOT = 2,
   MYGPU_FS_ARG_X,
   MYGPU_FS_ARG_Y,
   MYGPU_FS_ARG_COVERAGE,
   /* How many lanes must write this pixel first. */
   MYGPU_FS_ARG_TURN,
};

/* Pixels, inclusive. Empty when a minimum is above its maximum. */
struct mygpu_box {
   int16_t x0, y0, x1, y1;
} __attribute__((aligned(8)));

struct mygpu_range {
   uint64_t address;
   uint32_t size;
} MYGPU_ALIGNED;

struct mygpu_attrib {
   uint64_t address;
   uint32_t stride;
   /* Fetches are clamped to this element. */
   uint32_t last;
   uint32_t divisor;
} MYGPU_ALIGNED;

struct mygpu_bindings {
   struct mygpu_range uniforms;
   /* Tables of mygpu_range, and one of mygpu_texture_desc. */
   uint64_t ubos, ssbos, textures;
};

enum mygpu_setup_flags {
   MYGPU_SETUP_DISCARD = 1 << 0,
   MYGPU_SETUP_FRONT_CCW = 1 << 1,
   MYGPU_SETUP_PROVOKE_FIRST = 1 << 2,
   MYGPU_SETUP_HALF_Z = 1 << 3,
   MYGPU_SETUP_BOTTOM_EDGE = 1 << 4,
   MYGPU_SETUP_MULTISAMPLE = 1 << 5,
   MYGPU_SETUP_FLOAT_DEPTH = 1 << 6,
   MYGPU_SETUP_POLYGON_STIPPLE = 1 << 7,
   MYGPU_SETUP_LINE_STIPPLE = 1 << 8,
   MYGPU_SETUP_LINE_SMOOTH = 1 << 9,
   MYGPU_SETUP_POINT_SMOOTH = 1 << 10,
   MYGPU_SETUP_POINT_SPRITE = 1 << 11,
   MYGPU_SETUP_SPRITE_FLIP = 1 << 12,
   /* Wide points and lines are cut at the viewport, as in OpenGL ES. */
   MYGPU_SETUP_CLIP_WIDE = 1 << 13,
};

enum mygpu_fill {
   MYGPU_FILL_SOLID,
   MYGPU_FILL_LINE,
   MYGPU_FILL_POINT,
   MYGPU_FILL_CULL,
};

/* Bounds on x / w and y / w. */
struct mygpu_clip_limits {
   float x0, x1, y0, y1;
} MYGPU_ALIGNED;

/* A shaded vertex is its position, then 16 bytes for each other output. */
struct mygpu_setup_state {
   uint64_t vertex_shader;
   uint32_t vertex_size;
   uint32_t flags;

   float scale[3];
   /* The enabled planes: left, right, bottom, top, near, far, the user's. */
   uint32_t planes;
   float translate[3];
   /* Places in a vertex, or 0 where there is no such output. */
   uint32_t clip_offset;
   uint32_t point_size_offset, edge_flag_offset;
   float point_size, line_width;

   struct mygpu_clip_limits view, guard;
   struct mygpu_box scissor, scissored_view;

   /* enum mygpu_fill for back and front faces, and the fills with offset. */
   uint32_t back_fill, front_fill, offset_fills;
   /* 3 if either face is unfilled, so that each edge has a slot. */
   uint32_t slots_per_prim;
   float offset_units, offset_scale, offset_clamp;
   /* Bytes for each slot's clipped polygon or stipple counter. */
   uint32_t extra_size;
};

/* A comparison of a with b passes when a - b - first < count, unsigned. */
struct mygpu_compare {
   uint32_t first, count;
} __attribute__((aligned(8)));

struct mygpu_stencil_face {
   struct mygpu_compare compare;
   uint8_t reference, value_mask, write_mask;
   uint8_t fail_op, depth_fail_op, pass_op;
} MYGPU_ALIGNED;

/* The tile kernel tests these together with a primitive's flags. */
enum mygpu_raster_flags {
   MYGPU_PRIM_FRONT = 1 << 0,
   MYGPU_PRIM_MULTISAMPLE = 1 << 1,
   MYGPU_PRIM_BOTTOM_EDGE = 1 << 2,
   /* The fourth corner counts. */
   MYGPU_PRIM_QUAD = 1 << 3,
   /* Only the first and third edges count, and the box cuts the ends. */
   MYGPU_PRIM_BAND = 1 << 4,
   /* The corners are in the arena. */
   MYGPU_PRIM_POLYGON = 1 << 5,
   MYGPU_PRIM_POLYGON_STIPPLE = 1 << 6,
   MYGPU_PRIM_LINE_STIPPLE = 1 << 7,
   MYGPU_PRIM_Y_MAJOR = 1 << 8,
   MYGPU_PRIM_POINT = 1 << 9,

   MYGPU_TEST_DEPTH = 1 << 16,
   MYGPU_TEST_DEPTH_WRITE = 1 << 17,
   MYGPU_TEST_DEPTH_CLAMP = 1 << 18,
   MYGPU_TEST_STENCIL = 1 << 19,
   /* The shader runs the tests, and returns how many samples passed. */
   MYGPU_TEST_LATE = 1 << 20,
   MYGPU_TEST_COUNT = 1 << 21,
   MYGPU_TEST_SHADE = 1 << 22,
};

#define MYGPU_TEST_SAMPLE_MASK_SHIFT 24

struct mygpu_fragment_state {
   struct mygpu_compare depth_compare;
   uint32_t flags;
   uint16_t line_pattern, line_repeat;

   uint64_t shader;
   DEVICE(uint64_t) samples_passed;

   /* Back, then front. */
   struct mygpu_stencil_face stencil[2];
   float blend_color[4];
   float depth_min, depth_max;
   DEVICE(const uint32_t) polygon_pattern;
} MYGPU_ALIGNED;

/* The parts of a draw that many draws can share. */
struct mygpu_draw_state {
   struct mygpu_bindings bindings[MYGPU_STAGES];
   DEVICE(const struct mygpu_setup_state) setup;
   DEVICE(const struct mygpu_fragment_state) fragment;
   uint64_t attribs;
   DEVICE(const struct mygpu_counting) counting;
};

/* One word of a vertex that transform feedback captures. */
struct mygpu_feedback_word {
   uint16_t source, buffer;
   uint32_t offset;
};

struct mygpu_feedback_buffer {
   uint64_t address;
   /* How many bytes are filled. Null if nothing is captured here. */
   DEVICE(uint32_t) filled;
   uint32_t size, stride;
};

/* What depends on the results of earlier draws. Any pointer may be null. */
struct mygpu_counting {
   DEVICE(const uint64_t) condition;
   DEVICE(uint64_t) generated;
   DEVICE(uint64_t) written;
   DEVICE(const struct mygpu_feedback_word) words;
   uint32_t word_count, condition_inverted;
   struct mygpu_feedback_buffer buffers[MYGPU_FEEDBACK_BUFFERS];
};

/* Indices between two restarts that make at least one primitive. */
struct mygpu_run {
   uint32_t first_prim, start, length;
} MYGPU_ALIGNED;

struct mygpu_draw {
   struct mygpu_draw_state state;

   uint32_t mode, start, count;
   int32_t bias;

   /* This record's share of a draw that may span several passes: either whole
    * instances, or some primitives of one. Where only the GPU can count them,
    * the numbers of primitives start as upper bounds.
    */
   uint32_t first_instance, first_prim, prims, prims_per_instance;
   uint32_t instances, base_instance, first_chunk;

   /* Places in the arena. */
   uint32_t vertices, extras, runs;
   uint32_t run_count, restart_index;

   DEVICE(const uint8_t) indices;
   uint32_t index_size, index_limit;

   /* If set, count is this many bytes of feedback over the stride. */
   DEVICE(const uint32_t) filled;
   uint32_t filled_stride;

   /* How many primitives are captured, and from where in each buffer. */
   uint32_t captured;
   uint32_t capture_at[MYGPU_FEEDBACK_BUFFERS];
};

/* A value that is linear in the window, from a primitive's origin. */
struct mygpu_plane {
   float at_origin, dx, dy;
   /* Spare room in a 16-byte load, for a vertex's place in the arena. */
   uint32_t vertex;
} MYGPU_ALIGNED;

struct mygpu_prim {
   /* In subpixels, wound so that the area is positive. */
   int32_t corners[4][2];

   float origin_x, origin_y;
   uint32_t flags, draw;

   /* Its vertex is the provoking one. */
   struct mygpu_plane depth;

   /* 1 / w, then the weights of the second and third vertices over w. A point
    * has its sprite coordinates in those two instead, and a line its distance
    * from the centre in the last; their vertices repeat, so inputs ignore them.
    */
   struct mygpu_plane weights[3];

   uint32_t extra, corner_count;
   /* Half the width of a smooth point or line with its fringe, else 0. */
   float smooth_radius;
   /* A line's first pixel along its major axis. */
   int32_t line_start;
} MYGPU_ALIGNED;

/* Heads a slot's extra bytes, before a clipped polygon's corners. */
struct mygpu_stipple {
   /* Setup writes the line's length, and a scan turns it into the counter. */
   uint32_t pixels;
   uint32_t restarts;
} __attribute__((aligned(8)));

/* Turns each 16 bytes of an attachment into (bytes & keep) | value. */
struct mygpu_clear {
   uint32_t keep[4], value[4];
} MYGPU_ALIGNED;

/* Where a tile of an attachment lies in shared memory. */
struct mygpu_tile_layout {
   uint32_t offset, pitch;
};

struct mygpu_attachment {
   struct mygpu_clear clear;
   DEVICE(uint8_t) address;
   uint32_t stride, height;
   /* log2 of the bytes in a pixel. */
   uint32_t pixel_shift;
   uint32_t written;
   struct mygpu_tile_layout tile;
};

/* The parameter of the geometry and tile kernels, which shaders see too. */
struct mygpu_pass {
   DEVICE(const struct mygpu_draw) draws;
   DEVICE(const uint32_t) group_draws;
   DEVICE(uint8_t) arena;
   DEVICE(struct mygpu_prim) prims;
   DEVICE(struct mygpu_box) slot_boxes;
   DEVICE(struct mygpu_box) chunk_boxes;
   DEVICE(struct mygpu_box) group_boxes;
   DEVICE(const struct mygpu_attachment) attachments;
   uint32_t draw_count, chunk_count, group_count, attachment_count;
   uint32_t width, height, tile_shift;
   /* A bit for each of the attachments above that has a clear. */
   uint32_t cleared;
   struct mygpu_tile_layout tiles[MYGPU_ATTACHMENTS];
};

/* Copies a counter, or sets it to the value if there is no source. */
struct mygpu_move {
   DEVICE(uint64_t) to;
   DEVICE(const uint64_t) from;
   uint64_t value;
};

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
   default:
      return vertices < 3 ? 0 : vertices - 2;
   }
}

static inline uint32_t
mygpu_prim_corners(uint32_t mode)
{
   return mode == MESA_PRIM_POINTS ? 1 : mode <= MESA_PRIM_LINE_STRIP ? 2 : 3;
}

/* The stored value of depth 1, or 0 for float formats. */
static inline float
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
