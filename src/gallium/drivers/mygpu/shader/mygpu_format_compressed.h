/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "util/format/u_formats.h"
#include "nir_builder.h"

/* Decodes the texel at (x, y), each below 4, of an S3TC or RGTC block. */
nir_def *mygpu_format_decode_block(nir_builder *b, nir_def *words, nir_def *x,
                                   nir_def *y, enum pipe_format format);
