/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Describes a launch to Hopper's scheduler: a QMD of version 4.0. */

#pragma once

#include "mygpu_queue.h"

#define MYGPU_QMD_SIZE 384

void mygpu_qmd_fill(uint32_t qmd[MYGPU_QMD_SIZE / 4],
                    const struct mygpu_launch *launch, uint64_t cbuf,
                    uint32_t cbuf_size);
