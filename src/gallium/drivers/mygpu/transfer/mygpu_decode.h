/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Keeps the decoded copies of an ETC or BPTC texture up to date. */

#pragma once

#include "queue/mygpu_resource.h"

/* Call after writing a box of whole blocks, if there are decoded copies. */
void mygpu_decode_box(struct mygpu_timeline *tl, struct mygpu_resource *rsc,
                      unsigned level, const struct pipe_box *box);
