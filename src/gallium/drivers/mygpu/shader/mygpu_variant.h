/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A shader's code for one key. */

#pragma once

#include "shader/mygpu_compile.h"

struct mygpu_variant {
   struct mygpu_key key;
   struct mygpu_shader *shader;

   struct mygpu_ubo_extents extents;
   struct mygpu_recipe recipe;

   /* The next two are only there once this is set. Any thread may set it. */
   bool is_ready;
   bool reads_neighbours;
   struct mygpu_loaded program;

   /* Remembers mygpu_culling_variant's result. Any thread may set it. */
   const struct mygpu_variant *culling;

   /* Compiles it in the background, and the code until it is uploaded. */
   struct mygpu_task task;
   struct mygpu_binary binary;
};

/* Finds or makes it. Its key may have general textures where this one has
 * not. It lasts as long as the shader, and is NULL if memory runs out. It may
 * not be ready, unless it is a compute shader's.
 */
const struct mygpu_variant *mygpu_shader_variant(struct mygpu_shader *shader,
                                                 const struct mygpu_key *key);

static inline bool
mygpu_variant_is_ready(const struct mygpu_variant *variant)
{
   return p_atomic_read(&variant->is_ready);
}

/* Makes it ready. Returns false if memory runs out. */
bool mygpu_wait_for_variant(const struct mygpu_variant *variant);

/* Finds or makes the one that culls what a vertex shader's variant would shade.
 */
const struct mygpu_variant *
mygpu_culling_variant(const struct mygpu_variant *shading);

/* Starts on one that is about to be asked for, in the background. */
void mygpu_start_variant(struct mygpu_shader *shader,
                         const struct mygpu_key *key);

/* The same for the one that culls, from the key of the one that shades. */
void mygpu_start_culling_variant(struct mygpu_shader *shader,
                                 const struct mygpu_key *shading);

/* The same for one that may never be, if the shader is new. A wrong guess does
 * not count towards the shader's share of variants.
 */
void mygpu_guess_variant(struct mygpu_shader *shader,
                         const struct mygpu_key *key);
bool mygpu_guess_is_pending(struct mygpu_shader *shader);

/* Call before destroying a shader. */
void mygpu_drop_variants(struct mygpu_shader *shader);
