/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The state that a shader variant is specialised on. Unused bits are zero. */

#pragma once

#include "compiler/nir_ext/nir_ext.h"
#include "pipe/p_state.h"

#include "abi/pipeline.h"
#include "layout/mygpu_image.h"
#include "layout/mygpu_texture.h"

/* GL's 16, which take two each if they are wide doubles, and the edge flag. */
#define MYGPU_MAX_ATTRIBS         PIPE_MAX_ATTRIBS
#define MYGPU_MAX_UBOS            16
#define MYGPU_MAX_SSBOS           16
#define MYGPU_MAX_COUNTER_BUFFERS 8

/* A shader may read this much of any uniform block, however short. */
#define MYGPU_MIN_UBO_SIZE 16
#define MYGPU_MAX_UBO_SIZE 65536

struct mygpu_vertex_key {
   struct mygpu_attrib_key {
      uint8_t format;
      uint8_t alignment : 6;
      uint8_t instanced : 1;
      /* The buffer does not start with element 0. */
      uint8_t windowed : 1;
   } attribs[MYGPU_MAX_ATTRIBS];
};

struct mygpu_fragment_key {
   /* The slots of a shaded vertex, as far as the shader reads them. */
   uint64_t vertex_slots;

   /* The format is PIPE_FORMAT_NONE where nothing is read or written. */
   struct pipe_rt_blend_state blends[MYGPU_COLOR_ATTACHMENTS];
   uint16_t formats[MYGPU_COLOR_ATTACHMENTS];

   uint32_t sprite_coords : 8;
   uint32_t samples : 4;
   uint32_t multisample : 1;
   uint32_t per_sample : 1;
   uint32_t logic_op : 4;
   uint32_t has_logic_op : 1;
   uint32_t clamp_color : 1;
   uint32_t alpha_to_coverage : 1;
   uint32_t alpha_to_one : 1;
   uint32_t smooth : 1;
   uint32_t count_invocations : 1;

   /* The shader runs the tests, on this format, and maybe counts samples. */
   uint32_t late : 1;
   uint32_t zs_format : 3;
   uint32_t count_samples : 1;
};

struct mygpu_key {
   union {
      struct mygpu_vertex_key vertex;
      /* What the stages between those two read. */
      struct nir_ext_patch_layout inputs;
      struct mygpu_fragment_key fragment;
      /* A compute shader's blocks each work through several groups. */
      bool looped;
   };

   bool clamp_vertex_color;
   /* Some uniform block is bound to fewer bytes than the shader may read. */
   bool short_ubos;
   /* A vertex shader only finds three positions, and culls their triangle. */
   bool culls;

   /* The key ends after the last of these that the shader uses. */
   struct mygpu_texture_key textures[MYGPU_MAX_TEXTURES];
   struct mygpu_image_key images[MYGPU_MAX_IMAGES];
};

/* The part of a key that does not follow from textures and images. */
#define MYGPU_KEY_STATE_SIZE offsetof(struct mygpu_key, textures)

/* A compute shader's launch parameters. */
struct mygpu_compute_params {
   struct mygpu_bindings bindings;
   /* Where a looped shader finds the numbers of groups. */
   uint64_t grid;
   DEVICE(struct mygpu_watchdog) watchdog;
};

/* Where a slot lies in a shaded vertex that has these slots. */
static inline unsigned
mygpu_slot_offset(uint64_t slots, unsigned slot)
{
   return NIR_EXT_SLOT_SIZE * util_bitcount64(slots & BITFIELD64_MASK(slot));
}

static inline unsigned
mygpu_vertex_size(uint64_t slots)
{
   return NIR_EXT_SLOT_SIZE * util_bitcount64(slots);
}

/* Where the vertices start in the output of a geometry shader's invocation. */
static inline unsigned
mygpu_gs_vertices_offset(const shader_info *info)
{
   return sizeof(struct mygpu_gs_output) +
          ALIGN_POT(info->gs.vertices_out * sizeof(struct mygpu_gs_tag), 16);
}
