/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Shaders as Gallium gives them, and their compiled variants. */

#pragma once

#include "util/mesa-blake3.h"

#include "mygpu_context.h"
#include "shader/mygpu_nir.h"

struct mygpu_variant {
   struct mygpu_key key;
   size_t key_size;

   struct mygpu_loaded program;
   struct mygpu_ubo_extents extents;
};

/* Contexts share these. */
struct mygpu_shader {
   nir_shader *nir;
   uint64_t serial;
   blake3_hash hash;
   unsigned texture_count, image_count;
   /* Atomic counter buffers follow this many SSBOs. */
   unsigned ssbo_count;
   size_t key_size;

   /* What a tessellation control shader writes. */
   struct nir_ext_patch_layout patch;

   /* For the other stages that make vertices: what a shaded vertex holds, and
    * what is captured. */
   uint64_t slots;
   struct util_dynarray feedback_words;
   uint16_t feedback_strides[PIPE_MAX_SO_BUFFERS];
   uint8_t feedback_streams[PIPE_MAX_SO_BUFFERS];

   simple_mtx_t lock;
   struct set *variants;
};

/* Compiles for the variant's key, and sets its extents. */
void mygpu_compile_variant(const struct mygpu_shader *shader,
                           struct mygpu_variant *variant,
                           struct mygpu_binary *binary);

/* If anybody listens, compiles for a default state and says what that gave. */
void mygpu_report_statistics(struct util_debug_callback *debug,
                             const struct mygpu_shader *shader);

/* Returns NULL if memory runs out. */
const struct mygpu_variant *mygpu_shader_variant(struct mygpu_context *ctx,
                                                 struct mygpu_shader *shader,
                                                 const struct mygpu_key *key);
