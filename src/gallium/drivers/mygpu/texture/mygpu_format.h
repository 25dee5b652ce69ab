/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Which formats exist, and shader code that converts them. */

#pragma once

#include "pipe/p_defines.h"
#include "util/format/u_formats.h"
#include "nir_builder.h"

struct pipe_screen;

bool mygpu_is_format_supported(struct pipe_screen *screen,
                               enum pipe_format format,
                               enum pipe_texture_target target,
                               unsigned samples, unsigned storage_samples,
                               unsigned bind);

/* How a format that is sampled from a decoded copy gets there. */
struct mygpu_decoding {
   enum pipe_format format;
   enum pipe_format decoded;
   /* An enum mygpu_codec. */
   unsigned codec;
   bool is_signed;
};

/* Returns NULL for a format that is sampled as it is stored. */
const struct mygpu_decoding *mygpu_format_decoding(enum pipe_format format);

/*
 * A texel travels as a vector of 32-bit words, the last zero-extended. Unpacked
 * it is a swizzled vec4 of floats or integers, with sRGB decoded. Depth and
 * stencil formats have float depth in x and integer stencil in y.
 */
nir_def *mygpu_format_unpack(nir_builder *b, nir_def *words,
                             enum pipe_format format);

/* The same swizzle, with each component's bits as an integer. */
nir_def *mygpu_format_unpack_raw(nir_builder *b, nir_def *words,
                                 enum pipe_format format);

/* Clamps, rounds to nearest and encodes sRGB. Padding bits are zero. */
nir_def *mygpu_format_pack(nir_builder *b, nir_def *rgba,
                           enum pipe_format format);

/* The bits of each word that hold the components in a PIPE_MASK_* set. Returns
 * whether writing only those differs from writing the whole texel.
 */
bool mygpu_format_write_mask(enum pipe_format format, unsigned mask,
                             uint32_t bits[4]);

/* These read exactly the texel's bytes, which the running launch must not
 * write. The address is a multiple of the alignment, a power of two.
 */
nir_def *mygpu_format_load_words(nir_builder *b, nir_def *address,
                                 enum pipe_format format, unsigned alignment);
nir_def *mygpu_format_load(nir_builder *b, nir_def *address,
                           enum pipe_format format, unsigned alignment);

/* Decodes the texel at (x, y), each below 4, of an S3TC or RGTC block. */
nir_def *mygpu_format_decode_block(nir_builder *b, nir_def *words, nir_def *x,
                                   nir_def *y, enum pipe_format format);
