/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * How a vertex shader makes its position, wherever its uniforms happen to lie.
 * Shaders with the same recipe get the same bits from the same ingredients.
 */

#pragma once

#include "nir.h"

#include "shader/mygpu_key.h"

#define MYGPU_RECIPE_RANGES 16

/* Plain data, so that it can be cached. */
struct mygpu_recipe {
   /* 0 if the position takes more than arithmetic on the ingredients. */
   uint64_t hash;

   /* The ingredients: a mask of attributes, and bytes of the default block. */
   uint32_t attribs, range_count;
   struct {
      uint32_t offset, size;
   } ranges[MYGPU_RECIPE_RANGES];
};

/* Takes a shader of which only the position is left. */
struct mygpu_recipe mygpu_find_recipe(nir_shader *nir,
                                      const struct mygpu_vertex_key *key);
