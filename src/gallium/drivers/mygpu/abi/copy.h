/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "abi/record.h"

#define MYGPU_COPY_BLOCK 256

/* Rows of bytes, stacked in layers. */
struct mygpu_rows {
   uint64_t address;
   uint32_t stride;
   uint32_t layer_stride;
};
MYGPU_ASSERT_SIZE(mygpu_rows, 16);

/* Each thread moves one unit, and the grid's z is the layer. */
struct mygpu_copy_shape {
   /* 1, 4 or 16 bytes. */
   uint32_t unit;
   /* In units. */
   uint32_t width;
   uint32_t height;
   /* A block is as many rows tall as this leaves room for. */
   uint32_t log2_block_width;
};
MYGPU_ASSERT_SIZE(mygpu_copy_shape, 16);

struct mygpu_fill_pattern {
   /* Repeated to fill all four words, unless the period is three. */
   uint32_t value[4];
   /* Bits to leave as they are. They need a unit of 4. */
   uint32_t keep[4];
   /* In words. */
   uint32_t period;
};
MYGPU_ASSERT_SIZE(mygpu_fill_pattern, 36);

struct mygpu_write {
   /* These are equal modulo 16, unless the source is 0, which gives zeros. */
   uint64_t to, from;
   uint64_t size;
};
MYGPU_ASSERT_SIZE(mygpu_write, 24);
