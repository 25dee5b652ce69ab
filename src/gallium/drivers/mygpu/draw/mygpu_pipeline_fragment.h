/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A pipeline's tests on fragments, and the key of the shader that writes them.
 */

#pragma once

#include "draw/mygpu_pipeline.h"

void mygpu_derive_fragment(struct mygpu_pipeline *pipeline,
                           const struct mygpu_bound *bound);

/* Adds the values that are no part of a pipeline to a copy of its record. */
void mygpu_add_fragment_values(struct mygpu_fragment_state *state,
                               const struct mygpu_bound *bound);

/* Whether the sample mask leaves any sample out. */
bool mygpu_masks_samples(const struct mygpu_bound *bound);
