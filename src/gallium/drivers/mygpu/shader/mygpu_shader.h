/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Shaders as Gallium gives them. */

#pragma once

#include "util/mesa-blake3.h"

#include "shader/mygpu_key.h"
#include "shader/mygpu_program.h"
#include "shader/mygpu_recipe.h"

/* Contexts share these. */
struct mygpu_shader {
   nir_shader *nir;
   struct mygpu_programs *programs;
   /* Tells shaders apart where addresses cannot, as those are used again. */
   uint64_t serial;
   /* See mygpu_live_shaders.h. It has a hash only if it is listed there. */
   blake3_hash hash;
   unsigned references;
   bool is_listed;

   unsigned texture_count, image_count;
   /* Whether it has bindless lookups, and bindless image accesses. */
   bool has_texture_handles, has_image_handles;
   /* A mask of the textures that it may look up more than a few times. */
   uint32_t busy_textures;
   /* Atomic counter buffers follow this many SSBOs. */
   unsigned ssbo_count;
   /* A mask of both kinds. Mesa's is wrong when stages have a block in common.
    */
   uint32_t written_ssbos;
   size_t key_size;
   /* Whether it has only the default block, and reads that at constant offsets,
    * up to this one. Draws then need to know nothing of a variant's code.
    */
   bool has_fixed_extent;
   uint32_t extent;

   /* What a tessellation control shader writes. */
   struct nir_ext_patch_layout patch;

   /* For the other stages that make vertices: what a shaded vertex holds, and
    * what is captured. */
   uint64_t slots;
   struct util_dynarray feedback_words;
   uint16_t feedback_strides[PIPE_MAX_SO_BUFFERS];
   uint8_t feedback_streams[PIPE_MAX_SO_BUFFERS];

   /* A vertex shader's. */
   struct mygpu_recipe recipe;

   simple_mtx_t lock;
   /* A reference to the shader of that recipe alone, once a draw is culled. */
   struct mygpu_shader *position;
   struct set *variants;
   /* Started at link time. It joins those if a draw wants it. May be NULL. */
   struct mygpu_variant *guess;
   /* How many sets of texture keys those have between them, and a mask of the
    * textures whose keys have changed.
    */
   unsigned texture_sets;
   uint32_t changing_textures;
};

/* Takes over the NIR, whose I/O is lowered. Gives NULL if memory runs out. */
struct mygpu_shader *mygpu_shader_create(struct mygpu_programs *programs,
                                         nir_shader *nir);

/* Its variants must have been dropped. */
void mygpu_shader_destroy(struct mygpu_shader *shader);

static inline bool
mygpu_has_handles(const struct mygpu_shader *shader)
{
   return shader->has_texture_handles || shader->has_image_handles;
}
