/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Shaders with the same NIR are one shader, so each variant is compiled once
 * for all of them. All is thread-safe, and gives NULL if memory runs out.
 */

#pragma once

#include "shader/mygpu_shader.h"

/* Takes over the NIR, and gives a reference. The shader is hashed, and so
 * shared, only if the disk cache needs the hash anyway.
 */
struct mygpu_shader *mygpu_get_shader(struct mygpu_programs *programs,
                                      nir_shader *nir);

/* These take and give up one more. */
void mygpu_hold_shader(struct mygpu_shader *shader);
void mygpu_release_shader(struct mygpu_shader *shader);

/* The shader that has only this one's recipe. It lasts as long as this one. */
struct mygpu_shader *mygpu_position_shader(struct mygpu_shader *shader);
