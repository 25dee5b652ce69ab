/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The host's accesses to textures. */

#pragma once

#include "transfer/mygpu_transfer.h"

/* As mygpu_buffer_map. */
void *mygpu_texture_map(struct mygpu_batch *batch,
                        struct mygpu_transfer *transfer);
void mygpu_texture_unmap(struct mygpu_batch *batch,
                         struct mygpu_transfer *transfer);
