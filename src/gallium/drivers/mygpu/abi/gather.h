/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "compiler/libcl/libcl.h"

#define MYGPU_GATHER_BLOCK 256

enum mygpu_gather_mode {
   /* The first three bytes. */
   MYGPU_GATHER_RGB,
   /* A word, with the mask applied. */
   MYGPU_GATHER_WORD,
   /* These give a float. */
   MYGPU_GATHER_Z16,
   MYGPU_GATHER_Z24,
   MYGPU_GATHER_Z32F,
};

/* A thread moves one pixel, and the grid's y is the tile. */
struct mygpu_gather {
   uint64_t frames, picture;
   uint32_t stride;
   /* Of one tile. */
   uint32_t width, height;
   uint32_t columns;
   uint32_t mode, mask;
   /* 1 / distance at depths of 0 and 1. If both are 0, depth stays as it is. */
   float nearness[2];
};
static_assert(sizeof(struct mygpu_gather) == 48, "shared layout");
