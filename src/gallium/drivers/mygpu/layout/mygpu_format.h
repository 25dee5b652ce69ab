/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Which formats exist, and for what. */

#pragma once

#include "pipe/p_defines.h"
#include "util/format/u_formats.h"

#include "abi/pipeline.h"

#define MYGPU_DISPLAY_BINDS                                                    \
   (PIPE_BIND_DISPLAY_TARGET | PIPE_BIND_SCANOUT | PIPE_BIND_SHARED)

/* A window system may refuse some of those that can be displayed. */
bool mygpu_format_is_supported(enum pipe_format format,
                               enum pipe_texture_target target,
                               unsigned samples, unsigned bind);

/* MYGPU_ZS_NONE for a format that cannot be a depth buffer. */
enum mygpu_zs_format mygpu_zs_format(enum pipe_format format);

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
