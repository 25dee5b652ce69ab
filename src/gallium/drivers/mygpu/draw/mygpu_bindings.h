/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The tables through which a shader finds its buffers and textures. */

#pragma once

#include "draw/mygpu_bound.h"
#include "shader/mygpu_variant.h"

/* Both look only at what a mask of enum mygpu_stage_dirty names. */

/* Whether the stage depends, through memory, on a draw of the pass. */
bool mygpu_bindings_hazard(const struct mygpu_batch *batch,
                           const struct mygpu_bound *bound,
                           mesa_shader_stage type, unsigned changed);

void mygpu_record_bindings(struct mygpu_batch *batch,
                           const struct mygpu_bound *bound,
                           mesa_shader_stage type, unsigned changed,
                           const struct mygpu_variant *variant,
                           struct mygpu_bindings *bindings);

/* Only the default uniform block. */
void mygpu_record_uniforms(struct mygpu_batch *batch,
                           const struct mygpu_stage *stage,
                           const struct mygpu_variant *variant,
                           struct mygpu_bindings *bindings);
