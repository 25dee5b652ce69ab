/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "abi/copy.h"

enum mygpu_codec {
   /* To RGBA8. */
   MYGPU_CODEC_ETC2_RGB,
   MYGPU_CODEC_ETC2_RGB_A1,
   MYGPU_CODEC_ETC2_RGBA,
   MYGPU_CODEC_BPTC_UNORM,
   /* To RG16. */
   MYGPU_CODEC_EAC_R,
   MYGPU_CODEC_EAC_RG,
   /* To RGBA16F. */
   MYGPU_CODEC_BPTC_FLOAT,
};

/* A block of threads decodes a row of this many 4x4 blocks. */
#define MYGPU_DECODE_BLOCKS 8

struct mygpu_decode_job {
   struct mygpu_rows dst, src;
   /* The address of a mygpu_bptc_tables, for those codecs. */
   uint64_t tables;
   /* In texels. The grid's z is the layer. */
   uint32_t width, height;
   uint32_t codec;
   uint32_t is_signed;
};
MYGPU_ASSERT_SIZE(mygpu_decode_job, 56);

#define MYGPU_BPTC_PARTITIONS  64
#define MYGPU_BPTC_UNORM_MODES 8
#define MYGPU_BPTC_FLOAT_MODES 18

/* Members ending in _bits are the widths of a block's fields. */
struct mygpu_bptc_unorm_mode {
   uint8_t subsets;
   uint8_t partition_bits, rotation_bits, selector_bits;
   uint8_t color_bits, alpha_bits;
   /* For each subset: none, one that its ends share, or one for each. */
   uint8_t p_bits;
   uint8_t index_bits, second_index_bits;
};
MYGPU_ASSERT_SIZE(mygpu_bptc_unorm_mode, 9);

struct mygpu_bptc_float_mode {
   /* Zero in a reserved mode. */
   uint8_t subsets;
   uint8_t has_deltas;
   uint8_t end_bits, delta_bits[3];
   /* Where each bit of each end's components lies in the block, or 0. */
   uint8_t positions[4][3][16];
};
MYGPU_ASSERT_SIZE(mygpu_bptc_float_mode, 198);

struct mygpu_bptc_tables {
   /* For two and for three subsets, with two bits for each texel. */
   uint32_t subset_of[2][MYGPU_BPTC_PARTITIONS];
   /* Likewise, with a bit for each texel whose index is one bit shorter. */
   uint16_t anchors[2][MYGPU_BPTC_PARTITIONS];
   struct mygpu_bptc_unorm_mode unorm_modes[MYGPU_BPTC_UNORM_MODES];
   struct mygpu_bptc_float_mode float_modes[MYGPU_BPTC_FLOAT_MODES];
};
MYGPU_ASSERT_SIZE(mygpu_bptc_tables, 4404);
