/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A set of a buffer's bytes. It may gain some that were never added. */

#pragma once

#include "util/u_dynarray.h"

/* Bytes from the start up to, but without, the end. */
struct mygpu_span {
   uint32_t start, end;
};

#define MYGPU_WHOLE ((struct mygpu_span){0, UINT32_MAX})

/* The set is an array of spans, in order and apart. Returns false if memory
 * runs out.
 */
bool mygpu_spans_add(struct util_dynarray *spans, struct mygpu_span span);

bool mygpu_spans_intersect(const struct util_dynarray *spans,
                           struct mygpu_span span);
