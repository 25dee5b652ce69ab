/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Shader images, which are split into a key and a descriptor like textures. */

#pragma once

#include "layout/mygpu_layout.h"

#define MYGPU_MAX_IMAGES 32

/* All zero is an unbound image. */
struct mygpu_image_key {
   uint16_t format;
   uint16_t log2_samples;
};

/* The view's resource may be NULL. */
struct mygpu_image_key mygpu_image_key(const struct pipe_image_view *view);

/* For a view with a resource, whose storage is at an address. */
struct mygpu_image_desc mygpu_image_describe(const struct pipe_image_view *view,
                                             const struct mygpu_layout *layout,
                                             uint64_t address);
