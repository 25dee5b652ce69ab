/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A shader's key, from the pipeline and from its stage's bindings. */

#pragma once

#include "draw/mygpu_pipeline.h"
#include "shader/mygpu_variant.h"

/* Sets a key up to its textures. */
void mygpu_state_key(const struct mygpu_pipeline *pipeline,
                     const struct mygpu_vertex_key *attribs,
                     mesa_shader_stage type, struct mygpu_key *key);

/* Takes a key that is set that far. Returns NULL if memory runs out. */
const struct mygpu_variant *mygpu_find_variant(const struct mygpu_stage *stage,
                                               struct mygpu_key *key);

/* Starts compiling what that would, in the background. */
void mygpu_expect_variant(const struct mygpu_stage *stage,
                          struct mygpu_key *key);

/* The same for the variant that culls what that one shades. */
void mygpu_expect_culling(const struct mygpu_stage *stage,
                          struct mygpu_key *key);

/* Whether a variant of the stage's shader is right for its bindings. */
bool mygpu_variant_fits(const struct mygpu_variant *variant,
                        const struct mygpu_stage *stage);
