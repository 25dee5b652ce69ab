/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "nir_builder.h"

#include "layout/mygpu_texture.h"

/* Replaces every texture instruction with loads and arithmetic. The keys and
 * the table are indexed by texture_index, and cover info.textures_used.
 */
bool mygpu_nir_lower_textures(nir_shader *nir,
                              const struct mygpu_texture_key *keys,
                              nir_def *(*table_address)(nir_builder *));
