/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * State that many draws of a pass can share, as the pipeline's kernels and the
 * shaders read it. Shared between C and OpenCL C.
 */

#pragma once

#include "compiler/shader_enums.h"
#include "abi/record.h"

#define MYGPU_FRUSTUM_PLANES   6
#define MYGPU_USER_PLANES      8
#define MYGPU_VIEWPORTS        16
#define MYGPU_FEEDBACK_BUFFERS 4
#define MYGPU_STREAMS          4

/* Pixels, inclusive. Empty when a minimum is above its maximum. */
struct mygpu_box {
   int16_t x0, y0, x1, y1;
} __attribute__((aligned(8)));
MYGPU_ASSERT_SIZE(mygpu_box, 8);

struct mygpu_range {
   uint64_t address;
   uint32_t size;
   /* Records are compared whole. */
   uint32_t zero;
} MYGPU_ALIGNED;
MYGPU_ASSERT_SIZE(mygpu_range, 16);

struct mygpu_attrib {
   uint64_t address;
   uint32_t stride;
   /* Fetches are clamped to this element. */
   uint32_t last;
   uint32_t divisor;
   /* The element that is at the address, if the key says that it is not 0. */
   uint32_t first;
} MYGPU_ALIGNED;
MYGPU_ASSERT_SIZE(mygpu_attrib, 32);

struct mygpu_bindings {
   struct mygpu_range uniforms;
   /* Tables of mygpu_range, mygpu_texture_desc and mygpu_image_desc. */
   uint64_t ubos, ssbos, textures, images;
};
MYGPU_ASSERT_SIZE(mygpu_bindings, 48);

/* What one patch or primitive takes of a pass's memory. */
struct mygpu_cost {
   uint32_t bytes, slots;
} __attribute__((aligned(8)));
MYGPU_ASSERT_SIZE(mygpu_cost, 8);

enum mygpu_tess_domain {
   MYGPU_TESS_NONE,
   MYGPU_TESS_ISOLINES,
   MYGPU_TESS_TRIANGLES,
   MYGPU_TESS_QUADS,
};

struct mygpu_tess_mode {
   /* The spacing is an enum gl_tess_spacing. */
   uint8_t domain, spacing, clockwise, points;
} __attribute__((aligned(4)));
MYGPU_ASSERT_SIZE(mygpu_tess_mode, 4);

/* A patch is laid out as in nir_ext.h, with its control shader's inputs, if it
 * has one, after it.
 */
struct mygpu_patch {
   float outer[4], inner[2];
   uint32_t primitive_id;
} MYGPU_ALIGNED;
MYGPU_ASSERT_SIZE(mygpu_patch, 32);

struct mygpu_tess_state {
   struct mygpu_bindings control, evaluation;
   struct mygpu_patch defaults;
   uint64_t vertex_shader, control_shader;

   /* Its slots are lanes, and a power of two. */
   struct mygpu_cost cost;
   uint32_t patch_size, inputs_offset, input_size;
   uint32_t input_vertices, output_vertices;
   struct mygpu_tess_mode mode;
};
MYGPU_ASSERT_SIZE(mygpu_tess_state, 176);

/* What a geometry shader's invocations read. */
struct mygpu_gs_input {
   /* Places in the arena. */
   uint32_t vertices[6];
   uint32_t primitive_id;
} MYGPU_ALIGNED;
MYGPU_ASSERT_SIZE(mygpu_gs_input, 32);

/* What one invocation writes. A tag for each vertex follows, then those. */
struct mygpu_gs_output {
   /* For each stream. A scan turns them into the number before these. */
   uint32_t prims[MYGPU_STREAMS];
   uint32_t vertex_count;
} MYGPU_ALIGNED;
MYGPU_ASSERT_SIZE(mygpu_gs_output, 32);

/* A tag describes the primitive that its vertex completes. */
struct mygpu_gs_tag {
   /* Counts from 1 in the strip, or is 0 if the vertex completes none. */
   uint16_t in_strip;
   /* Counts from 0 in the stream, in the upper bits, over the stream. */
   uint16_t in_stream;
} __attribute__((aligned(4)));
MYGPU_ASSERT_SIZE(mygpu_gs_tag, 4);

struct mygpu_gs_state {
   struct mygpu_bindings bindings;
   uint64_t shader;
   uint32_t invocations;
   /* The most primitives that an invocation makes, but at least 1. */
   uint32_t prims;
   uint32_t output_size, vertices_offset;
   uint32_t output_mode, streams;
};
MYGPU_ASSERT_SIZE(mygpu_gs_state, 80);

enum mygpu_setup_flags {
   MYGPU_SETUP_DISCARD = 1 << 0,
   MYGPU_SETUP_MULTISAMPLE = 1 << 1,
   MYGPU_SETUP_BOTTOM_EDGE = 1 << 2,
   MYGPU_SETUP_HALF_Z = 1 << 3,
   MYGPU_SETUP_PROVOKE_FIRST = 1 << 4,
   MYGPU_SETUP_FRONT_CCW = 1 << 5,
   MYGPU_SETUP_POLYGON_STIPPLE = 1 << 6,
   MYGPU_SETUP_FLOAT_DEPTH = 1 << 7,
   MYGPU_SETUP_LINE_STIPPLE = 1 << 8,
   MYGPU_SETUP_LINE_SMOOTH = 1 << 9,
   MYGPU_SETUP_POINT_SMOOTH = 1 << 10,
   MYGPU_SETUP_POINT_SPRITE = 1 << 11,
   MYGPU_SETUP_SPRITE_FLIP = 1 << 12,
   /* Wide points and lines are cut at the viewport, as in OpenGL ES. */
   MYGPU_SETUP_CLIP_WIDE = 1 << 13,
   /* The fragment shader reads its vertices' positions. */
   MYGPU_SETUP_KEEP_POSITIONS = 1 << 14,
   /* Shading a vertex again costs less than finding out that it is shared. */
   MYGPU_SETUP_SHORT_SHADER = 1 << 15,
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
MYGPU_ASSERT_SIZE(mygpu_clip_limits, 16);

struct mygpu_viewport {
   float scale[3], depth_min;
   float translate[3], depth_max;
   struct mygpu_clip_limits view, guard;
   struct mygpu_box scissor, scissored_view;
   /* A filled triangle needs no clipping while |x| / w and |y| / w are less. */
   float safe_reach;
};
MYGPU_ASSERT_SIZE(mygpu_viewport, 96);

/* A shaded vertex is its position, then 16 bytes for each other output. */
struct mygpu_setup_state {
   /* Makes the vertices that are assembled: the evaluation shader, if any. */
   uint64_t input_shader;
   uint32_t input_size, input_corners;

   /* For each assembled primitive. */
   struct mygpu_cost cost;
   uint32_t flags;
   /* Of the primitives that are rasterised. */
   uint32_t corners, vertex_size;
   /* 3 if either face is unfilled, so that each edge has a slot. */
   uint32_t edges;
   /* Bytes for each slot's stipple counter and clipped polygon. */
   uint32_t extra_size;
   /* The samples that coverage is tested at. */
   uint32_t samples;

   /* Left, right, bottom, top, near, far, then the shader's distances. */
   uint32_t planes, cull_planes;
   /* Places in a vertex, or 0 where there is no such output. */
   uint32_t clip_offset, point_size_offset, edge_flag_offset;
   uint32_t layer_offset, viewport_offset;
   /* A primitive's layer is clamped to the last, and then added to the first.
    */
   uint32_t last_layer, first_layer;

   /* enum mygpu_fill for each face, and the fills that have an offset. */
   uint32_t back_fill, front_fill, offset_fills;
   float offset_units, offset_scale, offset_clamp;
   float point_size, line_width;

   /* Only the first is there unless vertices choose. */
   struct mygpu_viewport viewports[MYGPU_VIEWPORTS];
};
MYGPU_ASSERT_SIZE(mygpu_setup_state, 1664);

/* A comparison of a with b passes when a - b - first < count, unsigned. */
struct mygpu_compare {
   uint32_t first, count;
} __attribute__((aligned(8)));
MYGPU_ASSERT_SIZE(mygpu_compare, 8);

struct mygpu_stencil_face {
   struct mygpu_compare compare;
   /* A byte each for samples that pass, that fail on depth, and that fail. */
   uint32_t ops;
   uint8_t reference, value_mask, write_mask;
} MYGPU_ALIGNED;
MYGPU_ASSERT_SIZE(mygpu_stencil_face, 16);

/* A draw has the TEST flags, and MULTISAMPLE as its primitives do. */
enum mygpu_raster_flags {
   MYGPU_PRIM_FRONT = 1 << 0,
   MYGPU_PRIM_MULTISAMPLE = 1 << 1,
   MYGPU_PRIM_BOTTOM_EDGE = 1 << 2,
   /* The fourth corner counts. */
   MYGPU_PRIM_QUAD = 1 << 3,
   /* Only the first and third edges count, and the box cuts the ends. */
   MYGPU_PRIM_RIBBON = 1 << 4,
   /* The corners are in the arena. */
   MYGPU_PRIM_POLYGON = 1 << 5,
   MYGPU_PRIM_POLYGON_STIPPLE = 1 << 6,
   MYGPU_PRIM_LINE_STIPPLE = 1 << 7,
   MYGPU_PRIM_Y_MAJOR = 1 << 8,
   MYGPU_PRIM_POINT = 1 << 9,
   /* Some of it lies outside its box. */
   MYGPU_PRIM_SCISSORED = 1 << 10,
   /* Its edges' products fit 32 bits, in any tile that it touches. */
   MYGPU_PRIM_SMALL = 1 << 11,
   MYGPU_PRIM_FREE_FLAG = 1 << 12,

   /* The shader takes turns even with those that have other samples. */
   MYGPU_TEST_WHOLE_PIXELS = 1 << 15,
   /* The tile kernel runs the depth and stencil tests. */
   MYGPU_TEST_EARLY = 1 << 16,
   MYGPU_TEST_DEPTH_WRITE = 1 << 17,
   MYGPU_TEST_DEPTH_CLAMP = 1 << 18,
   MYGPU_TEST_STENCIL = 1 << 19,
   /* The shader runs the tests, and returns how many samples passed. Any early
    * test is then of depth alone, and writes nothing.
    */
   MYGPU_TEST_LATE = 1 << 20,
   MYGPU_TEST_COUNT = 1 << 21,
   MYGPU_TEST_SHADE = 1 << 22,
   /* The shader looks at its neighbours, as for derivatives. */
   MYGPU_TEST_QUADS = 1 << 23,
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
   DEVICE(const uint32_t) polygon_pattern;
   DEVICE(uint64_t) invocations;
} MYGPU_ALIGNED;
MYGPU_ASSERT_SIZE(mygpu_fragment_state, 96);

/* What a query can count. */
enum mygpu_counter {
   /* In the order of enum pipe_statistics_query_index. */
   MYGPU_COUNT_VERTICES,
   MYGPU_COUNT_PRIMS,
   MYGPU_COUNT_VS,
   MYGPU_COUNT_GS,
   MYGPU_COUNT_GS_PRIMS,
   MYGPU_COUNT_CLIPPER_IN,
   MYGPU_COUNT_CLIPPER_OUT,
   MYGPU_COUNT_FS,
   MYGPU_COUNT_PATCHES,
   MYGPU_COUNT_TES,
   MYGPU_COUNT_CS,

   /* These have one for each stream. */
   MYGPU_COUNT_GENERATED,
   MYGPU_COUNT_WRITTEN = MYGPU_COUNT_GENERATED + MYGPU_STREAMS,
   MYGPU_COUNT_DROPPED = MYGPU_COUNT_WRITTEN + MYGPU_STREAMS,

   MYGPU_COUNT_ANY_DROPPED = MYGPU_COUNT_DROPPED + MYGPU_STREAMS,
   MYGPU_COUNT_SAMPLES,
   MYGPU_COUNTERS,
};

/* Work is skipped unless the value, as a boolean, differs from skip_if. */
struct mygpu_condition {
   DEVICE(const uint64_t) value;
   uint32_t skip_if;
};
MYGPU_ASSERT_SIZE(mygpu_condition, 16);

/* One word of a vertex that transform feedback captures. */
struct mygpu_feedback_word {
   uint16_t source, buffer;
   uint32_t offset;
};
MYGPU_ASSERT_SIZE(mygpu_feedback_word, 8);

struct mygpu_feedback_buffer {
   uint64_t address;
   /* How many bytes are filled. Null if nothing is captured here. */
   DEVICE(uint32_t) filled;
   uint32_t size, stride, stream;
};
MYGPU_ASSERT_SIZE(mygpu_feedback_buffer, 32);

/* What depends on the results of earlier draws. Any pointer may be null. */
struct mygpu_counting {
   struct mygpu_condition condition;
   DEVICE(uint64_t) counters[MYGPU_COUNTERS];
   DEVICE(const struct mygpu_feedback_word) words;
   uint32_t word_count;
   struct mygpu_feedback_buffer buffers[MYGPU_FEEDBACK_BUFFERS];
};
MYGPU_ASSERT_SIZE(mygpu_counting, 360);

struct mygpu_draw_state {
   struct mygpu_bindings vertex_bindings, fragment_bindings;
   DEVICE(const struct mygpu_setup_state) setup;
   DEVICE(const struct mygpu_fragment_state) fragment;
   uint64_t attribs;
   /* These three may be null. */
   DEVICE(const struct mygpu_counting) counting;
   DEVICE(const struct mygpu_tess_state) tess;
   DEVICE(const struct mygpu_gs_state) gs;
};
MYGPU_ASSERT_SIZE(mygpu_draw_state, 144);
