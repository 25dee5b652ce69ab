/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Finds the draws that need no culling of their own: see struct mygpu_twin. */

#pragma once

#include "pass/mygpu_batch.h"
#include "shader/mygpu_recipe.h"

/* In triangles. Looking a smaller draw up costs more than culling it does. */
#define MYGPU_MIN_TWIN 2048

/* Takes the draw that is about to be recorded and culled. Returns whether it is
 * now listed as a twin. If not, it must be the next in the list of culled
 * draws.
 */
bool mygpu_list_if_twin(struct mygpu_batch *batch,
                        const struct mygpu_draw *draw,
                        const struct mygpu_recipe *recipe);
