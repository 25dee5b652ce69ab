/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Copies and fills, which move bytes without looking at them. */

#pragma once

#include "pass/mygpu_batch.h"

/* As Gallium's resource_copy_region. */
void mygpu_copy_region(struct mygpu_batch *batch, struct pipe_resource *pdst,
                       unsigned dst_level, unsigned x, unsigned y, unsigned z,
                       struct pipe_resource *psrc, unsigned src_level,
                       const struct pipe_box *src_box);

/* Repeats a value of a size. The bits to keep are as long, or NULL. */
void mygpu_fill(struct mygpu_batch *batch, struct pipe_resource *resource,
                unsigned level, const struct pipe_box *box, const void *value,
                const void *keep, unsigned size);
