/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A texture instruction stays whole while its shader is optimised. Only then is
 * it replaced, by a routine that was optimised once for all shaders.
 */

#pragma once

#include "util/simple_mtx.h"
#include "nir_builder.h"

#include "layout/mygpu_texture.h"

/* The routines that a screen has built. It is thread-safe. */
struct mygpu_routines {
   simple_mtx_t lock;
   struct hash_table *table;
};

void mygpu_routines_init(struct mygpu_routines *routines);
void mygpu_routines_finish(struct mygpu_routines *routines);

/* Gives each texture instruction its key and its descriptor's address. The keys
 * and the table are indexed by texture_index, and cover info.textures_used. An
 * instruction with a handle gets the general key.
 */
bool mygpu_nir_bind_textures(nir_shader *nir,
                             const struct mygpu_texture_key *keys,
                             nir_def *(*table_address)(nir_builder *));

/* Follows that and mygpu_lower_nir. Fragment shaders have quads. */
bool mygpu_nir_inline_textures(nir_shader *nir, struct mygpu_routines *routines,
                               bool has_quads);
