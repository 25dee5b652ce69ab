/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The part of a shader's key that follows from its stage's bindings. */

#pragma once

#include "draw/mygpu_bound.h"
#include "shader/mygpu_variant.h"

/* Whether a variant of the stage's shader is right for those. */
bool mygpu_variant_fits(const struct mygpu_variant *variant,
                        const struct mygpu_stage *stage);

/* Takes a key that is set up to its textures. Returns NULL if memory runs out.
 */
const struct mygpu_variant *mygpu_find_variant(struct mygpu_programs *programs,
                                               const struct mygpu_stage *stage,
                                               struct mygpu_key *key);
