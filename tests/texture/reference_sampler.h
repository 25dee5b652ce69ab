/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Texture filtering as the GL specification words it, in double precision. */

#pragma once

#include "layout/mygpu_texture.h"

/* What a lookup's view points to. */
struct reference_texture {
   struct pipe_resource base;
   struct mygpu_layout layout;
   uint8_t *bytes;
};

struct reference_lookup {
   const struct pipe_sampler_view *view;
   const struct pipe_sampler_state *state;
   /* As a shader gives them, with any layer last. */
   float coord[4];
   int offset[3];
   float lod;
   float reference;
};

/* The number of axes that are filtered. */
unsigned reference_dims(enum pipe_texture_target target);

/* Returns false if the answer hangs on how a near tie is rounded. */
bool reference_sample(const struct reference_lookup *lookup, double rgba[4]);
