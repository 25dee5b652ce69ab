/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A shader's code for one key. */

#pragma once

#include "shader/mygpu_nir_bindings.h"
#include "shader/mygpu_shader.h"

struct mygpu_variant {
   struct mygpu_key key;
   size_t key_size;

   struct mygpu_loaded program;
   struct mygpu_ubo_extents extents;

   /* Remembers mygpu_culling_variant's result. Any thread may set it. */
   const struct mygpu_variant *culling;
};

/* Compiles for the variant's key, and sets its extents. */
void mygpu_compile_variant(const struct mygpu_shader *shader,
                           struct mygpu_variant *variant,
                           struct mygpu_binary *binary);

/* Finds or makes it. Its key may have general textures where this one has
 * not. It lasts as long as the shader, and is NULL if memory
 * runs out.
 */
const struct mygpu_variant *
mygpu_shader_variant(struct mygpu_programs *programs,
                     struct mygpu_shader *shader, const struct mygpu_key *key);

/* The same for the one that culls what a vertex shader's variant would shade.
 */
const struct mygpu_variant *
mygpu_culling_variant(struct mygpu_programs *programs,
                      struct mygpu_shader *shader,
                      const struct mygpu_variant *shading);
