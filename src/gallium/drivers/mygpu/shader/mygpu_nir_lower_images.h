/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "nir_builder.h"

#include "layout/mygpu_image.h"

/* Replaces the image intrinsics with bounds-checked global accesses. The keys
 * and the table cover every index up to the last in info.images_used. Handles
 * are found through the table of textures.
 */
bool mygpu_nir_lower_images(nir_shader *nir, const struct mygpu_image_key *keys,
                            nir_def *(*table_address)(nir_builder *),
                            nir_def *(*textures_address)(nir_builder *));
