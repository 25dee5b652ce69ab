/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* From a shader and a key to machine code. Any thread may call these. */

#pragma once

#include "shader/mygpu_nir_bindings.h"
#include "shader/mygpu_shader.h"

struct mygpu_compiled {
   struct mygpu_binary binary;
   struct mygpu_ubo_extents extents;
   /* Whether a fragment shader needs whole quads. */
   bool reads_neighbours;
};

void mygpu_compile_shader(const struct mygpu_shader *shader,
                          const struct mygpu_key *key,
                          struct mygpu_compiled *out);

/* The same through the disk cache, if there is one. */
void mygpu_compile_cached(const struct mygpu_shader *shader,
                          const struct mygpu_key *key,
                          struct mygpu_compiled *out);
