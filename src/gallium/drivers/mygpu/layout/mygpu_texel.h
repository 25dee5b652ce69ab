/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Describes formats to general sampling code, which has none compiled in. */

#pragma once

#include "abi/descriptors.h"

/* A mask of enum mygpu_texel_traits. */
unsigned mygpu_texel_traits(enum pipe_format format);

struct mygpu_texel_format mygpu_texel_format(enum pipe_format format);

/* Formats that are not rows of bit fields. General code decodes each as the one
 * of these that it is, but for its swizzle and colour space.
 */
#define MYGPU_TEXEL_CODECS 7
extern const enum pipe_format mygpu_texel_codecs[MYGPU_TEXEL_CODECS];

bool mygpu_rgtc_is_signed(enum pipe_format format);
