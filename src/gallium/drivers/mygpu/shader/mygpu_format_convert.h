/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Shader code that converts texels from and to their formats. */

#pragma once

#include "util/format/u_formats.h"
#include "nir_builder.h"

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

/* From a 24-bit integer, as a float, to the depth that it stands for. */
nir_def *mygpu_format_scale_depth24(nir_builder *b, nir_def *whole);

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
