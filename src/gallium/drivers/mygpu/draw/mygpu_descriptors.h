/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Adds a texture or an image to the pass, and describes it to shaders. */

#pragma once

#include "layout/mygpu_image.h"
#include "layout/mygpu_texture.h"
#include "pass/mygpu_batch.h"

/* The view and the sampler may be NULL. The key is the code's. */
void mygpu_record_texture(struct mygpu_batch *batch,
                          const struct mygpu_sampler_view *view,
                          const struct pipe_sampler_state *sampler,
                          struct mygpu_texture_key key,
                          struct mygpu_texture_desc *desc);

struct mygpu_image_desc mygpu_record_image(struct mygpu_batch *batch,
                                           const struct pipe_image_view *view,
                                           enum mygpu_access access);
