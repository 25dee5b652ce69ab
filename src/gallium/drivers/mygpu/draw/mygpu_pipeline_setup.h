/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The state with which the geometry kernel clips and sets up primitives. */

#pragma once

#include "draw/mygpu_pipeline.h"

void mygpu_derive_setup(struct mygpu_pipeline *pipeline,
                        const struct mygpu_bound *bound);

/* Only the first viewport is there unless vertices choose. */
static inline unsigned
mygpu_viewport_count(const struct mygpu_setup_state *setup)
{
   return setup->viewport_offset ? MYGPU_VIEWPORTS : 1;
}

/* Adds those to a copy of a pipeline's record. */
void mygpu_add_viewports(struct mygpu_setup_state *s,
                         const struct mygpu_bound *bound);
