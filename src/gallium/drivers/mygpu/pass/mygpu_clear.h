/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A clear at the start of a pass is folded into the loading of its tiles. */

#pragma once

#include "pass/mygpu_batch.h"

/* For an attachment of the current framebuffer, with PIPE_CLEAR_* flags.
 * Returns false, having done nothing, if it takes a draw.
 */
bool mygpu_fold_clear(struct mygpu_batch *batch, unsigned attachment,
                      unsigned buffers, const union pipe_color_union *color,
                      float depth, uint8_t stencil);
