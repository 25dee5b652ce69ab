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

struct mygpu_recipe {
   /* 0 if the position takes more than arithmetic on the ingredients. */
   uint64_t hash;

   /* The ingredients: a mask of attributes, and bytes of the default block. */
   uint32_t attribs, range_count;
   struct {
      uint32_t offset, size;
   } ranges[MYGPU_RECIPE_RANGES];
};

/* If there is one, its arithmetic becomes exact. No optimisation then changes
 * the position, whatever else the shader does.
 */
struct mygpu_recipe mygpu_fix_recipe(nir_shader *nir);

/* Takes a shader that has one, and makes a shader of that alone. */
nir_shader *mygpu_position_nir(nir_shader *nir);

/* A shader's recipe with the formats of its attributes mixed in. */
struct mygpu_recipe mygpu_keyed_recipe(const struct mygpu_recipe *recipe,
                                       const struct mygpu_vertex_key *key);
